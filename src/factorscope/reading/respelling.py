"""Read a ticked box's own text, and a plain misspelling, as the answers they stand for."""

from collections import Counter

from factorscope.reading.cells import Cells
from factorscope.reading.word_scales import core, known_words

_TICKED = {"not selected": "Selected", "unchecked": "Checked"}
_SHORTEST = 5  # In shorter words, one letter often makes another word.


def name_ticks(columns: list[Cells]) -> None:
    """Read the only answer beside "Not selected", the text of the option, as "Selected"."""
    for cells in columns:
        words = set(cells.words.values())
        if len(words) == 2 and len(own := words - _TICKED.keys()) == 1:
            ticked = _TICKED[(words - own).pop()]
            if own != {ticked.lower()}:
                cells.read_as(own.pop(), ticked)


def mend_misspellings(columns: list[Cells]) -> None:
    """Read a word that one column alone has as the only word of its scale one slip away."""
    spelled = {cells: cells.spellings() for cells in columns}
    users = Counter(word for words in spelled.values() for word in words)
    for cells, own in spelled.items():
        lone = [word for word in own if users[word] == 1 and core(word) not in known_words()]
        if not 0 < len(lone) < len(own) / 2:
            continue
        peers = [words for words in spelled.values() if 2 * len(words.keys() & own) > len(own)]
        scale = {word: text for words in peers for word, text in words.items() if users[word] > 1}
        counts = cells.word_counts()
        for word in lone:
            near = [other for other in scale if _is_slip(word, other)]
            # Two spellings that are both common in a column may be two answers.
            if len(near) == 1 and (near[0] not in own or counts[word] == 1):
                cells.read_as(word, scale[near[0]])


def _is_slip(typed: str, meant: str) -> bool:
    """Say whether one letter of a long word was added, dropped, changed or swapped.

    The first letter must stay, since a prefix can negate: "atypical" is not "typical".
    """
    if typed.count(" ") != meant.count(" "):
        return False
    pairs = [(a, b) for a, b in zip(typed.split(" "), meant.split(" "), strict=True) if a != b]
    if len(pairs) != 1:
        return False
    a, b = pairs[0]
    # Chinese and Japanese characters, which have no case, are words rather than letters.
    if min(len(a), len(b)) < _SHORTEST or not all(letter.islower() for letter in a + b):
        return False
    same = next(i for i in range(len(a) + 1) if a[i : i + 1] != b[i : i + 1])
    a, b = a[same:], b[same:]
    is_swap = a[:2] == b[:2][::-1] and a[2:] == b[2:]
    return same > 0 and (a[1:] == b or a == b[1:] or a[1:] == b[1:] or is_swap)
