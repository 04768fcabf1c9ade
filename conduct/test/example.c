#include "conduct/test/example.h"

#include <string.h>

#include "common/ascii.h"
#include "common/cli/shell_words.h"
#include "common/file.h"
#include "common/utf8.h"

#define FILE_MOST (16 * MIB)
#define BLANKS " \t"
#define SUBMIT_COMMANDS "sbatch,srun,salloc"

struct reader {
    struct example_file *file;
    struct example *example;
    int line;
    struct problem problem;
};

static const char *trimmed(struct reader *reader, const char *start, size_t length)
{
    for (; length > 0 && ascii_is_space(*start); length--)
        start++;
    while (length > 0 && ascii_is_space(start[length - 1]))
        length--;

    const char *copy = arena_slice(&reader->file->arena, (struct slice){start, length});
    return copy ? copy : "";
}

static int expect(struct reader *reader, struct expectation expectation)
{
    struct expectation **end = &reader->example->expectations;

    while (*end)
        end = &(*end)->next;
    *end = arena_array(&reader->file->arena, 1, sizeof(**end));
    if (!*end)
        return problem_set(&reader->problem, "out of memory");
    expectation.line = reader->line;
    **end = expectation;
    return 0;
}

static bool is_assignment(const char *word)
{
    const char *at = word;

    while (ascii_is_letter(*at) || ascii_is_digit(*at) || *at == '_')
        at++;
    return at > word && *at == '=';
}

static int read_command(struct reader *reader, const char *line)
{
    struct example *example = reader->example;
    const char **words = words_split(line, &reader->file->arena, &reader->problem);
    size_t count = 0;

    if (!words)
        return -1;
    if (example->words)
        return problem_set(&reader->problem, "an example has one command; start a new one with a "
                                             "title at the margin");
    while (words[count] && is_assignment(words[count]))
        count++;
    if (!slice_listed(slice_of(words[count]), SUBMIT_COMMANDS))
        return problem_set(&reader->problem, "expected sbatch, srun or salloc after the variables; "
                                             "a setting is written `given KEY = VALUE`");

    const char **env = arena_array(&reader->file->arena, count + 1, sizeof(*env));
    example->env = env ? memcpy(env, words, count * sizeof(*env)) : NULL;
    example->words = words + count;
    example->command_line = reader->line;
    return 0;
}

static int read_value(struct reader *reader, const char *line)
{
    const char *name = line + strlen("job.");
    const char *equals = strchr(name, '=');

    if (!equals)
        return problem_set(&reader->problem, "expected job.FIELD = VALUE");

    const char *field = trimmed(reader, name, (size_t)(equals - name));
    if (!field_named(field) && !slice_listed(slice_of(field), "gpus,purpose") &&
        !ascii_starts_with(field, "env."))
        return problem_set(&reader->problem, "a job has no field %s that an example can test",
                           text_excerpt(field).text);
    return expect(reader, (struct expectation){EXPECT_VALUE, .field = field,
                                               .text = ascii_skip_space(equals + 1)});
}

/* As field_label() words it. */
static int parse_number(const struct field *field, const char *text, int64_t *number,
                        struct problem *problem)
{
    bool flag = false;
    int result;

    if (field->type == FIELD_FLAG) {
        result = units_parse_bool(text, &flag, problem);
        *number = flag;
    } else if (field->type == FIELD_MIB && strcmp(text, "all") == 0) {
        result = 0;
        *number = UNLIMITED;
    } else if (field->type == FIELD_MIB) {
        result = units_parse_size(text, number, problem);
        *number /= MIB;
    } else if (field->type == FIELD_MINUTES) {
        result = units_parse_duration(text, number, problem);
        *number = *number == UNLIMITED ? UNLIMITED : *number / (MINUTE * 1000);
    } else {
        result = units_parse_integer(text, number, problem);
    }
    if (result == 0 && !(*number == UNLIMITED && field->type != FIELD_COUNT) &&
        (*number < (field->flags & FIELD_SIGNED ? -field->most : 0) || *number > UINT32_MAX))
        return problem_set(problem, "%s is out of range for job.%s", text, field->name);
    return result;
}

