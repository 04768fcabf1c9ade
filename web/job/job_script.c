#include "web/job/job_script.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "common/ascii.h"
#include "common/cli/shell_words.h"
#include "common/units.h"
#include "common/utf8.h"
#include "web/base/json_fields.h"
#include "web/base/typed_text.h"

#define LINE_MOST 1000
#define ARGUMENTS_MOST 65536
#define COUNT_MOST 1000000
#define RUN_NUMBER "{run}"

struct writer {
    const json_object *form;
    json_object *mistakes;
    struct text *script;
    struct arena arena;
    int64_t runs;
};

static void mistake(struct writer *writer, const char *field, const char *word)
{
    if (!json_object_object_get(writer->mistakes, field))
        fields_set_string(writer->mistakes, field, word);
}

static bool is_on(const struct writer *writer, const char *field)
{
    return json_object_get_boolean(fields_get(writer->form, field, json_type_boolean));
}

static struct slice trimmed(const char *string)
{
    struct slice slice = slice_of(ascii_skip_space(string));

    while (slice.length > 0 && ascii_is_space(slice.start[slice.length - 1]))
        slice.length--;
    return slice;
}

/* The field without outer blanks, or "" after a mistake. */
static const char *line_of(struct writer *writer, const char *field, size_t most)
{
    const char *line = arena_slice(&writer->arena, trimmed(fields_string(writer->form, field)));

    if (line && strlen(line) > most)
        mistake(writer, field, "too_long");
    else if (line && !typed_is_line(line))
        mistake(writer, field, "one_line");
    else if (line)
        return line;
    return "";
}

/* `least` if it is empty. */
static int64_t count_of(struct writer *writer, const char *field, int64_t least)
{
    const char *line = line_of(writer, field, LINE_MOST);
    int64_t count = least;

    if (!*line ||
        (units_parse_integer(line, &count, NULL) == 0 && count >= least && count <= COUNT_MOST))
        return count;
    mistake(writer, field, least > 0 ? "count" : "count_or_zero");
    return least;
}

/* As Slurm spells it, or "". Slurm would take a bare 8 for megabytes, which few people mean. */
static const char *size_of(struct writer *writer, const char *field)
{
    const char *line = line_of(writer, field, LINE_MOST);
    int64_t bytes = 0;

    if (!*line)
        return "";
    if (units_parse_size(line, &bytes, NULL) < 0 ||
        (bytes > 0 && ascii_is_digit(line[strlen(line) - 1]))) {
        mistake(writer, field, "size");
        return "";
    }
    return arena_string(&writer->arena, units_mib_label(bytes / MIB + (bytes % MIB > 0)).text);
}

/* As Slurm spells it, or "". Slurm would take 1:30 for minutes and seconds. */
static const char *time_of(struct writer *writer)
{
    const char *line = line_of(writer, "time", LINE_MOST);
    int64_t ms = 0;

    if (!*line)
        return "";
    if (units_parse_duration(line, &ms, NULL) < 0)
        mistake(writer, "time", "time");
    else if (strchr(line, ':') && strchr(line, ':') == strrchr(line, ':') && !strchr(line, '-'))
        mistake(writer, "time", "time_unclear");
    else
        return arena_string(
            &writer->arena,
            units_duration_label(ms == UNLIMITED ? ms : ms / 1000 + (ms % 1000 > 0)).text);
    return "";
}

/* The reason of an exception runs to the comment's end, so it comes last. */
static const char *comment_of(struct writer *writer, int64_t gpus)
{
    const char *gpu_memory = gpus > 0 ? size_of(writer, "gpu_memory") : "";
    struct text tags = {0};

    if (is_on(writer, "benchmark"))
        text_add(&tags, " purpose=benchmark");
    if (gpu_memory && *gpu_memory)
        text_printf(&tags, " gpumem=%s", gpu_memory);
    if (is_on(writer, "exception"))
        text_printf(&tags, " exception=%s", line_of(writer, "reason", LINE_MOST / 2));

    const char *comment = arena_adopt(&writer->arena, &tags);
    return comment ? ascii_skip_space(comment) : "";
}

