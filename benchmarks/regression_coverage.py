"""How often `soakcal regress` intervals cover the truth, and how often clean data draw a warning.

python benchmarks/regression_coverage.py [--quick]
"""

import sys
from collections import Counter

import numpy as np
from scipy.signal import lfilter
from statsmodels.regression.linear_model import OLS

from soakcal import regress

TRIALS = 40 if "--quick" in sys.argv else 1000
rng = np.random.default_rng(0)


def covers(interval):
    """The true slope is always zero."""
    return interval[0] <= 0 <= interval[1]


def wandering(rows, correlation):
    noise = lfilter([1], [1, -correlation], rng.normal(size=rows + 500))[500:]
    return noise * np.sqrt(1 - correlation**2)


def serial(label, rows, correlation, white, predictor):
    hits = np.zeros(3)
    for _ in range(TRIALS):
        x, y = predictor(rows), wandering(rows, correlation) + rng.normal(0, white, rows)
        slope = regress({"x": x, "y": y}, "y ~ x").terms[1]
        lags = {"maxlags": int(4 * (rows / 100) ** (2 / 9))}
        peer = OLS(y, np.vander(x, 2)).fit(cov_type="HAC", cov_kwds=lags).conf_int()[0]
        hits += [covers(each) for each in (slope.ci95, peer, (slope.corrected or slope).ci95)]
    print(f"{label:44}" + "".join(f"{100 * each / TRIALS:12.1f}" for each in hits))


def split_plot(groups, between):
    group = np.repeat(range(groups), 4)
    heat, x = (group % 3).astype(float), np.tile([0.0, 1, 2, 3], groups)
    hits = np.zeros(2)
    for _ in range(TRIALS):
        y = rng.normal(0, between, groups)[group] + rng.normal(size=len(x))
        data = {"heat": heat, "x": x, "y": y, "g": group}
        fits = (regress(data, "y ~ heat + x", group=name) for name in (None, "g"))
        hits += [covers(fit.terms[1].ci95) for fit in fits]
    label = f"{groups} groups, SD between {between} of that within"
    print(f"{label:44}" + "".join(f"{100 * each / TRIALS:12.1f}" for each in hits))


def false_alarms(rows):
    kinds = Counter()
    for _ in range(TRIALS):
        a, b = rng.integers(0, 5, (2, rows))
        fit = regress({"a": a, "b": b, "y": a + b + rng.normal(size=rows)}, "y ~ a + b")
        kinds.update(finding.kind for finding in fit.findings)
    rates = (f"{kind} {100 * count / TRIALS:.1f}" for kind, count in kinds.most_common())
    print(f"{rows} rows: {', '.join(rates)}")


def ramp(rows):
    return np.linspace(0, 1, rows)


def two_days(rows):
    return np.sin(np.linspace(0, 4 * np.pi, rows))


print(f"{'Serial correlation: % covered':44}{'classical':>12}{'Newey-West':>12}{'quoted':>12}")
serial("50 rows, ramp, correlation 0.6", 50, 0.6, 0, ramp)
serial("600 rows, ramp, correlation 0.5", 600, 0.5, 0, ramp)
serial("600 rows, ramp, correlation 0.95", 600, 0.95, 0, ramp)
serial("600 rows, two cycles, 0.95 and white noise", 600, 0.95, 0.7, two_days)
serial("600 rows, wandering, correlation 0.9", 600, 0.9, 0, lambda rows: wandering(rows, 0.9))
print(f"\n{'Split plot, term between groups: % covered':44}{'ordinary':>12}{'--group':>12}")
for groups, between in [(6, 0.3), (6, 1), (6, 3), (12, 1)]:
    split_plot(groups, between)
print("\nWarnings on clean data, % of fits")
false_alarms(25)
false_alarms(200)
