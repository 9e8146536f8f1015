"""Read column names: families in any language or script, and what survey platforms add."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

_NUMBERED = re.compile(r"(.*?)(\d+)(\D*)", re.DOTALL)
_HEAD = re.compile(r"(.+?)(?:\s*\[|\s+[-–]\s|_|\.(?=\S)|(?<=\d)[^\W\d]$)", re.DOTALL)
# Qualtrics, Google Forms, REDCap and LimeSurvey, without spaces or punctuation.
_METADATA = re.compile(
    r"(start|end|recorded|submit)date|status|ipaddr(ess)?|progress|durationinseconds|finished"
    r"|recipient\w+|externalreference|locationl\w+itude|distributionchannel|userlanguage|consent"
    r"|qrecaptchascore|(survey)?timestamp|emailaddress|username|(total)?score|redcap\w+|complete\d*"
    r"|eventname|repeatinst\w+|lastpage|startlanguage|seed|token|datestamp|refurl"
    r"|date(submitted|started|lastaction)|(interview|total)time|grouptime\d*"
)
_TIMING = re.compile(
    r"_(First Click|Last Click|Page Submit|Click Count|complete|timestamp|TEXT)$|_DO_"
)


def is_metadata(name: str) -> bool:
    """Say whether a column is one that a survey platform adds."""
    return bool(_METADATA.fullmatch(re.sub(r"[\W_]", "", name).lower()) or _TIMING.search(name))


def name_families(names: Sequence[str]) -> dict[str, str]:
    """Return the pattern of each name that shares one, such as Q#A for Q1A, Q2A and Q3A."""
    family: dict[str, str] = {}
    rules: list[tuple[Callable[[list[str]], dict[str, str]], int]] = [
        (_by_last_number, 3),
        (_by_all_numbers, 3),
        (_by_head, 3),
        (_by_last_number, 2),
    ]
    for rule, fewest in rules:
        patterns = rule([name for name in names if name not in family])
        sizes = Counter(patterns.values())
        family |= {name: key for name, key in patterns.items() if sizes[key] >= fewest}
    return family


def numbers_in(name: str) -> tuple[int, ...]:
    """Return the numbers in a name, which an item shares with its response time."""
    return tuple(int(digits[:18]) for digits in re.findall(r"\d+", name))


def _by_last_number(names: list[str]) -> dict[str, str]:
    by_prefix = defaultdict(list)
    for name in names:
        if match := _NUMBERED.fullmatch(name):
            by_prefix[match[1].casefold()].append(match)
    patterns = {}
    for prefix, matches in by_prefix.items():
        # The ending tells families apart (Q1A, Q1E) only where numbers repeat (not Q1, Q2r, Q3).
        repeats = Counter(match[2] for match in matches)
        endings = {match[3] for match in matches if repeats[match[2]] > 1}
        if len(shared := {match[3] for match in matches}) == 1:
            endings = shared
        for match in matches:
            patterns[match[0]] = f"{prefix}#{match[3] if match[3] in endings else ''}"
    return patterns


def _by_all_numbers(names: list[str]) -> dict[str, str]:
    return {name: re.sub(r"\d+", "#", name) for name in names if len(numbers_in(name)) > 1}


def _by_head(names: list[str]) -> dict[str, str]:
    # Programs join a sentence's words with dots or underscores; its first word heads nothing.
    short = [name for name in names if " " in name or len(re.findall(r"[^._]+", name)) <= 2]
    return {name: f"{match[1]}*" for name in short if (match := _HEAD.match(name))}
