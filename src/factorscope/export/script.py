"""A Python script that gives a set of findings again, written from their specs."""

from typing import Any

from factorscope.analyses.cfa_fit import CfaSpec
from factorscope.analyses.spec import Spec
from factorscope.analyses.validation import ValidationSpec
from factorscope.data.source import Source
from factorscope.export.catalogue import SECTIONS, by_name, unused_name
from factorscope.export.findings import Findings
from factorscope.export.script_data import data_lines, same_data
from factorscope.models.codes import Codes
from factorscope.text import Code, call

_OPENING = '''\
"""Reproduces a factorscope analysis, and saves its figures and tables in the current folder."""
'''
_SECTION_OF_SPEC = {section.spec: section for section in SECTIONS}


def script(findings: Findings) -> str:
    """Write every analysis as the call that its spec records."""
    named = by_name(findings.found)
    calls = _Calls({name: finding.result.spec for name, finding in named.items()})
    for name, finding in named.items():
        variable = calls.variable(finding.result.spec)
        calls.lines += [
            f"print({variable}, end='\\n\\n')",
            call(f"{variable}.save_figure", repr(f"{name}.svg"), **finding.view),
            call(f"{variable}.save_tables", repr(f"{name}.xlsx"), **finding.view),
            "",
        ]
    return "\n".join([_OPENING, *data_lines(calls.sources, calls.texts), "", *calls.lines])


class _Calls:
    """Writes each call once, after the calls that it builds on."""

    def __init__(self, reserved: dict[str, Spec[Any]]) -> None:
        self.lines: list[str] = []
        self.sources: dict[str, Source] = {}  # By variable.
        self.texts: set[str] = set()  # Among them any grouping columns, covariates and outcomes.
        self._reserved = reserved
        self._variables: dict[Spec[Any], str] = {}

    def variable(self, spec: Spec[Any]) -> str:
        """Return the variable that holds a spec's result, writing its call if need be."""
        if spec not in self._variables:
            code = self._call(spec)
            self._variables[spec] = self._new_name(spec)
            self.lines.append(f"{self._variables[spec]} = {code}")
        return self._variables[spec]

    def _new_name(self, spec: Spec[Any]) -> str:
        for name, reserved in self._reserved.items():
            if reserved == spec:
                return name
        taken = {*self._reserved, *self._variables.values()}
        return unused_name(_SECTION_OF_SPEC[type(spec)].name, taken)

    def _call(self, spec: Spec[Any]) -> str:
        arguments, owner = spec.arguments(), "fs"
        if isinstance(spec, CfaSpec):
            self.texts.update(spec.model.covariates)
        if isinstance(spec, ValidationSpec):
            self.texts.update(spec.outcomes)
        receiver = arguments.get("self")
        # A model in a comparison may be called "self" too, but it has no method `compare`.
        if isinstance(receiver, Spec) and hasattr(
            _SECTION_OF_SPEC[type(receiver)].result, spec.verb
        ):
            owner = self.variable(receiver)
            del arguments["self"]
        values = {name: self._value(value) for name, value in arguments.items()}
        return call(f"{owner}.{spec.verb}", **values)

    def _value(self, value: object) -> object:
        if isinstance(value, Spec):
            return Code(self.variable(value))
        if isinstance(value, Source):
            return Code(self._source_variable(value))
        if isinstance(value, Codes):
            columns = {name: cells.tolist() for name, cells in value.table().items()}
            return Code(call("pandas.DataFrame", repr(columns), index=list(value.items)))
        if isinstance(value, str):
            self.texts.add(value)
        return Code("None") if value is None else value

    def _source_variable(self, source: Source) -> str:
        for name, known in self.sources.items():
            if same_data(source, known):
                return name
        name = unused_name("data", self.sources)
        self.sources[name] = source
        return name
