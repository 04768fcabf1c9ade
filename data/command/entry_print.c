#include "data/command/entry_print.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "common/cli/terminal.h"
#include "common/units.h"
#include "data/command/data_print.h"

struct entry_label entry_label(const struct entry *entry)
{
    struct entry_label label;
    struct text text = {0};

    text_add_printable(&text, entry->name, strlen(entry->name), NAME_BYTES_MOST);
    if (entry->version) {
        text_add(&text, "@");
        text_add_printable(&text, entry->version, strlen(entry->version), NAME_BYTES_MOST);
    }
    snprintf(label.text, sizeof(label.text), "%s", text_string(&text));
    text_free(&text);
    return label;
}

struct entry_label entry_state_label(const struct entry *entry, struct dataset_check check)
{
    struct entry_label label = {""};
    struct utsname machine;

    uname(&machine);
    if (check.state == DATASET_CHANGED || check.state == DATASET_SHRUNK)
        snprintf(label.text, sizeof(label.text), "changed%s: now %s in %s",
                 check.state == DATASET_SHRUNK ? " and incomplete" : "",
                 units_size_label(check.bytes).text, count_label(check.files, "file").text);
    else if (check.state == DATASET_UNREADABLE)
        snprintf(label.text, sizeof(label.text), "unreadable for you: ask %s",
                 user_label(entry->owner).text);
    else if (check.state == DATASET_MISSING && strcmp(machine.nodename, entry->host) != 0)
        snprintf(label.text, sizeof(label.text), "missing: moved, deleted, or only on %s",
                 text_excerpt(entry->host).text);
    else if (check.state == DATASET_MISSING)
        snprintf(label.text, sizeof(label.text), "missing: moved or deleted");
    return label;
}

static void print_line(const char *words)
{
    if (!words)
        return;
    fputs("  ", stdout);
    terminal_words(words, SIZE_MAX);
    putchar('\n');
}

void entry_print(const struct entry *entry, struct dataset_check check)
{
    terminal_print(STYLE_BOLD, "%s", entry_label(entry).text);
    fputs("  ", stdout);
    print_path(entry->path);
    if (check.state > DATASET_OK)
        terminal_print(STYLE_WARNING, "  (%s)", entry_state_label(entry, check).text);
    printf("\n  %s in %s, registered by %s on %s\n", units_size_label(entry->bytes).text,
           count_label(entry->files, "file").text, user_label(entry->owner).text,
           text_excerpt(entry->date).text);
    print_line(entry->description);
    print_line(entry->source);
}

void entry_print_json(const char *lead, const struct entry *entry, struct dataset_check check)
{
    static const char *const states[] = {
        [DATASET_UNCHECKED] = "unchecked", [DATASET_OK] = "ok",
        [DATASET_CHANGED] = "changed",     [DATASET_SHRUNK] = "incomplete",
        [DATASET_MISSING] = "missing",     [DATASET_UNREADABLE] = "unreadable",
    };

    fputs(lead, stdout);
    terminal_json("{\"name\": ", entry->name);
    terminal_json(", \"dataset_version\": ", entry->version);
    terminal_json(", \"path\": ", entry->path);
    terminal_json(", \"state\": ", states[check.state]);
    terminal_json(", \"owner\": ", user_label(entry->owner).text);
    terminal_json(", \"host\": ", entry->host);
    terminal_json(", \"date\": ", entry->date);
    terminal_json(", \"source\": ", entry->source);
    terminal_json(", \"description\": ", entry->description);
    terminal_json(", \"fingerprint\": ", entry->fingerprint);
    printf(", \"bytes\": %" PRId64 ", \"files\": %" PRId64 "}", entry->bytes, entry->files);
}
