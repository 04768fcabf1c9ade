#include "joblog/run_line.h"

#include <stdio.h>
#include <string.h>

#include "common/ascii.h"
#include "common/slurm/tres.h"
#include "common/timestamp.h"
#include "job_submit/engine/admin_comment.h"
#include "job_submit/model/request.h"
#include "job_submit/tags/tags.h"
#include "joblog/log_line.h"

/* Further types are counted in the last, so that the total stays right. */
#define TYPES_MOST 64
#define NAME_MOST 100

static size_t add_node(const char *gres, struct gpu_total *totals, size_t count)
{
    struct slice rest = slice_of(gres);

    for (struct tres entry; tres_next(&rest, &entry);) {
        size_t at = 0;

        if (!slice_is(entry.name, "gpu") || entry.count == 0)
            continue;
        while (at < count && at < TYPES_MOST - 1 && !slice_equals(totals[at].type, entry.type))
            at++;
        if (at == count)
            totals[count++] = (struct gpu_total){entry.type, 0};
        totals[at].count += entry.count;
    }
    return count;
}

static void add_gpus(const struct job_sample *sample, struct text *line)
{
    struct gpu_total totals[TYPES_MOST];
    size_t count = 0;

    for (size_t i = 0; i < sample->gres_count; i++)
        count = add_node(sample->gres[i], totals, count);
    json_open(line, "gpus", "{");
    for (size_t i = 0; i < count; i++) {
        const struct slice type = totals[i].type;
        char name[256] = "gpu";

        if (type.length > 0)
            (void)snprintf(name, sizeof(name), "%.*s", (int)type.length, type.start);
        json_add_number(line, name, totals[i].count);
    }
    text_add(line, "}");
}

/* What its owner asked of a card. A type that a rule has chosen is not theirs. */
static void add_request(const struct job_sample *sample, struct text *line)
{
    struct arena arena = {0};
    const int64_t gpumem =
        tags_gpu_memory(sample->comment, admin_comment_tags(sample->admin_comment, &arena));
    const bool is_steered = admin_comment_value(sample->admin_comment, "card").start;
    const char *type = NULL;

    for (size_t i = 0; i < COUNT_OF(sample->asked) && !is_steered; i++) {
        struct slice rest = slice_of(sample->asked[i]);

        for (struct tres entry; !type && tres_next(&rest, &entry);)
            if (slice_is(entry.name, "gpu") && entry.type.length > 0)
                type = arena_slice(&arena, entry.type);
    }
    json_add_number(line, "gpumem", gpumem > 0 ? gpumem : UNSET);
    json_add_text(line, "gpu_type", type);
    line->failed |= arena.failed;
    arena_free(&arena);
}

static void add_name(const char *name, struct text *line)
{
    struct text printable = {0};

    text_add_printable(&printable, name, strlen(name), NAME_MOST);
    json_add_text(line, "name", text_string(&printable));
    line->failed |= printable.failed;
    text_free(&printable);
}

char *run_line_details(const struct job_sample *sample, const char *user)
{
    struct text details = {0};

    json_add_text(&details, "user", user);
    json_add_number(&details, "uid", sample->uid);
    json_add_number(&details, "family", sample->family);
    json_add_number(&details, "array_task", sample->array_task);
    json_add_text(&details, "partition", sample->partition);
    json_add_text(&details, "account", sample->account);
    add_gpus(sample, &details);
    if (sample->name)
        add_name(sample->name, &details);
    if (sample->submitted > 0 && sample->submitted <= sample->started)
        json_add_number(&details, "waited", sample->started - sample->submitted);
    if (sample->gres_count > 0)
        add_request(sample, &details);
    details.failed |= !user;
    return text_take(&details);
}

/* No string can hold a key with its quotes, since those would be escaped. */
static struct slice after(const char *details, const char *key)
{
    const char *found = details ? strstr(details, key) : NULL;

    return slice_of(found ? found + strlen(key) : "");
}

static struct slice take_string(struct slice *rest)
{
    if (!slice_skip(rest, "\""))
        return slice_of("");

    struct slice string = {rest->start, 0};
    for (bool is_escaped = false; rest->length > 0 && (is_escaped || *rest->start != '"');
         rest->length--, string.length++)
        is_escaped = *rest->start++ == '\\' && !is_escaped;
    slice_skip(rest, "\"");
    return string;
}

static int64_t take_count(struct slice *rest)
{
    int64_t count = 0;

    for (; rest->length > 0 && ascii_is_digit(*rest->start) && count < COUNT_MOST; rest->length--)
        count = 10 * count + (*rest->start++ - '0');
    return count < COUNT_MOST ? count : 0;
}

struct run_facts run_line_facts(const char *details)
{
    struct slice user = after(details, ",\"user\":"), waited = after(details, ",\"waited\":");

    return (struct run_facts){take_string(&user), after(details, ",\"gpus\":{"),
                              take_count(&waited)};
}

bool run_line_next_gpus(struct slice *rest, struct gpu_total *gpus)
{
    slice_skip(rest, ",");
    gpus->type = take_string(rest);
    gpus->count = slice_skip(rest, ":") ? take_count(rest) : 0;
    return gpus->count > 0;
}

void run_line_write(const struct run *run, struct text *line)
{
    log_line_begin(line, LINE_START("run"), run->end);
    json_add_number(line, "job_id", run->job_id);
    json_add_number(line, "run", run->number);
    json_add_text(line, "start", timestamp_of(run->start).text);
    json_add_text(line, "state", run->state);
    if (run->is_estimated)
        json_add_flag(line, "estimated", true);
    if (run->details)
        text_add(line, run->details);
    else
        line->failed = true;
    json_add_number(line, "gpu_use", run->gpu.use);
    json_add_number(line, "gpu_sampled", run->gpu.sampled);
    json_add_number(line, "gpu_memory", run->gpu.memory);
    json_add_number(line, "gpu_size", run->gpu.size);
    json_add_number(line, "gpu_idle", run->gpu.idle);
    json_add_number(line, "gpus_idle", run->gpu.idle_cards);
    log_line_end(line);
}
