"""Models side by side."""

from factorscope.analyses.model_comparison import Comparison, ComparisonSpec
from factorscope.analyses.vbfa import Vbfa
from factorscope.charts.model_comparison import comparison_figure
from factorscope.export.sections.confirmatory import estimator
from factorscope.export.sections.section import Section, View
from factorscope.export.tables import ApaTable, frame_table


def tables(result: Comparison, view: View) -> list[ApaTable]:
    fit_keys, test_keys = "chisq df p rmsea cfi", "chisq df p"
    tests, fit_note, test_note = result.tests, "", ""
    if result.robust:
        fit_keys = "chisq_scaled df p_scaled rmsea_scaled cfi_scaled"
        fit_note = "χ², p, RMSEA and CFI are Satorra-Bentler scaled."
        tests, test_keys = tests.rename(columns={"chisq": "chisq_scaled"}), "chisq_scaled df p"
        test_note = "Scaled difference tests (Satorra & Bentler, 2001)."
    return [
        frame_table(
            "Model Fit", result.table, f"name {fit_keys} srmr delta_aic delta_bic status", fit_note
        ),
        frame_table(
            "Model Comparisons",
            tests,
            f"restricted general relation {test_keys} boundary",
            test_note,
        ),
    ]


def methods(result: Comparison, view: View) -> str:
    first = next(iter(result.fits.values()))
    if isinstance(first, Vbfa):
        return (
            "Models were fitted by variational Bayes (Jin & Chen, 2025) and compared by AIC and"
            " BIC, keeping loadings with an inclusion probability of at least .50."
        )
    scaled = ", scaled (Satorra & Bentler, 2001)," if result.robust else ""
    return (
        f"Models were fitted by {estimator(first)} and compared by AIC and BIC, and by χ²"
        f" difference tests{scaled} where they were nested (Bentler & Satorra, 2010)."
    )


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
