#include "nodecheck/base/trusted_path.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/ascii.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/base/shell_command.h"

#define LINKS_MOST 16

#define STARTS_COMMAND ";|&({"
#define ENDS_WORD STARTS_COMMAND ")`<> \t"

/* Without the version that a name may end in. "." is then "". */
static const char *const SHELLS[] = {"sh", "bash", "dash", "ksh", "zsh", "source", "", NULL};
static const char *const OTHER_INTERPRETERS[] = {"python", "perl",  "ruby",   "lua",
                                                 "php",    "tclsh", "expect", NULL};

/* Each part of the path is looked at in turn, and a link's target as a path of its own. */
static int check_parts(const char *path, uid_t owner, int links_left, struct problem *problem)
{
    char part[PATH_MAX];
    char target[PATH_MAX];
    struct stat status;

    for (const char *end = path + 1;; end = strchrnul(end + 1, '/')) {
        FIXED_PRINTF(part, "%.*s", (int)(end - path), path);
        if (lstat(part, &status) < 0)
            return problem_set_errno(problem, "cannot use %s", part);
        if (status.st_uid != 0 && status.st_uid != owner && status.st_uid != geteuid())
            return problem_set(problem, "%s belongs to the user %u", part, status.st_uid);
        if (S_ISLNK(status.st_mode)) {
            const ssize_t length = readlink(part, target, sizeof target - 1);

            if (length <= 0 || links_left == 0)
                return problem_set(problem, "cannot follow the link %s", part);
            target[length] = '\0';
            *(*target == '/' ? part : strrchr(part, '/') + 1) = '\0';
            if (!fixed_append(part, sizeof part, "", target))
                return problem_set(problem, "the link in %s is too long", path);
            if (check_parts(part, owner, links_left - 1, problem) < 0)
                return -1;
        } else if ((status.st_mode & (S_IWGRP | S_IWOTH)) &&
                   !(S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX))) {
            /* Even where the group is root's: an ACL's writers show only in the group's bit. */
            return problem_set(problem, "others can write to %s", part);
        }
        if (!*end)
            return 0;
    }
}

int trusted_path_check(const char *path, uid_t owner, struct problem *problem)
{
    char absolute[PATH_MAX] = "";

    if ((*path != '/' && !getcwd(absolute, sizeof absolute)) ||
        !fixed_append(absolute, sizeof absolute, "/", path))
        return problem_set(problem, "cannot tell where %s is", path);
    return check_parts(absolute, owner, LINKS_MOST, problem);
}

/* A name that is nowhere on the PATH is one of the shell's own words, or a mistake that it names.
 */
static int check_program(const char *name, uid_t owner, struct problem *problem)
{
    char path[PATH_MAX];

    if (strchr(name, '/'))
        return trusted_path_check(name, owner, problem);
    for (const char *folder = SHELL_PATH; *folder; string_skip(&folder, ":")) {
        const size_t length = strcspn(folder, ":");

        FIXED_PRINTF(path, "%.*s/%s", (int)length, folder, name);
        if (access(path, X_OK) == 0)
            return trusted_path_check(path, owner, problem);
        folder += length;
    }
    return 0;
}

/* Reads one word, without its quotes. */
static const char *read_word(const char *cursor, char word[PATH_MAX])
{
    size_t length = 0;

    for (char quote = '\0';
         *cursor && (quote || !strchr(ENDS_WORD, *cursor) || (*cursor == '{' && length > 0));
         cursor++) {
        if (quote ? *cursor == quote : *cursor == '"' || *cursor == '\'') {
            quote = quote ? '\0' : *cursor;
            continue;
        }
        if (*cursor == '\\' && quote != '\'' && cursor[1])
            cursor++;
        if (length < PATH_MAX - 1)
            word[length++] = *cursor;
    }
    word[length] = '\0';
    return cursor;
}

enum word_role {
    ROLE_ARGUMENT,
    ROLE_PROGRAM,
    ROLE_SHELLS_SCRIPT,
    ROLE_OTHER_SCRIPT,
    ROLE_COMMAND_LINE, /* after sh -c */
};

static enum word_role role_after(const char *word, enum word_role role)
{
    const char *slash = strrchr(word, '/');
    char name[32];

    if (role == ROLE_SHELLS_SCRIPT && *word == '-')
        return word[strlen(word) - 1] == 'c' ? ROLE_COMMAND_LINE : role;
    if (role == ROLE_OTHER_SCRIPT && *word == '-')
        return word[1] && strchr("cem", word[1]) ? ROLE_ARGUMENT : role;
    if (role == ROLE_PROGRAM && word[strcspn(word, "=/")] == '=')
        return role;
    FIXED_PRINTF(name, "%s", slash ? slash + 1 : word);
    for (size_t end = strlen(name);
         end > 0 && (ascii_is_digit(name[end - 1]) || name[end - 1] == '.');)
        name[--end] = '\0';
    if (string_is_any(name, SHELLS) && (*name || (role == ROLE_PROGRAM && strcmp(word, ".") == 0)))
        return ROLE_SHELLS_SCRIPT;
    return string_is_any(name, OTHER_INTERPRETERS) ? ROLE_OTHER_SCRIPT : ROLE_ARGUMENT;
}

static int check_word(const char *word, enum word_role role, uid_t owner, struct problem *problem)
{
    struct stat status;

    if (role == ROLE_COMMAND_LINE)
        return trusted_path_check_command(word, owner, problem);
    if (!*word || *word == '-' || strpbrk(word, "$*?") ||
        (role == ROLE_PROGRAM && word[strcspn(word, "=/")] == '='))
        return 0;
    if (role == ROLE_PROGRAM)
        return check_program(word, owner, problem);
    /* Such as the program that env or timeout runs. Other files are the command's data. */
    if (stat(word, &status) == 0 && S_ISREG(status.st_mode) &&
        (role != ROLE_ARGUMENT || (status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH))))
        return trusted_path_check(word, owner, problem);
    return 0;
}

int trusted_path_check_command(const char *command, uid_t owner, struct problem *problem)
{
    enum word_role role = ROLE_PROGRAM;
    bool in_backquotes = false;
    char word[PATH_MAX];

    while (*command) {
        if (strchr(ENDS_WORD, *command)) {
            const char mark = *command++;

            in_backquotes ^= mark == '`';
            if (strchr(STARTS_COMMAND, mark) || (mark == '`' && in_backquotes))
                role = ROLE_PROGRAM;
            else if (strchr(")`>", mark))
                role = ROLE_ARGUMENT;
            continue;
        }
        command = read_word(command, word);
        if (check_word(word, role, owner, problem) < 0)
            return -1;
        role = role_after(word, role);
    }
    return 0;
}
