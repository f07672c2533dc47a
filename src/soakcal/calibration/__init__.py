"""Points to calibration: model choice, coefficients and their intervals. Pure."""
