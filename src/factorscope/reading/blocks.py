"""Group a table's columns into blocks, and judge which are questionnaires.

A questionnaire is a run of related names that share a response scale and correlate. The largest
such run sets the standard: the less a group looks like it, the more evidence that group needs.
"""

import re
from collections import Counter
from typing import Literal

import numpy as np

from factorscope.data.items import Block, Column
from factorscope.reading.block_evidence import (
    Profile,
    computed_columns,
    correlate_at_all,
    is_one_choice,
    is_permutation,
    link_to,
    profile,
    sampled_rows,
)
from factorscope.reading.block_groups import ENOUGH_ROWS, Group, find_groups
from factorscope.reading.block_names import is_metadata, name_families, numbers_in
from factorscope.reading.identifiers import is_identifier

Verdict = tuple[Literal["items", "extra"], str]

_CORRELATED: Verdict = "items", "they correlate and share a scale"
_SAME_SCALE: Verdict = "items", "they share a scale"
UNLIKE_RANGES = "the likeliest items, though their ranges differ widely"
_LIKE_RANGES = 10  # The most that the widest range may be of the narrowest, on one scale.
_AMONG_ITEMS: Verdict = "items", "stands among the items"
_ALONE: Verdict = "extra", "not part of a questionnaire"
_COMPUTED: Verdict = "extra", "computed from other columns"
_CONSTANT: Verdict = "extra", "everyone gave the same answer"
_SELDOM: Verdict = "extra", "hardly ever answered together with the main questionnaire"
_LEAST_OVERLAP = 0.15  # Of the answers that a usual item has.
_CHECKBOX = re.compile(r"___\w+$")  # REDCap's name for one option of a question.


def find_blocks(columns: dict[str, Column], labels: dict[str, str]) -> list[Block]:
    """Put every column in exactly one block, and return the blocks in the file's order."""
    profiles, blocks = _profiles(columns)
    family = name_families([p.name for p in profiles])
    candidates = []
    for p in profiles:
        if reason := _reason_by_itself(p, p.name in family):
            blocks.append(_block(Group([p], ""), ("extra", reason)))
        else:
            candidates.append(p)
    groups = find_groups(candidates, family)
    if computed := _computed(groups):
        blocks += [_block(group, _COMPUTED) for group in computed]
        gone = {p for group in computed for p in group.members}
        groups = find_groups([p for p in candidates if p not in gone], family)
    verdicts = _without_unusable(_judge(groups, labels))
    blocks += [_block(group, verdict) for group, verdict in verdicts.items()]
    place = {name: j for j, name in enumerate(columns)}
    return sorted(blocks, key=lambda block: place[block.columns[0]])


def _profiles(columns: dict[str, Column]) -> tuple[list[Profile], list[Block]]:
    """Describe the columns of numbers, and set the others aside."""
    profiles, blocks = [], []
    lengths = (len(column.values) for column in columns.values() if column.values is not None)
    rows = sampled_rows(next(lengths, 0), max(len(columns), 1))
    for place, (name, column) in enumerate(columns.items()):
        if column.values is None:
            blocks.append(Block(name, (name,), "extra", "text or dates", "text"))
            continue
        values = column.values[rows]
        if not np.isfinite(values).any():
            # The sample missed its few answers. One of them shows where the column belongs.
            values = values.copy()
            values[:1] = next(iter(column.values[np.isfinite(column.values)]), np.nan)
        if np.isfinite(values).any():
            profiles.append(profile(column, place, values))
        else:
            blocks.append(Block(name, (name,), "extra", "empty", ""))
    return profiles, blocks


def _reason_by_itself(p: Profile, has_family: bool) -> str | None:
    # "Status" or "progress" may as well be a rated word in a list, which its data then show.
    is_rated_word = p.name.isalpha() and p.is_rating and p.n_distinct >= 4 and p.modal_share < 0.7
    if is_metadata(p.name) and not is_rated_word:
        return "survey metadata"
    is_answer = p.is_rating and (has_family or p.name.count(" ") >= 2)
    if is_identifier(p.name) and not is_answer:
        return "identifiers"
    if p.is_whole and p.n_distinct == p.n > 11 and (np.diff(p.values) > 0).mean() > 0.95:
        return "identifiers"
    return None


