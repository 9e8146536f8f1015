"""A methods paragraph, written from the specs and views that the findings actually had."""

from importlib.metadata import version

from factorscope.export.catalogue import section_of
from factorscope.export.findings import Findings
from factorscope.export.references import cited_in
from factorscope.export.sections.sample import sample_account


def methods_text(findings: Findings) -> tuple[str, list[str]]:
    """Return the paragraph, and the references that it cites."""
    sentences = [
        sample_account(findings.data),
        f"Analyses were run with factorscope {version('factorscope')}.",
    ]
    for finding in findings.found:
        section = section_of(finding.result)
        sentences.append(section.methods(finding.result, section.complete(finding.view)))
    text = " ".join(filter(None, sentences))
    return text, cited_in(text)
