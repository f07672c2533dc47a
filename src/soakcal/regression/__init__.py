"""Multiple linear regression and its diagnostics. Pure, and knows nothing of transducers."""
