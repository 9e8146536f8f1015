"""The automatic depth: the deepest level that replicates, within the recommendation."""

from typing import TYPE_CHECKING

from factorscope.analyses import defaults
from factorscope.analyses.hierarchy import MAX_LEVELS
from factorscope.analyses.retention_fit import MOST_SOUGHT, UnsimulatedSpec
from factorscope.workbench.parts.replication import ReplicationPart
from factorscope.workbench.parts.retention import RetentionPart
from factorscope.workbench.runtime.readers import Reader

if TYPE_CHECKING:
    from factorscope.workbench.session import Session

_DEEPEST_GUESS = 7


def automatic_depth(session: "Session", read: Reader) -> int:
    """Return the depth or, while the simulations run, the best guess so far."""
    shared = session.shared
    n_factors = shared.k_max
    if n_factors is None:
        spec = session.part(RetentionPart).spec.recommendation
        if (found := read.unhurried.outcome(spec).value) is None:
            by_map = read.result(UnsimulatedSpec(shared.sample, MOST_SOUGHT, ("map",))).range[1]
            return defaults.default_depth(by_map, None, _DEEPEST_GUESS)  # It needs no simulation.
        n_factors = found.n_factors
    replicating, is_settled = _replicating(session, read.unhurried)
    most = MAX_LEVELS if is_settled or replicating else _DEEPEST_GUESS
    return defaults.default_depth(n_factors, replicating, most)


def depth_reason(session: "Session", read: Reader) -> str:
    """Say why the automatic depth is what it is."""
    n_factors = session.part(RetentionPart).recommendation(read).n_factors
    replicating, _ = _replicating(session, read)
    return defaults.depth_reason(n_factors, automatic_depth(session, read), replicating)


def _replicating(session: "Session", read: Reader) -> tuple[list[int] | None, bool]:
    """Return the levels that replicate so far, if that can be checked, and whether it is final."""
    if not session.shared.has_rows:
        return None, True
    part = session.part(ReplicationPart)
    outcome = read.outcome(part.spec(read))
    if outcome.value is None:
        return None, outcome.done
    return outcome.value.replicating(part.replication_threshold), outcome.done
