"""Find the columns that share a scale of answer words, and code them alike."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import groupby

import numpy as np

from factorscope.core.linalg import Array
from factorscope.data.answer_scales import stem
from factorscope.data.codes import is_real_end
from factorscope.data.items import Column
from factorscope.reading.cells import MOST_WORDS, Cells
from factorscope.reading.no_answers import is_about_applying, is_not_applicable
from factorscope.reading.optimal_scaling import implied_order
from factorscope.reading.respelling import mend_misspellings, name_ticks
from factorscope.reading.word_scales import (
    Vocabulary,
    core,
    finer_scales,
    is_above_lowest,
    is_yes_no,
    vocabularies,
    whole_scales,
)

_SEVERAL = 3  # Two columns with the same unknown words are as likely to be towns.
_NEGATION = re.compile(
    r"\b(not?|never|nicht|nie|niet|nooit|pas|jamais|nunca|nada|non|mai|não|inte|ikke|aldrig|ei|не"
    r"|никогда)\b|\b(dis|des|dés)|不"
)


def coded(
    cells: Cells, scale: Mapping[float, str], order: Mapping[str, float], is_proposed: bool = False
) -> Column:
    """Make a column of answers on a scale. A word that has no place in `order` is a problem."""
    cells.place(order)
    cells.drop([word for word in cells.words.values() if is_not_applicable(word)])
    problem = cells.problem
    if cells.words:
        problem = (
            f"{cells.where(min(cells.words))}, which is not a number or a known answer. Correct the"
            " cell, declare it with missing_codes=, give the answers' order with scale=, or leave"
            " the column out with items=."
        )
    categories, words, notes = tuple(map(float, scale)), tuple(scale.values()), tuple(cells.notes)
    return Column(cells.name, cells.values(), categories, words, is_proposed, problem, notes)


def worded_columns(columns: list[Cells]) -> list[Column]:
    """Code the columns of words that are on a known scale, or that several columns share."""
    name_ticks(columns)
    mend_misspellings(columns)
    chosen = {cells: _chosen([cells]) for cells in columns}
    fits = {cells: _best_vocabularies(frozenset(chosen[cells].items())) for cells in columns}
    support = Counter(vocabulary for own in fits.values() for vocabulary in own)
    stems = Counter(stem(cells.name) for cells in columns)
    families: dict[tuple[Vocabulary, str], list[Cells]] = defaultdict(list)
    for cells in columns:
        if fits[cells]:  # The other columns settle one whose few words fit several scales.
            family = stem(cells.name) if stems[stem(cells.name)] >= _SEVERAL else ""
            families[max(fits[cells], key=support.__getitem__), family].append(cells)
    read: dict[str, Column] = {}
    for (vocabulary, _), members in families.items():
        for group in _known_groups(members, vocabulary):
            read |= {column.name: column for column in _on_known_scale(group, vocabulary)}
    for group in _unknown_groups([cells for cells in columns if cells.name not in read]):
        read |= {column.name: column for column in _in_proposed_order(group)}
    return list(read.values())


def _chosen(group: Iterable[Cells]) -> Counter[str]:
    """Count the answers, leaving "Does not apply" out unless the scale is about applying."""
    counts: Counter[str] = Counter()
    for cells in group:
        for word, count in cells.word_counts().items():
            counts[core(word)] += count
    if is_about_applying(counts):
        return counts
    return Counter({word: n for word, n in counts.items() if not is_not_applicable(word)})


@cache
def _vocabularies_by_word() -> dict[str, list[Vocabulary]]:
    found = defaultdict(list)
    for vocabulary in vocabularies():
        for word in vocabulary.places:
            found[word].append(vocabulary)
    return dict(found)


def _best_vocabularies(counts: frozenset[tuple[str, int]]) -> list[Vocabulary]:
    """Return those that hold the most of a column's answers, if that is more than half."""
    held: Counter[Vocabulary] = Counter()
    for word, count in sorted(counts):
        held.update(dict.fromkeys(_vocabularies_by_word().get(word, ()), count))
    most = max(held.values(), default=0)
    if 2 * most <= sum(count for _, count in counts):
        return []
    return [vocabulary for vocabulary in vocabularies() if held.get(vocabulary) == most]


def _known_groups(columns: list[Cells], vocabulary: Vocabulary) -> list[list[Cells]]:
    """Keep apart the scales that draw on one vocabulary, such as 5 and 7 steps of agreement."""
    own = {cells: frozenset(_chosen([cells]).keys() & vocabulary.places) for cells in columns}
    pools: list[set[str]] = []
    pool_of: dict[frozenset[str], int] = {}
    for words in sorted(dict.fromkeys(own.values()), key=len, reverse=True):
        fitting = (j for j, pool in enumerate(pools) if _is_one_scale(words, pool, vocabulary))
        pool_of[words] = next(fitting, len(pools))
        if pool_of[words] == len(pools):
            pools.append(set())
        pools[pool_of[words]] |= words
    groups: list[list[Cells]] = []
    for j, pool in enumerate(pools):
        members = [cells for cells in columns if pool_of[own[cells]] == j]
        counts = _chosen(members)
        coarser = set()
        for words, neighbours in groupby(members, own.__getitem__):
            run = list(neighbours)
            places = [vocabulary.places[word] for word in words]
            skipped = [w for w in pool - words if min(places) < vocabulary.places[w] < max(places)]
            expected = sum(counts[w] for w in skipped) * len(run) / max(len(members) - len(run), 1)
            is_whole = [len(scale) for scale in whole_scales(words, vocabulary)] == [len(words)]
            if len(run) >= _SEVERAL and expected >= 20 and is_whole:
                coarser.add(words)
        parts = defaultdict(list)
        for cells in members:
            parts[own[cells] if own[cells] in coarser else None].append(cells)
        groups += parts.values()
    return groups


