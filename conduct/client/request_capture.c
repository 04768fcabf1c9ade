#include "conduct/client/request_capture.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/slurm/tres.h"
#include "conduct/client/installation.h"
#include "conduct/client/offline_exec.h"
#include "conduct/client/request_codec.h"

#define TEST_ONLY "--test-only"
#define COMPONENTS_MOST 128

/* The shim travels inside this program, so the two are always of one build. */
__asm__(".pushsection .rodata\n"
        "shim_start: .incbin \"" SHIM_FILE "\"\n"
        "shim_end:\n"
        ".popsection");
extern const char shim_start[] __attribute__((visibility("hidden")));
extern const char shim_end[] __attribute__((visibility("hidden")));

/* The variables that the program gets for our sake, which are none of the job's. */
enum {
    PRELOAD,
    CONFIGURATION,
    ADDED_COUNT
};
static const char *const added_names[] = {"LD_PRELOAD=", "SLURM_CONF="};

struct launch {
    const struct command_line *line;
    const char *added[ADDED_COUNT];
    struct arena *arena;
};

static size_t length_of(const char *const *list)
{
    size_t length = 0;

    while (list[length])
        length++;
    return length;
}

static bool is_salloc(const struct command_line *line)
{
    return strcmp(line->words[0], "salloc") == 0;
}

static const char *find_program(const char *name, struct arena *arena)
{
    const char *path = getenv("PATH");
    struct slice rest =
        slice_of(arena_printf(arena, "%s:%s/bin", path ? path : "", installation.prefix));
    struct slice folder;
    struct stat status;

    while (slice_next(&rest, ":", &folder)) {
        const char *file = arena_printf(arena, "%.*s/%s", (int)folder.length, folder.start, name);

        if (file && stat(file, &status) == 0 && S_ISREG(status.st_mode) && access(file, X_OK) == 0)
            return file;
    }
    return NULL;
}

static const char *own_slurm_conf(const struct cluster *cluster, struct arena *arena)
{
    const char *types = "gpu,mps,shard";
    struct tres entry;

    for (size_t i = 0; i < cluster->kind_count; i++)
        for (struct slice rest = slice_of(cluster->kinds[i].spec.gres); tres_next(&rest, &entry);)
            if (!slice_listed(entry.name, types))
                types = arena_join(arena, types, arena_slice(arena, entry.name));
    return arena_printf(arena,
                        "ClusterName=conduct\nSlurmctldHost=localhost(127.0.0.1)\n"
                        "AuthInfo=socket=/dev/null/none\nMessageTimeout=1\nMpiDefault=none\n"
                        "PlugStackConfig=/dev/null\nSelectType=select/cons_tres\nGresTypes=%s\n",
                        types ? types : "");
}

/* The caller's own entry for one of the added variables, or NULL. */
static const char *original(const struct launch *launch, size_t added)
{
    for (const char *const *entry = launch->line->env; *entry; entry++)
        if (strncmp(*entry, added_names[added], strlen(added_names[added])) == 0)
            return *entry;
    return NULL;
}

static const char **build_env(const struct launch *launch)
{
    const char *const *given = launch->line->env;
    const char **env = arena_array(launch->arena, length_of(given) + ADDED_COUNT + 1, sizeof(*env));
    size_t count = ADDED_COUNT;

    if (!env)
        return NULL;
    memcpy(env, launch->added, sizeof(launch->added));
    for (; *given; given++)
        if (*given != original(launch, PRELOAD) && *given != original(launch, CONFIGURATION))
            env[count++] = *given;
    return env;
}

static const char **build_argv(const struct launch *launch)
{
    const char *const *word = launch->line->words;
    const char **argv = arena_array(launch->arena, length_of(word) + 2, sizeof(*argv));
    size_t count = 0;

    if (!argv)
        return NULL;
    argv[count++] = *word++;
    if (!is_salloc(launch->line))
        argv[count++] = TEST_ONLY;
    while (*word)
        argv[count++] = *word++;
    return argv;
}

