/* Posts one notice to the webhook now, past the outbox, and says how that went. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "nodecheck/base/fixed_string.h"
#include "nodecheck/commands/node_commands.h"
#include "nodecheck/settings/node_config.h"

/* No longer than a health run would wait. */
#define POST_MS 4000

static enum exit_code post(const struct notify_settings *settings)
{
    const char *given = getenv("SLURMD_NODENAME");
    char node[NODE_NAME_MAX] = "";
    char message[NODE_NAME_MAX + 64];
    struct text body = {0};
    struct problem problem;

    if (given && *given)
        FIXED_PRINTF(node, "%s", given);
    else if (gethostname(node, sizeof node - 1) == 0)
        *strchrnul(node, '.') = '\0';
    FIXED_PRINTF(message, "nodecheck on %s:\nThis is a test notice. Nothing was checked.", node);

    const struct notice_field fields[] = {{"node", .string = node},
                                          {"verdict", .string = verdict_name(VERDICT_OK)},
                                          {"reason", .string = ""}};

    notice_render(&(struct notice){"test", message, time(NULL), fields, COUNT_OF(fields)},
                  settings->format, &body);

    const struct webhook_reply reply =
        notify_send(settings, text_string(&body), POST_MS, NULL, &problem);

    text_free(&body);
    if (reply.outcome != WEBHOOK_DELIVERED) {
        fprintf(stderr, "nodecheck: the test notice was not delivered: %s\n", problem.text);
        return EXIT_UNKNOWN;
    }
    printf("The webhook took the test notice, with HTTP %d.\n", reply.status);
    return EXIT_HEALTHY;
}

enum exit_code command_test_notice(const struct node_options *options)
{
    struct node_config *config = node_config_read_or_complain(options->config);
    enum exit_code code = EXIT_USAGE;

    if (config && notify_is_on(&config->notify))
        code = post(&config->notify);
    else if (config)
        fprintf(stderr, "nodecheck: %s has no url or url_file in [notify]\n", config->file->path);
    node_config_destroy(config);
    return code;
}
