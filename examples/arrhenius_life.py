"""An Arrhenius life model from an accelerated test, on made-up data.

The logarithm of life is linear in 1 / kT, and the slope is the activation energy in eV. Every
specimen here ran to failure: least squares cannot use one that was still working at the end.
"""

import numpy as np

import soakcal

KELVIN_PER_EV = 11604.518
ENERGY = f"I({KELVIN_PER_EV}/(celsius + 273.15))"
TRUTH = {"(Intercept)": -13.0, ENERGY: 0.7}

rng = np.random.default_rng(4)
celsius = rng.permutation(np.repeat([105.0, 125.0, 150.0, 175.0], 8))
log_life = TRUTH["(Intercept)"] + TRUTH[ENERGY] * KELVIN_PER_EV / (celsius + 273.15)
hours = np.exp(log_life + rng.normal(0, 0.25, len(celsius)))

fit = soakcal.regress({"celsius": celsius, "hours": hours}, f"log(hours) ~ {ENERGY}")
print(fit, end="\n\n")
print(f"Activation energy: {fit.terms[1]} eV", end="\n\n")

# Life in service is an extrapolation, as in every accelerated test, and is flagged as one.
print(fit.predict({"celsius": [125, 70]}))
