"""A unified diff that fits a limit and shows nothing of hidden files."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from wevr_core.project.git import readable, unquote
from wevr_core.project.secret import is_secret

_SMALLEST_SHARE = 500
_GENERATED = r"(?:\.lockb?|[.-]lock\.(?:json|yaml)|(?:^|/)go\.sum|\.min\.(?:js|css)|\.(?:js|css)\.map)$"
_GENERATED_SHARE = 1500
_BATCH = 50
_OPTIONS = ("-p", "--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short")


class Delta(NamedTuple):
    """One changed file, with its former name if it was renamed."""

    path: str
    added: int
    removed: int
    source: str


def read_deltas(run: Callable[..., str], renames: bool) -> list[Delta]:
    """The changed files. `run(*options)` runs a git diff command."""
    fields = iter(run("--numstat", "-z", "-M" if renames else "--no-renames", "--").split("\0")[:-1])
    deltas = []
    for field in fields:
        added, removed, path = field.split("\t", 2)
        source, path = ("", path) if path else (next(fields), next(fields))
        deltas.append(Delta(path, int(added.strip("-") or 0), int(removed.strip("-") or 0), source))
    return deltas


def is_hidden(path: str, hide: Callable[[str], bool]) -> bool:
    return is_secret(path) or hide(path)


def clip(text: str, limit: int, note: str = "[{} more lines cut]\n") -> str:
    """At most `limit` characters of whole lines, ending with how many were cut."""
    if len(text) <= limit:
        return text
    head = text[: max(0, limit - len(note) - 8)]
    head = head[: head.rfind("\n") + 1] or head
    return (head + note.format(len(text[len(head) :].splitlines())))[: max(0, limit)]


def render(run: Callable[..., str], deltas: Sequence[Delta], hide: Callable[[str], bool], limit: int) -> str:
    """The patch for `deltas`, in at most `limit` characters.

    Small files show whole, and large ones share the rest. Lock files and bundles show only their start.
    """
    notes, shown = [], []
    for delta in deltas:
        names = [name for name in (delta.source, delta.path) if name]
        if any(is_hidden(name, hide) for name in names):
            notes.append(f"[{' -> '.join(names)}: changed, content hidden]\n")
        else:
            shown.append(delta)
    # Where not all fit, changed lines come before mere additions, which can be read in the file itself.
    shown.sort(key=lambda delta: (bool(re.search(_GENERATED, delta.path)), not delta.removed, delta.added))
    room = max(1, limit // _SMALLEST_SHARE)
    notes += [f"[{delta.path}: +{delta.added} -{delta.removed}, cut]\n" for delta in shown[room:]]
    footer = clip(readable("".join(notes)), limit // 3 if shown else limit, "[{} more files cut]\n")
    patches = {delta.path: patch for delta in shown[:room] if delta.source and (patch := _move(run, delta))}
    paths = [name for delta in shown[:room] if delta.path not in patches for name in (delta.source, delta.path) if name]
    for start in range(0, len(paths), _BATCH):
        patches |= _patches(run, paths[start : start + _BATCH])
    patches |= {path: clip(text, _GENERATED_SHARE) for path, text in patches.items() if re.search(_GENERATED, path)}
    left = limit - len(footer)
    for index, path in enumerate(sorted(patches, key=lambda path: len(patches[path]))):
        patches[path] = clip(patches[path], left // (len(patches) - index))
        left -= len(patches[path])
    return "".join(patches.values()) + footer


def _each(run: Callable[..., str], *options: str) -> list[str]:
    text = re.sub(r"(?m)^(?:index |[+-]Subproject commit ).*\n", "", run(*_OPTIONS, *options))
    return re.split(r"(?m)^(?=diff --git )", text)[1:]


def _move(run: Callable[..., str], delta: Delta) -> str:
    """What was edited in a file that moved, which would be lost in a whole deletion and a whole addition."""
    for patch in _each(run, "-M", "--", delta.source, delta.path):
        if [*map(unquote, re.findall(r"(?m)^rename (?:from|to) (.*)", patch))] == [delta.source, delta.path]:
            return readable(patch)
    return ""


def _patches(run: Callable[..., str], paths: list[str]) -> dict[str, str]:
    patches: dict[str, str] = {}
    for patch in _each(run, "--no-renames", "--", *paths):
        names = patch[len("diff --git ") : patch.index("\n")]
        # A path also selects all below it, when a folder took a file's place.
        if (path := unquote(names[: len(names) // 2])[2:]) in paths:
            patches[path] = patches.get(path, "") + readable(patch)
    return patches