def _computed(groups: list[Group]) -> list[Group]:
    """Find totals, subscale means and recoded copies."""
    if len(groups) == 1 and groups[0].pattern:
        return []
    # What a total is computed from must come first: ratings, and large families.
    ordered = sorted(groups, key=lambda g: (not g.is_rating, not g.pattern, -len(g)))
    ordered = [g for g in ordered if not is_permutation(g.members)]
    sparse = 0.5 * max((g.n for g in groups), default=0)
    names = computed_columns([p for g in ordered for p in g.members if p.n >= sparse])
    ratings = [p for g in ordered if g.is_rating for p in g.members]
    computed = []
    for group in groups:
        found = [p for p in group.members if p.name in names]
        if not group.pattern:
            computed += [Group([p], "") for p in found]
        elif 2 * len(found) > len(group) or _summarises(group, ratings):
            computed.append(group)
    return computed


def _summarises(group: Group, ratings: list[Profile]) -> bool:
    """Recognise a few scale scores by their close ties to single ratings, even in few rows."""
    if group.is_rating or 3 * len(group) > len(ratings):
        return False
    return bool(np.median([link_to(p, ratings) for p in group.members[:5]]) > 0.65)


def _judge(groups: list[Group], labels: dict[str, str]) -> dict[Group, Verdict]:
    sets = [group for group in groups if len(group) > 1]
    numbering = Counter(_numbering(g) for g in sets if g.pattern and g.is_rating)
    by_products = {g: reason for g in sets if (reason := _by_product(g, numbering))}
    # With nothing else in the file, even response times or rankings are what is to be analysed.
    eligible = [g for g in sets if g not in by_products]
    main = _main(eligible if any(len(g) > 2 or g.pattern for g in eligible) else sets)
    verdicts: dict[Group, Verdict] = {}
    for group in sets:
        if main is None or group is main:
            verdicts[group] = _CORRELATED if group.correlates else _SAME_SCALE
        elif group in by_products and not (main in by_products and group.shares_scale(main)):
            verdicts[group] = "extra", by_products[group]
        else:
            verdicts[group] = _beside(group, main, labels)
    strays = [g for g in groups if len(g) == 1]
    for group in [g for g in sets if verdicts[g] == _ALONE]:
        del verdicts[group]
        strays += [Group([p], group.pattern) for p in group.members]
    items = {p.place: g for g, (role, _) in verdicts.items() if role == "items" for p in g.members}
    return _with_strays(verdicts, strays, items)


def _without_unusable(verdicts: dict[Group, Verdict]) -> dict[Group, Verdict]:
    """Set aside constant columns and follow-up questions, for which correlations are lacking."""
    chosen = [group for group, (role, _) in verdicts.items() if role == "items"]
    if not chosen:
        return verdicts
    main = max(chosen, key=lambda group: len(group) * group.n)
    in_main = np.any([p.is_answered for p in main.members], axis=0)
    # In a large sample, a small share of the rows is still enough.
    fewest = min(_LEAST_OVERLAP * main.n, 3 * ENOUGH_ROWS)
    for group in chosen:
        unusable = {}
        for p in group.members:
            if p.n_distinct == 1 and _is_constant(p.column):
                unusable[p] = _CONSTANT
            elif group is not main and p.is_answered[in_main].sum() < fewest:
                unusable[p] = _SELDOM
        kept = [p for p in group.members if p not in unusable]
        # With no questionnaire left, the analysis names the fault better.
        if not unusable or (group is main and len(kept) < 2):
            continue
        verdict = verdicts.pop(group)
        if kept:
            verdicts[Group(kept, group.pattern)] = verdict
        for reason in (_CONSTANT, _SELDOM):
            if members := [p for p in unusable if unusable[p] == reason]:
                verdicts[Group(members, group.pattern)] = reason
    return verdicts


