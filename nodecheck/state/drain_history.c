#include "nodecheck/state/drain_history.h"

#include <errno.h>
#include <libgen.h>

#include "common/file.h"
#include "common/units.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/state/node_state_json.h"

#define KEPT_BYTES (512 * KIB)
#define READ_BYTES_MOST (16 * MIB)

/* Anybody can see a node's reason in Slurm. */
#define FOLDER_MODE 0755
#define FILE_MODE 0644

/* After a lost state, somebody else's drain is noticed again, with the same time. */
int drain_history_read(const char *path, const struct node_events *events, struct text *lines,
                       struct problem *problem)
{
    struct text line = {0};

    if (file_read(path, READ_BYTES_MOST, lines, problem) < 0 && errno != ENOENT)
        return -1;
    if (lines->length > 0 && lines->data[lines->length - 1] != '\n')
        text_add(lines, "\n");
    for (size_t i = 0; i < events->count; i++) {
        json_object *root = node_json_start(EVENT_VERSION);

        node_event_to_json(&events->items[i], root);
        text_reset(&line);
        node_json_finish(root, &line);
        if (events->items[i].is_ours || !strstr(text_string(lines), text_string(&line)))
            text_add(lines, text_string(&line));
        lines->failed |= line.failed;
    }
    text_free(&line);
    return lines->failed ? problem_set(problem, "out of memory for the history") : 0;
}

int drain_history_add(const char *path, const struct node_events *events, struct problem *problem)
{
    struct text lines = {0};
    char folder[PATH_MAX];
    int status = -1;

    FIXED_PRINTF(folder, "%s", path);
    if (file_make_folder(dirname(folder), FOLDER_MODE, problem) == 0 &&
        drain_history_read(path, events, &lines, problem) == 0) {
        const char *kept = text_string(&lines);
        const char *end = kept + lines.length;

        if (lines.length > KEPT_BYTES)
            kept = (const char *)memchr(end - KEPT_BYTES, '\n', KEPT_BYTES) + 1;
        status = file_replace(path, kept, (size_t)(end - kept), FILE_MODE, problem);
    }
    text_free(&lines);
    return status;
}