static int read_assignment(struct reader *reader, const char *line, struct assignment **end)
{
    const char *equals = strchr(line, '=');

    if (!ascii_starts_with(line, "job.") || !equals)
        return problem_set(&reader->problem, "expected job.FIELD = VALUE");
    line += strlen("job.");

    const char *name = trimmed(reader, line, (size_t)(equals - line));
    const char *value = ascii_skip_space(equals + 1);
    struct assignment assignment = {field_named(name), .number = UNSET};
    if (!assignment.field)
        return problem_set(&reader->problem, "a job has no field %s that an example can set",
                           text_excerpt(name).text);
    if (*value && strcmp(value, "none") != 0) {
        assignment.text = value;
        if (!field_is_text(assignment.field) &&
            parse_number(assignment.field, value, &assignment.number, &reader->problem) < 0)
            return -1;
    }
    while (*end)
        end = &(*end)->next;
    if (!(*end = arena_array(&reader->file->arena, 1, sizeof(**end))))
        return problem_set(&reader->problem, "out of memory");
    **end = assignment;
    return 0;
}

static int read_edit(struct reader *reader, const char *rest)
{
    return read_assignment(reader, rest, &reader->example->edit);
}

static int read_list_line(struct reader *reader, const char *rest)
{
    struct arena *arena = &reader->file->arena;
    struct example_list **list = &reader->example->lists;
    const char *equals = strchr(rest, '=');

    if (!equals)
        return problem_set(&reader->problem, "expected line FILE = TEXT");

    const char *name = trimmed(reader, rest, (size_t)(equals - rest));
    while (*list && strcmp((*list)->name, name) != 0)
        list = &(*list)->next;
    if (!*list && (*list = arena_array(arena, 1, sizeof(**list))))
        **list = (struct example_list){name, "", reader->line, NULL};
    if (!*list || !((*list)->lines = arena_printf(arena, "%s%s\n", (*list)->lines, equals + 1)))
        return problem_set(&reader->problem, "out of memory");
    return 0;
}

/* "course partition=lab users=ana,bo start=1h end=3h maintenance", with times from now. */
static int read_reservation(struct reader *reader, const char *line)
{
    struct arena *arena = &reader->file->arena;
    struct reservation *made = arena_array(arena, 1, sizeof(*made));
    struct slice rest = slice_of(line);
    struct slice word;
    const time_t now = time(NULL);

    slice_next(&rest, BLANKS, &word);
    if (!made || !(made->name = arena_slice(arena, word)))
        return problem_set(&reader->problem, "out of memory");
    made->start_time = now;
    made->end_time = now + DAY;
    while (slice_next(&rest, BLANKS, &word)) {
        const char **text = slice_skip(&word, "partition=")  ? &made->partition
                            : slice_skip(&word, "nodes=")    ? &made->nodes
                            : slice_skip(&word, "users=")    ? &made->users
                            : slice_skip(&word, "accounts=") ? &made->accounts
                                                             : NULL;
        int64_t *moment = text                          ? NULL
                          : slice_skip(&word, "start=") ? &made->start_time
                          : slice_skip(&word, "end=")   ? &made->end_time
                                                        : NULL;
        const char *value = trimmed(reader, word.start, word.length);

        if (text)
            *text = value;
        else if (moment && units_parse_duration(value, moment, &reader->problem) < 0)
            return -1;
        else if (moment)
            *moment = now + *moment / 1000;
        else if (slice_is(word, "maintenance"))
            made->is_maintenance = true;
        else
            return problem_set(&reader->problem,
                               "a reservation takes partition=, nodes=, users=, accounts=, start=, "
                               "end= and maintenance, but not %s",
                               text_excerpt(value).text);
    }
    made->next = reader->example->reservations;
    reader->example->reservations = made;
    return 0;
}

