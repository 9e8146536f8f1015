"""A methods paragraph, written from the settings that the results actually had."""

from importlib.metadata import version
from typing import Any

from factorscope.analyses.retention import PARALLEL
from factorscope.analyses.sample import CORRELATIONS, METHODS
from factorscope.data.embeddings import Embeddings
from factorscope.errors import plural
from factorscope.export.findings import Findings
from factorscope.text import decimal

_REFERENCES = {
    "Bentler & Satorra, 2010": (
        "Bentler, P. M., & Satorra, A. (2010). Testing model nesting and equivalence. Psychological"
        " Methods, 15(2), 111–123."
    ),
    "Everett, 1983": (
        "Everett, J. E. (1983). Factor comparability as a means of determining the number of"
        " factors and their rotation. Multivariate Behavioral Research, 18(2), 197–218."
    ),
    "Forbes, 2023": (
        "Forbes, M. K. (2023). Improving hierarchical models of individual differences: An"
        " extension of Goldberg's bass-ackward method. Psychological Methods."
    ),
    "Goldberg, 2006": (
        "Goldberg, L. R. (2006). Doing it all bass-ackwards: The development of hierarchical factor"
        " structures from the top down. Journal of Research in Personality, 40(4), 347–358."
    ),
    "Horn, 1965": (
        "Horn, J. L. (1965). A rationale and test for the number of factors in factor analysis."
        " Psychometrika, 30(2), 179–185."
    ),
    "Jin & Chen, 2025": (
        "Jin, Y., & Chen, J. (2025). Regularized variational approximation for partially"
        " confirmatory factor analysis. Structural Equation Modeling."
    ),
    "Revelle & Rocklin, 1979": (
        "Revelle, W., & Rocklin, T. (1979). Very simple structure: An alternative procedure for"
        " estimating the optimal number of interpretable factors. Multivariate Behavioral Research,"
        " 14(4), 403–414."
    ),
    "Ruscio & Roche, 2012": (
        "Ruscio, J., & Roche, B. (2012). Determining the number of factors to retain in an"
        " exploratory factor analysis using comparison data of known factorial structure."
        " Psychological Assessment, 24(2), 282–292."
    ),
    "Velicer, 1976": (
        "Velicer, W. F. (1976). Determining the number of components from the matrix of partial"
        " correlations. Psychometrika, 41(3), 321–327."
    ),
}
_MISSING = {
    "pairwise": "with pairwise deletion",
    "listwise": "on complete rows",
    "fiml": "by full-information maximum likelihood",
}


def methods_text(findings: Findings) -> tuple[str, list[str]]:
    """Return the paragraph, and the references that it cites."""
    sentences = [f"Analyses were run with factorscope {version('factorscope')}."]
    sentences += [
        _sentence(name, result, findings.options.get(name, {}))
        for name, result in findings.results.items()
    ]
    text = " ".join(filter(None, sentences))
    return text, [entry for key, entry in _REFERENCES.items() if key in text]


def _sentence(name: str, r: Any, options: dict[str, Any]) -> str:
    if name == "items":
        return _data(r.sample) if r.sample else ""
    if name == "retention":
        parallel = bool(set(PARALLEL) & set(r.suggested))
        used = (
            [f"parallel analysis (Horn, 1965; 95th percentile of {len(r.nulls):,} draws)"]
            if parallel
            else []
        )
        others = {
            "map": "the minimum average partial (Velicer, 1976)",
            "vss1": "very simple structure (Revelle & Rocklin, 1979)",
            "cd": "comparison data (Ruscio & Roche, 2012)",
        }
        used += [text for key, text in others.items() if key in r.suggested]
        listed = " and ".join(filter(None, [", ".join(used[:-1]), used[-1]]))
        return (
            f"Up to {r.k_max} factors were considered by {listed}. The number recommended is the"
            f" largest supported by {r.recommendation.criteria} at which every factor of a minres,"
            " oblimin solution had the largest loading of at least three items, each of .30 or more"
            " (factorscope's own rule)."
        )
    if name == "replication":
        design = (
            f"between {r.groups}"
            if r.groups
            else f"over {r.n_splits:,} random split-halves (seed {r.seed})"
        )
        return (
            f"Replication of levels 1 to {r.hierarchy.k_max} was assessed by factor comparability"
            f" (Everett, 1983) {design}; a level replicated if every factor's median coefficient"
            f" reached {decimal(options.get('threshold', 0.9))}."
        )
    if name == "pruning":
        h = r.hierarchy
        by_hand = f", and {', '.join(r.manual)} pruned by hand" * bool(r.manual)
        return (
            f"A bass-ackwards hierarchy (Goldberg, 2006) of 1 to {h.k_max} factors was extracted by"
            f" {METHODS[h.model.method]} with {h.model.rotation} rotation. It is a series of"
            " solutions linked by score correlations, not a fitted hierarchical model. Redundant"
            f" factors were flagged at |r| ≥ {decimal(r.threshold)} by the {r.criterion} criterion"
            f" (Forbes, 2023){by_hand}."
        )
    if name == "intervals":
        return (
            f"Each edge was given a {r.conf:.0%} percentile interval from {r.n_boot:,} bootstrap"
            " resamples."
        )
    if name == "loadings":
        return (
            f"The solution with {plural(len(r.factors), 'factor')} was extracted by"
            f" {METHODS[r.model.method]}, with {r.model.rotation} rotation."
        )
    if name == "stability":
        return (
            f"The stability of subjects' ranks was assessed over {r.n_boot:,} resamples of"
            f" {r.study.scheme}, with factors matched by loading congruence."
        )
    if name == "design":
        return (
            f"A partially confirmatory model with {r.q.shape[1]} factors"
            f" ({r.structure}{', with local dependence' * (r.qe is not None)}) was fitted by"
            " variational Bayes (Jin & Chen, 2025), keeping loadings with an inclusion probability"
            f" of at least {decimal(options.get('tau', 0.5))}."
        )
    estimator = next(iter(r.fits.values())).describe().rpartition("· ")[2]
    return (
        f"Models were fitted by maximum likelihood ({estimator}) and compared by AIC and BIC, and"
        " by χ² difference tests where they were nested (Bentler & Satorra, 2010)."
    )


def _data(sample: Any) -> str:
    items = f"{len(sample.items):,} items"
    if isinstance(sample.source, Embeddings):
        return f"The data were embeddings of {items} in {sample.n_obs:,} dimensions."
    if sample.rows is None:
        return (
            "The data were a correlation matrix of"
            f" {items}{f' (N = {sample.n_obs:,})' if sample.n_obs else ''}."
        )
    keyed = " ".join(note for note in sample.source.notes if note.startswith("Reversed"))
    kind = f"{CORRELATIONS[sample.cor]} correlations were estimated {_MISSING[sample.missing]}"
    return f"For {items} and {sample.n_obs:,} respondents, {kind}. {keyed}".strip()
