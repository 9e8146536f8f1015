"""Cut a table's columns into groups that share a name pattern, or a place, and a response scale."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from factorscope.core.linalg import Array
from factorscope.reading.block_evidence import Profile, link_to, links

ENOUGH_ROWS = 50  # With fewer, a lack of correlation says nothing.
_MOST_SIDE_QUESTIONS = 15  # At one end of a group.


@dataclass(eq=False)
class Group:
    """Columns that may be a questionnaire. `pattern` is empty if only their place joins them."""

    members: list[Profile]
    pattern: str

    def __len__(self) -> int:
        return len(self.members)

    @cached_property
    def is_rating(self) -> bool:
        return 2 * sum(p.is_rating for p in self.members) > len(self)

    @cached_property
    def ends(self) -> tuple[float, float]:
        """The usual lowest and highest answer."""
        lows, highs = Counter(p.low for p in self.members), Counter(p.high for p in self.members)
        return max(lows, key=lambda v: (lows[v], -v)), max(highs, key=lambda v: (highs[v], v))

    @cached_property
    def words(self) -> tuple[str, ...]:
        return Counter(p.column.words for p in self.members).most_common(1)[0][0]

    @property
    def is_grid(self) -> bool:
        """Whether the members stand side by side and have the same answer words."""
        is_run = self.members[-1].place - self.members[0].place == len(self) - 1
        return is_run and all(p.column.words == self.words for p in self.members)

    @cached_property
    def n(self) -> float:
        return float(np.median([p.n for p in self.members]))

    @cached_property
    def has_one_scale(self) -> bool:
        """Whether most members have the same words or the same ends, thin tails apart."""
        same = sum(
            p.ends == self.ends or (p.is_rating and p.low == self.ends[0] and p.top_share <= 0.03)
            for p in self.members
        )
        return bool(self.words) or same >= 0.7 * len(self)

    @cached_property
    def strengths(self) -> Array:
        """Each member's largest correlation with another, or 0 if that may be chance."""
        return links(self.members)

    @cached_property
    def strength(self) -> float:
        return float(np.median(self.strengths))

    @cached_property
    def core(self) -> list[Profile]:
        """The members that are most plainly on the group's scale."""
        if self.is_rating:
            return [p for p in self.members if p.ends == self.ends]
        return [p for p in self.members if p.is_whole == self.is_whole]

    @property
    def correlates(self) -> bool:
        return self.strength >= 0.15

    def shares_scale(self, other: "Group") -> bool:
        if self.is_rating != other.is_rating:
            return False
        if not self.is_rating:
            return _alike(self.members[len(self) // 2], other.members)
        if self.words and other.words:
            return self.words == other.words
        slack = int(min(self.n, other.n) < ENOUGH_ROWS)
        return all(abs(a - b) <= slack for a, b in zip(self.ends, other.ends, strict=True))

    def admits(self, p: Profile) -> bool:
        """Say whether a column's answers could be on this group's scale."""
        if not self.is_rating:
            return not p.is_rating or (p.n_distinct >= 5 and self.is_whole)
        if p.column.words and self.words:
            shared = set(p.column.words) & set(self.words)
            return 2 * len(shared) > min(len(p.column.words), len(self.words))
        low, high = self.ends
        # 0 and -1 may be codes, and skewed items seldom reach the far end of their scale.
        slack = 1 if self.has_one_scale else 2
        return p.is_rating and p.low >= min(low - slack, -1) and p.high <= high + slack

    @cached_property
    def is_whole(self) -> bool:
        return 2 * sum(p.is_whole for p in self.members) > len(self)


def find_groups(profiles: Sequence[Profile], family: dict[str, str]) -> list[Group]:
    """Put every column in one group, if only by itself."""
    named: dict[str, list[Profile]] = defaultdict(list)
    runs = []
    for pattern, run in groupby(profiles, lambda p: family.get(p.name, "")):
        if pattern:
            named[pattern] += run
        else:
            runs.append(Group(list(run), ""))
    families = [*(Group(members, pattern) for pattern, members in named.items()), *runs]
    groups = [part for whole in families for group in _by_scale(whole) for part in _trimmed(group)]
    return _with_grids(groups)


def _with_grids(groups: list[Group]) -> list[Group]:
    """Join lone neighbours with the same answer words, whose names led to different families."""
    lone = {g.members[0]: g for g in groups if len(g) == 1 and len(g.words) >= 3}
    in_order = enumerate(sorted(lone, key=lambda p: p.place))
    runs = groupby(in_order, lambda pair: (pair[1].place - pair[0], pair[1].column.words))
    grids = [Group([p for _, p in run], "") for _, run in runs]
    grids = [grid for grid in grids if len(grid) >= 3]
    joined = {lone[p] for grid in grids for p in grid.members}
    return [*(group for group in groups if group not in joined), *grids]


def _by_scale(whole: Group) -> Iterator[Group]:
    rest = whole.members
    while rest:
        group = Group(rest, whole.pattern)
        kind = Group([p for p in rest if p.is_rating == group.is_rating], whole.pattern)
        on_scale = [p for p in rest if kind.admits(p)] or rest[:1]
        apart = _shorter_scales(on_scale, kind.ends[1]) if kind.is_rating else set()
        taken = [p for p in on_scale if p not in apart] or on_scale
        yield group if len(taken) == len(rest) else Group(taken, whole.pattern)
        done = set(taken)
        rest = [p for p in rest if p not in done]


def _shorter_scales(members: list[Profile], usual_high: float) -> set[Profile]:
    """Find runs that stop at another top answer, too often chosen to be a thin tail."""
    apart: set[Profile] = set()
    for high, same in groupby(members, lambda p: p.high):
        run = list(same)
        if high == usual_high or len(run) < 3 or run[0].column.words:
            continue
        if np.median([p.top_share for p in run]) > 0.05 and run[0].n >= ENOUGH_ROWS:
            apart.update(run)
    return apart


def _trimmed(group: Group) -> list[Group]:
    """Split off the side questions at a group's ends, and yes/no ones anywhere. Weak items stay."""
    if len(group) < 3:
        return [group]
    # A gap in the file makes ends too, unless the family is interleaved with others.
    places = np.array([p.place for p in group.members])
    gaps: list[int] = list(np.flatnonzero(np.diff(places) > 1) + 1) if not group.pattern else []
    outside: set[int] = set()
    for stretch in np.split(np.arange(len(group)), gaps):
        if len(stretch) == 1 and _stands_apart(group, group.members[stretch[0]]):
            outside.add(int(stretch[0]))
        for inwards in (stretch, stretch[::-1]):
            outside.update(_side_questions(group, inwards.tolist()))
    if group.is_rating and not group.words:
        outside.update(
            j
            for j, p in enumerate(group.members)
            if _is_yes_or_no(group, p) and p.modal_share < 0.75 and _is_weak(group, p)
        )
    if not outside or len(outside) > len(group) - 2:
        return [group]
    kept = [p for j, p in enumerate(group.members) if j not in outside]
    return [Group(kept, group.pattern), *(Group([group.members[j]], "") for j in outside)]


def _stands_apart(group: Group, p: Profile) -> bool:
    """Say whether a rating is far from the rest of its group in the file, and little related."""
    distance = min(abs(other.place - p.place) for other in group.members if other is not p)
    return group.is_rating and group.correlates and distance > 3 and _is_weak(group, p)


def _side_questions(group: Group, inwards: list[int]) -> list[int]:
    """Walk in from one end to the first sure item; cut after the last side question on the way."""
    is_side = _is_side_rating if group.is_rating else _is_side_measure
    core = set(group.core)
    found: list[int] = []
    doubtful: list[int] = []
    for j in inwards[:_MOST_SIDE_QUESTIONS]:
        p = group.members[j]
        if is_side(group, p, group.strengths[j]):
            found += [*doubtful, j]
            doubtful = []
        elif p in core and (group.strengths[j] > 0 or doubtful):
            break
        else:
            doubtful.append(j)
    return found


def _is_weak(group: Group, p: Profile) -> bool:
    """Compare with the core alone, or age and education would vouch for each other."""
    return link_to(p, group.core) <= 0.7 * group.strength


def _is_clear(group: Group, p: Profile) -> bool:
    """Say whether the group correlates so plainly that a column which does not stands out."""
    return group.strength >= 0.25 and p.n >= ENOUGH_ROWS


def _is_side_measure(group: Group, p: Profile, strength: float) -> bool:
    if p.is_whole and not group.is_whole:
        return _is_weak(group, p)
    is_unrelated = _is_clear(group, p) and strength < 0.3 * group.strength
    if _alike(p, group.core):
        return is_unrelated and not group.pattern
    return is_unrelated or (_is_clear(group, p) and not group.pattern and _is_weak(group, p))


def _is_side_rating(group: Group, p: Profile, strength: float) -> bool:
    if group.words:
        return not p.column.words and p.ends != group.ends and _is_weak(group, p)
    low, high = group.ends
    if p.column.words and p.ends != group.ends and len(p.column.words) < high - low:
        return True  # Its words spell out a shorter scale, such as No, Maybe, Yes.
    is_within = low <= p.low and p.high <= high
    if is_within and p.modal_share >= 0.9:
        # A rarely endorsed item has its usual answer at one end of the scale.
        is_tick = strength == 0 and p.n_distinct == 2 and low < round(p.mean) < high
        return not group.pattern and (p.n_distinct == 1 or is_tick)
    if _is_yes_or_no(group, p):
        return p.modal_share < 0.75 or _is_weak(group, p)
    has_thin_top = p.high == high - 1 and p.top_share <= 0.05
    if is_within and (p.high == high or has_thin_top):
        # Q19 says only that it came after Q18, while calm_19 says what it measures.
        is_generic = not group.pattern or (len(group.pattern) <= 2 and len(group) > 8)
        is_noise = strength == 0 and group.strength * np.sqrt(p.n) > 7.5
        is_sentence = p.name.count(" ") >= 2
        return bool(is_generic and is_noise and not is_sentence)
    if not _is_clear(group, p):
        return False
    # A scale that ends elsewhere has a well-used top answer, which a thin tail has not.
    core_share = len(group.core) / len(group)
    has_other_top = p.high != high and core_share >= (0.6 if p.top_share > 0.05 else 0.9)
    if has_other_top and core_share >= 0.9 and p.top_share > 0.05:
        return link_to(p, group.core) < group.strength
    return strength < 0.3 * group.strength or (has_other_top and _is_weak(group, p))


def _is_yes_or_no(group: Group, p: Profile) -> bool:
    """Say whether a column has two answers that are not its group's."""
    low, high = group.ends
    return p.n_distinct == 2 and p.n >= 15 and (high - low >= 3 or p.high > high)


def _alike(p: Profile, others: Sequence[Profile]) -> bool:
    """Say whether a measurement has about the others' location and spread."""
    others = others[:100]
    mean, sd = np.median([(other.mean, other.sd) for other in others], axis=0)
    same_kind = p.is_whole == (2 * sum(other.is_whole for other in others) > len(others))
    return bool(same_kind and sd / 3 <= p.sd <= 3 * sd and abs(p.mean - mean) <= 3 * sd)
