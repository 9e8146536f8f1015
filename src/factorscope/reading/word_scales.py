"""The usual English answer scales, and which whole scale a set of chosen words belongs to."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache

_YES_NO = (
    "no<yes|false<true|n<y|incorrect<correct|wrong<right|unchecked<checked|not selected<selected|"
    "nein<ja|nee<ja|nej<ja|nei<ja|non<oui|no<sí|no<si|no<sì|não<sim|nie<tak|нет<да|否<是"
)
# Whole scales, lowest answer first.
_STANDARD = """
never<rarely<sometimes<often<always
never<rarely<sometimes<often<very often
never<rarely<sometimes<often<almost always
never<rarely<sometimes<usually<always
never<rarely<sometimes<frequently<always
never<rarely<occasionally<frequently<always
never<seldom<sometimes<often<always
never<rarely<sometimes<often
never<sometimes<often<always
never<sometimes<usually<always
never<sometimes<often<almost always
never<sometimes<often<very often
never<sometimes<often
never<sometimes<always
almost never<sometimes<often<almost always
never<almost never<sometimes<fairly often<very often
never<almost never<sometimes<often<almost always
never<sometimes<about half the time<most of the time<always
never<very rarely<rarely<occasionally<frequently<very frequently
none of the time<a little of the time<some of the time<most of the time<all of the time
none of the time<rarely<some of the time<often<all of the time
not at all<several days<more than half the days<nearly every day
none<mild<moderate<severe<very severe
none<mild<moderate<severe<extreme
none<mild<moderate<severe
none<slight<mild<moderate<severe
absent<mild<moderate<severe
not at all<a little bit<moderately<quite a bit<extremely
not at all<a little bit<somewhat<quite a bit<very much
not at all<a little<quite a bit<very much
not at all<a little<moderately<quite a bit<extremely
not at all<slightly<moderately<very<extremely
not at all<somewhat<moderately so<very much so
very slightly or not at all<a little<moderately<quite a bit<extremely
none at all<a little<a moderate amount<a lot<a great deal
very poor<poor<fair<good<very good
very poor<poor<fair<good<excellent
poor<fair<good<very good<excellent
poor<fair<good<excellent
terrible<poor<average<good<excellent
very low<low<medium<high<very high
very low<low<moderate<high<very high
low<medium<high
low<moderate<high
much worse<somewhat worse<about the same<somewhat better<much better
definitely not<probably not<might or might not<probably yes<definitely yes
not true<somewhat true<certainly true
not true<somewhat or sometimes true<very true or often true
not at all true<hardly true<moderately true<exactly true
not true at all<rarely true<sometimes true<often true<true nearly all the time
never true<rarely true<sometimes true<often true<always true
never or very rarely true<rarely true<sometimes true<often true<very often or always true
not like me at all<not much like me<somewhat like me<mostly like me<very much like me
not at all like me<not much like me<somewhat like me<mostly like me<very much like me
not like me at all<not like me<a little like me<somewhat like me<like me<very much like me
does not apply<applies somewhat<fully applies
does not apply<applies somewhat<certainly applies
"""
# Words in their order, for scales that are not standard; | joins words of no certain order.
_LADDERS = (
    "never|none of the time|at no time<almost never|hardly ever<very rarely<rarely|seldom|a little"
    " of the time<sometimes|occasionally|some of the time<about half the time<fairly often<often|"
    "frequently<very often|very frequently|usually|most of the time<almost always|nearly always<"
    "always|all of the time",
    "none|absent<minimal|very mild|slight<mild<moderate<moderately severe<severe<very severe<"
    "extreme",
    "not at all<very little|very slightly or not at all<a little|a little bit|slightly<somewhat<"
    "moderately<quite a bit|very|a lot|mostly<very much|a great deal<extremely|completely",
    "very poor|terrible<poor<fair|average<good<very good<excellent",
    "no<maybe|sometimes|somewhat<yes",
)
_QUALITIES = [
    "important",
    "likely",
    "true",
    "satisfied",
    "confident",
    "interested",
    "concerned",
    "useful",
    "difficult",
    "familiar",
    "comfortable",
    "characteristic",
    "typical",
    "well",
]
_OPPOSITES = [
    *((f"dis{word}", word) for word in ("agree", "satisfied", "approve", "like")),
    *((f"un{word}", word) for word in ("likely", "important", "true", "characteristic")),
    *((f"un{word}", word) for word in ("comfortable", "satisfied", "happy", "acceptable")),
    *((f"un{word}", word) for word in ("favorable", "favorably", "favourable", "favourably")),
    *((f"in{word}", word) for word in ("accurate", "appropriate", "effective")),
    *[("false", "true"), ("unlike me", "like me"), ("oppose", "support"), ("bad", "good")],
    *[("negative", "positive"), ("difficult", "easy")],
]
# From the strongest to the weakest.
_DEGREES = (
    "completely {}|{} completely|totally {}|extremely {}|entirely {}|very strongly {}",
    "strongly {}|{} strongly|very {}|very much {}|{} very much|definitely {}|{} a lot",
    "{}|mostly {}",
    "moderately {}|{} moderately",
    "somewhat {}|{} somewhat|fairly {}|rather {}|tend to {}|partly {}",
    "slightly {}|{} slightly|{} a little|a little {}|mildly {}",
)
_MIDDLE = ("neutral", "neither", "undecided", "uncertain", "unsure", "not sure")


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Words that can be put in order. A scale with two poles also knows each word's opposite."""

    places: dict[str, int]
    opposites: dict[str, str] | None = None

    def ordered(self, words: Collection[str]) -> tuple[str, ...] | None:
        """Return words from the lowest up, or None if their order is not certain."""
        if len({self.places[word] for word in words}) < len(words):
            return None
        return tuple(sorted(words, key=self.places.__getitem__))


