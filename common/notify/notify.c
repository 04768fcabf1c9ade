#include "common/notify/notify.h"

#include <string.h>
#include <unistd.h>

#include "common/ascii.h"
#include "common/file.h"
#include "common/notify/libcurl.h"
#include "common/utf8.h"

static int store_url(const char *url, size_t length, char *stored, struct problem *problem)
{
    if (!ascii_starts_with(url, "https://") && !ascii_starts_with(url, "http://"))
        return problem_set(problem, "the URL must start with https:// or http://");
    if (length >= WEBHOOK_URL_MAX)
        return problem_set(problem, "the URL is longer than %d bytes", WEBHOOK_URL_MAX - 1);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)url[i] <= ' ')
            return problem_set(problem, "the URL holds a space or a line break");
    size_t host = strcspn(url, ":") + strlen("://");
    if (host >= length || url[host] == '/')
        return problem_set(problem, "the URL names no host");
    *(char *)mempcpy(stored, url, length) = '\0';
    return 0;
}

static int parse_url(const char *value, void *member, struct problem *problem)
{
    return value[0] == '\0' ? 0 : store_url(value, strlen(value), member, problem);
}

static const char *const format_names[] = {[NOTICE_SLACK] = "slack", [NOTICE_JSON] = "json", NULL};

static const struct setting_spec specs[] = {
    {.key = "url",
     .type = SETTING_CUSTOM,
     .offset = offsetof(struct notify_settings, url),
     .parse = parse_url},
    {.key = "url_file", .type = SETTING_PATH, .offset = offsetof(struct notify_settings, url_file)},
    {.key = "ca_file", .type = SETTING_PATH, .offset = offsetof(struct notify_settings, ca_file)},
    {.key = "format",
     .type = SETTING_CHOICE,
     .offset = offsetof(struct notify_settings, format),
     .choices = format_names},
};

void notify_read_settings(const struct settings_file *file, struct notify_settings *settings,
                          struct problem_list *problems)
{
    const struct settings_section *section = settings_section(file, "notify");
    *settings = (struct notify_settings){.format = NOTICE_SLACK};
    settings_bind(file, section, specs, COUNT_OF(specs), settings, problems);
    if (settings->url[0] && settings->url_file[0]) {
        settings_report(file, settings_find(section, "url")->line, problems,
                        "url and url_file are both set; keep one of them");
        settings->url[0] = '\0';
    }
}

bool notify_is_on(const struct notify_settings *settings)
{
    return settings->url[0] || settings->url_file[0];
}

static int parse_url_file(const struct text *content, char *url, struct problem *problem)
{
    const char *start = text_string(content);
    const char *end = start + content->length;
    if (ascii_starts_with(start, UTF8_BYTE_ORDER_MARK))
        start += strlen(UTF8_BYTE_ORDER_MARK);
    start = ascii_skip_space(start);
    while (end > start && ascii_is_space(end[-1]))
        end--;
    if (end - start >= 2 && (*start == '"' || *start == '\'') && end[-1] == *start) {
        start++;
        end--;
    }
    return store_url(start, (size_t)(end - start), url, problem);
}

/* Finds the URL, and sees that the certificates can be read. */
static int prepare(const struct notify_settings *settings, char *url, struct problem *problem)
{
    if (!notify_is_on(settings))
        return problem_set(problem, "[notify] sets neither url nor url_file");

    struct text content = {0};
    struct problem cause;
    int result = settings->url[0]
                     ? parse_url(settings->url, url, problem)
                     : file_read(settings->url_file, 2 * WEBHOOK_URL_MAX, &content, problem);
    if (result == 0 && !settings->url[0] && parse_url_file(&content, url, &cause) < 0)
        result = problem_set(problem, "%s must hold only the webhook's URL: %s", settings->url_file,
                             cause.text);
    text_free(&content);
    if (result == 0 && settings->ca_file[0] && eaccess(settings->ca_file, R_OK) < 0)
        return problem_set_errno(problem, "cannot read %s", settings->ca_file);
    return result;
}

int notify_check(const struct notify_settings *settings, struct problem *problem)
{
    char url[WEBHOOK_URL_MAX];
    return prepare(settings, url, problem) == 0 && libcurl_load(problem) ? 0 : -1;
}

struct webhook_reply notify_send(const struct notify_settings *settings, const char *body,
                                 int64_t timeout_ms, const atomic_bool *cancel,
                                 struct problem *problem)
{
    char url[WEBHOOK_URL_MAX];
    if (prepare(settings, url, problem) < 0)
        return (struct webhook_reply){.outcome = WEBHOOK_FAILED};
    const struct webhook_request request = {url, settings->ca_file, body, timeout_ms, cancel};
    return webhook_post(&request, problem);
}
