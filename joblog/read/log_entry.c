#include "joblog/read/log_entry.h"

#include <json-c/json.h>
#include <string.h>

#include "common/timestamp.h"
#include "joblog/log_line.h"

/* Beyond any real request, and small enough to turn MiB into bytes. */
#define NUMBER_MOST (INT64_C(1) << 42)
#define GPUS_MOST 1000000

static const char *const type_names[] = {[ENTRY_DECISION] = "decision",
                                         [ENTRY_CLUSTER] = "cluster",
                                         [ENTRY_RUN] = "run",
                                         [ENTRY_EXCEPTION] = "exception"};

static json_object *member(json_object *object, const char *key, enum json_type type)
{
    json_object *value = NULL;

    json_object_object_get_ex(object, key, &value);
    return json_object_is_type(value, type) ? value : NULL;
}

/* The following three give NULL, false and UNSET for what is missing. */
static const char *text_at(json_object *object, const char *key)
{
    return json_object_get_string(member(object, key, json_type_string));
}

static bool flag_at(json_object *object, const char *key)
{
    return json_object_get_boolean(member(object, key, json_type_boolean));
}

static int64_t number_at(json_object *object, const char *key)
{
    json_object *value = json_object_object_get(object, key);

    if (json_object_is_type(value, json_type_string))
        return strcmp(json_object_get_string(value), "unlimited") == 0 ? UNLIMITED : UNSET;
    if (!json_object_is_type(value, json_type_int) &&
        !json_object_is_type(value, json_type_boolean))
        return UNSET;
    const int64_t number = json_object_get_int64(value);
    return number > NUMBER_MOST ? NUMBER_MOST : number < -NUMBER_MOST ? -NUMBER_MOST : number;
}

/* `count` if it is none of them. */
static size_t index_in(const char *name, const char *const *names, size_t count)
{
    size_t index = 0;

    while (index < count && !(name && strcmp(name, names[index]) == 0))
        index++;
    return index;
}

static bool read_rule_outcomes(json_object *list, struct decision *decision, struct arena *arena)
{
    const size_t count = list ? json_object_array_length(list) : 0;
    struct rule_outcome *outcomes = arena_array(arena, count, sizeof(*outcomes));

    for (size_t i = 0; outcomes && i < count; i++) {
        json_object *item = json_object_array_get_idx(list, i);

        outcomes[i].rule = text_at(item, "rule");
        outcomes[i].outcome = index_in(text_at(item, "outcome"), outcome_names, OUTCOME_COUNT);
        if (!outcomes[i].rule || outcomes[i].outcome == OUTCOME_COUNT)
            return false;
    }
    decision->rule_outcomes = outcomes;
    decision->rule_outcome_count = count;
    return list && outcomes;
}

static bool read_changes(json_object *list, struct decision *decision, struct arena *arena)
{
    const size_t count = list ? json_object_array_length(list) : 0;
    struct change *changes = arena_array(arena, count, sizeof(*changes));

    for (size_t i = 0; changes && i < count; i++) {
        json_object *item = json_object_array_get_idx(list, i);

        changes[i] =
            (struct change){text_at(item, "rule"), text_at(item, "field"), text_at(item, "value"),
                            flag_at(item, "applied"), i + 1 < count ? &changes[i + 1] : NULL};
        if (!changes[i].rule || !changes[i].field || !changes[i].value)
            return false;
    }
    decision->changes = count > 0 ? changes : NULL;
    return list && changes;
}

static const struct request *read_request(json_object *object, struct arena *arena)
{
    struct request *request = object ? arena_array(arena, 1, sizeof(*request)) : NULL;

    for (size_t i = 0; request && i < request_field_count; i++) {
        const struct field *field = &request_fields[i];

        if (!field_is_text(field))
            field_set_number(field, request, number_at(object, field->name));
        else if (!(field->flags & FIELD_PRIVATE))
            field_set_text(field, request, text_at(object, field->name));
    }
    return request;
}

static bool read_input(json_object *root, struct decision *decision, struct arena *arena)
{
    decision->gpus = number_at(root, "gpus");
    decision->exception = text_at(root, "exception");
    decision->is_cut = flag_at(root, "cut");
    json_object *withheld = member(root, "withheld", json_type_array);
    for (size_t i = 0; withheld && i < json_object_array_length(withheld); i++) {
        const char *name = json_object_get_string(json_object_array_get_idx(withheld, i));
        const size_t index = index_in(name, withheld_names, WITHHELD_COUNT);

        if (index < WITHHELD_COUNT)
            decision->withheld[index] = true;
    }
    decision->job = read_request(member(root, "job", json_type_object), arena);
    decision->before = read_request(member(root, "before", json_type_object), arena);
    decision->stage = decision->before
                          ? index_in(text_at(root, "stage"), stage_names, STAGE_STARTED + 1)
                          : STAGE_SUBMIT;
    decision->predates_rules = flag_at(root, "predates_rules");
    return decision->job && decision->stage <= STAGE_STARTED &&
           read_changes(member(root, "changes", json_type_array), decision, arena);
}