/* "use=0 memory=500M idle=45m", or "unknown". Each line is one more card. */
static int read_sample(struct reader *reader, const char *line)
{
    struct card_sample *made = arena_array(&reader->file->arena, 1, sizeof(*made));
    const struct card_sample **end = &reader->example->samples;
    struct slice rest = slice_of(line);

    if (!made)
        return problem_set(&reader->problem, "out of memory");
    *made = (struct card_sample){"node", "gpu", 0, UNSET, UNSET, UNSET, UNSET, NULL};
    for (struct slice word; slice_next(&rest, BLANKS, &word);) {
        int64_t *number = slice_skip(&word, "use=")      ? &made->use
                          : slice_skip(&word, "memory=") ? &made->memory
                          : slice_skip(&word, "size=")   ? &made->size
                          : slice_skip(&word, "idle=")   ? &made->idle
                                                         : NULL;
        const char *value = trimmed(reader, word.start, word.length);
        const struct field unit = {.name = "samples",
                                   .type = number == &made->use    ? FIELD_COUNT
                                           : number == &made->idle ? FIELD_MINUTES
                                                                   : FIELD_MIB};

        if (!number && !slice_is(word, "unknown"))
            return problem_set(&reader->problem,
                               "a sample takes use=, memory=, size=, idle= or unknown, but not %s",
                               text_excerpt(value).text);
        if (number && parse_number(&unit, value, number, &reader->problem) < 0)
            return -1;
    }
    for (; *end; made->index++)
        end = &((struct card_sample *)*end)->next;
    *end = made;
    return 0;
}

/* "[grant thesis]" has a kind and a name. */
static struct settings_section *section_for(struct reader *reader, const char *header)
{
    struct settings_file *settings = reader->example->settings;
    const char *kind = trimmed(reader, header, strcspn(header, BLANKS));
    const char *name = ascii_skip_space(header + strlen(kind));

    for (size_t i = 0; i < settings->count; i++)
        if (settings_same(settings->sections[i].kind, kind) &&
            strcmp(settings->sections[i].name, name) == 0)
            return &settings->sections[i];
    return settings_add_section(settings, kind, name, reader->line);
}

static int read_given(struct reader *reader, const char *rest)
{
    const char *closing = *rest == '[' ? strchr(rest, ']') : NULL;
    const char *header =
        closing ? trimmed(reader, rest + 1, (size_t)(closing - rest - 1)) : reader->file->rule;
    const char *entry = closing ? closing + 1 : rest;
    const char *equals = strchr(entry, '=');

    if (ascii_starts_with(rest, "job."))
        return read_assignment(reader, rest, &reader->example->given);

    if (!equals)
        return problem_set(&reader->problem, "expected given [SECTION] KEY = VALUE");

    struct settings_section *section = section_for(reader, header);
    if (!section || settings_add_entry(section, trimmed(reader, entry, (size_t)(equals - entry)),
                                       ascii_skip_space(equals + 1), reader->line) < 0)
        return problem_set(&reader->problem, "out of memory");
    return 0;
}

static const char *joined(struct reader *reader, const char *list, const char *words)
{
    struct slice rest = slice_of(words);
    struct slice word;

    while (slice_next(&rest, "," BLANKS, &word))
        list = arena_join(&reader->file->arena, list, arena_slice(&reader->file->arena, word));
    return list;
}

static int read_user(struct reader *reader, const char *rest)
{
    const size_t length = strcspn(rest, BLANKS);

    reader->example->user = trimmed(reader, rest, length);
    reader->example->groups = joined(reader, NULL, rest + length);
    return 0;
}

static int read_with(struct reader *reader, const char *rest)
{
    reader->example->other_rules = joined(reader, reader->example->other_rules, rest);
    return 0;
}

static int read_busy(struct reader *reader, const char *rest)
{
    reader->example->busy = joined(reader, reader->example->busy, rest);
    return 0;
}

static const struct statement {
    const char *word;
    int (*read)(struct reader *reader, const char *rest); /* NULL for an expectation */
    enum expectation_kind kind;
    enum outcome outcome;
} statements[] = {
    {"given", .read = read_given},
    {"user", .read = read_user},
    {"with", .read = read_with},
    {"busy", .read = read_busy},
    {"edit", .read = read_edit},
    {"line", .read = read_list_line},
    {"reservation", .read = read_reservation},
    {"sample", .read = read_sample},
    {"accepted", .kind = EXPECT_ACCEPTED},
    {"unchanged", .kind = EXPECT_UNCHANGED},
    {"refused", .kind = EXPECT_OUTCOME, OUTCOME_REFUSED},
    {"warned", .kind = EXPECT_OUTCOME, OUTCOME_WARNED},
    {"told", .kind = EXPECT_OUTCOME, OUTCOME_TOLD},
    {"waived", .kind = EXPECT_OUTCOME, OUTCOME_WAIVED},
    {"audited", .kind = EXPECT_OUTCOME, OUTCOME_AUDITED},
};

