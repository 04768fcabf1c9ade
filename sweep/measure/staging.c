#include "sweep/measure/staging.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sweep/base/must.h"
#include "sweep/base/program.h"

/* Each node has its own folder under the root, since nodes may share a scratch disk. */
#define NODE_FOLDER "\"$0/${SLURMD_NODENAME:-local}\""
#define COPY_SCRIPT "umask 077 && mkdir -p " NODE_FOLDER " && cp -RL -- \"$@\" " NODE_FOLDER
#define REMOVE_SCRIPT                                                                              \
    "chmod -R u+rwX " NODE_FOLDER "; rm -rf " NODE_FOLDER " && { rmdir \"$0\" || true; }"

static const char *variable_or(const char *name, const char *otherwise)
{
    const char *value = getenv(name);

    return value && *value ? value : otherwise;
}

int staging_check(const struct plan *plan, struct problem *problem)
{
    for (size_t i = 0; i < plan->copies.count; i++) {
        const char *path = plan->copies.items[i];
        const char *name = basename(path);

        if (access(path, R_OK) < 0)
            return problem_set_errno(problem, "cannot copy %s", path);
        if (strcmp(name, "") == 0 || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            return problem_set(problem, "--copy needs a file or folder by its name, not %s", path);
        for (size_t k = 0; k < i; k++)
            if (strcmp(name, basename(plan->copies.items[k])) == 0)
                return problem_set(problem, "two copies would both be called %s", name);
    }
    return 0;
}

static bool has_other_nodes(const struct plan *plan)
{
    return !plan->local && strcmp(variable_or("SLURM_JOB_NUM_NODES", "1"), "1") != 0;
}

static int run_script(const char *script, bool on_every_node, const char *root,
                      char *const *arguments, struct problem *problem)
{
    struct string_list argv = {0};

    if (on_every_node) {
        string_list_extend(&argv, STRINGS("srun", "--mpi=none", "--ntasks-per-node=1", "--ntasks",
                                          variable_or("SLURM_JOB_NUM_NODES", "1")));
    }
    string_list_extend(&argv, STRINGS("sh", "-c", script, root));
    string_list_extend(&argv, arguments);

    const int result = program_ask(argv.items, -1, NULL, NULL, problem);
    string_list_free(&argv);
    return result;
}

int staging_create(const struct plan *plan, struct arena *arena, const char **root,
                   struct problem *problem)
{
    const char *scratch = variable_or("SLURM_TMPDIR", variable_or("TMPDIR", "/tmp"));

    if (plan->copies.count == 0)
        return 0;

    char *path = must(arena_printf(arena, "%s%s%s/conduct-sweep.XXXXXX",
                                   *scratch == '/' ? "" : plan->directory,
                                   *scratch == '/' ? "" : "/", scratch));
    if (!(*root = mkdtemp(path)))
        return problem_set_errno(problem, "cannot make a folder for the copies in %s", scratch);
    if (run_script(COPY_SCRIPT, has_other_nodes(plan), *root, plan->copies.items, problem) < 0)
        return problem_set(problem, "cannot copy to %s: %s", scratch, problem->text);
    return 0;
}

int staging_enter(const char *root, struct problem *problem)
{
    struct text path = {0};

    text_printf(&path, "%s/%s", root, variable_or("SLURMD_NODENAME", "local"));

    const int result = chdir(text_string(&path)) == 0 && setenv("PWD", path.data, true) == 0
                           ? 0
                           : problem_set_errno(problem, "cannot enter %s", text_string(&path));
    text_free(&path);
    return result;
}

/* Sets `path` to where the word leads from the sweep's directory. False if nothing is there. */
static bool locate(const struct plan *plan, const char *word, struct text *path,
                   struct stat *status)
{
    text_reset(path);
    if (*word != '/')
        text_printf(path, "%s/", plan->directory);
    text_add(path, word);
    return *word && stat(text_string(path), status) == 0;
}

static const char *copy_of(const struct plan *plan, const struct stat *file)
{
    struct text path = {0};
    struct stat status;
    const char *name = NULL;

    for (size_t i = 0; i < plan->copies.count && !name; i++)
        if (locate(plan, plan->copies.items[i], &path, &status) && status.st_dev == file->st_dev &&
            status.st_ino == file->st_ino)
            name = basename(plan->copies.items[i]);
    text_free(&path);
    return name;
}

/* Whether a relative path such as data/in.dat starts with the name of a copy. */
static bool leads_into_copy(const struct plan *plan, const char *word)
{
    word += strncmp(word, "./", 2) == 0 ? 2 : 0;
    for (size_t i = 0; i < plan->copies.count; i++) {
        const char *name = basename(plan->copies.items[i]);

        if (strncmp(word, name, strlen(name)) == 0 && strchr("/", word[strlen(name)]))
            return true;
    }
    return false;
}

void staging_adjust(const struct plan *plan, struct string_list *command)
{
    struct text path = {0};
    struct stat status;

    for (size_t i = 0; i < command->count; i++) {
        char **word = &command->items[i];
        const bool is_in_path = i == 0 && !strchr(*word, '/');

        if (is_in_path || leads_into_copy(plan, *word) || !locate(plan, *word, &path, &status))
            continue;

        const char *copy = copy_of(plan, &status);
        if (copy) {
            text_reset(&path);
            text_printf(&path, "./%s", copy);
        }
        if (copy || S_ISREG(status.st_mode)) {
            free(*word);
            *word = must(text_take(&path));
        }
    }
    text_free(&path);
}

int staging_remove(const struct plan *plan, const char *root, struct problem *problem)
{
    int result = 0;

    if (!root)
        return 0;
    /* A job that is ending can start no step, but can still clean its first node. */
    if (has_other_nodes(plan))
        result = run_script(REMOVE_SCRIPT, true, root, NULL, problem);
    if (chdir("/") < 0 || run_script(REMOVE_SCRIPT, false, root, NULL, problem) < 0 || result < 0)
        result = problem_set(problem, "copies may be left in %s: %s", root, problem->text);
    return result;
}