static const char *constraint_of(struct writer *writer)
{
    struct slice rest = slice_of(line_of(writer, "features", LINE_MOST));
    struct slice feature;
    struct text constraint = {0};

    while (slice_next(&rest, ", ", &feature))
        text_printf(&constraint, "%s%.*s", constraint.length > 0 ? "&" : "", (int)feature.length,
                    feature.start);
    return arena_adopt(&writer->arena, &constraint);
}

bool job_script_chosen_folder(const json_object *form, const char *home, struct text *folder)
{
    struct slice typed = trimmed(fields_string(form, "folder"));

    if (typed.length == 0)
        return false;
    if (slice_is(typed, "~") || strncmp(typed.start, "~/", 2) == 0) {
        slice_skip(&typed, "~");
        text_add(folder, home);
    } else if (*typed.start != '/') {
        text_printf(folder, "%s/", home);
    }
    text_add_bytes(folder, typed.start, typed.length);
    return true;
}

static const char *folder_of(struct writer *writer, const char *own_folder, const char *home)
{
    const bool has_uploads =
        fields_length(fields_get(writer->form, "inputs", json_type_array)) > 0 ||
        strcmp(fields_string(writer->form, "source"), "upload") == 0;
    struct text chosen = {0};
    struct stat status;

    if (!job_script_chosen_folder(writer->form, home, &chosen))
        return own_folder;

    const char *folder = arena_adopt(&writer->arena, &chosen);
    if (has_uploads)
        mistake(writer, "folder", "folder_with_uploads");
    else if (!folder || !typed_is_line(folder) || stat(folder, &status) != 0 ||
             !S_ISDIR(status.st_mode))
        mistake(writer, "folder", "no_folder");
    else
        return folder;
    return own_folder;
}

static void add_option(struct writer *writer, const char *option, const char *value)
{
    if (value && *value)
        typed_add_directive(writer->script, option, value);
}

static void add_options(struct writer *writer, const char *default_name, const char *folder)
{
    struct arena *arena = &writer->arena;
    const char *name = line_of(writer, "name", LINE_MOST / 5);
    const int64_t gpus = count_of(writer, "gpus", 0);

    add_option(writer, "--job-name", *name ? name : default_name);
    add_option(writer, "--chdir", folder);
    add_option(writer, "--partition", line_of(writer, "partition", LINE_MOST));
    add_option(writer, "--constraint", constraint_of(writer));
    if (writer->runs > 1)
        add_option(writer, "--array", arena_printf(arena, "1-%" PRId64, writer->runs));
    add_option(writer, "--time", time_of(writer));
    add_option(writer, "--mem", size_of(writer, "memory"));
    add_option(writer, "--nodes", "1");
    add_option(writer, "--cpus-per-task",
               arena_printf(arena, "%" PRId64, count_of(writer, "cpus", 1)));
    if (gpus > 0)
        add_option(writer, "--gpus", arena_printf(arena, "%" PRId64, gpus));
    add_option(writer, "--comment", comment_of(writer, gpus));
}

static void add_argument(struct writer *writer, const char *word)
{
    text_add(writer->script, " ");
    for (const char *mark; (mark = strstr(word, RUN_NUMBER)); word = mark + strlen(RUN_NUMBER)) {
        const char *before = arena_slice(&writer->arena, (struct slice){word, mark - word});

        if (before && *before)
            typed_add_shell_word(writer->script, before);
        text_add(writer->script, writer->runs > 1 ? "\"$SLURM_ARRAY_TASK_ID\"" : "1");
        if (!mark[strlen(RUN_NUMBER)])
            return;
    }
    typed_add_shell_word(writer->script, word);
}

/* words_split() stops at a bare '#'. A last word of our own shows that it read them all. */
static void add_arguments(struct writer *writer)
{
    const char *marked =
        arena_printf(&writer->arena, "%s\n'\n'", line_of(writer, "arguments", ARGUMENTS_MOST));
    const char **words = marked ? words_split(marked, &writer->arena, NULL) : NULL;
    size_t count = 0;

    while (words && words[count] && !strchr(words[count], '\n'))
        count++;
    if (!words || !words[count] || strcmp(words[count], "\n") != 0)
        mistake(writer, "arguments", "quotes");
    else
        for (size_t i = 0; i < count; i++)
            add_argument(writer, words[i]);
}

