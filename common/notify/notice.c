#include "common/notify/notice.h"

#include <string.h>

#include "common/ascii.h"
#include "common/json_writer.h"
#include "common/timestamp.h"
#include "common/utf8.h"

#define STRING_MAX 3000
#define ZERO_WIDTH_SPACE "\xe2\x80\x8b"

/*
 * Slack acts on <...> alone, once its parsing is off. The chats that take Slack's format also act
 * on @names, addresses and Markdown links, so an invisible space takes those apart.
 */
static const struct {
    const char *start; /* in lower case; its first character is replaced, or else followed */
    const char *replacement;
} chat_markup[] = {
    {"&", "&amp;"}, {"<", "&lt;"},  {">", "&gt;"}, {"@", NULL},
    {"://", NULL},  {"www.", NULL}, {"](", NULL},  {"]:", NULL},
};

static void add_inert_character(struct text *text, const char *at)
{
    for (size_t i = 0; i < COUNT_OF(chat_markup); i++) {
        if (!ascii_starts_with(at, chat_markup[i].start))
            continue;
        if (chat_markup[i].replacement)
            text_add(text, chat_markup[i].replacement);
        else
            text_printf(text, "%c" ZERO_WIDTH_SPACE, *at);
        return;
    }
    text_add_bytes(text, at, 1);
}

static void add_printable_lines(struct text *text, const char *string)
{
    size_t length = strlen(string);
    const char *end = string + utf8_cut(string, length, STRING_MAX);
    for (const char *line = string; line < end;) {
        const char *line_end = memchr(line, '\n', (size_t)(end - line));
        text_add_printable(text, line, (size_t)((line_end ? line_end : end) - line), SIZE_MAX);
        text_add(text, line_end ? "\n" : "");
        line = line_end ? line_end + 1 : end;
    }
    text_add(text, end < string + length ? "..." : "");
}

static void render_slack(const struct notice *notice, struct text *body)
{
    struct text printable = {0};
    struct text inert = {0};
    add_printable_lines(&printable, notice->message);
    for (const char *at = text_string(&printable); *at; at++)
        add_inert_character(&inert, at);

    text_add(body, "{");
    json_add_text(body, "text", text_string(&inert));
    json_add_flag(body, "mrkdwn", false);
    json_add_text(body, "parse", "none");
    json_add_flag(body, "unfurl_links", false);
    text_add(body, "}");
    body->failed |= printable.failed || inert.failed;
    text_free(&printable);
    text_free(&inert);
}

static void add_cut_text(struct text *body, const char *name, const char *string)
{
    char cut[STRING_MAX + sizeof "..."];
    size_t length = strlen(string);
    if (length > STRING_MAX) {
        memcpy(mempcpy(cut, string, utf8_cut(string, length, STRING_MAX)), "...", sizeof "...");
        string = cut;
    }
    json_add_text(body, name, string);
}

static void render_json(const struct notice *notice, struct text *body)
{
    text_add(body, "{");
    json_add_number(body, "version", 1);
    add_cut_text(body, "event", notice->event);
    json_add_text(body, "time", timestamp_of(notice->time).text);
    add_cut_text(body, "message", notice->message);
    for (size_t i = 0; i < notice->field_count; i++) {
        const struct notice_field *field = &notice->fields[i];

        if (field->string)
            add_cut_text(body, field->name, field->string);
        else
            json_add_number(body, field->name, field->integer);
    }
    text_add(body, "}");
}

void notice_render(const struct notice *notice, enum notice_format format, struct text *body)
{
    (format == NOTICE_SLACK ? render_slack : render_json)(notice, body);
}
