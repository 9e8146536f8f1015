"""Models side by side."""

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.model_comparison import Comparison, ComparisonSpec
from factorscope.analyses.vbfa import Vbfa
from factorscope.charts.model_comparison import comparison_figure
from factorscope.export.sections.estimators import (
    difference_test,
    estimator,
    missing_answers,
    scaling,
)
from factorscope.export.sections.section import Section, View
from factorscope.export.tables import ApaTable, frame_table


def tables(result: Comparison, view: View) -> list[ApaTable]:
    first = next(iter(result.fits.values()))
    fit_keys, test_keys = "chisq df p rmsea cfi", "chisq df p"
    tests, fit_note, test_note = result.tests, "", ""
    if isinstance(first, Cfa) and first.robust:
        fit_keys = "chisq_scaled df p_scaled rmsea_scaled cfi_scaled"
        fit_note = f"χ² is {scaling(first)}, and p, RMSEA and CFI are computed from it."
        tests, test_keys = tests.rename(columns={"chisq": "chisq_scaled"}), "chisq_scaled df p"
        if tests["p"].notna().any():
            test_note = f"These are {difference_test(first)}."
    keys = f"name {fit_keys} srmr delta_aic delta_bic status"
    found = [frame_table("Model Fit", result.table, keys, fit_note)]
    if len(tests):
        keys = f"restricted general relation {test_keys} boundary"
        found.append(frame_table("Model Comparisons", tests, keys, test_note))
    return found


def methods(result: Comparison, view: View) -> str:
    first = next(iter(result.fits.values()))
    subject = "Models were" if len(result.fits) > 1 else "The model was"
    if isinstance(first, Vbfa):
        sentences = [
            f"{subject} fitted by variational Bayes (Jin & Chen, 2025), keeping loadings with an"
            " inclusion probability of at least .50."
        ]
    else:
        sentences = [f"{subject} fitted by {estimator(first)}.", *missing_answers(first)]
    if "delta_aic" in result.table and result.table["delta_aic"].count() > 1:
        sentences.append("The models were compared by AIC and BIC.")
    if isinstance(first, Cfa) and len(result.fits) > 1:
        checked = "Nesting was checked numerically (Bentler & Satorra, 2010)"
        if result.tests["p"].notna().any():
            checked += f", and nested models were compared by {difference_test(first)}"
        sentences.append(f"{checked}.")
    return " ".join(sentences)


SECTION = Section(
    result=Comparison,
    spec=ComparisonSpec,
    name="comparison",
    title="Model comparison",
    figure=comparison_figure,
    tables=tables,
    methods=methods,
    draws_items=True,
)
