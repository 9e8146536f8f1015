"""The one list of what can be exported. A new analysis adds its section here."""

from collections.abc import Container, Iterable
from typing import Any

from factorscope.analyses.result import Result
from factorscope.charts.figure import Figure
from factorscope.export.findings import Finding
from factorscope.export.sections import (
    comparison,
    confirmatory,
    design,
    hierarchy,
    intervals,
    invariance,
    items,
    loadings,
    profile,
    pruning,
    replication,
    retention,
    scales,
    schmid_leiman,
    stability,
    sweep,
    validation,
)
from factorscope.export.sections.section import Section
from factorscope.export.tables import ApaTable

SECTIONS: tuple[Section[Any], ...] = (
    items.SECTION,
    retention.SECTION,
    profile.SECTION,
    replication.SECTION,
    hierarchy.SECTION,
    pruning.SECTION,
    intervals.SECTION,
    loadings.SECTION,
    schmid_leiman.SECTION,
    stability.SECTION,
    design.SECTION,
    sweep.SECTION,
    confirmatory.SECTION,
    comparison.SECTION,
    invariance.SECTION,
    scales.SECTION,
    validation.SECTION,
)


def section_of(result: Result) -> Section[Any]:
    return next(section for section in SECTIONS if isinstance(result, section.result))


def figure_of(result: Result, **view: object) -> Figure:
    """Return a result's figure."""
    return section_of(result).figure(result, **view)


def tables_of(found: Iterable[Finding]) -> list[ApaTable]:
    """Return those tables of these findings that have rows, in order."""
    tables = []
    for finding in found:
        section = section_of(finding.result)
        tables += section.tables(finding.result, section.complete(finding.view))
    return [table for table in tables if table.columns[0].values]


def by_name(found: Iterable[Finding]) -> dict[str, Finding]:
    """Give each finding its section's name, with a number if there are several of a kind."""
    named: dict[str, Finding] = {}
    for finding in found:
        named[unused_name(section_of(finding.result).name, named)] = finding
    return named


def unused_name(stem: str, taken: Container[str]) -> str:
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name
