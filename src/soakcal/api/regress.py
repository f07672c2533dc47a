"""General multiple regression."""

from soakcal.api.data import Data, table_of
from soakcal.datafiles.table import ReadOptions
from soakcal.regression.formula import parse_formula
from soakcal.regression.model import Regression, fit_regression


def regress(data: Data, formula: str, *, reading: ReadOptions | None = None) -> Regression:
    """Fit a formula in R's notation."""
    parsed = parse_formula(formula)
    table = table_of(data, dict.fromkeys(parsed.columns, "either"), reading).complete()
    return fit_regression(parsed, table.columns)