def _is_constant(column: Column) -> bool:
    """Look at every row, since the sample may miss a rare answer."""
    if column.values is None or column.problem:
        return False
    return bool(np.nanmin(column.values) == np.nanmax(column.values))


def _numbering(group: Group) -> tuple[tuple[int, ...], ...]:
    return tuple(numbers_in(p.name)[-1:] for p in group.members)


def _by_product(group: Group, numbering: Counter[tuple[tuple[int, ...], ...]]) -> str | None:
    """Recognise what a survey records besides the answers."""
    if is_permutation(group.members):
        return "display order or ranks"
    if all(_CHECKBOX.search(p.name) and p.n_distinct <= 2 for p in group.members):
        return "checkboxes"
    if group.pattern and is_one_choice(group.members):
        return "checkboxes"
    if not group.pattern or np.median([p.low for p in group.members]) < 0:
        return None
    # Times and counts have a long tail and no common ceiling.
    skew = np.median([p.skew for p in group.members])
    has_ceiling = sum(p.high == group.ends[1] for p in group.members) > 0.6 * len(group)
    is_parallel = numbering[_numbering(group)] > int(group.is_rating)
    if group.is_rating:
        is_count = is_parallel and skew > 0.7 and not group.correlates and group.ends[1] > 1
    else:
        is_count = skew > (0.5 if is_parallel else 1.5)
    return "response times or counts" if is_count and not has_ceiling else None


def _main(groups: list[Group]) -> Group | None:
    """Return the largest group on the scale that has the most evidence behind it."""

    def weight(group: Group) -> float:
        is_orderly = bool(group.pattern) or group.has_one_scale or not group.is_rating
        return len(group) * (2 if group.correlates else 1) * (1 if is_orderly else 0.4)

    def scale(group: Group) -> object:
        if not group.pattern:
            return group
        return group.ends if group.is_rating else "measured"

    totals: dict[object, float] = {}
    for group in groups:
        totals[scale(group)] = totals.get(scale(group), 0) + weight(group)
    return max(groups, key=lambda g: (totals[scale(g)], len(g)), default=None)


def _beside(group: Group, main: Group, labels: dict[str, str]) -> Verdict:
    """Judge a group that is not the main questionnaire."""
    same_scale = group.shares_scale(main)
    is_binary = group.is_rating and group.ends[1] - group.ends[0] <= 1
    cannot_tell = group.n < ENOUGH_ROWS or not main.correlates
    # A grid of graded answer words is a questionnaire, even if too few rows show it to correlate.
    if len(group) >= 4 and len(group.words) >= 4 and group.is_grid:
        return _CORRELATED if group.correlates else _SAME_SCALE
    if not group.pattern:
        wording = [labels.get(p.name, p.name) for p in group.members]
        are_sentences = np.median([len(text) for text in wording]) >= 20
        fewest = 3 if same_scale or (are_sentences and not is_binary) else 4
        if same_scale and not main.pattern:
            fewest = 2
        is_battery = not main.is_rating or len(group) >= max(len(main), 6)
        is_set = group.has_one_scale or (not group.is_rating and is_battery)
        if len(group) >= fewest and is_set and group.strength >= (0.2 if len(group) > 7 else 0.25):
            return _CORRELATED
        return _SAME_SCALE if same_scale and cannot_tell and len(group) >= 4 else _ALONE
    if len(group) == 2:
        is_scale = group.is_rating and group.has_one_scale and not is_binary
        is_subscale = same_scale or (is_scale and group.pattern.endswith("#"))
        if group.correlates and (is_subscale or not (group.is_rating or main.is_rating)):
            return _CORRELATED
        return _SAME_SCALE if same_scale and (cannot_tell or len(main) <= 3) else _ALONE
    # A shared first word (dem_age, dem_sex) is less of a sign than numbering.
    is_numbered = "#" in group.pattern
    is_set = group.has_one_scale or (not group.is_rating and not main.is_rating)
    is_own_series = is_numbered and (len(group) >= 4 or group.pattern != main.pattern)
    if group.correlates and (is_set or same_scale or (is_own_series and group.strength > 0.3)):
        return _CORRELATED
    if is_own_series and is_set and not is_binary and correlate_at_all(group.members):
        return _CORRELATED
    if same_scale and (group.has_one_scale or cannot_tell or not group.is_rating):
        return _SAME_SCALE
    if group.n < ENOUGH_ROWS and is_own_series and group.is_rating and not is_binary:
        return _SAME_SCALE
    return _ALONE if group.correlates or not is_set else ("extra", "they do not correlate")


