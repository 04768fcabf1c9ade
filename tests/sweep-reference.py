#!/usr/bin/python3
"""Usage: sweep-reference.py CONDUCT

Gives seeded random samples to `CONDUCT sweep report` and `compare`, and requires the figures that
NumPy and SciPy compute from them.
"""

import json
import subprocess
import sys

import numpy
from scipy import stats

CONDUCT = sys.argv[1]
random = numpy.random.default_rng(7)


def write_samples(path, counts):
    samples = {}
    for count in counts:
        times = 50 / count**0.8 * random.lognormal(0, 0.08, random.integers(2, 40))
        samples[count] = times * random.choice([1, 1.4, 3], len(times), p=[0.9, 0.05, 0.05])
    with open(path, "w") as file:
        file.write("count,seconds\n")
        for count, times in samples.items():
            file.writelines(f"{count},{time:.17g}\n" for time in times)
    return samples


def outliers(times, method):
    first, median, third, oesa = numpy.percentile(times, [25, 50, 75, 66.67])
    spread = third - first
    return (len(times) >= 5) & {
        "iqr": (times < first - 1.5 * spread) | (times > third + 1.5 * spread),
        "far": times > third + 3 * spread,
        "mad": 0.6745 * abs(times - median) / stats.median_abs_deviation(times) > 3.5,
        "oesa": times > oesa,
    }[method]


def log_moments(times):
    return numpy.log(times.mean()), times.std(ddof=1) / times.mean(), len(times)


def p_value(above, below, ratio):
    """Of Welch's test that the means have this ratio. It is 0.05 at each end of the interval."""
    return stats.ttest_ind_from_stats(*log_moments(above), *log_moments(below * ratio), False).pvalue


def sweep(*arguments):
    return subprocess.check_output([CONDUCT, "sweep", *arguments], text=True)


def check_report(path, samples, trim):
    flags = {count: outliers(t, "iqr" if trim == "none" else trim) for count, t in samples.items()}
    kept = {count: t if trim == "none" else t[~flags[count]] for count, t in samples.items()}
    rows = json.loads(sweep("report", "--json", "--trim", trim, path))["counts"]
    base = min(samples)
    assert [row["count"] for row in rows] == sorted(samples)
    for row in rows:
        times = kept[row["count"]]
        low, high = stats.t.interval(0.95, len(times) - 1, times.mean(), stats.sem(times))
        speedup = kept[base].mean() / times.mean()
        expected = dict(
            n=len(times), mean=times.mean(), median=numpy.median(times), min=times.min(),
            stddev=times.std(ddof=1), ci_low=low, ci_high=high, speedup=speedup,
            efficiency=speedup * base / row["count"], outliers=flags[row["count"]].sum(), failed=0,
        )
        for key, value in expected.items():
            numpy.testing.assert_allclose(row[key], value, rtol=1e-6, err_msg=f"{key}, {trim}")
        if row["count"] != base:
            assert row["speedup_low"] < speedup < row["speedup_high"]
            for end in row["speedup_low"], row["speedup_high"]:
                numpy.testing.assert_allclose(p_value(kept[base], times, end), 0.05, rtol=1e-6)
    return len(rows)


def check_compare(old, new):
    verdicts = set()
    for line in sweep("compare", "old.csv", "new.csv").splitlines()[1:]:
        count = int(line.split()[0])
        verdict = "faster" if new[count].mean() < old[count].mean() else "slower"
        if p_value(old[count], new[count], 1) >= 0.05:
            verdict = "no clear difference"
        assert line.endswith(verdict), line
        verdicts.add(verdict)
    assert len(verdicts) == 3


old, new = (write_samples(path, range(3, 203)) for path in ("old.csv", "new.csv"))
check_compare(old, new)
print(sum(check_report("old.csv", old, trim) for trim in ("none", "iqr", "far", "mad", "oesa")), "rows agree")
