"""Spoil spelling the way that typists do: swaps, neighbouring keys and stretched letters."""

import random
from collections.abc import Callable, Sequence

import regex

from charcnn.errors import choose
from charcnn.text.rewrite import edited

Letters = list[str]  # a word, each letter with its accents

_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_PLACES = {key: (y, x + y / 2) for y, row in enumerate(_KEYBOARD) for x, key in enumerate(row)}
NEIGHBOURS = {
    key: [k for k, (v, u) in _PLACES.items() if k != key and abs(v - y) <= 1 and abs(u - x) <= 1]
    for key, (y, x) in _PLACES.items()
}
# Chinese has no spaces, and most of its words have two signs.
_WORD = regex.compile(r"(?:\p{Han}\p{M}*){1,2}|(?:[^\P{L}\p{Han}]\p{M}*)+")
_LETTER = regex.compile(r"\P{M}\p{M}*")


def swap(letters: Letters, rng: random.Random) -> Letters | None:
    """Two letters change places: "fianl"."""
    if not (places := [i for i in range(len(letters) - 1) if letters[i] != letters[i + 1]]):
        return None
    i = rng.choice(places)
    return [*letters[:i], letters[i + 1], letters[i], *letters[i + 2 :]]


def slip(letters: Letters, rng: random.Random) -> Letters | None:
    """A finger lands on the next key of a QWERTY keyboard: "fimal"."""
    if not (places := [i for i, letter in enumerate(letters) if letter.lower() in NEIGHBOURS]):
        return None
    i = rng.choice(places)
    key = rng.choice(NEIGHBOURS[letters[i].lower()])
    return [*letters[:i], key.upper() if letters[i].isupper() else key, *letters[i + 1 :]]


def stretch(letters: Letters, rng: random.Random) -> Letters | None:
    """A key is held down: "finaaal"."""
    i = rng.randrange(len(letters))
    return [*letters[:i], letters[i] * rng.randint(2, 4), *letters[i + 1 :]]


KINDS: dict[str, Callable[[Letters, random.Random], Letters | None]] = {
    "swaps": swap,
    "neighbouring keys": slip,
    "stretched letters": stretch,
}


def misspell(text: str, share: float, kinds: Sequence[str] = tuple(KINDS), seed: int = 0) -> str:
    """The text with one typo in each of `share` of its words. All else stays as it is.

    With the same seed, a larger share keeps the typos of a smaller one and adds more.
    """
    mistakes = [choose("kind of typo", kind, KINDS) for kind in kinds]
    rng = random.Random(seed)
    words = list(_WORD.finditer(text))
    rng.shuffle(words)
    count = int(share * len(words) + rng.random())  # rounded at random, so the mean is right
    changes = []
    for word in words[:count]:
        letters = _LETTER.findall(word[0])
        # Some typos do not fit some words, so the first that does is taken.
        attempts = (mistake(letters, rng) for mistake in rng.sample(mistakes, len(mistakes)))
        changes.append((word.start(), word.end(), "".join(next(filter(None, attempts), letters))))
    return edited(text, sorted(changes))
