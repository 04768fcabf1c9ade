#!/usr/bin/env bats
# Modules in the policy folder's lib/, in a running controller.

load helpers

setup_file() {
    start_cluster --nodes 'NodeName=big Gres=gpu:a100_80gb:4'
    export RULES=$CLUSTER/conduct.d STORED=$CLUSTER/conduct-state/last-good.json
}

# Usage: is_refused_with TEXT [SBATCH_OPTION...]
is_refused_with() {
    local heard
    ! heard=$(submit "$USER_A" --test-only --time=10 --mem=100M "${@:2}" 2>&1) && contains "$heard" "$1"
}

@test "an edit of a module takes effect, and a broken one keeps its last good version across a restart" {
    echo 'return "First."' >"$RULES/lib/words.lua"
    echo 'local words = require("words")
        return { check = function(job, ctx) if job.name == "odd" then ctx.reject(words) end end }' >"$RULES/site.lua"
    eventually is_refused_with '[site] First.' -J odd
    echo 'return "Second."' >"$RULES/lib/words.lua"
    eventually is_refused_with '[site] Second.' -J odd
    eventually grep -q Second "$STORED"

    cluster stop-controller
    printf '\nretrun "Third." end\n' >"$RULES/lib/words.lua"
    rm "$RULES/lib/narrow.lua"
    cluster start-controller
    is_refused_with '[site] Second.' -J odd
    is_refused_with '[gpu-limit] This job asks for 3 GPUs' --gpus=3
    assert_logged 'lib/words.lua:2:'
    assert_logged 'site keeps its last good version'
    assert_logged 'gpu-limit keeps its last good version'
    run ! as "$USER_A" conduct check -J odd --time=10 --mem=100M --wrap=true
    assert_contains "$output" '[site] Second.'
}

@test "edited copies of the released policies need no lib folder" {
    cluster stop-controller
    rm -r "${RULES:?}/lib" "$RULES/site.lua"
    install -m 644 "$ROOT"/tests/promises/8a50fd5/policies/*.lua "$RULES"
    sed -i 's/^    max = 2,/    max = 1,/' "$RULES/gpu-limit.lua"
    cluster start-controller
    is_refused_with 'The limit is 1 per person' --gpus=2
    eventually grep -qx 'conduct_stale_files 0' "$CLUSTER/conduct-state/conduct.prom"
}
