/* The first line is a --header and a list of counts. The rest is what a run printed. */
#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "sweep/base/count_set.h"
#include "sweep/measure/figures.h"
#include "sweep/measure/measurement.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    FILE *output = fmemopen(text, strlen(text) + 1, "r");
    const struct string_list metrics = {(char *[]){"rate=rate (\\S+)", NULL}, 1};
    struct figures figures = {0};
    struct count_set counts = {0};
    struct problem problem;
    struct text rest = {0};
    double values[FIGURES_MOST];

    if (figures_prepare(&figures, &metrics, text, &problem) == 0 &&
        figures_read(&figures, output, values, &problem) == 0)
        assert(isfinite(values[0]) && (figures.time < 0 || values[figures.time] > 0));
    fclose(output);
    measurement_collect(text, &rest);
    text[strcspn(text, "\n")] = '\0';
    if (count_set_parse(&counts, text, &problem) == 0)
        assert(counts.items[0] >= 1 && counts.items[0] <= count_set_largest(&counts));
    text_free(&rest);
    figures_free(&figures);
    free(text);
    return 0;
}
