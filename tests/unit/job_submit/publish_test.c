#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "job_submit/publish/publish_copy.h"
#include "job_submit/publish/published_sources.h"
#include "job_submit/publish/recent_jobs.h"
#include "job_submit/publish/rules_staging.h"
#include "joblog/log_line.h"
#include "joblog/read/log_files.h"
#include "tests/unit/support/allocation.h"
#include "tests/unit/support/fixture.h"

#define LOG "state/" LOG_NAME
#define RULES "shared/" PUBLISHED_RULES
#define RECENT "shared/" RECENT_FOLDER

static const struct visibility ALL = {.jobs = true, .nodes = true};

static void stage(const char *settings)
{
    fixture_hooks("a", NULL, "");
    fixture_load(arena_printf(&fixture.arena, "state_dir = state\n%s", settings));
    assert_int_equal(rules_stage(fixture.rulebook, NULL), 0);
}

static int copy(bool shows_jobs)
{
    return publish_copy_run(&(struct publish_copy){.staging = scratch_path("state/" STAGING_FOLDER),
                                                   .publish_dir = scratch_path("shared"),
                                                   .shows_jobs = shows_jobs});
}

/* As a controller does from its start to its end. */
static void follow(struct visibility visible)
{
    struct recent_jobs recent = {.state_dir = scratch_path("state"), .visible = visible};
    int result;

    while ((result = recent_jobs_follow(&recent, NULL)) > 0)
        continue;
    assert_int_equal(result, 0);
    recent_jobs_prune(&recent, time(NULL));
    recent_jobs_free(&recent);
}

static const char *published_log(struct visibility visible)
{
    struct text all = {0};

    follow(visible);
    assert_int_equal(copy(visible.jobs), 0);
    for (const char *const *path = log_files_list(scratch_path(RECENT), 0, &fixture.arena); *path;
         path++)
        assert_int_equal(file_read(*path, GIB, &all, NULL), 0);

    const char *kept = arena_string(&fixture.arena, text_string(&all));
    text_free(&all);
    return kept;
}

static void log_line(const char *type, int days_ago, const char *rest)
{
    FILE *log = fopen(scratch_path(LOG), "ae");

    assert_non_null(log);
    fprintf(log, LINE_START("%s") "%s\",%s", type,
            timestamp_of(time(NULL) - (time_t)days_ago * DAY).text, rest);
    assert_int_equal(fclose(log), 0);
}

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;

    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void no_webhook_is_published_wherever_it_was_typed(void **state)
{
    (void)state;
    static const char *const PLACES[] = {
        "[notify]\nurl = https://chat.invalid/secret",
        "[notfy]\nurl = https://chat.invalid/secret",
        "url = chat.invalid/secret",
        "webhook = https://chat.invalid/secret",
        "[a]\nhttps://chat.invalid/secret",
        "[program x]\nulr = https://chat.invalid/secret",
        "[grant x]\nuser = ana\nuntil = 2099-01-01\nurl = https://chat.invalid/secret",
    };

    for (size_t i = 0; i < COUNT_OF(PLACES); i++) {
        rulebook_destroy(fixture.rulebook); /* or its settings would stay in force */
        fixture.rulebook = NULL;
        stage(arena_printf(&fixture.arena, "%s\n[a]\nlink = https://wiki.invalid\n", PLACES[i]));
        assert_int_equal(copy(false), 0);
        assert_lacks(scratch_read(RULES), "secret");
        assert_contains(scratch_read(RULES), "wiki.invalid");
    }
}

static void a_login_node_adds_to_its_own_settings(void **state)
{
    (void)state;
    stage("language = en\n[data]\nregister = sets\n[program a]\ncommand = theirs\ncpus = 2\n"
          "[program b]\ncommand = b\n?\n");
    assert_int_equal(copy(false), 0);
    const char *path = scratch_write("login/conduct.conf", "[conduct]\npublish_dir = ../shared\n"
                                                           "[data]\n[program a]\ncommand = ours\n");

    for (size_t nth = 1;; nth++) {
        struct settings_file *file = settings_read(path, NULL);
        struct problem problem;

        allocation_fail_at(nth);
        const int result = published_settings_add(file, &problem);
        if (allocation_restore()) {
            assert_int_equal(result, -1);
            settings_destroy(file);
            continue;
        }
        assert_int_equal(result, 0);
        assert_string_equal(settings_find(&file->sections[0], "language")->value, "en");
        assert_string_equal(settings_find(&file->sections[1], "register")->value,
                            scratch_path("sets"));
        assert_string_equal(settings_find(&file->sections[2], "command")->value, "ours");
        assert_null(settings_find(&file->sections[2], "cpus"));
        assert_string_equal(file->sections[3].name, "b");
        assert_int_not_equal(file->sections[3].bad_line, 0);
        settings_destroy(file);
        break;
    }
}

static int load_error(void)
{
    struct sources sources = {0};
    const int error =
        published_sources_load(&sources, scratch_path("shared"), "", NULL) ? errno : 0;

    sources_free(&sources);
    return error;
}

