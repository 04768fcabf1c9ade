#include "sweep/results/report_mail.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/ascii.h"
#include "sweep/base/program.h"
#include "sweep/results/summary_grid.h"

/* No line of base64 can hold it. */
#define BOUNDARY "=_conduct-sweep"
#define LONGEST_ADDRESS 900
#define LONGEST_NAME 60

int report_mail_check_address(const char *address, struct problem *problem)
{
    bool valid = *address && *address != '-' && strlen(address) <= LONGEST_ADDRESS;

    for (const char *at = address; *at; at++)
        valid = valid && (ascii_is_letter(*at) || ascii_is_digit(*at) || strchr("@.,+-_='", *at) ||
                          (*at == ' ' && at > address && at[-1] == ','));
    return valid ? 0 : problem_set(problem, "%s is not a mail address", text_excerpt(address).text);
}

static char *find_sendmail(struct problem *problem)
{
    char *path = program_find("sendmail");

    if (!path && !(path = program_find("/usr/sbin/sendmail")))
        problem_set(problem, "this machine has no sendmail, which --mail needs");
    return path;
}

int report_mail_check_sendmail(struct problem *problem)
{
    char *path = find_sendmail(problem);
    const int result = path ? 0 : -1;

    free(path);
    return result;
}

static int feed(char *const *argv, const char *input, struct text *output, struct problem *problem)
{
    const int buffer = program_buffer(input, strlen(input), problem);

    if (buffer < 0)
        return -1;

    const int result = program_ask(argv, buffer, output, NULL, problem);
    close(buffer);
    return result;
}

/* Without a name, it is the mail's text. */
static int add_part(struct text *mail, const char *type, const char *name, const char *content,
                    struct problem *problem)
{
    text_printf(mail, "\n--" BOUNDARY "\nContent-Type: %s; charset=utf-8\n", type);
    if (name)
        text_printf(mail, "Content-Disposition: attachment; filename=\"%s\"\n", name);
    text_add(mail, "Content-Transfer-Encoding: base64\n\n");
    return feed(STRINGS("base64"), content, mail, problem);
}

static void add_headers(struct text *mail, const char *address, const struct summary *summary)
{
    text_printf(mail, "To: %s\nSubject: Sweep ", address);
    for (const char *at = summary->name; *at && at < summary->name + LONGEST_NAME; at++)
        text_add_bytes(mail, *at >= ' ' && *at <= '~' ? at : "?", 1);
    text_printf(mail, " is %s\n",
                summary->missing || summary->unreplaced ? "incomplete" : "complete");
    text_add(mail, "Auto-Submitted: auto-generated\nMIME-Version: 1.0\n"
                   "Content-Type: multipart/mixed; boundary=\"" BOUNDARY "\"\n");
}

int report_mail_send(const char *address, const struct summary *summary,
                     const struct report_files *files, struct problem *problem)
{
    char *sendmail =
        report_mail_check_address(address, problem) == 0 ? find_sendmail(problem) : NULL;
    struct text tables = {0};
    struct text mail = {0};

    if (!sendmail)
        return -1;
    add_headers(&mail, address, summary);
    summary_add_text(summary, &tables);

    int result = add_part(&mail, "text/plain", NULL, text_string(&tables), problem);
    for (size_t i = 0; i < files->names.count && result == 0; i++) {
        const char *name = files->names.items[i];
        const bool is_page = strcmp(name, REPORT_PAGE) == 0;

        if (is_page || strcmp(name, REPORT_SUMMARY) == 0)
            result = add_part(&mail, is_page ? "text/html" : "text/csv", name,
                              files->contents.items[i], problem);
    }
    text_add(&mail, "\n--" BOUNDARY "--\n");
    if (result == 0)
        result = feed(STRINGS(sendmail, "-t", "-i"), text_string(&mail), NULL, problem);
    text_free(&mail);
    text_free(&tables);
    free(sendmail);
    return result;
}
