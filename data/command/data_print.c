#include "data/command/data_print.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/ascii.h"
#include "common/cli/terminal.h"
#include "common/text.h"
#include "data/base/allocate.h"

/* The caller frees it. */
static char *printable(const char *words)
{
    struct text text = {0};

    text_add_printable(&text, words, strlen(words), SIZE_MAX);
    return allocated(text_take(&text));
}

/* Besides letters and digits. */
static bool has_only(const char *words, const char *signs)
{
    for (const char *at = words; *at; at++)
        if (!ascii_is_letter(*at) && !ascii_is_digit(*at) && !strchr(signs, *at))
            return false;
    return true;
}

static void print_escaped(const char *path)
{
    fputs("$'", stdout);
    for (const char *at = path; *at; at++) {
        if (*at == '\'' || *at == '\\')
            printf("\\%c", *at);
        else
            printf(*at >= ' ' && *at <= '~' ? "%c" : "\\x%02x", (unsigned char)*at);
    }
    fputc('\'', stdout);
}

void print_path(const char *path)
{
    if (has_only(path, "/._-+,=@%:")) {
        fputs(path, stdout);
        return;
    }

    char *shown = printable(path);
    if (strcmp(shown, path) == 0 && !strchr(path, '\''))
        printf("'%s'", path);
    else
        print_escaped(path);
    free(shown);
}

void print_node_path(const struct node *node)
{
    char *path = node_path(node);

    print_path(path);
    free(path);
}

void print_node_json(const char *lead, const struct node *node)
{
    char *path = node_path(node);

    terminal_json(lead, path);
    free(path);
}

void print_markdown(const char *words)
{
    if ((ascii_starts_with(words, "https://") || ascii_starts_with(words, "http://")) &&
        has_only(words, "/._-+,=@%:~?&#")) { /* a backslash would become part of the link */
        printf("<%s>", words);
        return;
    }

    char *shown = printable(words);
    for (const char *at = shown; *at; at++) {
        if (strchr("<>&|", *at))
            printf("&#%d;", *at);
        else
            printf(strchr("\\`*_[]~$", *at) ? "\\%c" : "%c", *at);
    }
    free(shown);
}

struct label count_label(int64_t count, const char *noun)
{
    struct label label;
    char digits[24];
    const int length = snprintf(digits, sizeof(digits), "%" PRId64, count);
    size_t at = 0;

    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            label.text[at++] = ',';
        label.text[at++] = digits[i];
    }
    snprintf(label.text + at, sizeof(label.text) - at, " %s%s", noun, count == 1 ? "" : "s");
    return label;
}

/* The name service may be slow, and owners repeat. */
struct label user_label(uid_t user)
{
    static struct {
        uid_t user;
        struct label label;
    } recent[64];
    const size_t slot = user % COUNT_OF(recent);
    char *text = recent[slot].label.text;

    if (!*text || recent[slot].user != user) {
        const struct passwd *account = getpwuid(user);

        recent[slot].user = user;
        if (account)
            snprintf(text, sizeof(struct label), "%s", account->pw_name);
        else
            snprintf(text, sizeof(struct label), "%u", (unsigned)user);
    }
    return recent[slot].label;
}
