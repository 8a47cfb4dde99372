"""Uncontracted Unified English Braille, to set beside the binary picture as Figure 1 does."""

import string
import unicodedata
from itertools import groupby

import regex

CAPITAL, NUMBER, LETTER, END = "⠠", "⠼", "⠰", "⠠⠄"
LETTERS = dict(zip(string.ascii_lowercase, "⠁⠃⠉⠙⠑⠋⠛⠓⠊⠚⠅⠇⠍⠝⠕⠏⠟⠗⠎⠞⠥⠧⠺⠭⠽⠵", strict=True))
DIGITS = dict(zip("1234567890", LETTERS.values(), strict=False))  # a to j, after a number sign
_MARKS = """!⠖ "⠠⠶ #⠸⠹ $⠈⠎ %⠨⠴ &⠈⠯ '⠄ (⠐⠣ )⠐⠜ *⠐⠔ +⠐⠖ ,⠂ -⠤ .⠲ /⠸⠌ :⠒ ;⠆ <⠈⠣ =⠐⠶ >⠈⠜ ?⠦ @⠈⠁
    [⠨⠣ \\⠸⠡ ]⠨⠜ ^⠈⠢ _⠨⠤ `⠨⠡ {⠸⠣ |⠸⠳ }⠸⠜ ~⠈⠔ “⠦ ”⠴ ‘⠠⠦ ’⠠⠴ –⠠⠤ —⠠⠤ …⠲⠲⠲ €⠈⠑ £⠈⠇"""
MARKS = {entry[0]: entry[1:] for entry in _MARKS.split()}
ACCENTS = dict(zip("\u0301\u0300\u0302\u0303\u0308\u0327", "⠌⠡⠩⠻⠒⠯", strict=True))

# Some cells mean two things, and their neighbours decide. Each pattern matches one character.
_IN_CONTEXT = {
    r'(?<!\S)"(?=\S)': "⠦",
    r'(?<=[^\s\d])"(?![\w"])': "⠴",
    r"(?<=\p{L})’(?=\p{L})": "⠄",
    r'(?<![^\s("\[{-])\?|(?<=\p{L})\?(?=\p{L})': LETTER + "⠦",
}
_BETWEEN_LETTERS = regex.compile(r"(?<=\p{L})[,;:!](?=\p{L})")
_NUMBER = regex.compile(r"(?:(?<!\p{L})[.,])?[0-9][0-9.,]*")
_SHOUTED = r"[^\s\p{Ll}\p{Lu}]*+\p{Lu}[^\s\p{Ll}]*+(?!\S)"
_PASSAGE = regex.compile(rf"(?<!\S){_SHOUTED}(?:\s[^\p{{L}}]*(?<!\S){_SHOUTED}){{2,}}")


def cells(text: str) -> list[tuple[str, str, str]]:
    """For each character: the signs before it, its own cells, and the signs after it.

    A character that English Braille does not have gets no cells.
    """
    own = [_own(character) for character in text]
    before, after = [""] * len(text), [""] * len(text)
    for pattern, cell in _IN_CONTEXT.items():
        for match in regex.finditer(pattern, text):
            own[match.start()] = cell
    for match in _BETWEEN_LETTERS.finditer(text):
        before[match.start()] = LETTER
    for match in _NUMBER.finditer(text):
        before[match.start()] = NUMBER
        if "a" <= text[match.end() : match.end() + 1] <= "j":  # else it would read as a digit
            before[match.end()] = LETTER
    for start, end, signs, ended in _capitals(text):
        if own[start]:
            before[start] = CAPITAL * signs
            after[end - 1] = END * ended
    return list(zip(before, own, after, strict=True))


def dots(cell: str) -> list[int]:
    """The raised dots of a cell: 1 to 3 run down the left, and 4 to 6 down the right."""
    return [dot for dot in range(1, 7) if ord(cell) >> (dot - 1) & 1]


def _own(character: str) -> str:
    if character.isspace():
        return "\N{BRAILLE PATTERN BLANK}"
    letter, *accents = list(unicodedata.normalize("NFD", character.lower()))
    if letter in LETTERS and all(accent in ACCENTS for accent in accents):
        return "".join("⠘" + ACCENTS[accent] for accent in accents) + LETTERS[letter]
    return DIGITS.get(character) or MARKS.get(character, "")


def _capitals(text: str) -> list[tuple[int, int, int, bool]]:
    """Spans in capitals, with their signs: 1 for a letter, 2 for a word, 3 for three words."""
    spans, capital = [], [character.isupper() for character in text]
    for passage in _PASSAGE.finditer(text):
        start, end = capital.index(True, passage.start()), passage.end()
        spans.append((start, end, 3, True))
        capital[start:end] = [False] * (end - start)
    end = 0
    for upper, run in groupby(capital):
        start, end = end, end + len(list(run))
        if upper:
            word = end - start > 1
            spans.append((start, end, 1 + word, word and text[end : end + 1].islower()))
    return spans
