"""Reduce a thrust stand's readings to newtons, on made-up data.

The axial bridge also feels side load, and the feed line stiffens under pressure. A calibration with
known loads finds each share, and then turns the readings of a firing into thrust.
"""

from itertools import product

import numpy as np

import soakcal

TRUTH = {"axial_mV": 250.0, "side_mV": -6.0, "line_bar": -0.8, "axial_mV:line_bar": 0.02}

rng = np.random.default_rng(2)
settings = rng.permutation(list(product([0, 5, 10, 15, 20], [-2, 0, 2], [0, 20, 40])))
axial, side, line = settings.T
applied = np.dot(list(TRUTH.values()), [axial, side, line, axial * line])
applied += rng.normal(0, 1.5, len(applied))
calibration = {"force_N": applied, "axial_mV": axial, "side_mV": side, "line_bar": line}

fit = soakcal.regress(calibration, "force_N ~ axial_mV * line_bar + side_mV")
print(fit, end="\n\n")

# The last reading is past the largest calibration load, and is flagged.
firing = {"axial_mV": [4.1, 17.6, 21.3], "side_mV": [0.1, 0.7, 0.9], "line_bar": [12, 35, 38]}
print(fit.predict(firing))
