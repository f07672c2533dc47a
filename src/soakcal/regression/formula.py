"""Formulas on their own, for callers that need a model's columns and not its fit."""

from soakcal.regression.design import design_matrix
from soakcal.regression.terms import Formula, parse_formula

__all__ = ["Formula", "design_matrix", "parse_formula"]
