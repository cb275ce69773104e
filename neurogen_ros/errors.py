"""The one kind of error that users are meant to see, and the remarks of a start-up."""

import difflib
import logging
from collections.abc import Iterable
from typing import NamedTuple


class NeurogenError(Exception):
    """A fault in the user's input or surroundings, explained in one line."""


class Remark(NamedTuple):
    """What a user should hear once, although every node of a command comes upon it."""

    text: str
    level: int


def say(remarks: Iterable[Remark]) -> None:
    """Log each different remark."""
    for text, level in dict.fromkeys(remarks):
        logging.getLogger(__name__).log(level, "%s", text)


def resembles(word: str, choices: Iterable[str]) -> bool:
    """Return whether a word is one of some choices, or so like one that it was meant to be."""
    return bool(difflib.get_close_matches(word, list(choices), n=1, cutoff=0.83))


def nearest(word: str, choices: Iterable[str]) -> str:
    """Return the choice that is spelt most like ``word``, in either case."""
    folded = {choice.casefold(): choice for choice in choices}
    return folded[difflib.get_close_matches(word.casefold(), folded, n=1, cutoff=0.0)[0]]
