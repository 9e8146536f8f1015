"""Recognise the words and signs that stand for no answer."""

import re
from collections.abc import Iterable

from factorscope.reading.cells import plain

_NO_ANSWER = re.compile(
    r"(i )?((would )?prefer not|(would )?rather not|declined?|(don't|do not) wish|choose not)"
    r"( to)? (say|answer|respond|state|disclose)|(i )?(don't|dont|do not) know|(can't|cannot)"
    r" (say|choose|judge)|no (answer|opinion|response)|not (answered|asked)|refus(ed|al)|declined"
    r"|missing|skipped|unknown|unk|dk|n/?a|n\.a|k\.a|keine angabe|wei(ss) nicht|(je )?ne sais pas"
    r"|ns/nc|no sabe|\.[a-z]|[*?_-]+|#[a-z/0]+[!?]"
    r"|.+ \((n/a|don't know|no opinion)\)"
)
_NOT_APPLICABLE = re.compile(
    r"not applicable( to .+)?|(does not|doesn't|did not) apply( to me)?"
    r"|i (don't|do not) do (this|that)"
)


def is_no_answer(text: str) -> bool:
    """Say whether a text, such as "Prefer not to say" or Stata's ".a", is never on a scale."""
    word = plain(text)
    if _NO_ANSWER.fullmatch(word):
        return True
    parts = [part.strip() for part in word.split("/")]
    return len(parts) > 1 and all(_NO_ANSWER.fullmatch(p) or is_not_applicable(p) for p in parts)


def is_not_applicable(text: str) -> bool:
    """Say whether a text is like "Does not apply": no answer, or a scale's lowest."""
    return bool(_NOT_APPLICABLE.fullmatch(plain(text)))


def is_about_applying(words: Iterable[str]) -> bool:
    """Say whether a scale asks how far something applies, so that "Does not apply" is on it."""
    return any(re.search(r"\bappl[iy]", plain(w)) and not is_not_applicable(w) for w in words)
