"""Which spray settings decide a coating's adhesion? A factorial with interactions, on made-up data.

The oven is slow to change, so each bake holds four panels: a split plot.
"""

from itertools import product

import numpy as np

import soakcal

# Settings are coded from -1 to 1, so that each coefficient is half the effect of its factor.
TRUTH = {"(Intercept)": 12.0, "cure": 1.1, "pressure": 0.6, "distance": -0.4, "cure:pressure": 0.5}

rng = np.random.default_rng(1)
runs = [
    (bake, cure, *settings)
    for bake, cure in enumerate(rng.permutation([-1, 1] * 5))
    for settings in rng.permutation(list(product([-1, 1], repeat=2)))
]
bake, cure, pressure, distance = np.transpose(runs)
effects = [np.ones(len(runs)), cure, pressure, distance, cure * pressure]
adhesion = np.dot(list(TRUTH.values()), effects)
adhesion += rng.normal(0, 0.5, 10)[bake] + rng.normal(0, 0.2, len(runs))
data = {"bake": bake, "cure": cure, "pressure": pressure, "distance": distance, "MPa": adhesion}

formula = "MPa ~ (cure + pressure + distance)^2"
fit = soakcal.regress(data, formula, group="bake")
print(fit, end="\n\n")
print(fit.predict({"cure": 1, "pressure": 1, "distance": -1}), end="\n\n")

ignoring_bakes = soakcal.regress(data, formula)
print(f"Effect of cure: {fit.terms[1]}. Ignoring the bakes would claim {ignoring_bakes.terms[1]}.")
