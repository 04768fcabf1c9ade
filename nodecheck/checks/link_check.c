/* The network interfaces and InfiniBand ports of [link NAME] sections are up, and fast enough. */
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>

#include "nodecheck/base/fixed_string.h"
#include "nodecheck/checks/node_check.h"

#define ANY_PORT "infiniband"
#define MBPS_IN_GBPS 1000.0

struct link {
    bool exists;
    bool is_up;
    double gbps; /* 0 if the device does not say */
    char state[32];
};

struct attribute {
    char text[32];
};

static struct attribute read_attribute(const char *folder, const char *name)
{
    struct attribute attribute;
    struct text content = {0};

    procfs_read_system(folder, name, &content);
    FIXED_PRINTF(attribute.text, "%s", text_string(&content));
    *strchrnul(attribute.text, '\n') = '\0';
    text_free(&content);
    return attribute;
}

static void read_interface(const char *sys_root, const struct site_check *site, struct link *link)
{
    char folder[PATH_MAX];

    FIXED_PRINTF(folder, "%s/class/net/%s", sys_root, site->link.device);
    FIXED_PRINTF(link->state, "%s", read_attribute(folder, "operstate").text);
    link->exists = *link->state;
    /* Some drivers keep no state, but know whether there is a carrier. */
    link->is_up = strcmp(link->state, "up") == 0 ||
                  (strcmp(link->state, "unknown") == 0 &&
                   strcmp(read_attribute(folder, "carrier").text, "1") == 0);
    /* The speed may have to be asked of the card. */
    if (link->is_up && site->link.gbps)
        link->gbps = strtod(read_attribute(folder, "speed").text, NULL) / MBPS_IN_GBPS;
}

/* Keeps the best of the ports that "mlx5_0:1", "mlx5_0" or ANY_PORT means. */
static void read_ports(const char *sys_root, const char *device, struct link *link)
{
    const char *adapter = strcmp(device, ANY_PORT) == 0 ? "*" : device;
    const char *port = strchr(adapter, ':');
    char pattern[PATH_MAX];
    glob_t ports = {0};

    FIXED_PRINTF(pattern, "%s/class/infiniband/%.*s/ports/%s", sys_root, (int)strcspn(adapter, ":"),
                 adapter, port ? port + 1 : "*");
    glob(pattern, 0, NULL, &ports);
    for (size_t i = 0; i < ports.gl_pathc; i++) {
        const char *folder = ports.gl_pathv[i];
        struct link found = {.exists = true};

        /* "4: ACTIVE", and "100 Gb/sec (4X EDR)" */
        FIXED_PRINTF(found.state, "%s", string_after(read_attribute(folder, "state").text, ":"));
        found.is_up = strcmp(found.state, "ACTIVE") == 0;
        found.gbps = strtod(read_attribute(folder, "rate").text, NULL);
        /* An Ethernet port that can do RDMA is listed too. */
        if (adapter != device && strcmp(read_attribute(folder, "link_layer").text, "Ethernet") == 0)
            continue;
        if (!link->is_up || (found.is_up && found.gbps > link->gbps))
            *link = found;
    }
    globfree(&ports);
}

static int probe(const void *data, void *result, struct problem *problem)
{
    const struct site_input *input = data;
    struct link *link = result;

    (void)problem;
    read_interface(input->context->config->sys_root, input->site, link);
    if (!link->exists)
        read_ports(input->context->config->sys_root, input->site->link.device, link);
    return 0;
}

static const void *start(struct check_context *context)
{
    return check_start_sites(context, CHECK_LINK, IN_SHARED_PROCESS, probe, sizeof(struct link));
}

static void judge(struct check_context *context, const void *started)
{
    (void)started;
    for (const struct site_check *site = NULL;
         (site = node_config_next_site(context->config, CHECK_LINK, site));) {
        const struct link *link = check_site_result(context, site);
        const char *device = site->link.device;

        if (!link)
            continue;
        if (!link->exists)
            check_report_site(context, site, VERDICT_DRAIN, "missing",
                              "there is no interface or InfiniBand port \"%s\"", device);
        else if (!link->is_up)
            check_report_site(context, site, VERDICT_DRAIN, "down", "the state of %s is %s", device,
                              link->state);
        else if (site->link.gbps && link->gbps <= 0)
            check_report_site(context, site, VERDICT_WARN, "of unknown rate",
                              "%s is up, but does not tell its rate", device);
        else if (link->gbps < (double)site->link.gbps)
            check_report_site(context, site, VERDICT_DRAIN, "slow",
                              "%s runs at %g Gb/s instead of %" PRId64, device, link->gbps,
                              site->link.gbps);
        else
            check_report_site(context, site, VERDICT_OK, "", "%s is up", device);
    }
}

const struct node_check LINK_CHECK = {start, judge};
