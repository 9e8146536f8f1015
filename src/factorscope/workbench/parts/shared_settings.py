"""Read the shared settings off a spec, for the panels' `settings_for`."""

from factorscope.analyses.efa import EfaSpec
from factorscope.analyses.hierarchy import HierarchySpec
from factorscope.analyses.preparation import SampleSpec
from factorscope.workbench.part import Values


def of_sample(spec: SampleSpec) -> Values:
    return {"data": spec.data, "cor": spec.cor, "missing": spec.missing}


def of_hierarchy(spec: HierarchySpec) -> Values:
    return of_sample(spec.sample) | {
        "k_range": (1, spec.k_max),
        "method": spec.method,
        "rotation": spec.rotation,
        "names": dict(spec.names),
        "flipped": spec.flip,
    }


def of_efa(spec: EfaSpec) -> Values:
    """The rotation is left out, since each panel has its own."""
    return of_sample(spec.sample) | {"k_range": (1, spec.n_factors), "method": spec.method}
