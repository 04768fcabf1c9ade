#include "common/cli/arguments.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli/terminal.h"
#include "common/text.h"

struct parser {
    const char *command;
    const struct syntax *syntax;
    char **rest;
    struct arguments result;
};

static _Noreturn void refuse(const struct parser *parser, const char *word, const char *fault)
{
    exit(terminal_complain("%s %s. See `conduct %s --help`.", text_excerpt(word).text, fault,
                           parser->command));
}

static bool take_flag(struct parser *parser, const struct flag *flag, const char *word)
{
    const size_t length = strcspn(word, "=");

    if (length != strlen(flag->name) || strncmp(word, flag->name, length) != 0)
        return false;
    if (flag->given) {
        if (word[length])
            refuse(parser, flag->name, "takes no value");
        *flag->given = true;
        return true;
    }
    *flag->value = word[length] ? word + length + 1 : *parser->rest++;
    if (!*flag->value || !**flag->value)
        refuse(parser, flag->name, "needs a value");
    return true;
}

static bool take_option(struct parser *parser, const char *word)
{
    const struct {
        enum takes bit;
        struct flag flag;
    } common[] = {
        {TAKES_CONFIG, {"--config", .value = &parser->result.config}},
        {TAKES_POLICIES, {"--policies", .value = &parser->result.policies}},
        {TAKES_JSON, {"--json", .given = &parser->result.json}},
    };

    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        fputs(parser->syntax->help, stdout);
        exit(terminal_finish(STATUS_YES));
    }
    for (size_t i = 0; i < COUNT_OF(common); i++)
        if ((parser->syntax->takes & common[i].bit) && take_flag(parser, &common[i].flag, word))
            return true;
    for (size_t i = 0; i < parser->syntax->flag_count; i++)
        if (take_flag(parser, &parser->syntax->flags[i], word))
            return true;
    return false;
}

static void take_operand(struct parser *parser, char *word)
{
    if (parser->result.operand_count == parser->syntax->most_operands)
        refuse(parser, word, "is one word too many");
    parser->result.operands[parser->result.operand_count++] = word;
}

struct arguments arguments_parse(int argc, char **argv, const struct syntax *syntax)
{
    struct parser parser = {argv[0], syntax, argv + 1, {.operands = argv + 1}};
    const bool foreign = syntax->takes & TAKES_FOREIGN_OPTIONS;
    bool options_ended = false;

    while (parser.rest < argv + argc) {
        char *word = *parser.rest++;

        if (options_ended || word[0] != '-' || !word[1]) {
            take_operand(&parser, word);
            options_ended = options_ended || foreign;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (!take_option(&parser, word)) {
            if (!foreign)
                refuse(&parser, word, "is not an option here");
            take_operand(&parser, word);
        }
    }
    parser.result.operands[parser.result.operand_count] = NULL;
    return parser.result;
}
