#include "job_submit/engine/message.h"

#include <inttypes.h>
#include <string.h>

#include "common/ascii.h"

/* With "sbatch: error: " in front, a line has 100 columns. */
#define COLUMNS 85

static size_t name_length(const char *at, const char *end)
{
    const char *start = at;

    while (at < end && (ascii_is_letter(*at) || ascii_is_digit(*at) || *at == '_'))
        at++;
    return (size_t)(at - start);
}

/* Gives the end of the placeholder that opens at `brace`, or NULL if it is a plain brace. */
static const char *read_placeholder(const char *brace, const char *end, struct placeholder *found)
{
    found->name = (struct slice){brace + 1, name_length(brace + 1, end)};
    found->style = (struct slice){"", 0};

    const char *at = found->name.start + found->name.length;
    if (at < end && *at == ':') {
        found->style = (struct slice){at + 1, name_length(at + 1, end)};
        at += 1 + found->style.length;
    }
    return found->name.length > 0 && at < end && *at == '}' ? at + 1 : NULL;
}

bool message_next(struct slice *rest, struct placeholder *placeholder)
{
    const char *start = rest->start;
    const char *end = start + rest->length;

    for (const char *at = start; at < end; at++) {
        const char *after = *at == '{' ? read_placeholder(at, end, placeholder) : NULL;

        if (after) {
            placeholder->before = (struct slice){start, (size_t)(at - start)};
            *rest = (struct slice){after, (size_t)(end - after)};
            return true;
        }
    }
    *placeholder = (struct placeholder){*rest, {"", 0}, {"", 0}};
    *rest = (struct slice){end, 0};
    return end > start;
}

void message_about_rule(const struct policy *policy, const struct policy_value *values,
                        const struct catalog *catalog, const char *english, struct text *text)
{
    struct slice rest = slice_of(catalog_translate(catalog, english));
    struct placeholder piece;

    while (message_next(&rest, &piece)) {
        const struct policy_setting *setting = policy_find_setting(policy, piece.name);
        const char *end = setting ? piece.before.start + piece.before.length : rest.start;

        text_add_bytes(text, piece.before.start, (size_t)(end - piece.before.start));
        if (setting)
            policy_setting_describe_as(setting, values[setting - policy->settings], piece.style,
                                       text);
    }
}

static size_t width(struct slice word)
{
    size_t characters = 0;

    for (size_t i = 0; i < word.length; i++)
        characters += ((unsigned char)word.start[i] & 0xC0) != 0x80;
    return characters;
}

static void add_wrapped(struct text *text, const char *sentence, size_t *column)
{
    struct slice rest = slice_of(sentence);
    struct slice word;

    while (slice_next(&rest, " ", &word)) {
        if (*column + 1 + width(word) > COLUMNS) {
            text_add(text, "\n ");
            *column = 1;
        }
        text_add(text, " ");
        text_add_bytes(text, word.start, word.length);
        *column += 1 + width(word);
    }
}

/* What is meant for pasting stays on one line. */
static void add_line(struct text *text, const char *label, const char *content)
{
    if (content && *content)
        text_printf(text, "\n  %s %s", label, content);
}

static void add_finding(struct text *text, const struct finding *finding, const struct request *job,
                        const struct catalog *catalog)
{
    size_t column = strlen(finding->rule) + 2;

    text_printf(text, "[%s]", finding->rule);
    if (finding->outcome == OUTCOME_WARNED)
        add_wrapped(text, catalog_translate(catalog, TRANSLATABLE("Warning:")), &column);
    add_wrapped(text, finding->text, &column);
    add_wrapped(text, finding->why, &column);
    add_line(text, catalog_translate(catalog, TRANSLATABLE("Fix:")), finding->fix);
    if (finding->excusable && finding->outcome == OUTCOME_REFUSED) {
        /* A second --comment would replace the first, and its tags with it. */
        const char *how = job->comment && *job->comment && !finding->grace
                              ? TRANSLATABLE("end your --comment with exception=<reason>")
                              : TRANSLATABLE("--comment=\"exception=<reason>\"");
        struct slice option = slice_of(catalog_translate(catalog, how));

        text_printf(text, "\n  %s ",
                    catalog_translate(catalog, TRANSLATABLE("Or tell the lab why:")));
        if (finding->grace && slice_skip(&option, "--comment=")) /* the job runs already */
            text_printf(text, "scontrol update JobId=%" PRId64 " Comment=", job->id);
        text_add(text, option.start);
    }
    add_line(text, catalog_translate(catalog, TRANSLATABLE("More:")), finding->link);
}

void message_for_verdict(const struct verdict *verdict, const struct catalog *catalog,
                         struct text *text)
{
    const char *separator = "";

    for (const struct finding *finding = verdict->findings; finding; finding = finding->next) {
        /* A refused job is left untouched, so there is no rewrite to tell of. */
        if (finding->outcome == OUTCOME_REFUSED || finding->outcome == OUTCOME_WARNED ||
            (finding->outcome == OUTCOME_TOLD && verdict->accepted)) {
            text_add(text, separator);
            add_finding(text, finding, &verdict->job, catalog);
            separator = "\n";
        }
    }
}
