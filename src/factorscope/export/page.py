"""The hierarchy and replication views as one offline page, with every slider position computed."""

from dataclasses import dataclass, replace
from functools import cache
from html import escape
from string import Template

from factorscope.analyses.hierarchy import Hierarchy
from factorscope.analyses.pruning import Pruning
from factorscope.analyses.replication import Comparability
from factorscope.assets import asset, script
from factorscope.charts.figure import Figure
from factorscope.charts.replication import replication_figure
from factorscope.charts.tree import tree_figure
from factorscope.errors import DataError
from factorscope.export.figures import runtime_script, script_json
from factorscope.export.findings import Findings
from factorscope.export.sections import pruning as pruning_section
from factorscope.export.sections import replication as replication_section
from factorscope.export.sections.section import View


def slider_page(findings: Findings) -> bytes:
    """Return the page. It holds results only, and no respondent."""
    shown = _Shown.of(findings)
    start, steps, pool = shown.start(), shown.steps(), _Pool()
    levels = [_level(shown, int(k), pool) for k in steps["k"]]
    results = (
        f'{{"pool": {pool.json()}, "levels": {script_json(levels)},'
        f' "start": {script_json(start)}, "steps": {script_json(steps)}}}'
    )
    page = Template(asset("widgets", "page.html").read_text("utf-8")).substitute(
        title=escape(findings.data.name),
        description=escape(shown.pruning.hierarchy.describe()),
        style=asset("widgets", "chart.css").read_text("utf-8"),
        runtime=runtime_script(),
        chart=script("chart.js"),
        results=results,
    )
    return page.encode()


@dataclass(frozen=True)
class _Shown:
    """The two findings on the page, with their views."""

    pruning: Pruning
    tree_view: View
    splits: Comparability | None
    splits_view: View

    @classmethod
    def of(cls, findings: Findings) -> "_Shown":
        pruning, splits = None, None
        tree_view: View = {}
        splits_view: View = {}
        for finding in findings.found:
            if isinstance(finding.result, Pruning):
                pruning, tree_view = finding.result, finding.view
            elif isinstance(finding.result, Hierarchy) and pruning is None:
                pruning, tree_view = finding.result.prune(), finding.view
            elif isinstance(finding.result, Comparability):
                splits, splits_view = finding.result, finding.view
        if pruning is None:
            raise DataError("The page with sliders needs a hierarchy. Save a report instead.")
        return cls(
            pruning,
            pruning_section.SECTION.complete(tree_view),
            splits,
            replication_section.SECTION.complete(splits_view),
        )

    def start(self) -> dict[str, float]:
        """Return where each slider starts."""
        return {
            "k": self.pruning.hierarchy.k_max,
            "cut": self.tree_view["cut"],
            "redundancy": self.pruning.threshold,
            "threshold": self.splits_view["threshold"],
        }

    def steps(self) -> dict[str, list[float]]:
        """Return each slider's positions."""
        start = self.start()
        steps = {
            name: sorted({start[name], *(percent / 100 for percent in range(lowest, 101))})
            for name, lowest in (("cut", 0), ("redundancy", 70), ("threshold", 50))
        }
        steps["k"] = list(range(self.tree_view["k_min"], self.pruning.hierarchy.k_max + 1))
        return steps

    def splits_at(self, k: int) -> Comparability | None:
        """Return the replication for a tree of depth k. It keeps any lead that it has in depth."""
        if self.splits is None:
            return None
        deepest = self.splits.hierarchy
        lead = max(deepest.k_max - self.pruning.hierarchy.k_max, 0)
        hierarchy = deepest.down_to(min(k + lead, deepest.k_max))
        return replace(
            self.splits,
            spec=replace(self.splits.spec, hierarchy=hierarchy.spec),
            hierarchy=hierarchy,
            draws=self.splits.draws[..., : len(hierarchy.factors)],
        )


class _Pool:
    """Holds each distinct value once, because most slider positions share most of their data."""

    def __init__(self) -> None:
        self._positions: dict[str, int] = {}

    def add(self, value: object) -> int:
        return self._positions.setdefault(script_json(value), len(self._positions))

    def add_figure(self, figure: Figure) -> int:
        view = {key: getattr(figure, key) for key in ("params", "size", "canvas", "fluid")}
        data = {name: self.add(rows) for name, rows in figure.data.items()}
        return self.add({"spec": self.add(figure.skeleton()), "data": data, "view": view})

    def json(self) -> str:
        return f"[{','.join(self._positions)}]"


def _level(shown: _Shown, k: int, pool: _Pool) -> dict[str, object]:
    """Return the figures and sentences at one depth, by threshold and by redundancy."""
    steps, hierarchy = shown.steps(), shown.pruning.hierarchy.down_to(k)
    manual = [factor for factor in shown.pruning.manual if factor in hierarchy.factors]
    prunings = [
        hierarchy.prune(threshold, criterion=shown.pruning.spec.criterion, manual=manual)
        for threshold in steps["redundancy"]
    ]
    # A tree shows which factors are flagged, and the footnote on those without a kept match.
    looks = [(*p.flagged, *map(p.closest_kept, p.unmatched.index)) for p in prunings]
    distinct = dict(zip(looks, prunings, strict=True))
    fixed = {option: shown.tree_view[option] for option in ("hide_pruned", "k_min")}

    @cache
    def tree(look: tuple[str, ...], weak: tuple[str, ...]) -> int:
        return pool.add_figure(tree_figure(hierarchy, distinct[look], weak=weak, **fixed))

    splits = shown.splits_at(k)
    trees, figures, verdicts = [], [], []
    for threshold in steps["threshold"]:
        weak: tuple[str, ...] = ()
        if splits is not None:
            k_min = min(shown.splits_view["k_min"], splits.hierarchy.k_max)
            figure = replication_figure(splits, threshold=threshold, k_min=k_min)
            figures.append(pool.add_figure(figure))
            verdicts.append(splits.verdict(threshold))
            weak = tuple(factor for factor in splits.weak(threshold) if factor in hierarchy.factors)
        trees.append([tree(look, weak) for look in looks])
    pruned = [pruning.verdict for pruning in prunings]
    return {"trees": trees, "pruned": pruned, "replication": figures, "verdicts": verdicts}
