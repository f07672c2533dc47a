"""Decision rules: how much of the tolerance is left once uncertainty has had its part."""

import math

from soakcal.assessment.results import Budget, Verdict
from soakcal.config.uncertainty import DecisionRule

NOT_JUDGED = Verdict("not judged", "none", "it has no tolerance")
_RULES: dict[DecisionRule, str] = {
    "guard-band": "guard band (the error is at most the tolerance less U)",
    "rss": "root-sum-square guard band (error² + U² is at most tolerance²)",
    "dobbert": "Dobbert's managed guard band (the error is at most the tolerance less M × U)",
    "simple": "simple acceptance (the error is at most the tolerance)",
}


def acceptance_limit(rule: DecisionRule, tolerance: float, expanded: float) -> float:
    """Negative where the uncertainty leaves no room at all."""
    if rule == "simple" or not expanded:
        return tolerance
    if rule == "rss" and expanded < tolerance:
        return math.sqrt(tolerance**2 - expanded**2)
    if rule == "dobbert":
        multiplier = 1.04 - math.exp(0.38 * math.log(tolerance / expanded) - 0.54)
        return tolerance - max(multiplier, 0) * expanded
    return tolerance - expanded


def decide(
    rule: DecisionRule,
    tolerance: float,
    worst: float,
    budget: Budget,
    unproven: str | None = None,
) -> Verdict:
    """`unproven` is a reason to fail the unit whatever its error."""
    expanded = budget.expanded_percent
    limit = acceptance_limit(rule, tolerance, expanded)
    passed = worst <= limit and not unproven
    error = f"its worst error, {worst:.3g} %,"
    allowed = f"the tolerance of {tolerance:g} %"
    guarded = f"{allowed}, with U = {expanded:.2g} %"
    if unproven:
        reason = unproven
    elif passed:
        reason = f"{error} is within the acceptance limit of {limit:.3g} % ({guarded})"
    elif not math.isfinite(worst):
        reason = "its response cannot be turned back into a stimulus"
    elif worst > tolerance:
        reason = f"{error} is beyond {allowed}"
    elif limit <= 0:
        reason = f"no error could pass {guarded}"
    else:
        reason = (
            f"{error} is within tolerance but not proven so: the acceptance limit is "
            f"{limit:.3g} % ({guarded})"
        )
    return Verdict(
        "pass" if passed else "fail", _RULES[rule], reason, budget.missing, max(limit, 0)
    )
