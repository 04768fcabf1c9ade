#include "conduct/log/log_walk.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/cli/terminal.h"
#include "common/timestamp.h"
#include "joblog/log_line.h"
#include "joblog/read/log_files.h"
#include "joblog/read/log_input.h"

int log_walk_prepare(struct log_walk *walk, const struct arguments *arguments,
                     const char *state_dir)
{
    const bool is_named = arguments->operand_count > 0;
    struct problem problem;

    if (period_parse(walk->since, walk->until, time(NULL), &walk->period, &problem) < 0) {
        terminal_complain("%s", problem.text);
        return -1;
    }
    walk->paths = is_named ? (const char *const *)arguments->operands
                           : log_files_list(state_dir, walk->period.since, &walk->arena);
    if (!walk->paths) {
        terminal_complain("out of memory");
        return -1;
    }
    for (const char *const *path = walk->paths; *path; path++) {
        if (strcmp(*path, "-") != 0 && access(*path, R_OK) != 0) {
            const char *advice =
                errno == EACCES ? ". The log is only for Slurm's user and group, and root."
                : errno == ENOENT && !is_named ? ". The plugin writes it on the controller's "
                                                 "machine, from its first decision on."
                                               : "";

            terminal_complain("cannot read %s: %s%s", *path, strerror(errno), advice);
            return -1;
        }
    }
    return 0;
}

void log_walk_free(struct log_walk *walk)
{
    arena_free(&walk->arena);
}

/* Reading only its start spares the parsing of a decision that is of no use. */
static bool is_outside(const struct log_walk *walk, const char *line, size_t length)
{
    static const char start[] = LINE_START("decision");
    const size_t skipped = sizeof(start) - 1;
    time_t moment;

    return length > skipped + sizeof(struct timestamp) && memcmp(line, start, skipped) == 0 &&
           timestamp_parse(line + skipped, &moment) && !period_has(walk->period, moment);
}

static int walk_file(struct log_walk *walk, const char *path, struct entry_parser *parser,
                     bool (*visit)(const struct log_entry *entry, void *data), void *data,
                     struct problem *problem)
{
    struct log_input *input = log_input_open(path, problem);
    const int64_t damaged_before = walk->damaged;
    int64_t lines = 0;
    size_t length;

    if (!input)
        return -1;
    bool has_memory = visit(&(struct log_entry){.type = ENTRY_CLUSTER}, data);
    for (char *line; has_memory && (line = log_input_next(input, &length)); lines++) {
        if (is_outside(walk, line, length))
            continue;
        const struct log_entry entry = entry_parse(parser, line, length);

        walk->damaged += entry.type == ENTRY_DAMAGED;
        walk->newer += entry.type == ENTRY_NEWER;
        has_memory = !parser->has_failed && (entry.type >= ENTRY_NEWER || visit(&entry, data));
    }
    const int result = log_input_close(input, problem);
    if (!has_memory)
        return problem_set(problem, "out of memory");
    if (result == 0 && lines > 1 && walk->damaged - damaged_before == lines)
        return problem_set(problem, "%s is no decision log: none of its lines can be read",
                           strcmp(path, "-") == 0 ? "standard input" : path);
    return result;
}

int log_walk_run(struct log_walk *walk, enum entry_depth depth,
                 bool (*visit)(const struct log_entry *entry, void *data), void *data)
{
    struct entry_parser parser = {.depth = depth};
    struct problem problem;
    int result = 0;

    for (const char *const *path = walk->paths; *path && result == 0; path++)
        result = walk_file(walk, *path, &parser, visit, data, &problem);
    entry_parser_free(&parser);
    if (result < 0)
        terminal_complain("%s", problem.text);
    return result;
}

void log_walk_print_end(const struct log_walk *walk, json_object *json)
{
    if (json) {
        json_put(json, "damaged_lines", json_object_new_int64(walk->damaged));
        json_put(json, "newer_lines", json_object_new_int64(walk->newer));
        json_stream_end(json);
        return;
    }
    if (walk->damaged > 0)
        terminal_print(STYLE_WARNING, "Damaged lines, skipped: %" PRId64 "\n", walk->damaged);
    if (walk->newer > 0)
        terminal_print(STYLE_WARNING, "Lines from a newer version, skipped: %" PRId64 "\n",
                       walk->newer);
}
