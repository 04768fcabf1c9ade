/* Means and ratios with their 95% intervals, and ways to tell an outlier. */
#ifndef SWEEP_RESULTS_STATISTICS_H
#define SWEEP_RESULTS_STATISTICS_H

#include <stddef.h>

/* What too few values cannot tell is NAN. */
struct estimate {
    double value;
    double low;
    double high;
};

struct statistics {
    size_t n;
    struct estimate mean; /* Student's interval */
    double median;
    double min;
    double stddev; /* of a sample: divided by n - 1 */
};

/* Sorts the values. */
struct statistics statistics_of(double *values, size_t n);

/* The ratio of two independent means above zero: Welch's interval for its logarithm. */
struct estimate statistics_ratio(const struct statistics *above, const struct statistics *below);

/* The 97.5th percentile of Student's t, for at least one degree of freedom. */
double statistics_t975(double freedom);

enum trim {
    TRIM_NONE,
    TRIM_IQR,  /* 1.5 interquartile ranges beyond a quartile */
    TRIM_FAR,  /* 3 of them above the third quartile */
    TRIM_MAD,  /* a modified z-score beyond 3.5 */
    TRIM_OESA, /* above the 66.67th percentile */
    TRIM_COUNT
};

extern const char *const trim_names[TRIM_COUNT];

/* A value outside these is an outlier. */
struct fences {
    double low;
    double high;
};

/* Sorts the values. Among fewer than five, none is an outlier. */
struct fences statistics_fences(double *values, size_t n, enum trim method);

#endif