static bool read_decision(struct entry_parser *parser, struct log_entry *entry)
{
    json_object *root = parser->root;
    struct decision *decision = &entry->decision;

    decision->time = entry->time;
    decision->event = index_in(text_at(root, "event"), event_names, RECORDED_EVENTS);
    decision->accepted = flag_at(root, "accepted");
    return entry->user && decision->event < RECORDED_EVENTS &&
           member(root, "accepted", json_type_boolean) &&
           read_rule_outcomes(member(root, "findings", json_type_array), decision,
                              &parser->arena) &&
           (parser->depth == READ_OUTCOMES || read_input(root, decision, &parser->arena));
}

static bool read_cluster(struct entry_parser *parser, struct log_entry *entry)
{
    json_object *cluster = member(parser->root, "cluster", json_type_object);

    if (cluster && parser->depth == READ_ALL)
        entry->snapshot = json_object_to_json_string_ext(cluster, JSON_C_TO_STRING_PLAIN);
    return cluster && (entry->snapshot || parser->depth == READ_OUTCOMES);
}

static bool read_run(struct entry_parser *parser, struct log_entry *entry)
{
    json_object *object = member(parser->root, "gpus", json_type_object);
    struct gpu_count *gpus =
        object ? arena_array(&parser->arena, json_object_object_length(object), sizeof(*gpus))
               : NULL;
    struct json_object_iter item;

    if (!(entry->gpus = gpus))
        return false;
    json_object_object_foreachC(object, item)
    {
        const int64_t count = number_at(object, item.key);

        if (count < 0 || count > GPUS_MOST)
            return false;
        gpus[entry->gpu_type_count++] = (struct gpu_count){item.key, count};
    }
    return entry->user && timestamp_parse(text_at(parser->root, "start"), &entry->start) &&
           entry->start <= entry->time;
}

static bool read_exception(struct entry_parser *parser, struct log_entry *entry)
{
    json_object *root = parser->root;

    entry->exception = (struct exception){entry->time, number_at(root, "job_id"), entry->user,
                                          text_at(root, "reason"), text_at(root, "rules")};
    return entry->user && entry->exception.job_id > 0 && entry->exception.reason &&
           entry->exception.rules;
}

static enum entry_type read_entry(struct entry_parser *parser, struct log_entry *entry)
{
    static bool (*const readers[])(struct entry_parser *, struct log_entry *) = {
        [ENTRY_DECISION] = read_decision,
        [ENTRY_CLUSTER] = read_cluster,
        [ENTRY_RUN] = read_run,
        [ENTRY_EXCEPTION] = read_exception,
    };
    const int64_t version = number_at(parser->root, "version");
    const char *name = text_at(parser->root, "type");
    const size_t type = index_in(name, type_names, COUNT_OF(type_names));

    if (version < LOG_VERSION || !name)
        return version > LOG_VERSION ? ENTRY_NEWER : ENTRY_DAMAGED;
    if (version > LOG_VERSION || type == COUNT_OF(type_names))
        return ENTRY_NEWER;
    entry->user = text_at(parser->root, "user");
    return timestamp_parse(text_at(parser->root, "time"), &entry->time) &&
                   readers[type](parser, entry)
               ? (enum entry_type)type
               : ENTRY_DAMAGED;
}

/*
 * Closes a whole decision, as the plugin lays it out, after its findings: parsing is most of a
 * report's time. No string can hold the marker, since its quotes would be escaped.
 */
static size_t without_request(char *line, size_t length)
{
    static const char start[] = LINE_START("decision"), marker[] = "],\"changes\":[";

    if (length < sizeof(start) || memcmp(line, start, sizeof(start) - 1) != 0 ||
        memcmp(line + length - 2, "}}", 2) != 0)
        return length;
    char *found = memmem(line, length, marker, sizeof(marker) - 1);
    if (!found)
        return length;
    found[1] = '}';
    return (size_t)(found + 2 - line);
}

static void forget_entry(struct entry_parser *parser)
{
    json_object_put(parser->root);
    parser->root = NULL;
    arena_free(&parser->arena);
}

struct log_entry entry_parse(struct entry_parser *parser, char *line, size_t length)
{
    struct log_entry entry = {.type = ENTRY_DAMAGED};

    forget_entry(parser);
    if (!parser->tokener && !(parser->tokener = json_tokener_new())) {
        parser->has_failed = true;
        return entry;
    }
    if (parser->depth == READ_OUTCOMES)
        length = without_request(line, length);
    json_tokener_reset(parser->tokener);
    parser->root = json_tokener_parse_ex(parser->tokener, line, (int)length);
    if (parser->root && json_tokener_get_parse_end(parser->tokener) == length)
        entry.type = read_entry(parser, &entry);
    parser->has_failed |= parser->arena.failed;
    return entry;
}

void entry_parser_free(struct entry_parser *parser)
{
    forget_entry(parser);
    if (parser->tokener)
        json_tokener_free(parser->tokener);
    parser->tokener = NULL;
}