def _with_strays(
    verdicts: dict[Group, Verdict], strays: list[Group], items: dict[int, Group]
) -> dict[Group, Verdict]:
    """Let a column join the questionnaire that it stands in, whatever its name."""
    places = np.array(sorted(items))
    joining: dict[Group, list[Profile]] = {}
    for stray in strays:
        p = stray.members[0]
        k = int(np.searchsorted(places, p.place))
        neighbours = [items[place] for place in places[max(k - 1, 0) : k + 1]]
        is_inside = len(neighbours) == 2 and neighbours[0] is neighbours[1]
        if p.place - 1 in items and p.place + 1 in items:
            is_inside = is_inside or all(g.is_rating and g.ends == p.ends for g in neighbours)
        home = next((g for g in neighbours if _belongs(stray, g, is_inside)), None)
        if home is None:
            verdicts[stray] = _ALONE
        elif home.admits(p):
            joining.setdefault(home, []).append(p)
        else:
            verdicts[stray] = _AMONG_ITEMS
    for home, members in joining.items():
        joined = sorted([*home.members, *members], key=lambda p: p.place)
        verdicts[Group(joined, home.pattern)] = verdicts.pop(home)
    return verdicts


def _belongs(stray: Group, home: Group, is_inside: bool) -> bool:
    p = stray.members[0]
    has_its_name = bool(home.pattern) and stray.pattern == home.pattern
    head = home.pattern.rstrip("#*_. ").casefold()
    if len(head) > 1 and p.name.casefold().startswith(head) and p.ends == home.ends:
        has_its_name = True
    on_its_scale = home.is_rating and home.admits(p) and p.ends == home.ends
    is_test = not home.is_rating and p.n_distinct >= 5 and (has_its_name or not home.pattern)
    if not (is_test or is_inside or (on_its_scale and (has_its_name or not home.pattern))):
        return False
    is_related = link_to(p, home.members) > (0.6 if on_its_scale else 0.7) * home.strength
    if on_its_scale:
        return bool(is_related or has_its_name or not home.correlates)
    return bool(is_related and (is_test or (has_its_name and p.is_rating)))


def _block(group: Group, verdict: Verdict) -> Block:
    names = tuple(p.name for p in group.members)
    name = names[0] if len(names) == 1 else _span(names[0], names[-1], group)
    is_proposed = any(p.column.is_order_proposed for p in group.members)
    if verdict in (_CORRELATED, _SAME_SCALE) and _has_unlike_ranges(group):
        verdict = "items", UNLIKE_RANGES
    return Block(name, names, *verdict, _scale(group), group.words, is_proposed)


def _has_unlike_ranges(group: Group) -> bool:
    """Whether measures in different units are joined only by standing side by side."""
    if group.pattern or group.is_rating:
        return False
    ranges = [p.high - p.low for p in group.members]
    return max(ranges) > _LIKE_RANGES * min(ranges)


def _span(first: str, last: str, group: Group) -> str:
    if max(len(first), len(last)) <= 24:
        return f"{first}–{last}"
    # Shortened sentences may be alike, but their places are not.
    start, end = group.members[0].place + 1, group.members[-1].place + 1
    return f"{first[:24].rstrip()}… (columns {start}–{end})"


def _scale(group: Group) -> str:
    if group.words:
        return f"{group.words[0]} … {group.words[-1]}"
    if not all(p.is_whole for p in group.members):
        return "continuous"
    if not group.is_rating:
        return "whole numbers"
    low, high = group.ends
    if not group.has_one_scale:
        low, high = min(p.low for p in group.members), max(p.high for p in group.members)
    return f"always {low:.0f}" if low == high else f"{low:.0f} to {high:.0f}"
