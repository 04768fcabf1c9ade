#!/usr/bin/env bats
# The parts of conduct that need no cluster: slurm-conf, rules, test, help and completion.

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export SLURM_CONF=$PWD/slurm.conf PATH=$BUILD:${SLURM_PREFIX:+$SLURM_PREFIX/bin:}$PATH
    cp -R "$ROOT/policies" conduct.d
}

last_value() {
    sed -n "s/^$1=//p" slurm.conf | tail -n 1
}

# A folder with one policy, and stdin as its examples.
write_examples() {
    mkdir -p mine
    cat >mine/named.lua <<'END'
return {
  summary = "Jobs need a name",
  settings = { forbidden = "wrap" },
  rewrite = function(job) if job.name == "slow" then job.time_limit = 90 end end,
  check = function(job, ctx)
    if job.name == "crash" then return job.no_such_field end
    if job.name == ctx.settings.forbidden then ctx.reject("It has no name.", "add --job-name") end
  end,
}
END
    cat >mine/named.examples
}

@test "slurm-conf prints its lines with no slurm.conf at all" {
    run -0 --separate-stderr conduct slurm-conf
    assert_equal "$stderr" ''
    assert_contains "$output" 'JobSubmitPlugins=conduct'
    assert_contains "$output" 'gpu_limit_100:1000000,gpu_ceiling_100:1000000'
}

@test "slurm-conf keeps the site's own values, and appending it twice changes nothing" {
    printf 'jobsubmitplugins=lua\nInclude more.conf\n' >slurm.conf
    printf 'Licenses=matlab:2 # ours\nSchedulerParameters=defer\n' >more.conf
    printf '[conduct]\nseats = 1\n' >conduct.conf
    first=$(conduct slurm-conf | tee -a slurm.conf)
    assert_equal "$(last_value JobSubmitPlugins)" lua,conduct
    assert_equal "$(last_value Licenses)" matlab:2,gpu_limit_1:1000000,gpu_ceiling_1:1000000
    refute_contains "$first" SchedulerParameters
    assert_equal "$(conduct slurm-conf)" "$first"
}

@test "slurm-conf asks for no seats where nothing counts with them" {
    for setting in 'mode = off' 'counted_by = qos'; do
        printf '[gpu-limit]\n%s\n' "$setting" >conduct.conf
        assert_equal "$(conduct slurm-conf | grep '^[A-Z]')" JobSubmitPlugins=conduct
    done
}

@test "slurm-conf asks for seats before the policies are installed, but not if gpu-limit is left out" {
    rm conduct.d/gpu-limit.lua
    refute_contains "$(conduct slurm-conf)" Licenses=
    rm -r conduct.d
    run -0 --separate-stderr conduct slurm-conf
    assert_contains "$output" Licenses=
    assert_contains "$stderr" conduct.d
}

@test "slurm-conf prints nothing rather than lose what it could not read" {
    echo 'Include missing.conf' >slurm.conf
    run -2 --separate-stderr conduct slurm-conf
    assert_equal "$output" ''
    assert_contains "$stderr" missing.conf
}

@test "rules gives the reasons, this site's numbers, the modes, links and grants" {
    printf '%s\n' '[gpu-limit]' 'max = 3' 'link = https://wiki.example.org/gpus' '[gpu-index]' 'mode = audit' \
        '[grant thesis]' 'user = ana' 'until = 2999-01-31' 'gpu-limit.max = 6' \
        '[grant old]' 'user = bo' 'until = 2001-01-31' 'exempt = gpu-limit' >conduct.conf
    run -0 conduct rules gpu-limit
    assert_contains "$output" '[gpu-limit] Enforced, unless the job has an exception'
    assert_contains "$output" 'Why: The limit is 3 per person'
    assert_contains "$output" 'More: https://wiki.example.org/gpus'
    assert_contains "$output" 'Grant: max = 6 for user ana, until 2999-01-31 (thesis)'
    refute_contains "$output" 'user bo'
    refute_contains "$output" '[gpu-index]'
    run -0 conduct rules
    assert_contains "$output" '[gpu-index] Only logged'
}

@test "rules writes Markdown that shows as written, and JSON" {
    printf '[share-a-gpu]\nmode = off\n' >conduct.conf
    run -0 conduct rules --markdown
    assert_contains "$output" "| \`max\` | 2 |"
    assert_contains "$output" 'exception=\<reason\>'
    refute_contains "$output" share-a-gpu
    conduct rules --json gpu-limit | python3 -c '
import json, sys
rule, = json.load(sys.stdin)["rules"]
assert (rule["mode"], rule["waivable"], rule["settings"]["max"]) == ("enforce", True, "2")'
}

@test "rules names the line of a mistake, and the rules that there are" {
    printf '[gpu-limit]\nmax = many\n' >conduct.conf
    run -1 conduct rules
    assert_contains "$output" 'conduct.conf:2:'
    run -2 conduct rules gpus
    assert_contains "$output" 'there is no rule gpus'
    run -2 conduct rules --config absent.conf
    assert_contains "$output" 'absent.conf: No such file'
}

@test "test passes every shipped example, whatever the site and the caller have set" {
    printf '[conduct]\nlanguage = es\n[gpu-limit]\nmax = 7\n' >conduct.conf
    SBATCH_GPUS=9 run -0 conduct test
    [[ ${lines[-1]} =~ ^[1-9][0-9]+\ passed,\ 0\ failed$ ]]
}

