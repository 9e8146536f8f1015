"""A partially confirmatory model, fitted by variational Bayes."""

from factorscope.analyses.vbfa import Vbfa
from factorscope.analyses.vbfa_fit import VbfaSpec
from factorscope.charts.loadings import vbfa_figure
from factorscope.errors import check_share, plural
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.shared import fit_note, solution_tables
from factorscope.export.sections.wording import fit_sentence, loading_sentences, paragraph
from factorscope.export.tables import ApaTable, matrix_table
from factorscope.text import setting


def tables(result: Vbfa, view: View) -> list[ApaTable]:
    tau = check_share("tau", view["tau"])
    kept = f"Loadings are kept from a posterior inclusion probability (PIP) of {setting(tau)}."
    note = f"{kept} {fit_note(result.fit_stats(tau), result.status)}"
    labels = result.sample.source.labels
    probabilities = matrix_table("Inclusion Probabilities", result.pip, kept, labels, tau)
    return [*solution_tables(result, note), probabilities]


def structure(result: Vbfa) -> str:
    """Describe a fit's form and any priors that are not the defaults."""
    parts: list[str] = [result.structure]
    if result.spec.ld:
        parts.append("with local dependence")
    parts += [f"{name} = {value}" for name, value in result.spec.tuning.changes().items()]
    return ", ".join(parts)


def methods(result: Vbfa, view: View) -> str:
    return (
        f"A partially confirmatory model with {plural(result.q.shape[1], 'factor')}"
        f" ({structure(result)}) was fitted by variational Bayes (Jin & Chen, 2025), keeping"
        f" loadings with a posterior inclusion probability (PIP) of at least"
        f" {setting(view['tau'])}."
    )


def results(result: Vbfa, view: View) -> str:
    tau, is_open = view["tau"], (result.q == -1).to_numpy()
    sentences = []
    if is_open.any():
        kept = int((result.pip.to_numpy()[is_open] >= tau).sum())
        sentences.append(
            f"Of the {plural(int(is_open.sum()), 'loading')} that the design left open,"
            f" {kept or 'none'} had a posterior inclusion probability (PIP) of at least"
            f" {setting(tau)}."
        )
    sentences.append(fit_sentence("The selected model", result.fit_stats(tau), result.status))
    if result.status == "ok":
        sentences += loading_sentences(result.loadings, result.phi)
    return paragraph(*sentences)


def caption(result: Vbfa, view: View) -> str:
    return (
        "Loadings of the partially confirmatory model, with the posterior inclusion probability"
        f" (PIP) of any left open. Those kept, at a PIP of {setting(view['tau'])} or more, are in"
        " bold."
    )


SECTION = Section(
    result=Vbfa,
    spec=VbfaSpec,
    name="design",
    title="Partially confirmatory model",
    figure=vbfa_figure,
    tables=tables,
    methods=methods,
    results=results,
    caption=caption,
    draws_items=True,
)
