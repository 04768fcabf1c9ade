/* The small parsers: TRES strings, licences, constraints, command lines and AdminComment. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "common/slurm/tres.h"
#include "job_submit/engine/admin_comment.h"
#include "job_submit/model/cluster.h"
#include "job_submit/model/constraint.h"
#include "job_submit/model/seat.h"
#include "job_submit/script/launch.h"

static bool lies_in(struct slice part, const char *whole)
{
    return part.length == 0 ||
           (part.start >= whole && part.start + part.length <= whole + strlen(whole));
}

/* All entries' counts together, of GPUs and of what else there is. */
static void add_up(const char *list, int64_t *gpus, int64_t *others)
{
    struct slice rest = slice_of(list);
    struct tres entry;

    while (tres_next(&rest, &entry)) {
        assert(lies_in(entry.text, list) && lies_in(entry.name, list) && lies_in(entry.type, list));
        assert(entry.count >= 0 && entry.count <= COUNT_MOST);
        *(slice_is(entry.name, "gpu") ? gpus : others) += entry.count;
    }
}

static void check_tres(const char *list, struct arena *arena)
{
    int64_t gpus[3] = {0};
    int64_t others[3] = {0};

    add_up(list, &gpus[0], &others[0]);
    add_up(tres_retype(list, "", "t4", arena), &gpus[1], &others[1]);
    add_up(tres_without_gpus(list, arena), &gpus[2], &others[2]);
    assert(tres_gpu_value(list) <= gpus[0] && gpus[2] == 0);
    /* Slurm refuses a request with a bracket, and joining its entries may close one. */
    assert(strchr(list, '(') || gpus[1] == gpus[0]);
}

static void check_seats(const char *licenses, struct arena *arena)
{
    assert(seat_in(licenses, NULL) == 0 || seat_is_named(licenses));
    assert(seats_defined(licenses) <= SEATS_MOST);
    assert(strchr(licenses, '|') || seat_in(seat_removed(licenses, arena), NULL) == 0);
}

/* Whatever a rule writes, it cannot pass for another note, and the other's comment is kept. */
static void check_admin_comment(const char *string)
{
    struct change change = {"rule", "name", string, true, NULL};
    const struct verdict verdict = {.changes = &change, .job.tags = string};
    struct arena arena = {0};
    struct text text = {0};

    admin_comment_write("kept", &verdict, &text);
    assert(strncmp(text_string(&text), "kept conduct{", 13) == 0);
    assert(strchr(text_string(&text), '}') == text_string(&text) + text.length - 1);
    assert(!admin_comment_value(text_string(&text), "waived").start);
    assert(slice_is(slice_of(admin_comment_tags(text_string(&text), &arena)), string));
    admin_comment_tags(string, &arena);
    arena_free(&arena);
    text_reset(&text);

    assert(lies_in(admin_comment_value(string, "card"), string));
    admin_comment_write(string, &verdict, &text);
    assert(admin_comment_exists(text_string(&text)));
    admin_comment_unsteer(string, &text);
    admin_comment_waive(string, &verdict, &text);
    text_free(&text);
}

/* An expression has no negation, so more features never meet it less. */
static void check_constraint(const char *string, struct arena *arena)
{
    const struct node_kind kinds[] = {{.spec.features = "amd"}, {.spec.features = "amd,nvlink"}};
    struct features features;

    assert(features_init(&features, kinds, COUNT_OF(kinds), arena, arena) == 0);
    const struct constraint_match match = constraint_match(string, &features, arena);
    assert(!constraint_is_met(match, 0) || constraint_is_met(match, 1));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *string = strndup((const char *)data, size < KIB ? size : KIB);
    const struct request job = {.command_line = string, .comment = "a b", .array = string};
    struct arena arena = {0};

    check_tres(string, &arena);
    check_seats(string, &arena);
    check_admin_comment(string);
    check_constraint(string, &arena);
    assert(lies_in(launch_command(&job), string));
    assert(request_array_tasks(&job) >= 0);
    arena_free(&arena);
    free(string);
    return 0;
}
