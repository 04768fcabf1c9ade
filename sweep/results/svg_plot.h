/* One figure against the counts, as an SVG picture that is fit to print in black and white. */
#ifndef SWEEP_RESULTS_SVG_PLOT_H
#define SWEEP_RESULTS_SVG_PLOT_H

#include "common/text.h"
#include "sweep/base/count_set.h"
#include "sweep/results/statistics.h"

struct plot {
    const char *x_label;
    const char *y_label;
    const struct count_set *counts;
    struct estimate values[MOST_COUNTS]; /* for each count; NAN leaves it out */
    /* The ideal line is ideal_factor * count ^ ideal_power. With a factor of 0 there is none. */
    double ideal_factor;
    int ideal_power;
};

/* At least one value must be a number. */
void svg_add_plot(struct text *svg, const struct plot *plot);

/* Adds anybody's words as the text of an XML or HTML element. */
void svg_add_words(struct text *markup, const char *words);

#endif
