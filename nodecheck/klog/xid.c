#include "nodecheck/klog/xid.h"

#include "nodecheck/base/fixed_string.h"

struct xid_range {
    int64_t first, last;
    enum verdict verdict;
    const char *meaning;
    enum verdict (*from_details)(const char *details); /* if set, it decides */
};

static const struct xid_range *find(int64_t code);

/* "Ch 00000010 caused by previous Xid 149", whose own line may be gone. */
static enum verdict cleanup_verdict(const char *details)
{
    const char *number = string_after(details, "caused by previous Xid");
    int64_t code;

    return string_number(&number, &code) && find(code)->verdict != VERDICT_OK ? VERDICT_WARN
                                                                              : VERDICT_OK;
}

static enum verdict link_verdict(const char *details)
{
    return strstr(details, " Fatal") || string_starts_with(details, "Fatal") ? VERDICT_DRAIN
                                                                             : VERDICT_WARN;
}

/* "GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)" */
static enum verdict recovery_verdict(const char *details)
{
    const char *action = string_find_last(details, " to 0x");

    if (action && (strcasestr(action, "reset") || strcasestr(action, "reboot") ||
                   strcasestr(action, "drain")))
        return VERDICT_DRAIN;
    return VERDICT_OK;
}

/*
 * After NVIDIA's Xid catalogue. A code drains where its immediate action is to reset the GPU or to
 * restart the machine.
 */
static const struct xid_range XIDS[] = {
    {13, 13, VERDICT_OK, "an application's own fault", NULL},
    {31, 31, VERDICT_OK, "an application's bad memory access", NULL},
    {43, 43, VERDICT_OK, "an application was stopped after its own fault", NULL},
    {45, 45, VERDICT_OK, "clean-up after an application ended", cleanup_verdict},
    {46, 46, VERDICT_DRAIN, "the GPU stopped processing", NULL},
    {48, 48, VERDICT_DRAIN, "double-bit ECC error", NULL},
    {54, 54, VERDICT_WARN, "the GPU's power cable is not connected", NULL},
    {62, 62, VERDICT_DRAIN, "the GPU's microcontroller halted", NULL},
    {63, 63, VERDICT_WARN, "faulty memory is being retired", NULL},
    {64, 64, VERDICT_DRAIN, "faulty memory could not be retired", NULL},
    {74, 74, VERDICT_DRAIN, "NVLink error", NULL},
    {79, 79, VERDICT_DRAIN, "the GPU has fallen off the bus", NULL},
    {92, 92, VERDICT_WARN, "many single-bit ECC errors", NULL},
    {94, 94, VERDICT_WARN, "a memory error that was contained", NULL},
    {95, 95, VERDICT_DRAIN, "a memory error that was not contained", NULL},
    {106, 107, VERDICT_OK, "a test message", NULL},
    {109, 109, VERDICT_DRAIN, "a context switch timed out", NULL},
    {110, 110, VERDICT_DRAIN, "security fault", NULL},
    {119, 119, VERDICT_DRAIN, "the GPU's firmware did not answer", NULL},
    {120, 120, VERDICT_DRAIN, "the GPU's firmware failed", NULL},
    {136, 136, VERDICT_DRAIN, "a link failed to train", NULL},
    {140, 140, VERDICT_DRAIN, "an ECC error that was not recovered", NULL},
    {143, 143, VERDICT_DRAIN, "the GPU failed to initialise", NULL},
    {144, 150, VERDICT_WARN, "NVLink error", link_verdict},
    {151, 151, VERDICT_DRAIN, "key rotation failed", NULL},
    {154, 154, VERDICT_OK, "the GPU's recovery action changed", recovery_verdict},
    {155, 155, VERDICT_DRAIN, "NVLink error", NULL},
    {156, 156, VERDICT_DRAIN, "a faulty part of the GPU is being retired", NULL},
    {158, 158, VERDICT_DRAIN, "a fatal timeout in the GPU", NULL},
};

static const struct xid_range *find(int64_t code)
{
    static const struct xid_range unlisted = {.verdict = VERDICT_WARN, .meaning = "a GPU error"};

    for (size_t i = 0; i < COUNT_OF(XIDS); i++)
        if (code >= XIDS[i].first && code <= XIDS[i].last)
            return &XIDS[i];
    return &unlisted;
}

/* A process may call itself "a, Fatal", so skip to the last comma that its name could reach. */
static const char *skip_process_name(const char *details)
{
    const char *name = strstr(details, "name=");

    if (!name)
        return details;
    name += strlen("name=");

    size_t reach = strnlen(name, PROCESS_NAME_MOST + 1);
    const char *comma = memrchr(name, ',', reach);

    /* A line that ends within reach was cut by a line end in the name. */
    return comma && reach > PROCESS_NAME_MOST ? comma : name + reach;
}

enum verdict xid_verdict(int64_t code, const char *details, const struct xid_overrides *overrides)
{
    const struct xid_range *range = find(code);

    if (code <= XID_MOST && overrides->codes[code].set)
        return overrides->codes[code].verdict;
    return range->from_details ? range->from_details(skip_process_name(details)) : range->verdict;
}

const char *xid_meaning(int64_t code)
{
    return find(code)->meaning;
}
