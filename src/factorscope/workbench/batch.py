"""The findings of `factorscope report`: a session's, with nobody at the controls."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from factorscope.data.dataset import Dataset
from factorscope.data.source import DataLike, Source
from factorscope.errors import DataError, listing, suggestion
from factorscope.export.findings import Findings
from factorscope.workbench.parts.compare import ComparePart
from factorscope.workbench.session import Session


def report_findings(
    data: DataLike,
    k_max: int | None = None,
    *,
    models: Mapping[str, str] | None = None,
    by: str | None = None,
    outcomes: Sequence[str] = (),
    **settings: Any,
) -> Findings:
    """Count the factors, check replication, and keep the hierarchy down to what both allow.

    What is asked for by name (`models`, `by`, `outcomes`) is an error if it cannot be done.
    """
    session = Session(data, k_max=k_max, retention_k=k_max, bootstrap=True, **settings)
    _set_columns(session, by, outcomes)
    if models:
        _fit_models(session, models, by)
    _say("Counting factors")
    if not (session.get("recommendation").n_factors or k_max):
        if outcomes or (by and not models):
            option = "--outcomes" if outcomes else "--by"
            raise DataError(f"{option} needs factors, and these data show none. Give --k-max.")
        found = session.findings(only=["Data", "How many", "Compare", "Groups"])
        why = "No hierarchy or loadings are given, as they would describe chance."
        return replace(found, omitted=(*found.omitted, why), settings=session.settings_json())
    _say("Checking replication")
    session.get("k_range")
    if by and not models:
        _test_invariance(session)
    if outcomes:
        _say("Predicting the outcomes")
        with _blaming("--outcomes"):
            session.get("validation")
    _say("Fitting the hierarchy and resampling its edges")
    return replace(session.findings(), settings=session.settings_json())


def _set_columns(session: Session, by: str | None, outcomes: Sequence[str]) -> None:
    """Take the groups and outcomes, and set aside any of them that was read as an item."""
    named = [("--outcomes", name) for name in outcomes]
    if by is not None:
        named.append(("--by", by))
    for option, name in named:
        with _blaming(option):
            _check_column(session.shared.data, name)
    items = list(session.shared.data.labels)
    if aside := [item for item in items if item in (by, *outcomes)]:
        _say(f"Setting aside {listing(aside)} from the items")
        session.update({"items": [item for item in items if item not in aside]})
    session.update({"group_by": by, "outcomes": outcomes})


def _check_column(data: Source, name: str) -> None:
    if not isinstance(data, Dataset):
        raise DataError("This needs each person's answers, and not their correlations.")
    columns = [*map(str, data.extra.columns), *data.labels]
    if name not in columns:
        raise DataError(f"There is no column {name!r}.{suggestion(name, columns)}")


def _fit_models(session: Session, models: Mapping[str, str], by: str | None) -> None:
    _say("Fitting the models")
    compare = session.part(ComparePart)
    for name, syntax in models.items():
        with _blaming(f"--model ({name})"):
            compare.pin_syntax(syntax, name)
    for name, why in compare.fits(session.waiting).refused.items():
        raise DataError(f"--model ({name}): {why}")
    compare.selected_model = first = next(iter(models))
    if by:
        session.set("group_model", first)
        _test_invariance(session)


def _test_invariance(session: Session) -> None:
    _say("Testing invariance")
    with _blaming("--by"):
        session.get("invariance")


@contextmanager
def _blaming(option: str) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(f"{option}: {error}") from None


def _say(step: str) -> None:
    print(f"{step}…", flush=True)
