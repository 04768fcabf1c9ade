#include "conduct/status/status_json.h"

#include <json.h>
#include <string.h>

#include "common/utf8.h"
#include "conduct/status/hardware_need.h"

static const char *const waits_for_names[] = {
    [WAITS_FOR_OTHER] = "other",       [WAITS_FOR_OWN_LIMIT] = "own-limit",
    [WAITS_FOR_HARDWARE] = "hardware", [WAITS_FOR_PRIORITY] = "priority",
    [WAITS_FOR_HELD] = "held",         [WAITS_FOR_DEPENDENCY] = "dependency",
};

/* An object or array in the making. A value that memory did not suffice for sets `*failed`. */
struct builder {
    json_object *json;
    bool *failed;
};

/* `key` is a literal, or NULL in an array. Takes over `value`, which is NULL for null. */
static void put(struct builder into, const char *key, json_object *value)
{
    const unsigned options = JSON_C_OBJECT_KEY_IS_CONSTANT;

    if (!into.json || (key ? json_object_object_add_ex(into.json, key, value, options)
                           : json_object_array_add(into.json, value)) < 0) {
        json_object_put(value);
        *into.failed = true;
    }
}

static struct builder put_new(struct builder into, const char *key, json_object *value)
{
    *into.failed |= !value;
    put(into, key, value);
    return (struct builder){*into.failed ? NULL : value, into.failed};
}

/* Every negative number stands for one that is not known. */
static void put_number(struct builder into, const char *key, int64_t number)
{
    if (number < 0)
        put(into, key, NULL);
    else
        put_new(into, key, json_object_new_int64(number));
}

/* json-c passes on bytes that are not UTF-8, which no reader would take. */
static void put_text(struct builder into, const char *key, const char *string)
{
    struct text valid = {0};

    if (!string) {
        put(into, key, NULL);
        return;
    }
    if (!utf8_is_valid(string, strlen(string))) {
        text_add_printable(&valid, string, strlen(string), SIZE_MAX);
        string = text_string(&valid);
    }
    *into.failed |= valid.failed;
    put_new(into, key, json_object_new_string(string));
    text_free(&valid);
}

static void put_card_type(struct builder into, const struct card *card,
                          const struct card_count *count)
{
    put_text(into, "type", *card->type ? card->type : "gpu");
    put_number(into, "memory", given_or(card->memory, UNSET));
    put_number(into, "total", count->total);
    put_number(into, "free", count->free);
    put_number(into, "used", count->used);
    put_number(into, "yielding", count->yielding);
    put_number(into, "reserved", count->reserved);
    put_number(into, "down", count->down);
}

static void put_person(struct builder into, const struct status_person *person)
{
    put_text(into, "user", person->user);
    put_number(into, "gpus", person->gpus);
    put_number(into, "counted", person->counted);
    put_number(into, "limit", person->limit);
    put_number(into, "exception_limit", person->exception_limit);
    put_number(into, "waiting", person->waiting);
}

static void put_waiting(struct builder into, const struct status_job *job)
{
    put_text(into, "gpu_type", job->need->type);
    put_text(into, "waits_for", waits_for_names[job->waits_for]);

    /* As one ready-made text, since json-c would allocate and printf each of ten numbers. */
    struct text ids = {0};
    text_add(&ids, "[");
    for (size_t i = 0; i < job->behind.count; i++) {
        text_add(&ids, i > 0 ? "," : "");
        text_add_number(&ids, job->behind.jobs[i]->queued->id);
    }
    text_add(&ids, "]");
    json_object *behind = ids.failed ? NULL : json_object_new_array_ext(1);
    if (behind)
        json_object_set_serializer(behind, json_object_userdata_to_json_string, text_take(&ids),
                                   json_object_free_userdata);
    text_free(&ids);
    put_new(into, "behind", behind);
    put_number(into, "starts_by", given_or(job->starts_by, UNSET));
    put_text(into, "why", job->why);
    put_text(into, "sooner", job->sooner);
}