def _is_one_scale(words: frozenset[str], pool: set[str], vocabulary: Vocabulary) -> bool:
    if words <= pool or whole_scales(words | pool, vocabulary):
        return True
    is_standard = whole_scales(words, vocabulary) and whole_scales(pool, vocabulary)
    return not is_standard and vocabulary.ordered(words | pool) is not None


def _on_known_scale(group: list[Cells], vocabulary: Vocabulary) -> list[Column]:
    """Code a group on its whole scale; return nothing if its order is not known after all."""
    counts = _chosen(group)
    users = Counter(word for cells in group for word in _chosen([cells]))
    chosen = [word for word in counts if word in vocabulary.places]
    if any(users[word] >= max(_SEVERAL, len(group) / 2) for word in counts.keys() - chosen):
        return []  # An unknown word in most columns is an answer, not a slip.
    on_scale = [cells for cells in group if not _has_own_answers(cells, vocabulary, len(group))]
    if len(on_scale) < len(group):
        return _on_known_scale(on_scale, vocabulary) if on_scale else []
    scales = whole_scales(chosen, vocabulary)
    if len(scales) == 1 and len(scales[0]) == len(chosen):
        scales += finer_scales(scales[0], counts)
    scale = scales[0] if scales else vocabulary.ordered(chosen)
    if scale is None or len(scale) < 2:
        return []
    if vocabulary.opposites is None and (lowest := _lowest_not_applicable(group, scale)):
        scale, scales = (lowest, *scale[min(map(scale.index, chosen)) :]), []
    if len(scales) > 1:
        options = " or ".join(f"({', '.join(scale)})" for scale in scales)
        for cells in group:
            cells.notes.append(f"The answers given fit more than one scale: {options}.")
    return _in_order(group, scale, is_proposed=len(scales) > 1)


def _has_own_answers(cells: Cells, vocabulary: Vocabulary, n_columns: int) -> bool:
    """Tell a side question that shares a few words with a scale from an item with a bad cell."""
    counts = _chosen([cells])
    own = [n for word, n in counts.items() if word not in vocabulary.places and n > 1]
    return sum(own) > counts.total() / 10 and (len(own) > 1 or n_columns < _SEVERAL)


def _stacked(group: list[Cells], scale: Sequence[str]) -> Array:
    """Return (rows, columns) places on a scale, from 0."""
    return np.array([cells.values(_order(cells, scale, 0)) for cells in group]).T


def _order(cells: Cells, scale: Sequence[str], first: int) -> dict[str, float]:
    return {w: first + scale.index(core(w)) for w in cells.words.values() if core(w) in scale}


def _lowest_not_applicable(group: list[Cells], scale: Sequence[str]) -> str | None:
    """Return the group's "Does not apply" if those who chose it score lowest on the other items."""
    if scale[0].startswith("not at all "):  # Nothing is less than not at all comfortable.
        return None
    words = {core(word) for cells in group for word in cells.words.values()}
    for word in sorted(filter(is_not_applicable, words.difference(scale))):
        is_real = is_real_end(_stacked(group, (word, *scale)), 0, "low")
        if is_real or (is_real is None and is_above_lowest(min(words & {*scale}, key=scale.index))):
            return word
    return None


def _in_order(group: list[Cells], scale: tuple[str, ...], is_proposed: bool) -> list[Column]:
    spelled = {core(w): text for cells in group for w, text in cells.spellings().items()}
    first = 0 if is_yes_no(scale) else 1
    words = [spelled.get(word, word.capitalize()) for word in scale]
    for cells in group:
        cells.notes.append(f"Coded from {first} up: {', '.join(words)}.")
    categories = {float(code): word for code, word in enumerate(words, first)}
    return [coded(cells, categories, _order(cells, scale, first), is_proposed) for cells in group]


def _unknown_groups(columns: list[Cells]) -> list[list[Cells]]:
    """Group the columns most of whose answers are in the same words."""
    own = {cells: _chosen([cells]) for cells in columns}
    groups: list[tuple[set[str], list[Cells]]] = []
    for cells in sorted(columns, key=lambda cells: -len(own[cells])):
        counts = own[cells]
        shares = [sum(counts[word] for word in pool) / max(counts.total(), 1) for pool, _ in groups]
        if max(shares, default=0) > 0.75:
            pool, members = groups[int(np.argmax(shares))]
            pool.update(counts)
            members.append(cells)
        else:
            groups.append((set(counts), [cells]))
    return [group for pool, group in groups if len(group) >= _SEVERAL and len(pool) <= MOST_WORDS]


def _in_proposed_order(group: list[Cells]) -> list[Column]:
    counts = _chosen(group)
    # A word that occurs once among hundreds is more likely a slip, and cannot be placed anyway.
    words = sorted(word for word, n in counts.items() if n > 1 or counts.total() < 200)
    if len(words) < 2:
        return []
    scale = tuple(words[i] for i in implied_order(_stacked(group, words), len(words)))
    # Correlations cannot tell which end is the low one, but a negation hints at it.
    negated = [i - (len(scale) - 1) / 2 for i, word in enumerate(scale) if _NEGATION.search(word)]
    if (sum(negated), scale[0]) > (0, scale[-1]):
        scale = scale[::-1]
    if lowest := _lowest_not_applicable(group, scale):
        scale = (lowest, *scale)
    return _in_order(group, scale, is_proposed=True)
