#include "job_submit/publish/published_sources.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"
#include "common/units.h"
#include "job_submit/publish/publish_layout.h"

#define RULES_MOST_BYTES (256 * MIB)
#define ANSWER_MS 5000

/* A child opens the file first, since on a dead mount that never returns and may not be killed. */
static bool answers(const char *path)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return true;

    const pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], 0);
        closefrom(1);
        _exit(open(path, O_RDONLY | O_NONBLOCK) < 0);
    }
    close(ends[1]);

    struct pollfd end = {.fd = ends[0], .events = POLLIN};
    const bool has_ended = TEMP_FAILURE_RETRY(poll(&end, 1, ANSWER_MS)) != 0;
    if (child > 0 && has_ended)
        waitpid(child, NULL, 0);
    else if (child > 0)
        kill(child, SIGKILL);
    close(ends[0]);
    return has_ended;
}

int published_sources_load(struct sources *sources, const char *publish_dir,
                           const char *config_path, struct problem *problem)
{
    char path[PUBLISH_PATH_MAX];
    struct text stored = {0};

    (void)snprintf(path, sizeof(path), "%s/" PUBLISHED_RULES, publish_dir);
    if (!answers(path)) {
        errno = ETIMEDOUT;
        return problem_set(problem, "%s does not answer", publish_dir);
    }

    int result = file_read(path, RULES_MOST_BYTES, &stored, problem);
    int error = errno;

    if (result == 0 && sources_parse(sources, text_string(&stored), config_path) < 0) {
        result = problem_set(problem, "%s is damaged, or from a newer version", path);
        error = EINVAL;
    }
    text_free(&stored);
    errno = error;
    return result;
}
