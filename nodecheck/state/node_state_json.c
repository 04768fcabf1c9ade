#include "nodecheck/state/node_state_json.h"

#include "nodecheck/base/fixed_string.h"

/* Two such numbers can be added and subtracted without overflow. */
#define NUMBER_MOST (INT64_MAX / 2)

enum member_type {
    MEMBER_NUMBER,
    MEMBER_FLAG,
    MEMBER_STRING,
    MEMBER_RECORD,
    MEMBER_LIST, /* a struct of `size_t count` and then `items` */
};

/* An array of these, ended by {0}, describes a struct. */
struct member {
    const char *name;
    enum member_type type;
    size_t offset;
    size_t size;
    const struct member *members; /* of a record, or of a list's items */
    size_t item_size;
};

#define AT(type, member) .offset = offsetof(struct type, member), .size = SIZE_OF(type, member)
#define SIZE_OF(type, member) sizeof(((struct type *)NULL)->member)

static const struct member TASK_HISTORY[] = {
    {"tid", MEMBER_NUMBER, AT(task_history, tid)},
    {"started_ms", MEMBER_NUMBER, AT(task_history, started_ms)},
    {"progress", MEMBER_NUMBER, AT(task_history, progress)},
    {"since_ms", MEMBER_NUMBER, AT(task_history, since_ms)},
    {"dying", MEMBER_FLAG, AT(task_history, dying)},
    {"overdue", MEMBER_FLAG, AT(task_history, overdue)},
    {0},
};

static const struct member HOLD[] = {
    {"check", MEMBER_STRING, AT(hold, check)},
    {"cause", MEMBER_STRING, AT(hold, cause)},
    {"message", MEMBER_STRING, AT(hold, message)},
    {"shown", MEMBER_FLAG, AT(hold, shown)},
    {0},
};

static const struct member REPORTED[] = {
    {"check", MEMBER_STRING, AT(reported_finding, check)},
    {"verdict", MEMBER_STRING, AT(reported_finding, verdict)},
    {"cause", MEMBER_STRING, AT(reported_finding, cause)},
    {"momentary", MEMBER_FLAG, AT(reported_finding, momentary)},
    {0},
};

static const struct member CURSOR[] = {
    {"sequence", MEMBER_NUMBER, AT(klog_cursor, sequence)},
    {"offset", MEMBER_NUMBER, AT(klog_cursor, offset)},
    {"fingerprint", MEMBER_NUMBER, AT(klog_cursor, fingerprint)},
    {0},
};

static const struct member DRAIN_TIME[] = {{"at_ms", MEMBER_NUMBER, AT(drain_time, at_ms)}, {0}};

static const struct member KILL_FAILURE[] = {
    {"open", MEMBER_FLAG, AT(kill_failure, open)},
    {"reason_time", MEMBER_NUMBER, AT(kill_failure, reason_time)},
    {"evidence_ms", MEMBER_NUMBER, AT(kill_failure, evidence_ms)},
    {"where", MEMBER_STRING, AT(kill_failure, where)},
    {"pid", MEMBER_NUMBER, AT(kill_failure, process.pid)},
    {"tid", MEMBER_NUMBER, AT(kill_failure, process.tid)},
    {"job", MEMBER_NUMBER, AT(kill_failure, process.job)},
    {"process", MEMBER_STRING, AT(kill_failure, process.name)},
    {"user", MEMBER_STRING, AT(kill_failure, process.user)},
    {"stack", MEMBER_STRING, AT(kill_failure, process.stack)},
    {"history", MEMBER_LIST, AT(kill_failure, history), DRAIN_TIME, sizeof(struct drain_time)},
    {0},
};

static const struct member EPILOG_WATCH[] = {
    {"verified_ms", MEMBER_NUMBER, AT(epilog_watch, verified_ms)},
    {"look_back_ms", MEMBER_NUMBER, AT(epilog_watch, look_back_ms)},
    {"log_offset", MEMBER_NUMBER, AT(epilog_watch, log_offset)},
    {0},
};

static const struct member EVENT[] = {
    {"time", MEMBER_NUMBER, AT(node_event, time)},
    {"action", MEMBER_STRING, AT(node_event, action)},
    {"by_nodecheck", MEMBER_FLAG, AT(node_event, is_ours)},
    {"reason", MEMBER_STRING, AT(node_event, reason.text)},
    {0},
};

static const struct member MOUNT_KEY[] = {{"key", MEMBER_NUMBER, AT(mount_key, key)}, {0}};

static const struct member CARD_HISTORY[] = {
    {"device", MEMBER_NUMBER, AT(card_history, device)},
    {"read_ms", MEMBER_NUMBER, AT(card_history, read_ms)},
    {"memory_mib", MEMBER_NUMBER, AT(card_history, memory_mib)},
    {"energy_mj", MEMBER_NUMBER, AT(card_history, energy_mj)},
    {"quiet_readings", MEMBER_NUMBER, AT(card_history, quiet_readings)},
    {"quiet_since", MEMBER_NUMBER, AT(card_history, quiet_since)},
    {0},
};

