/* The state's way from one run to the next. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "nodecheck/base/fixed_string.h"
#include "nodecheck/base/named_lock.h"
#include "nodecheck/run/run_steps.h"
#include "nodecheck/state/node_state_json.h"

#define STORE_MS 2000

/* Does all that the run is about to do there, to find out whether that is safe. */
static int probe_store(const void *input, void *result, struct problem *problem)
{
    const struct run *run = input;
    bool *is_forbidden = result;
    struct text content = {0};
    int status = run->report->dry_run ? 0 : state_store_prepare(&run->store, problem);

    *is_forbidden = status < 0 && errno == EACCES;
    state_store_read(&run->store, &content, NULL);
    text_free(&content);
    return status;
}

static void open_store(struct run *run)
{
    char name[sizeof run->workers.items->name];

    state_store_locate(&run->store, run->config->state_dir);
    FIXED_PRINTF(name, "the state folder %s", run->config->state_dir);

    const struct worker *worker =
        workers_add(&run->workers, run_place_for(run, run->store.state_path), name, probe_store,
                    run, sizeof(bool));
    const bool *is_forbidden = worker->result;

    run_wait(run, STORE_MS, LOADED_BY_MS);
    run->store_answers = is_forbidden && worker->state != WORKER_SILENT;
    if (!run->store_answers) {
        run_warn(run, "no state", worker->problem.text);
    } else if (*is_forbidden) {
        run->report->dry_run = true;
        findings_add(&run->report->findings, ABOUT_NODECHECK, VERDICT_OK, "",
                     "this user cannot write to %s, so this is a dry run with no memory of others",
                     run->config->state_dir);
    }
}

static bool load_state(struct run *run)
{
    struct problem problem;

    if (state_store_read(&run->store, &run->stored, &problem) == 0) {
        if (run->stored.length == 0)
            return false;
        if (node_state_from_json(text_string(&run->stored), &run->state, &problem) == 0)
            return true;
        problem_set(&problem, "cannot use %s: %s", run->store.state_path, problem.text);
    }
    problem_set(&problem, "%s; starting afresh", problem.text);
    run_warn(run, "damaged state", problem.text)->momentary = true;
    return false;
}

/* Only the health check is told the name, so other callers use the one that it was told. */
static void name_node(struct run *run)
{
    const char *given = getenv("SLURMD_NODENAME");
    struct node_state *state = &run->state;

    if (given && *given) {
        if (*state->node && strcmp(state->node, given) != 0)
            memset(state, 0, sizeof *state);
        FIXED_PRINTF(state->node, "%s", given);
    }
    FIXED_PRINTF(run->report->node, "%s", state->node);
    if (!*state->node && gethostname(run->report->node, sizeof run->report->node - 1) == 0)
        *strchrnul(run->report->node, '.') = '\0';
}

/* Returns whether the state is of this boot. */
static bool note_boot(struct run *run)
{
    char boot_id[sizeof run->state.boot_id];
    struct text content = {0};

    procfs_read_system(run->config->proc_root, "sys/kernel/random/boot_id", &content);
    FIXED_PRINTF(boot_id, "%s", text_string(&content));
    *strchrnul(boot_id, '\n') = '\0';
    text_free(&content);

    bool is_same = strcmp(run->state.boot_id, boot_id) == 0;

    node_state_note_boot(&run->state, boot_id);
    return is_same;
}

bool run_load_state(struct run *run)
{
    bool is_loaded = false;

    open_store(run);
    if (run->store_answers) {
        /* The descriptor stays open, and so the lock taken, until the process ends. */
        int lock = named_lock_take(run->store.lock_path, "the run",
                                   run_time_left(run, LOADED_BY_MS, LOADED_BY_MS));

        if (lock == LOCK_TAKEN) {
            findings_add(&run->report->findings, ABOUT_NODECHECK, VERDICT_UNKNOWN, "busy",
                         "another run has not finished, so this one does nothing");
            return false;
        }
        if (lock >= 0)
            run->workers.lock_path = run->store.lock_path;
        is_loaded = load_state(run);
    }
    name_node(run);
    run->context.remembers = note_boot(run) && is_loaded;
    return true;
}

static int write_state(const void *input, void *result, struct problem *problem)
{
    const struct run *run = input;

    (void)result;
    return state_store_write(&run->store, &run->stored, problem);
}

bool run_save_state(struct run *run)
{
    struct text json = {0};

    if (!run->store_answers)
        return false;
    node_state_to_json(&run->state, &json);

    bool is_same = !json.failed && strcmp(text_string(&json), text_string(&run->stored)) == 0;

    text_free(&run->stored);
    run->stored = json;
    if (is_same)
        return true;

    const struct worker *worker =
        workers_add(&run->workers, run_place_for(run, run->store.state_path), "the state file",
                    write_state, run, 0);

    run_wait(run, STORE_MS, SAVED_BY_MS);
    if (worker->state != WORKER_DONE)
        run_warn(run, "no state", worker->problem.text);
    return worker->state == WORKER_DONE;
}
