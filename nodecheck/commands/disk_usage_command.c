/* A folder's use by owner, and its untouched data. Never part of a health run. */
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>

#include "common/units.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/base/node_json.h"
#include "nodecheck/commands/disk_usage.h"
#include "nodecheck/commands/node_commands.h"

struct label {
    char text[64];
};

static struct label user_label(uid_t uid)
{
    const struct passwd *account = getpwuid(uid);
    struct label label;

    if (account)
        FIXED_PRINTF(label.text, "%s", account->pw_name);
    else
        FIXED_PRINTF(label.text, "%u", uid);
    fixed_make_printable(label.text, sizeof label.text);
    return label;
}

static struct label date_label(time_t moment)
{
    struct label label = {"?"};
    struct tm date;

    if (localtime_r(&moment, &date))
        strftime(label.text, sizeof label.text, "%Y-%m-%d", &date);
    return label;
}

static void add_table(const struct disk_usage *usage, const struct node_options *options,
                      struct text *table)
{
    text_printf(table, "%-16s %9s %11s %10s\n", "OWNER", "USED", "FILES", "UNTOUCHED");
    for (size_t i = 0; i < usage->owner_count; i++) {
        const struct disk_owner *owner = &usage->owners[i];

        text_printf(table, "%-16s %9s %11" PRId64 " %10s\n", user_label(owner->uid).text,
                    units_size_label(owner->bytes).text, owner->files,
                    units_size_label(owner->untouched_bytes).text);
    }
    if (usage->untouched_count == 0)
        text_printf(table,
                    "\nNothing has gone without being read or changed for %" PRId64 " days.\n",
                    options->older_than_days);
    else
        text_printf(table, "\nThe largest of what was not read or changed for %" PRId64 " days:\n",
                    options->older_than_days);
    for (size_t i = 0; i < usage->untouched_count; i++) {
        const struct disk_untouched *untouched = &usage->untouched[i];

        text_printf(table, "%-16s %9s  %s  ", user_label(untouched->uid).text,
                    units_size_label(untouched->bytes).text, date_label(untouched->touched).text);
        text_add_printable(table, untouched->path, strlen(untouched->path), SIZE_MAX);
        text_add(table, "\n");
    }
}

static json_object *append_entry(json_object *list, uid_t uid, int64_t bytes)
{
    json_object *entry = node_json_append(list, json_object_new_object());

    node_json_put(entry, "user", node_json_string(user_label(uid).text));
    node_json_put(entry, "uid", json_object_new_int64(uid));
    node_json_put(entry, "bytes", json_object_new_int64(bytes));
    return entry;
}

static void add_json(const struct disk_usage *usage, const struct node_options *options,
                     struct text *json)
{
    json_object *root = node_json_start(OUTPUT_VERSION);

    node_json_put(root, "path", node_json_string(options->folder));
    node_json_put(root, "older_than_days", json_object_new_int64(options->older_than_days));
    node_json_put(root, "unreadable", json_object_new_int64(usage->unreadable));

    json_object *list = node_json_put(root, "owners", json_object_new_array());

    for (size_t i = 0; i < usage->owner_count; i++) {
        const struct disk_owner *owner = &usage->owners[i];
        json_object *entry = append_entry(list, owner->uid, owner->bytes);

        node_json_put(entry, "files", json_object_new_int64(owner->files));
        node_json_put(entry, "untouched_bytes", json_object_new_int64(owner->untouched_bytes));
    }
    list = node_json_put(root, "untouched", json_object_new_array());
    for (size_t i = 0; i < usage->untouched_count; i++) {
        const struct disk_untouched *untouched = &usage->untouched[i];
        json_object *entry = append_entry(list, untouched->uid, untouched->bytes);

        node_json_put(entry, "last_touched", node_json_string(date_label(untouched->touched).text));
        node_json_put(entry, "path", node_json_string(untouched->path));
    }
    node_json_finish(root, json);
}

enum exit_code command_disk_usage(const struct node_options *options)
{
    struct problem problem;
    struct text text = {0};
    struct disk_usage *usage =
        disk_usage_create(options->folder, time(NULL) - options->older_than_days * DAY, &problem);

    if (!usage) {
        fprintf(stderr, "nodecheck: %s\n", problem.text);
        return EXIT_USAGE;
    }

    const int64_t unreadable = usage->unreadable;

    (options->json ? add_json : add_table)(usage, options, &text);
    disk_usage_destroy(usage);
    if (unreadable > 0)
        fprintf(stderr,
                "nodecheck: entries that could not be read, and are left out: %" PRId64 "\n",
                unreadable);
    return node_report_print_text(&text, unreadable > 0 ? EXIT_UNKNOWN : EXIT_HEALTHY);
}