/* Adds shell code as an editor on any system may have saved it. */
static void add_code(struct writer *writer, const char *typed)
{
    struct slice rest = slice_of(typed);

    slice_skip(&rest, UTF8_BYTE_ORDER_MARK);
    rest = trimmed(rest.start);
    for (size_t i = 0; i < rest.length; i++)
        if (rest.start[i] != '\r' || rest.start[i + 1] != '\n')
            text_add_bytes(writer->script, &rest.start[i], 1);
}

/* sbatch reads the last two far into a script, past its first command. */
static bool has_directive(const char *code)
{
    static const char *const marks[] = {"#SBATCH", "#SLURM", "#PBS", "#BSUB"};

    for (const char *line = code; line; line = strchr(line, '\n')) {
        line = ascii_skip_space(line);
        for (size_t i = 0; i < COUNT_OF(marks); i++)
            if (strncmp(line, marks[i], strlen(marks[i])) == 0)
                return true;
    }
    return false;
}

static void add_typed_command(struct writer *writer)
{
    const size_t start = writer->script->length;

    add_code(writer, fields_string(writer->form, "command"));
    if (writer->script->length == start) {
        mistake(writer, "command", "no_command");
    } else if (has_directive(text_string(writer->script) + start)) {
        mistake(writer, "command", "directive");
        text_truncate(writer->script, start);
    }
}

static void add_uploaded_program(struct writer *writer)
{
    const char *file = fields_string(writer->form, "upload");
    const char *interpreter = line_of(writer, "interpreter", LINE_MOST);
    const char *path = arena_printf(&writer->arena, "./%s", file);
    struct slice word;

    if (!path || !typed_is_file_name(file)) {
        mistake(writer, "upload", "no_upload");
        return;
    }
    for (struct slice rest = slice_of(interpreter); slice_next(&rest, " ", &word);) {
        typed_add_shell_word(writer->script, slice_of(arena_slice(&writer->arena, word)).start);
        text_add(writer->script, " ");
    }
    typed_add_shell_word(writer->script, path);
}

static void add_site_program(struct writer *writer, const json_object *programs)
{
    for (size_t i = 0; i < fields_length(programs); i++) {
        const json_object *program = json_object_array_get_idx(programs, i);
        const char *setup = fields_string(program, "setup");

        if (strcmp(fields_string(program, "name"), fields_string(writer->form, "program")) == 0) {
            text_printf(writer->script, "%s%s%s", setup, *setup ? "\n" : "",
                        fields_string(program, "command"));
            return;
        }
    }
    mistake(writer, "program", "no_program");
}

static void add_job(struct writer *writer, const json_object *programs, const char *folder)
{
    const char *source = fields_string(writer->form, "source");
    const bool is_program = strcmp(source, "program") == 0;
    const bool is_upload = strcmp(source, "upload") == 0;
    const char *name = is_program || is_upload ? fields_string(writer->form, source) : "";

    writer->runs = count_of(writer, "runs", 1);

    /* A login shell, since a job from the page inherits nobody's PATH or modules. */
    text_add(writer->script, "#!/bin/bash -l\n");
    add_options(writer, *name && typed_is_line(name) ? name : "job", folder);
    text_add(writer->script, "\n");
    if (is_program)
        add_site_program(writer, programs);
    else if (is_upload)
        add_uploaded_program(writer);
    else
        add_typed_command(writer);
    add_arguments(writer);
}

json_object *job_script_write(const json_object *form, const json_object *programs,
                              const char *own_folder, const char *home, struct text *script)
{
    struct writer writer = {.form = form, .mistakes = fields_new_object(), .script = script};
    const char *folder = folder_of(&writer, own_folder, home);

    if (strcmp(fields_string(form, "source"), "script") == 0) {
        add_code(&writer, fields_string(form, "script"));
        if (strncmp(text_string(script), "#!", 2) != 0)
            mistake(&writer, "script", script->length > 0 ? "no_interpreter" : "no_script");
    } else {
        add_job(&writer, programs, folder);
    }
    text_add(script, "\n");
    script->failed |= writer.arena.failed;
    arena_free(&writer.arena);
    return writer.mistakes;
}