def core(word: str) -> str:
    """Leave out what does not bear on an answer's place: "very true of me" is "very true"."""
    return re.sub(r" (of|for|to) me$| \(neutral\)$", "", word)


@cache
def _standard_scales() -> list[tuple[str, ...]]:
    lines = [*_YES_NO.split("|"), *_STANDARD.strip().splitlines()]
    for quality in (*_QUALITIES, "like me"):
        for middle in (
            "slightly<moderately",
            "slightly<somewhat",
            "a little<somewhat",
            "not so<somewhat",
        ):
            steps = f"not at all<{middle}<very<extremely".split("<")
            lines.append("<".join(f"{step} {quality}" for step in steps))
        for second in ("not very", "not too"):
            steps = ["not at all", second, "somewhat", "very"]
            lines.append("<".join(f"{step} {quality}" for step in steps))
    return [tuple(line.split("<")) for line in lines]


@cache
def vocabularies() -> list[Vocabulary]:
    """Return every set of words whose order is known, the more general first."""
    ladders = [
        Vocabulary({w: i for i, step in enumerate(ladder.split("<")) for w in step.split("|")})
        for ladder in _LADDERS
    ]
    standard = [Vocabulary({w: i for i, w in enumerate(scale)}) for scale in _standard_scales()]
    return [*(_bipolar(low, high) for low, high in _OPPOSITES), *ladders, *standard]


@cache
def known_words() -> frozenset[str]:
    """Return the words of all known scales."""
    return frozenset(word for vocabulary in vocabularies() for word in vocabulary.places)


def _bipolar(low: str, high: str) -> Vocabulary:
    places = dict.fromkeys(_MIDDLE, 0)
    opposites: dict[str, str] = {}
    for first, second in ((low, high), (high, low)):
        for one in {first, first.removesuffix(" me")}:
            places |= {f"neither {one} {nor} {second}": 0 for nor in ("nor", "or")}
    for strength, forms in enumerate(reversed(_DEGREES), 1):
        for form in forms.split("|"):
            against, towards = form.format(low), form.format(high)
            places |= {against: -strength, towards: strength}
            opposites |= {against: towards, towards: against}
    return Vocabulary(places, opposites)


def is_above_lowest(word: str) -> bool:
    """Say whether a word, such as "mild", has another below it on every scale that has it."""
    places = [v.places[word] for v in vocabularies() if word in v.places]
    return min(places, default=0) > 0


def is_yes_no(scale: tuple[str, ...]) -> bool:
    """Say whether a scale is no and yes, which are coded 0 and 1."""
    return "<".join(scale) in _YES_NO.split("|")


def whole_scales(chosen: Collection[str], vocabulary: Vocabulary) -> list[tuple[str, ...]]:
    """Return the standard scales that the chosen words may be from, one per way of coding them."""
    fitting = [scale for scale in _standard_scales() if set(chosen) <= set(scale)]
    if exact := [scale for scale in fitting if len(scale) == len(chosen)]:
        return exact[:1]
    if vocabulary.opposites is not None:
        return _symmetric_scales(chosen, vocabulary, vocabulary.opposites)
    # People pass over an end of a scale far more often than over an answer inside it.
    gaps = {scale: _skipped(chosen, scale) for scale in fitting}
    fewest = min([1, *gaps.values()])
    by_coding: dict[tuple[int, ...], tuple[str, ...]] = {}
    for scale in sorted(fitting, key=len):
        if gaps[scale] == fewest:
            by_coding.setdefault(tuple(map(scale.index, chosen)), scale)
    return list(by_coding.values())


def finer_scales(scale: tuple[str, ...], counts: Mapping[str, int]) -> list[tuple[str, ...]]:
    """Return the standard scales with one more answer inside, which few may have passed over.

    An answer draws at least about half as many people as the rarer of its neighbours. If both were
    chosen 10 times, the chance that nobody chose it is below exp(-5), so it was not on offer.
    """
    return [
        finer
        for finer in _standard_scales()
        if len(finer) == len(scale) + 1
        for i in range(1, len(scale))
        if finer[:i] + finer[i + 1 :] == scale
        and min(counts.get(scale[i - 1], 0), counts.get(scale[i], 0)) < 10
    ]


def _skipped(chosen: Collection[str], scale: tuple[str, ...]) -> int:
    places = [scale.index(word) for word in chosen]
    return max(places) - min(places) + 1 - len(places)


def _symmetric_scales(
    chosen: Collection[str], vocabulary: Vocabulary, opposites: dict[str, str]
) -> list[tuple[str, ...]]:
    """Complete a scale with two poles: it has as many answers on one side as on the other."""
    places = [vocabulary.places[word] for word in chosen]
    n_low, n_high = sum(place < 0 for place in places), sum(place > 0 for place in places)
    words = set(chosen)
    if n_low != n_high:
        words |= {opposites[word] for word in chosen if word in opposites}
    scale = vocabulary.ordered(words)
    if scale is None or sum(word in opposites for word in scale) > 2 * max(n_low, n_high) + 2:
        return []
    if 0 not in places and not (n_low and n_high):  # Nothing shows whether it has a middle.
        half = len(scale) // 2
        return [(*scale[:half], _MIDDLE[0], *scale[half:]), scale]
    return [scale]
