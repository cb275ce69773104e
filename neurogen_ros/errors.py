"""The one kind of error that users are meant to see."""

import difflib
from collections.abc import Iterable


class NeurogenError(Exception):
    """A fault in the user's input or surroundings, explained in one line."""


def nearest(word: str, choices: Iterable[str]) -> str:
    """Return the choice that is spelt most like ``word``."""
    return difflib.get_close_matches(word, list(choices), n=1, cutoff=0.0)[0]
