#include "sweep/results/svg_plot.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define WIDTH 480
#define HEIGHT 340
#define LEFT 72
#define RIGHT 458
#define TOP 36
#define BOTTOM 288
#define DIGIT_WIDTH 8.0
#define CURVE_STEPS 64
#define MOST_TICKS 8
#define WIDEST_LINEAR_RANGE 48 /* of the counts; beyond it the small ones would crowd together */
#define LONGEST_WORDS 4000

#define MEASURED "stroke=\"#0b5cad\" stroke-width=\"1.6\" fill=\"none\""
#define IDEAL "stroke=\"#666\" stroke-width=\"1.2\" stroke-dasharray=\"5 4\" fill=\"none\""

struct axis {
    double low;
    double high;
    double step; /* between ticks: a difference, or on a logarithmic axis a factor */
    bool logarithmic;
    double start; /* in the picture */
    double end;
};

void svg_add_words(struct text *markup, const char *words)
{
    struct text printable = {0};

    text_add_printable(&printable, words, strlen(words), LONGEST_WORDS);
    for (const char *at = text_string(&printable); *at; at++) {
        if (strchr("<>&\"", *at))
            text_printf(markup, "&#%d;", *at);
        else
            text_add_bytes(markup, at, 1);
    }
    text_free(&printable);
}

static double position(const struct axis *axis, double value)
{
    const double within = fmin(fmax(value, axis->low), axis->high);
    const double share = axis->logarithmic ? log(within / axis->low) / log(axis->high / axis->low)
                                           : (within - axis->low) / (axis->high - axis->low);

    return axis->start + share * (axis->end - axis->start);
}

static double ideal_at(const struct plot *plot, double count)
{
    return plot->ideal_factor * pow(count, plot->ideal_power);
}

static struct axis make_x_axis(const struct count_set *counts)
{
    const double first = counts->items[0];
    const double last = count_set_largest(counts);
    const double margin = last > first ? (last - first) * 0.04 : 1;

    if (last / first > WIDEST_LINEAR_RANGE)
        return (struct axis){first / 1.2, last * 1.2, 0, true, LEFT, RIGHT};
    return (struct axis){first - margin, last + margin, 0, false, LEFT, RIGHT};
}

/* From zero or below, so that a small change looks small, in steps of 1, 2 or 5. */
static struct axis make_linear_axis(double least, double most)
{
    const double low = fmin(least, 0);
    const double high = most > 0 ? most : low < 0 ? 0 : 1;
    const double rough = (high - low) / (MOST_TICKS - 1);
    const double power = pow(10, floor(log10(rough)));
    const double ratio = rough / power;
    const double step = power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);

    return (struct axis){
        floor(low / step) * step, ceil(high * 1.01 / step) * step, step, false, BOTTOM, TOP};
}

static struct axis make_log_axis(double least, double most, double base)
{
    const double low = floor(log(least / 1.05) / log(base));
    const double high = ceil(log(most * 1.05) / log(base));
    const double step = pow(base, ceil((high - low) / (MOST_TICKS + 4)));

    return (struct axis){pow(base, low), pow(base, high), step, true, BOTTOM, TOP};
}

static struct axis make_y_axis(const struct plot *plot, const struct axis *x)
{
    const bool logarithmic = x->logarithmic && plot->ideal_power != 0;
    double least = INFINITY;
    double most = -INFINITY;

    for (size_t i = 0; i < plot->counts->total; i++) {
        const struct estimate value = plot->values[i];
        const double ideal = plot->ideal_factor > 0 ? ideal_at(plot, plot->counts->items[i]) : NAN;
        /* A huge interval runs off the picture, rather than flatten all else. */
        const double reach = 2 * fabs(value.value);

        least = fmin(fmin(least, ideal), value.value);
        most = fmax(fmax(most, ideal), value.value);
        if (value.low > 0 || value.value < 0)
            least = fmin(least, fmax(value.low, value.value > 0 ? value.value / 3 : -reach));
        if (!isnan(value.high))
            most = fmax(most, fmin(value.high, value.value + reach));
    }
    if (logarithmic && least > 0)
        return make_log_axis(least, most, plot->ideal_power > 0 ? 2 : 10);
    return make_linear_axis(least, most);
}

static void add_line(struct text *svg, double x1, double y1, double x2, double y2,
                     const char *style)
{
    text_printf(svg, "<path d=\"M%.1f %.1fL%.1f %.1f\" %s/>\n", x1, y1, x2, y2, style);
}

static void add_label(struct text *svg, double x, double y, const char *style, const char *words)
{
    text_printf(svg, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, style);
    svg_add_words(svg, words);
    text_add(svg, "</text>\n");
}

