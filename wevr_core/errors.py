"""The one error type that reaches users, and the problems that it carries."""

from collections.abc import Iterable
from typing import NamedTuple


class Problem(NamedTuple):
    """One thing that is wrong: `where` names the pack or file and the key, `cure` says what to do."""

    where: str
    what: str
    cure: str

    def __str__(self) -> str:
        return f"{self.where}: {self.what.rstrip('.')}. {self.cure}"


class WevrError(Exception):
    """A failure that the user can cure. It is shown as it stands, with no traceback."""

    def __init__(self, *problems: Problem | str) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


def some(names: Iterable[str], limit: int = 4) -> str:
    listed = list(names)
    return ", ".join(listed[:limit]) + f" and {len(listed) - limit} more" * (len(listed) > limit)


def suggest(word: str, known: Iterable[str]) -> str:
    """The cure for an unknown name: the nearest known one, or else the first few."""
    from difflib import get_close_matches

    names = {name.lower(): name for name in sorted(known)}
    word = word.lower()
    longer = [name for name in names if name.endswith((f"-{word}", f"_{word}"))]
    if near := get_close_matches(word, names, 1, 0.9) or longer or get_close_matches(word, names, 1):
        return f"Did you mean {names[near[0]]!r}?"
    return f"Use one of: {some(names.values(), 12)}." if names else "Remove it."
