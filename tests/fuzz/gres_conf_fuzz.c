/* Whatever gres.conf says, an order has as many cards as the node's Gres. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "nodecheck/slurm/gres_conf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct device_list found = {3, {2, 0, 1}};
    char *text = strndup((const char *)data, size);
    struct gres_conf conf = {0};
    struct device_list ordered;

    gres_conf_parse(text, "gpu1", &conf);
    assert(conf.count <= GPU_USE_CARDS_MAX);
    if (gres_conf_order(&conf, "gpu:t4:2,gpu:a40:1", &found, &ordered, NULL) == 0)
        assert(ordered.count == 3);
    free(text);
    return 0;
}
