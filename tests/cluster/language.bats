#!/usr/bin/env bats
# Messages in the lab's language and the lab's own words.

load helpers

setup_file() {
    start_cluster
}

too_many_gpus() {
    as "$USER_A" sbatch --nodes=2 --gres=gpu:2 --mem=1G --wrap=true 2>&1
}

refusal_has() {
    assert_contains "$(too_many_gpus)" "$1"
}

@test "every sentence has a translation in each language, with the same placeholders" {
    run -0 "$ROOT/scripts/messages" check
    assert_contains "$output" '2 languages, 0 faults'
    for language in es pt; do
        printf '[conduct]\nlanguage = %s\n' "$language" >"$language.conf"
        run -0 conduct rules --config "$language.conf" --policies "$ROOT/policies"
    done
}

@test "that check finds a new sentence, a lost placeholder and a stale translation" {
    cp -R "$ROOT/policies" edited
    cat >edited/new.lua <<'END'
local function say(ctx, sentence) ctx.warn(sentence, nil, { code = "time" }) end
return { summary = "One " .. 'two', check = function(job, ctx)
  -- ctx.warn("Only a comment.")
  ctx.reject(job.name == "x" and "Three." or "Four.")
  say(ctx, "Five.")
end }
END
    sed -i '/^msgstr/s/ ({how})\."$/."/' edited/messages/pt.po
    printf '\nmsgid "Gone."\nmsgstr "Ido."\n' >>edited/messages/es.po
    run -1 "$ROOT/scripts/messages" check edited
    for sentence in 'One two' Three. Four. Five.; do
        assert_contains "$output" "es.po: missing: $sentence"
    done
    assert_contains "$output" 'pt.po: placeholders or options differ: This job asks for {gpus} GPUs ({how}).'
    assert_contains "$output" 'es.po: stale: Gone.'
    assert_contains "$output" '10 faults'
}

@test "a user reads the whole refusal in Spanish, and then in Portuguese, with no restart" {
    write_conduct_conf 'language = es'
    eventually refusal_has '[gpu-limit] Este trabajo pide 4 GPU (2 en cada uno de 2 nodos). El límite es de 2'
    refusal_has 'Solución: usa --nodes=1'
    refusal_has '--comment="exception=<motivo>"'
    refusal_has '[require-limits] Este trabajo no tiene límite de tiempo.'

    write_conduct_conf 'language = pt_BR'
    eventually refusal_has '[gpu-limit] Este job pede 4 GPUs (2 em cada um de 2 nós). O limite é de 2'
    refute_contains "$(too_many_gpus)" Fix:
    assert_contains "$(conduct rules gpu-limit)" 'No máximo 2 GPUs por pessoa'
    run -1 conduct check --gpus=3 --wrap=true
    assert_contains "$output" 'Este job pede 3 GPUs'
}

@test "a site rewords one sentence, and links to its own page" {
    cat >"$CLUSTER/conduct.d/messages/site.po" <<'END'
msgid "The limit is {max} per person at a time, so that everyone gets a turn."
msgstr "We agreed on {max} each at the lab meeting."
END
    write_conduct_conf '[gpu-limit]' 'link = https://wiki.example.org/gpus'
    eventually refusal_has 'More: https://wiki.example.org/gpus'
    refusal_has '(2 on each of 2 nodes). We agreed on 2 each at the lab meeting.'
    run -0 conduct test gpu-limit
    rm "$CLUSTER/conduct.d/messages/site.po"
    eventually refusal_has 'so that everyone gets a turn'
}

@test "a language that has no file is reported, with those that have" {
    printf '[conduct]\nlanguage = fr\n' >fr.conf
    run -1 conduct doctor --config fr.conf --policies "$CLUSTER/conduct.d"
    assert_contains "$output" 'es, pt'
}
