"""The limits on a gap that are worth offering, in tenths of a point."""

import math

from fairsweep.errors import UserError
from fairsweep.evaluation.objectives import GAPS, limit_on
from fairsweep.reports.tradeoffs import Tradeoff


def allowed_limits(tradeoff: Tradeoff) -> list[float]:
    """Those that `search.max_gap` takes."""

    def allowed(limit: float) -> bool:
        try:
            return limit_on(tradeoff.gap, limit, "") == limit
        except UserError:
            return False

    tenths = range(10 * int(GAPS[tradeoff.gap].worst) + 1)
    return [tenth / 10 for tenth in tenths if allowed(tenth / 10)]


def limit_range(tradeoff: Tradeoff) -> dict[str, float]:
    """`useful` is a little beyond the limit from which a wider one changes nothing."""
    allowed = allowed_limits(tradeoff)
    widest = max(tradeoff.steps[-1][0], tradeoff.max_gap or 0, allowed[0])
    useful = min(math.ceil(1.1 * widest + 1), allowed[-1])
    return {"least": allowed[0], "most": allowed[-1], "useful": useful}


def smallest_met(tradeoff: Tradeoff) -> float | None:
    """The tightest limit under which some job is recommended."""
    return next((each for each in allowed_limits(tradeoff) if each >= tradeoff.steps[0][0]), None)