static void add_y_ticks(struct text *svg, const struct axis *y)
{
    const double size = fmax(fabs(y->low), fabs(y->high));
    /* Ticks with many digits would run into the axis's label, so they share a power of ten. */
    const bool plain = y->logarithmic || (size >= 0.01 && size < 1e5) || !isnormal(size);
    const double exponent = plain ? 0 : 3 * floor(log10(size) / 3);
    char label[32];

    if (!plain)
        text_printf(svg,
                    "<text x=\"%d\" y=\"23\" text-anchor=\"end\" font-size=\"12\">×10"
                    "<tspan dy=\"-5\" font-size=\"9\">%.0f</tspan></text>\n",
                    LEFT - 7, exponent);
    for (int i = 0; i <= 2 * MOST_TICKS; i++) {
        const double value =
            y->logarithmic ? y->low * pow(y->step, i) : (round(y->low / y->step) + i) * y->step;
        const double at = position(y, value);

        if (!(value <= y->high + size * 1e-9))
            break;
        (void)snprintf(label, sizeof(label), "%g", value / pow(10, exponent) + 0.0);
        add_line(svg, LEFT, at, RIGHT, at, "stroke=\"#e2e2e2\"");
        add_line(svg, LEFT - 4, at, LEFT, at, "stroke=\"#000\"");
        add_label(svg, LEFT - 7, at + 4, "text-anchor=\"end\" font-size=\"12\"", label);
    }
}

/* Every count has a tick, and a label if there is room for it. */
static void add_x_ticks(struct text *svg, const struct axis *x, const struct count_set *counts)
{
    double free_from = 0;
    char label[32];

    for (size_t i = 0; i < counts->total; i++) {
        const double at = position(x, counts->items[i]);
        const double half =
            snprintf(label, sizeof(label), "%d", counts->items[i]) * DIGIT_WIDTH / 2;

        add_line(svg, at, BOTTOM, at, BOTTOM + 4, "stroke=\"#000\"");
        if (at - half < free_from)
            continue;
        add_label(svg, at, BOTTOM + 19, "text-anchor=\"middle\" font-size=\"12\"", label);
        free_from = at + half + DIGIT_WIDTH / 2;
    }
}

static void add_ideal(struct text *svg, const struct plot *plot, const struct axis *x,
                      const struct axis *y)
{
    const double first = plot->counts->items[0];
    const double range = count_set_largest(plot->counts) / first;

    text_add(svg, "<polyline " IDEAL " points=\"");
    for (int i = 0; i <= CURVE_STEPS; i++) {
        const double count = first * pow(range, (double)i / CURVE_STEPS);

        text_printf(svg, "%.1f,%.1f ", position(x, count), position(y, ideal_at(plot, count)));
    }
    text_add(svg, "\"/>\n");
    add_line(svg, RIGHT - 66, 19, RIGHT - 40, 19, IDEAL);
    add_label(svg, RIGHT - 34, 23, "font-size=\"12\"", "ideal");
}

/* An end of the interval that is off the picture gets no cap. */
static void add_marker(struct text *svg, double x, const struct axis *y, struct estimate value)
{
    const double low = position(y, value.low);
    const double high = position(y, value.high);

    if (value.low < value.high) {
        add_line(svg, x, low, x, high, MEASURED);
        if (value.low >= y->low)
            add_line(svg, x - 4, low, x + 4, low, MEASURED);
        if (value.high <= y->high)
            add_line(svg, x - 4, high, x + 4, high, MEASURED);
    }
    text_printf(svg, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.8\" fill=\"#0b5cad\"/>\n", x,
                position(y, value.value));
}

static void add_measured(struct text *svg, const struct plot *plot, const struct axis *x,
                         const struct axis *y)
{
    text_add(svg, "<polyline " MEASURED " points=\"");
    for (size_t i = 0; i < plot->counts->total; i++)
        if (!isnan(plot->values[i].value))
            text_printf(svg, "%.1f,%.1f ", position(x, plot->counts->items[i]),
                        position(y, plot->values[i].value));
    text_add(svg, "\"/>\n");
    for (size_t i = 0; i < plot->counts->total; i++)
        if (!isnan(plot->values[i].value))
            add_marker(svg, position(x, plot->counts->items[i]), y, plot->values[i]);
    add_line(svg, LEFT, 19, LEFT + 26, 19, MEASURED);
    add_marker(svg, LEFT + 13, &(struct axis){-1, 1, .start = 25, .end = 13},
               (struct estimate){0, -1, 1});
    add_label(svg, LEFT + 32, 23, "font-size=\"12\"", "measured, with 95% interval");
}

void svg_add_plot(struct text *svg, const struct plot *plot)
{
    const struct axis x = make_x_axis(plot->counts);
    const struct axis y = make_y_axis(plot, &x);

    text_printf(svg,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                "viewBox=\"0 0 %d %d\" role=\"img\" font-size=\"14\" "
                "font-family=\"Helvetica, Arial, sans-serif\">\n<title>",
                WIDTH, HEIGHT, WIDTH, HEIGHT);
    svg_add_words(svg, plot->y_label);
    text_printf(svg, "</title>\n<rect width=\"%d\" height=\"%d\" fill=\"#fff\"/>\n", WIDTH, HEIGHT);
    add_y_ticks(svg, &y);
    add_x_ticks(svg, &x, plot->counts);
    text_printf(svg, "<path d=\"M%d %dV%dH%d\" stroke=\"#000\" fill=\"none\"/>\n", LEFT, TOP,
                BOTTOM, RIGHT);
    add_label(svg, (LEFT + RIGHT) / 2.0, HEIGHT - 10, "text-anchor=\"middle\"", plot->x_label);
    add_label(svg, -(TOP + BOTTOM) / 2.0, 18, "text-anchor=\"middle\" transform=\"rotate(-90)\"",
              plot->y_label);
    if (plot->ideal_factor > 0)
        add_ideal(svg, plot, &x, &y);
    add_measured(svg, plot, &x, &y);
    text_add(svg, "</svg>\n");
}
