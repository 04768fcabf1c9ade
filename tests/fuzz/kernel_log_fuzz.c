/*
 * A log gives the same events however it is cut into pieces, and nothing that a terminal acts on.
 */
#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "nodecheck/klog/klog_text.h"

static void read_log(struct klog_events *events, const char *bytes, size_t size, size_t cut)
{
    static const struct klog_rules none;
    struct klog_text text = {.events = events};

    *events = (struct klog_events){.rules = &none};
    klog_text_add(&text, bytes, cut);
    klog_text_add(&text, bytes + cut, size - cut);
    klog_text_finish(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct klog_events whole;
    static struct klog_events halves;
    static struct node_findings findings;

    read_log(&whole, (const char *)data, size, 0);
    read_log(&halves, (const char *)data, size, size / 2);
    assert(whole.total == halves.total && whole.count == halves.count);
    findings.count = 0;
    for (size_t i = 0; i < whole.count; i++) {
        const struct node_finding *finding = klog_event_report(&whole.items[i], "log", &findings);

        assert(strcmp(whole.items[i].cause, halves.items[i].cause) == 0);
        assert(!strpbrk(finding->message, "\033\r\n") && !strchr(finding->cause, ';'));
    }
    return 0;
}
