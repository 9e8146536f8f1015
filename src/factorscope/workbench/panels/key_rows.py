"""What the key editor lists: the scales, and the items of one."""

from dataclasses import dataclass
from math import isfinite
from typing import Any

from factorscope.analyses.scale_keys import Keys
from factorscope.analyses.scales import Scales, ScalesSpec
from factorscope.analyses.spec import Computer, Spec
from factorscope.text import coefficient

Row = dict[str, Any]


@dataclass(frozen=True)
class KeyRowsSpec(Spec[Row]):
    """Refitting omega without each item belongs in the worker."""

    scales: ScalesSpec
    full: Keys
    chosen: str

    def compute(self, computer: Computer) -> Row:
        result, full = computer(self.scales), dict(self.full)
        r = result.short_form_r(self.full)
        scales = []
        for name, pairs in self.scales.keys:
            count, whole = str(len(pairs)), len(full.get(name, pairs))
            if whole > len(pairs):
                count += f" of {whole}"
            numbers = [*result.summary.loc[name, ["alpha", "omega"]], r[name]]
            scales.append({"name": name, "numbers": [count, *map(_number, numbers)]})
        items = _items(result, self.chosen, dict(full.get(self.chosen, ())))
        listed = {item["name"] for item in items}
        spare = [
            [name, name if wording == name else f"{name} {wording[:60]}"]
            for name, wording in result.data.labels.items()
            if name not in listed
        ]
        about = _about(result, self.chosen)
        return {
            "scales": scales,
            "scale": self.chosen,
            "items": items,
            "spare": spare,
            "about": about,
        }


def _items(result: Scales, scale: str, full: dict[str, int]) -> list[Row]:
    """The full key's items keep their places, ticked or not."""
    own, wording = dict(dict(result.spec.keys)[scale]), result.data.labels
    table = result.items[result.items["scale"] == scale].set_index("item").reindex([*full | own])
    return [
        {
            "name": item,
            "wording": "" if wording[item] == item else wording[item],
            "used": item in own,
            "needed": list(own) == [item],
            "reversed": sign < 0,
            "opposed": item in result.opposing.get(scale, ()),
            "numbers": [
                _number(table[column][item])
                for column in ("item_rest_r", "alpha_if_dropped", "omega_if_dropped")
            ],
        }
        for item, sign in (full | own).items()
    ]


def _about(result: Scales, scale: str) -> str:
    one = result.summary.loc[[scale]].iloc[0]
    text = f"{one['floor']:.1%} have the lowest possible score, {one['ceiling']:.1%} the highest."
    if isfinite(one["alpha_lo"]):
        interval = f"95% interval {_number(one['alpha_lo'])} to {_number(one['alpha_hi'])}"
        text = f"α = {_number(one['alpha'])} ({interval}; n = {one['n']:,.0f}). {text}"
    if result.spec.ordinal:
        text += " ω is for ordinal items."
    return text


def _number(value: float) -> str:
    return coefficient(value) if isfinite(value) else "–"