static int read_statement(struct reader *reader, const struct statement *statement,
                          const char *rest)
{
    rest = ascii_skip_space(rest + (*rest == ':'));
    if (statement->read && !*rest)
        return problem_set(&reader->problem, "nothing follows `%s`", statement->word);
    if (statement->read)
        return statement->read(reader, rest);
    if (*rest && statement->kind != EXPECT_OUTCOME)
        return problem_set(&reader->problem, "`%s` stands alone on its line", statement->word);
    return expect(reader, (struct expectation){statement->kind, .outcome = statement->outcome,
                                               .text = *rest ? rest : NULL});
}

static int read_indented(struct reader *reader, const char *line)
{
    const char *word = trimmed(reader, line, strcspn(line, ":" BLANKS));
    const char *known[COUNT_OF(statements) + 1] = {"sbatch"};

    if (*line == '|') {
        text_printf(&reader->example->script, "%s\n", line + (line[1] == ' ' ? 2 : 1));
        return 0;
    }
    if (ascii_starts_with(line, "job."))
        return read_value(reader, line);
    if (slice_listed(slice_of(word), SUBMIT_COMMANDS) || is_assignment(word))
        return read_command(reader, line);
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        if (settings_same(word, statements[i].word))
            return read_statement(reader, &statements[i], line + strlen(word));
        known[i + 1] = statements[i].word;
    }

    const char *nearest = settings_nearest(word, known, COUNT_OF(known));
    return problem_set(&reader->problem, "no line of an example starts with `%s`; %s%s%s",
                       text_excerpt(word).text, nearest ? "did you mean `" : "",
                       nearest ? nearest : "see `conduct test --help`", nearest ? "`?" : "");
}

static int read_line(struct reader *reader, const char *start, size_t length)
{
    const char *line = trimmed(reader, start, length);

    if (!*line || *line == '#')
        return 0;
    if (ascii_is_space(*start))
        return reader->example
                   ? read_indented(reader, line)
                   : problem_set(&reader->problem, "an example starts with a title, at the margin");

    struct example *example = arena_array(&reader->file->arena, 1, sizeof(*example));
    if (!example || !(example->settings = settings_create(reader->file->path)))
        return problem_set(&reader->problem, "out of memory");
    example->title = line;
    example->line = reader->line;
    *(reader->example ? &reader->example->next : &reader->file->examples) = example;
    reader->example = example;
    return 0;
}

void example_file_read(struct example_file *file, const char *path, const char *rule,
                       struct problem_list *problems)
{
    struct reader reader = {.file = file};
    struct text content = {0};
    struct slice rest = {"", 0};

    file->path = path;
    file->rule = rule;
    if (file_read(path, FILE_MOST, &content, &reader.problem) < 0)
        problem_list_add(problems, "%s", reader.problem.text);
    else if (strlen(text_string(&content)) < content.length)
        problem_list_add(problems, "%s is not plain text; save it as UTF-8", path);
    else
        rest = slice_of(text_string(&content));

    slice_skip(&rest, UTF8_BYTE_ORDER_MARK);
    for (const char *at = rest.start; *at; at += *at == '\n') {
        const size_t length = strcspn(at, "\n");

        reader.line++;
        if (read_line(&reader, at, length) < 0) {
            problem_list_add(problems, "%s:%d: %s", path, reader.line, reader.problem.text);
            if (reader.example)
                reader.example->broken = true;
        }
        at += length;
    }
    for (struct example *example = file->examples; example; example = example->next) {
        if (example->broken || (example->words && example->expectations))
            continue;
        problem_list_add(problems, "%s:%d: this example %s; its lines go under it, indented", path,
                         example->line, example->words ? "expects nothing" : "has no sbatch line");
        example->broken = true;
    }
    if (file->arena.failed)
        problem_list_add(problems, "%s: out of memory", path);
    text_free(&content);
}

void example_file_free(struct example_file *file)
{
    for (struct example *example = file->examples; example; example = example->next) {
        settings_destroy(example->settings);
        text_free(&example->script);
    }
    arena_free(&file->arena);
    *file = (struct example_file){0};
}