static const struct member STATE[] = {
    {"boot_id", MEMBER_STRING, AT(node_state, boot_id)},
    {"node", MEMBER_STRING, AT(node_state, node)},
    {"reason", MEMBER_STRING, AT(node_state, reason.text)},
    {"asked", MEMBER_STRING, AT(node_state, asked.text)},
    {"foreign", MEMBER_STRING, AT(node_state, foreign.text)},
    {"clean_runs", MEMBER_NUMBER, AT(node_state, clean_runs)},
    {"gpus_expected", MEMBER_NUMBER, AT(node_state, gpus_expected)},
    {"may_reboot", MEMBER_FLAG, AT(node_state, may_reboot)},
    {"cursor", MEMBER_RECORD, AT(node_state, cursor), CURSOR},
    {"incident", MEMBER_RECORD, AT(node_state, kill_failure), KILL_FAILURE},
    {"holds", MEMBER_LIST, AT(node_state, holds), HOLD, sizeof(struct hold)},
    {"blocked", MEMBER_LIST, AT(node_state, blocked), TASK_HISTORY, sizeof(struct task_history)},
    {"logged", MEMBER_LIST, AT(node_state, logged), TASK_HISTORY, sizeof(struct task_history)},
    {"outsiders", MEMBER_LIST, AT(node_state, strays), TASK_HISTORY, sizeof(struct task_history)},
    {"told", MEMBER_LIST, AT(node_state, reported), REPORTED, sizeof(struct reported_finding)},
    {"writable", MEMBER_LIST, AT(node_state, writable), MOUNT_KEY, sizeof(struct mount_key)},
    {"events", MEMBER_LIST, AT(node_state, events), EVENT, sizeof(struct node_event)},
    {"epilog_watch", MEMBER_RECORD, AT(node_state, epilog_watch), EPILOG_WATCH},
    {"cards", MEMBER_LIST, AT(node_state, gpu_history.cards), CARD_HISTORY,
     sizeof(struct card_history)},
    {"cards_date_ms", MEMBER_NUMBER, AT(node_state, gpu_history.date_ms)},
    {"allocation_key", MEMBER_NUMBER, AT(node_state, gpu_allocation.key)},
    {"allocation_since", MEMBER_NUMBER, AT(node_state, gpu_allocation.since)},
    {0},
};

/* The same in every list, as no item is aligned more strictly than these. */
#define ITEMS_OFFSET offsetof(struct drain_times, items)

static void write_record(const struct member *members, const char *record, json_object *object)
{
    for (const struct member *member = members; member->name; member++) {
        const char *value = record + member->offset;

        if (member->type == MEMBER_NUMBER) {
            node_json_put(object, member->name, json_object_new_int64(*(const int64_t *)value));
        } else if (member->type == MEMBER_FLAG) {
            node_json_put(object, member->name, json_object_new_boolean(*(const bool *)value));
        } else if (member->type == MEMBER_STRING) {
            node_json_put(object, member->name, node_json_string(value));
        } else if (member->type == MEMBER_RECORD) {
            write_record(member->members, value,
                         node_json_put(object, member->name, json_object_new_object()));
        } else {
            json_object *list = node_json_put(object, member->name, json_object_new_array());

            for (size_t i = 0; i < *(const size_t *)value; i++)
                write_record(member->members, value + ITEMS_OFFSET + i * member->item_size,
                             node_json_append(list, json_object_new_object()));
        }
    }
}

void node_state_to_json(const struct node_state *state, struct text *json)
{
    json_object *root = node_json_start(STATE_VERSION);

    write_record(STATE, (const char *)state, root);
    node_json_finish(root, json);
}

static bool read_record(const struct member *members, json_object *object, char *record);

static bool read_list(const struct member *member, json_object *array, char *list)
{
    size_t count = json_object_array_length(array);

    if (count > (member->size - ITEMS_OFFSET) / member->item_size)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!read_record(member->members, json_object_array_get_idx(array, i),
                         list + ITEMS_OFFSET + i * member->item_size))
            return false;
    *(size_t *)list = count;
    return true;
}

static bool read_value(const struct member *member, json_object *object, char *value)
{
    switch (member->type) {
    case MEMBER_NUMBER:
        *(int64_t *)value = json_object_get_int64(object);
        return json_object_is_type(object, json_type_int) && *(int64_t *)value >= 0 &&
               *(int64_t *)value <= NUMBER_MOST;
    case MEMBER_FLAG:
        *(bool *)value = json_object_get_boolean(object);
        return json_object_is_type(object, json_type_boolean);
    case MEMBER_STRING:
        if (!json_object_is_type(object, json_type_string))
            return false;
        fixed_printf(value, member->size, "%s", json_object_get_string(object));
        return true;
    case MEMBER_RECORD:
        return read_record(member->members, object, value);
    case MEMBER_LIST:
        return json_object_is_type(object, json_type_array) && read_list(member, object, value);
    }
    return false;
}

static bool read_record(const struct member *members, json_object *object, char *record)
{
    if (!json_object_is_type(object, json_type_object))
        return false;
    for (const struct member *member = members; member->name; member++) {
        json_object *value;

        if (json_object_object_get_ex(object, member->name, &value) &&
            !read_value(member, value, record + member->offset))
            return false;
    }
    return true;
}

int node_state_from_json(const char *json, struct node_state *state, struct problem *problem)
{
    json_object *root = json_tokener_parse(json);
    json_object *version = NULL;
    int status = 0;

    if (!json_object_object_get_ex(root, "version", &version))
        status = problem_set(problem, "it is damaged");
    else if (json_object_get_int64(version) != STATE_VERSION)
        status = problem_set(problem, "it is not of version %d", STATE_VERSION);
    else if (!read_record(STATE, root, (char *)state))
        status = problem_set(problem, "it has a value that makes no sense");
    json_object_put(root);
    if (status < 0)
        memset(state, 0, sizeof *state);
    return status;
}

void node_event_to_json(const struct node_event *event, json_object *object)
{
    write_record(EVENT, (const char *)event, object);
}

bool node_event_from_json(const char *json, struct node_event *event)
{
    json_object *root = json_tokener_parse(json);

    *event = (struct node_event){0};

    const bool is_read =
        json_object_get_int64(json_object_object_get(root, "version")) == EVENT_VERSION &&
        read_record(EVENT, root, (char *)event);

    json_object_put(root);
    return is_read;
}