static void only_version_1_in_a_plain_file_is_read(void **state)
{
    (void)state;
    assert_int_equal(load_error(), ENOENT);
    scratch_write(RULES, "{\"version\": 1, \"settings\": [], \"files\": []}");
    assert_int_equal(load_error(), 0);
    assert_int_equal(chmod(scratch_path(RULES), 0666), 0);
    assert_int_equal(load_error(), EPERM);
    assert_int_equal(rename(scratch_path(RULES), scratch_path("elsewhere")), 0);
    assert_int_equal(symlink(scratch_path("elsewhere"), scratch_path(RULES)), 0);
    assert_int_equal(load_error(), ELOOP);
    assert_int_equal(unlink(scratch_path(RULES)), 0);
    scratch_write(RULES, "{\"version\": 2, \"settings\": [], \"files\": []}");
    assert_int_equal(load_error(), EINVAL);
    assert_int_equal(unlink(scratch_path(RULES)), 0);
    assert_int_equal(mkfifo(scratch_path(RULES), 0644), 0);
    assert_int_equal(load_error(), EINVAL);
}

static void links_in_the_folder_lead_to_no_other_file(void **state)
{
    (void)state;
    const char *other = scratch_write("other/" LOG_NAME, "kept");

    stage("");
    follow(ALL);
    assert_int_equal(mkdir(scratch_path("shared"), 0755), 0);
    assert_int_equal(symlink(other, scratch_path(RULES)), 0);
    assert_int_equal(link(other, scratch_path("shared/.unfinished")), 0);
    assert_int_equal(symlink(scratch_path("other"), scratch_path(RECENT)), 0);
    assert_int_not_equal(copy(true), 0);
    assert_int_not_equal(copy(false), 0);
    assert_contains(scratch_read(RULES), "a.lua");

    assert_int_equal(unlink(scratch_path(RECENT)), 0);
    assert_int_equal(mkdir(scratch_path(RECENT), 0755), 0);
    assert_int_equal(symlink(other, scratch_path(RECENT "/.unfinished")), 0);
    assert_int_equal(link(other, scratch_path(RECENT "/" LOG_NAME)), 0);
    assert_int_equal(copy(true), 0);
    assert_string_equal(scratch_read("other/" LOG_NAME), "kept");

    scratch_write(RECENT "/" SOURCES_FILE, "as in a state_dir");
    scratch_write(RECENT "/" LOG_NAME, "kept");
    assert_int_equal(copy(true), EEXIST);
    assert_string_equal(scratch_read(RECENT "/" LOG_NAME), "kept");
}

static void a_cancelled_copy_changes_no_file(void **state)
{
    (void)state;
    stage("");
    scratch_write(RULES, "the next controller's");
    assert_int_equal(
        publish_copy_run(&(struct publish_copy){.staging = scratch_path("state/" STAGING_FOLDER),
                                                .publish_dir = scratch_path("shared"),
                                                .is_cancelled = true}),
        ECANCELED);
    assert_string_equal(scratch_read(RULES), "the next controller's");
}

static void no_line_is_lost_or_doubled_by_restarts_and_rotation(void **state)
{
    (void)state;
    const char *padded = fixture_repeat("\"user\":\"ana\",\"name\":\"", "x", 1000, "\"}\n");

    stage("");
    for (int i = 0; i < 600; i++)
        log_line("run", 0, padded);
    log_line("run", 0, "\"user\":");
    assert_int_equal(count_of(published_log(ALL), "\n"), 600);

    FILE *log = fopen(scratch_path(LOG), "ae");
    fputs("\"bo\"}\n", log);
    assert_int_equal(fclose(log), 0);
    assert_int_equal(rename(scratch_path(LOG), scratch_path(LOG ".1")), 0);
    log_line("run", 0, "\"user\":\"cy\"}\n");

    const char *lines = published_log(ALL);
    assert_int_equal(count_of(lines, "ana"), 600);
    assert_int_equal(count_of(lines, "\"user\":\"bo\"}\n"), 1);
    assert_int_equal(count_of(lines, "\"user\":\"cy\"}\n"), 1);
}

static void requests_old_lines_and_what_is_private_stay_out(void **state)
{
    (void)state;
    stage("");
    log_line("cluster", 100, "\"cluster\":{\"node\":\"big\"}}\n");
    log_line("run", 100, "\"user\":\"old\"}\n");
    log_line("run", 90, "\"user\":\"old\"}\n");
    log_line("decision", 0, "\"findings\":[],\"changes\":[],\"job\":{\"comment\":\"mine\"}}\n");

    const char *lines = published_log(ALL);
    assert_contains(lines, "\"findings\":[]}\n");
    assert_contains(lines, "big");
    assert_lacks(lines, "mine");
    assert_lacks(lines, "old");

    lines = published_log((struct visibility){.jobs = true});
    assert_contains(lines, "findings");
    assert_lacks(lines, "big");

    follow((struct visibility){.nodes = true});
    assert_int_equal(copy(false), 0);
    assert_int_equal(access(scratch_path(RECENT), F_OK), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(no_webhook_is_published_wherever_it_was_typed),
        fixture_test(a_login_node_adds_to_its_own_settings),
        fixture_test(only_version_1_in_a_plain_file_is_read),
        fixture_test(links_in_the_folder_lead_to_no_other_file),
        fixture_test(a_cancelled_copy_changes_no_file),
        fixture_test(no_line_is_lost_or_doubled_by_restarts_and_rotation),
        fixture_test(requests_old_lines_and_what_is_private_stay_out),
    };
    umask(022);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