static void remove_our_variables(const struct launch *launch, struct request *request)
{
    const char **env = (const char **)request->env;
    size_t kept = 0;

    for (size_t i = 0; i < request->env_count; i++) {
        const char *entry = env[i];

        for (size_t added = 0; added < ADDED_COUNT && entry; added++)
            if (strcmp(entry, launch->added[added]) == 0)
                entry = arena_string(launch->arena, original(launch, added));
        if (entry)
            env[kept++] = entry;
    }
    request->env_count = kept;
}

static void remove_our_option(const struct launch *launch, struct request *request)
{
    const char *line = request->command_line;
    const char *ours = line && !is_salloc(launch->line) ? strstr(line, " " TEST_ONLY) : NULL;

    if (ours)
        request->command_line = arena_printf(launch->arena, "%.*s%s", (int)(ours - line), line,
                                             ours + strlen(" " TEST_ONLY));
}

static void unpack(struct request_capture *capture, const struct launch *launch,
                   const struct text *output)
{
    struct slice rest = {text_string(output), output->length};

    rest.start = arena_slice(launch->arena, rest);
    capture->components = arena_array(launch->arena, COMPONENTS_MOST, sizeof(struct request));
    while (capture->components && capture->count < COMPONENTS_MOST &&
           request_decode(&rest, &capture->components[capture->count], launch->arena)) {
        remove_our_variables(launch, &capture->components[capture->count]);
        remove_our_option(launch, &capture->components[capture->count++]);
    }
}

static int launch_program(struct request_capture *capture, const struct launch *launch,
                          struct problem *problem)
{
    const char *name = launch->line->words[0];
    struct offline_exec run = {.path = find_program(name, launch->arena),
                               .argv = build_argv(launch),
                               .env = build_env(launch),
                               .input = launch->line->input};

    if (launch->arena->failed)
        return problem_set(problem, "out of memory");
    if (!run.path)
        return problem_set(problem, "%s reads the job's options, and is not installed here", name);

    int result = offline_exec_run(&run, problem);
    if (result == 0 && run.status == 0)
        unpack(capture, launch, &run.output);
    if (run.errors.length > 0 || text_string(&run.output)[0])
        capture->said =
            arena_printf(launch->arena, "%s%s", text_string(&run.output), text_string(&run.errors));
    if (result == 0 && launch->arena->failed)
        result = problem_set(problem, "out of memory");
    if (result == 0 && capture->count == 0)
        result = problem_set(problem, "%s made no job of this", name);
    text_free(&run.output);
    text_free(&run.errors);
    return result;
}

static int launch_with_files(struct request_capture *capture, const struct command_line *line,
                             int shim, int own_conf, struct problem *problem)
{
    struct launch launch = {line, {NULL}, &capture->arena};
    const char *preloaded = original(&launch, PRELOAD);
    const char *shim_path = arena_printf(launch.arena, "/proc/self/fd/%d", shim);

    if (!shim_path || access(shim_path, R_OK) != 0)
        return problem_set_errno(problem, "reading a job's options needs /proc");
    launch.added[PRELOAD] = arena_printf(launch.arena, "LD_PRELOAD=%s:%s", shim_path,
                                         preloaded ? preloaded + strlen(added_names[PRELOAD]) : "");
    launch.added[CONFIGURATION] =
        line->slurm_conf && !is_salloc(line)
            ? arena_printf(launch.arena, "SLURM_CONF=%s", line->slurm_conf)
            : arena_printf(launch.arena, "SLURM_CONF=/proc/self/fd/%d", own_conf);
    return launch_program(capture, &launch, problem);
}

int request_capture_run(struct request_capture *capture, const struct command_line *line,
                        struct problem *problem)
{
    const size_t shim_size = (uintptr_t)shim_end - (uintptr_t)shim_start;
    const int shim = offline_exec_file((struct slice){shim_start, shim_size}, problem);

    if (shim < 0)
        return -1;

    const int own_conf =
        offline_exec_file(slice_of(own_slurm_conf(line->cluster, &capture->arena)), problem);
    const int result =
        own_conf < 0 ? -1 : launch_with_files(capture, line, shim, own_conf, problem);
    if (own_conf >= 0)
        close(own_conf);
    close(shim);
    return result;
}

void request_capture_free(struct request_capture *capture)
{
    arena_free(&capture->arena);
    *capture = (struct request_capture){0};
}
