"""The findings of `factorscope report`: a session's, with nobody at the controls."""

from dataclasses import replace
from typing import Any

from factorscope.data.source import DataLike
from factorscope.export.findings import Findings
from factorscope.workbench.session import Session


def report_findings(data: DataLike, k_max: int | None = None, **settings: Any) -> Findings:
    """Count the factors, check replication, and keep the hierarchy down to what both allow."""
    session = Session(data, k_max=k_max, retention_k=k_max, bootstrap=True, **settings)
    _say("Counting factors")
    if not (session.get("recommendation").n_factors or k_max):
        found = session.findings(only=["Data", "How many"])
        why = "No hierarchy or loadings are given, as they would describe chance."
        return replace(found, omitted=(*found.omitted, why))
    _say("Checking replication")
    session.get("k_range")
    _say("Fitting the hierarchy and resampling its edges")
    return session.findings()


def _say(step: str) -> None:
    print(f"{step}…", flush=True)
