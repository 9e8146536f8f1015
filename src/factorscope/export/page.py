"""The hierarchy and replication views as one offline page, with every slider position computed."""

from dataclasses import replace
from functools import cache
from html import escape
from string import Template
from typing import Any

from factorscope.analyses.hierarchy import fit_hierarchy
from factorscope.analyses.replication import Comparability
from factorscope.assets import asset, script
from factorscope.charts.figure import Figure
from factorscope.charts.replication import replication_figure
from factorscope.charts.tree import tree_figure
from factorscope.export.figures import runtime_script, script_json
from factorscope.export.findings import Findings


def slider_page(findings: Findings) -> bytes:
    """Return the page. It holds results only, and no respondent."""
    pruning, splits = findings.results["pruning"], findings.results.get("replication")
    options = findings.options["pruning"]
    start = {"k": pruning.hierarchy.k_max, "cut": options["cut"], "redundancy": pruning.threshold}
    start["threshold"] = findings.options.get("replication", {}).get("threshold", 0.9)
    steps = {
        name: sorted({start[name], *(i / 100 for i in range(low, 101))})
        for name, low in (("cut", 0), ("redundancy", 70), ("threshold", 50))
    }
    pool: dict[str, int] = {}

    def pooled(value: Any) -> int:
        # Most slider positions share most of their data.
        return pool.setdefault(script_json(value), len(pool))

    def scene(figure: Figure) -> int:
        view = {key: getattr(figure, key) for key in ("params", "size", "canvas", "fluid")}
        data = {name: pooled(rows) for name, rows in figure.data.items()}
        return pooled({"spec": pooled(figure.skeleton()), "data": data, "view": view})

    levels = [_level(k, pruning, splits, steps, options, scene) for k in range(1, start["k"] + 1)]
    chart_module = script("chart.js").replace("export default { render };", "")
    return (
        Template(asset("widgets", "page.html").read_text("utf-8"))
        .substitute(
            title=escape(findings.data.name),
            description=escape(pruning.hierarchy.describe()),
            style=asset("widgets", "chart.css").read_text("utf-8"),
            runtime=runtime_script(),
            chart=chart_module,
            results=(
                f'{{"pool": [{",".join(pool)}], "levels": {script_json(levels)}, "start":'
                f' {script_json(start)}, "steps": {script_json(steps)}}}'
            ),
        )
        .encode()
    )


def _level(
    k: int,
    pruning: Any,
    splits: Comparability | None,
    steps: dict[str, list[float]],
    options: dict[str, Any],
    scene: Any,
) -> dict[str, Any]:
    """Return the scenes and sentences at one depth, by threshold and by redundancy."""
    deepest = pruning.hierarchy
    h = replace(fit_hierarchy(deepest.sample, k, deepest.model), names=deepest.names)
    manual = [factor for factor in pruning.manual if factor in h.factors]
    prunings = [h.prune(t, criterion=pruning.criterion, manual=manual) for t in steps["redundancy"]]
    # A tree shows which factors are flagged, and the footnote on those without a kept match.
    looks = [(*p.flagged, *map(p.closest_kept, p.unmatched.index)) for p in prunings]
    distinct = dict(zip(looks, prunings, strict=True))

    @cache
    def tree(look: tuple[str, ...], weak: tuple[str, ...]) -> int:
        return scene(
            tree_figure(h, distinct[look], hide_pruned=options.get("hide_pruned", False), weak=weak)
        )

    level: dict[str, Any] = {
        "pruned": [p.verdict for p in prunings],
        "replication": [],
        "verdicts": [],
    }
    weak: list[tuple[str, ...]] = [()] * len(steps["threshold"])
    if splits is not None:
        own = replace(splits, hierarchy=h, draws=splits.draws[..., : len(h.factors)])
        level["replication"] = [
            scene(replication_figure(own, threshold=t)) for t in steps["threshold"]
        ]
        level["verdicts"] = [own.verdict(t) for t in steps["threshold"]]
        weak = [tuple(own.weak(t)) for t in steps["threshold"]]
    return level | {"trees": [[tree(look, marks) for look in looks] for marks in weak]}
