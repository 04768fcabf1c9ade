#include "job_submit/publish/published_sources.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"
#include "common/units.h"
#include "job_submit/publish/publish_layout.h"

#define RULES_MOST_BYTES (256 * MIB)
#define SILENCE_MS 5000
#define DYING_MS 100

/* The rules name programs that users run, so it matters who wrote them. */
static bool may_be_anyones(const struct stat *folder, const struct stat *file)
{
    return file->st_mode & S_IWOTH ||
           (folder->st_mode & S_IWOTH && file->st_uid != 0 && file->st_uid != folder->st_uid);
}

/* In the child, whose end closes the files. Gives 0 or an errno. */
static int send_rules(const char *publish_dir, int to)
{
    const int folder = open(publish_dir, O_PATH | O_DIRECTORY);
    const int file =
        folder < 0 ? -1 : openat(folder, PUBLISHED_RULES, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    struct stat folder_status, status;

    if (file < 0 || fstat(folder, &folder_status) < 0 || fstat(file, &status) < 0)
        return errno;
    if (!S_ISREG(status.st_mode) || status.st_size > RULES_MOST_BYTES)
        return EINVAL;
    if (may_be_anyones(&folder_status, &status))
        return EPERM;
    return file_copy(file, to) < 0 ? errno : 0;
}

static bool is_readable_within(int fd, int milliseconds)
{
    struct pollfd wanted = {.fd = fd, .events = POLLIN};

    return TEMP_FAILURE_RETRY(poll(&wanted, 1, milliseconds)) > 0;
}

/* False if the writer falls silent before the end. */
static bool receive(int from, struct text *received)
{
    char block[16384];

    while (is_readable_within(from, SILENCE_MS)) {
        const ssize_t count = TEMP_FAILURE_RETRY(read(from, block, sizeof(block)));

        if (count <= 0)
            return true;
        text_add_bytes(received, block, (size_t)count);
    }
    return false;
}

/*
 * A child reads the file, since on a dead mount that never returns, and may not even be killed. The
 * last byte that it sends is 0 or an errno, which this gives.
 */
static int fetch_rules(const char *publish_dir, struct text *stored)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return errno;

    const pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], 0);
        file_close_from(1);
        const char error = (char)send_rules(publish_dir, 0);
        _exit(file_write(0, &error, 1) < 1);
    }
    int error = child < 0 ? errno : 0;

    close(ends[1]);
    if (child > 0 && !receive(ends[0], stored)) {
        error = ETIMEDOUT;
        kill(child, SIGKILL);
    }
    if (child > 0 && is_readable_within(ends[0], DYING_MS))
        waitpid(child, NULL, 0);
    close(ends[0]);
    if (error || stored->failed)
        return error ? error : ENOMEM;
    return stored->length > 0 ? (unsigned char)stored->data[stored->length - 1] : EINTR;
}

static int explain(int error, const char *publish_dir, struct problem *problem)
{
    switch (errno = error) {
    case ENOENT:
        return problem_set(problem, "the controller has published no rules in %s", publish_dir);
    case ETIMEDOUT:
        return problem_set(problem, "%s does not answer", publish_dir);
    case EPERM:
        return problem_set(problem, "any user may have written %s/" PUBLISHED_RULES, publish_dir);
    case EINVAL:
        return problem_set(problem, "%s/" PUBLISHED_RULES " is damaged, or from a newer version",
                           publish_dir);
    default:
        return problem_set_errno(problem, "cannot read %s/" PUBLISHED_RULES, publish_dir);
    }
}

int published_sources_load(struct sources *sources, const char *publish_dir,
                           const char *config_path, struct problem *problem)
{
    struct text stored = {0};
    int error = fetch_rules(publish_dir, &stored);

    if (!error && sources_parse(sources, text_string(&stored), config_path) < 0)
        error = EINVAL;
    text_free(&stored);
    if (!error)
        return 0;
    explain(error, publish_dir, problem);
    return -1;
}

static int add_section(struct settings_file *file, const struct settings_section *published)
{
    struct settings_section *own = NULL;

    for (size_t i = 0; i < file->count; i++)
        if (settings_same(file->sections[i].kind, published->kind) &&
            settings_same(file->sections[i].name, published->name))
            own = &file->sections[i];
    if (own && own->count > 0 && !settings_same(own->kind, "conduct"))
        return 0;
    if (!own &&
        !(own = settings_add_section(file, published->kind, published->name, published->line)))
        return -1;
    if (published->bad_line)
        own->bad_line = published->bad_line;
    for (const struct setting *entry = published->entries;
         entry < published->entries + published->count; entry++)
        if (!settings_find(own, entry->key) &&
            settings_add_entry(own, entry->key, entry->value, entry->line) < 0)
            return -1;
    return 0;
}

int published_settings_add(struct settings_file *file, struct problem *problem)
{
    const struct setting *named = settings_find(settings_section(file, "conduct"), "publish_dir");
    struct sources published = {0};
    char publish_dir[PATH_MAX];
    int result = 0;

    if (!named)
        return 0;
    if (settings_resolve_path(file, named->value, publish_dir, problem) < 0)
        return problem_set(problem, "%s:%d: publish_dir: %s", file->path, named->line,
                           problem->text);
    if (published_sources_load(&published, publish_dir, file->path, problem) < 0)
        return -1;
    for (size_t i = 0; i < published.settings->count && result == 0; i++)
        result = add_section(file, &published.settings->sections[i]);
    sources_free(&published);
    return result < 0 ? problem_set(problem, "out of memory for the published settings") : 0;
}