@test "every shipped policy has examples" {
    for policy in "$ROOT"/{policies,etc/examples}/*.lua; do
        [[ -s ${policy%.lua}.examples ]] || fail "$policy has no examples."
    done
}

@test "test says where each example fails, and what the owner read" {
    write_examples <<'END'
Passes
    given forbidden = x
    sbatch -J x
    refused: no name. Fix: add
Wrong verdict
    sbatch --wrap=true
    accepted
Wrong words
    sbatch --wrap=true
    refused: a bad name
Wrong value
    sbatch -J slow
    job.time_limit = 1h
    unchanged
Crash
    sbatch -J crash
    accepted
Bad option
    sbatch --time=soon
    accepted
Bad setting
    given forbiden = x
    sbatch
    accepted
END
    run -1 conduct test --policies mine
    assert_contains "$output" 'FAIL named: Wrong verdict mine/named.examples:7: the job was not accepted'
    assert_contains "$output" '| [named] It has no name.'
    assert_contains "$output" 'examples:10: the message lacks "a bad name"'
    assert_contains "$output" 'examples:13: job.time_limit is 01:30:00, not 1h'
    assert_contains "$output" 'examples:14: job.time_limit was set to 01:30:00'
    assert_contains "$output" 'examples:16: named failed: mine/named.lua:6:'
    assert_contains "$output" 'Invalid --time specification'
    assert_contains "$output" 'examples:22:'
    assert_equal "${lines[-1]}" '1 passed, 6 failed'
}

@test "test fails on a policy that does not load, and on examples that have no policy" {
    write_examples <<<$'Fine\n  sbatch\n  accepted'
    run -0 conduct test --policies mine named
    echo 'return {' >mine/broken.lua
    touch mine/renamed.examples
    run -1 conduct test --policies mine
    assert_contains "$output" 'mine/broken.lua:2:'
    assert_contains "$output" 'there is no mine/renamed.lua'
    assert_equal "${lines[-1]}" '1 passed, 2 failed'
}

@test "test works for a caller that has closed stdin, or ignores SIGCHLD" {
    write_examples <<<$'Fine\n  sbatch\n  accepted'
    run -0 bash -c 'exec conduct test --policies mine <&-'
    run -0 env --ignore-signal=CHLD conduct test --policies mine
}

@test "a file is refused in place of a folder, and a folder in place of a file" {
    run -2 conduct test --policies conduct.d/gpu-limit.lua
    assert_equal "$output" 'conduct: --policies conduct.d/gpu-limit.lua: Not a directory'
    for command in rules report; do
        run -2 conduct "$command" --config conduct.d
        assert_equal "$output" 'conduct: --config conduct.d: Is a directory'
    done
}

@test "every command has help with an example, and refuses what it does not know" {
    for command in check rules test replay report doctor slurm-conf snapshot; do
        assert_contains "$(conduct --help)" "  $command "
        run -0 conduct "$command" --help
        assert_contains "$output" "Usage: conduct $command"
        assert_contains "${output,,}" example
        [[ $command == check ]] || run -2 conduct "$command" --frobnicate
    done
    run -2 conduct docter
    assert_contains "$output" 'Did you mean doctor?'
    run -2 conduct rules --config
    assert_contains "$output" '--config needs a value'
}

@test "colour is for terminals only, and lost output is an error" {
    on_terminal() {
        python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' env TERM=xterm "$@" </dev/null
    }
    assert_contains "$(on_terminal NO_COLOR= conduct rules)" $'\e[1m'
    refute_contains "$(on_terminal NO_COLOR=1 conduct rules)" $'\e'
    refute_contains "$(conduct rules)" $'\e'
    run -2 bash -c 'conduct rules >/dev/full'
    assert_contains "$output" 'cannot write the output'
}

@test "bash completes commands, options and rules" {
    offers() {
        # shellcheck disable=SC2016 # The inner shell expands it.
        bash -c 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _conduct "$1"; echo "${COMPREPLY[*]}"' \
            "$ROOT/etc/conduct.bash-completion" conduct "$@"
    }
    write_examples </dev/null
    assert_equal "$(offers sl)" slurm-conf
    assert_equal "$(offers rules --m)" --markdown
    assert_equal "$(offers rules gpu-l)" gpu-limit
    assert_equal "$(offers test --policies mi)" mine
    assert_equal "$(offers test --policies = mine '')" named
    assert_equal "$(offers grant a)" add
    assert_equal "$(offers grant add week --u)" '--user --until'
    assert_equal "$(offers grant add week --exempt gpu-l)" gpu-limit
    conduct grant add week --user "$USER_A" --until 7d --exempt gpu-limit
    assert_equal "$(offers grant end '')" week
    printf 'ClusterName=c\nSlurmctldHost=localhost\n' >slurm.conf
    assert_contains "$(offers check --gpus-per-t)" --gpus-per-task

    # What completion knows, the manual page and the table of commands know too.
    for command in $(offers ''); do
        [[ $command != -* ]] || continue
        grep -qxF "*$command*" "$ROOT/docs/man/conduct.1.scd" || fail "conduct(1) lacks $command."
        grep -qF "| [\`$command\`](" "$ROOT/docs/command.md" || fail "command.md lacks $command."
    done
}