static void put_started(struct builder into, const struct status_job *job)
{
    const bool has_cards = job->card_count > 0;
    int64_t use = has_cards ? 0 : UNSET, memory = use;

    put_text(into, "nodes", job->task_count == 1 ? job->queued->node_list : NULL);
    put_number(into, "started", job->queued->started);
    put_number(into, "ends_by", given_or(job->queued->ends_by, UNSET));

    const struct builder cards = put_new(into, "cards", json_object_new_array());
    for (const struct held_card *held = job->cards; held < job->cards + job->card_count; held++) {
        const struct builder card = put_new(cards, NULL, json_object_new_object());

        put_text(card, "type", *held->type ? held->type : "gpu");
        put_text(card, "node", held->node);
        put_number(card, "index", held->index);
        put_number(card, "use", held->use.use);
        put_number(card, "memory", held->use.memory);
        put_number(card, "size", held->use.size);
        put_number(card, "idle_since", held->use.idle_since);
        use = use < 0 || held->use.use < 0 ? UNSET : use + held->use.use;
        memory = memory < 0 || held->use.memory < 0 ? UNSET : greater(memory, held->use.memory);
    }

    const int64_t count = (int64_t)job->card_count;
    put_number(into, "gpu_use", use > 0 && has_cards ? count_quotient(use, count) : use);
    put_number(into, "gpu_memory", memory);
}

static void put_job(struct builder into, const struct status_job *job)
{
    const struct queued_job *queued = job->queued;

    put_number(into, "id", job->id);
    put_text(into, "label", job->label);
    put_number(into, "tasks", job->task_count);
    put_text(into, "name", slice_of(queued->name).start);
    put_text(into, "user", job->person->user);
    put_text(into, "state", queued_state_names[queued->state]);
    put_number(into, "gpus", job->gpus);
    put_number(into, "submitted", queued->submitted);
    if (job->need)
        put_waiting(into, job);
    else
        put_started(into, job);
}

/* Writes all but the last `cut` bytes. */
static void write_json(struct builder built, size_t cut, FILE *stream)
{
    size_t length = 0;
    const char *text = *built.failed ? NULL
                                     : json_object_to_json_string_length(
                                           built.json, JSON_C_TO_STRING_NOSLASHESCAPE, &length);

    if (text)
        fwrite(text, 1, length - cut, stream);
    *built.failed |= !text;
}

int status_json_write(const struct lab_status *status, FILE *stream)
{
    const struct job_queue *queue = status->queue;
    const struct status_person *const end = status->people + status->person_count;
    bool failed = false;
    const struct builder top = {json_object_new_object(), &failed};

    put_number(top, "version", 1);
    put_number(top, "time", queue->now);

    const struct builder hidden = put_new(top, "private", json_object_new_array());
    if (queue->hides_jobs)
        put_text(hidden, NULL, "jobs");
    if (queue->hides_nodes)
        put_text(hidden, NULL, "nodes");

    const struct builder cards = put_new(top, "cards", json_object_new_array());
    for (size_t i = 0; i < queue->cluster->card_count; i++)
        put_card_type(put_new(cards, NULL, json_object_new_object()), &queue->cluster->cards[i],
                      &status->cards[i]);

    const struct builder people = put_new(top, "people", json_object_new_array());
    for (const struct status_person *person = status->people; person < end; person++)
        if (person->is_shown)
            put_person(put_new(people, NULL, json_object_new_object()), person);

    /* The jobs go into the open array one at a time. A long queue as one tree is far slower. */
    put_new(top, "jobs", json_object_new_array());
    write_json(top, strlen("]}"), stream);
    json_object_put(top.json);

    /* Jobs of a kind have the same keys, so each overwrites the last one's values. */
    const struct builder waiting = {json_object_new_object(), &failed};
    const struct builder started = {json_object_new_object(), &failed};
    const char *separator = "\n";
    for (const struct status_person *person = status->people; person < end; person++)
        for (size_t i = 0; i < person->job_count && !failed; i++) {
            if (!person->jobs[i].is_shown)
                continue;
            const struct builder job = person->jobs[i].need ? waiting : started;

            put_job(job, &person->jobs[i]);
            fputs(separator, stream);
            write_json(job, 0, stream);
            separator = ",\n";
        }
    json_object_put(waiting.json);
    json_object_put(started.json);
    fputs(failed ? "" : "]}\n", stream);
    return failed ? -1 : 0;
}
