"""Write a model of several groups as lavaan syntax."""

from collections import Counter, defaultdict

from factorscope.models.measurement import Measurement
from factorscope.models.syntax import Parameter, quoted


def group_syntax(model: Measurement) -> str:
    """Give each parameter a line with its value in every group, so that no default matters."""
    across: dict[tuple[str, ...], list[Parameter]] = defaultdict(list)
    for p in model.parameters:
        across[p.cell].append(p)
    uses = Counter(p.label for p in model.parameters if p.label)
    names: dict[object, str] = {}
    lines = []
    for rows in across.values():
        first = rows[0]
        name = "1" if first.op == "~1" else quoted(first.rhs)
        values = ", ".join("NA" if p.fixed is None else f"{p.fixed:.15g}" for p in rows)
        terms = f"c({values})*{name}"
        if any(p.label and uses[p.label] > 1 for p in rows):
            labels = [names.setdefault(p.label or p, f"eq.{len(names) + 1}") for p in rows]
            terms += f" + c({', '.join(labels)})*{name}"
        lines.append(f"{quoted(first.lhs)} {first.op.removesuffix('1')} {terms}")
    return "\n".join(lines)
