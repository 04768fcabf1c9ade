#!/usr/bin/env bats
# conduct web in Chromium. Each test's steps are the function of that name in web_browser.py.

load helpers
load web

setup_file() {
    start_cluster --conduct-conf '
[data]
register = work/register

[program Greet]
description = Says hello.
command = echo hello
arguments = from run {run}
memory = 300M

[notebook-time]
max_time = 3h'
    mkdir -m 1777 "$CLUSTER/work/register"
    touch "$CLUSTER/conduct-state/decisions.jsonl"
    chmod 644 "$CLUSTER/conduct-state/decisions.jsonl"
}

setup() {
    cluster_setup
    start_page --max-upload 1M
}

teardown() {
    web_teardown
}

in_browser() {
    ROOT=$ROOT "$BATS_TEST_DIRNAME/web_browser.py" "$1" "$BATS_TEST_TMPDIR" 3>&-
}

@test "a job goes from the form through a refusal and its fix to its growing output, and is cancelled" {
    in_browser refusal_to_output
}

@test "a reload and a failed submission lose nothing, and a double click submits once" {
    in_browser nothing_lost
}

@test "an uploaded program runs on its inputs, its results download, and it opens again" {
    in_browser uploads
}

@test "each finding stands by its field with its fix, also for a pasted script, and an exception needs its reason" {
    in_browser findings
}

@test "the other views show the cluster, and keep people's words as text" {
    mkdir -m 777 photos
    echo pixels >photos/one
    as "$USER_B" conduct data add photos --name street-photos --description '<img src=x> of streets'
    submit "$USER_B" --gpus=3 --time=5 --mem=100M --comment='exception=<img src=x> deadline'
    in_browser other_views
}

@test "it works by keyboard alone, names every control, and fits a phone in each language" {
    in_browser everybody
}

@test "without the link, or without a controller, the page says what to do" {
    in_browser troubles
}

@test "the page starts in the site's language, and its fixes work there too" {
    write_conduct_conf 'language = es'
    in_browser site_in_spanish
}
