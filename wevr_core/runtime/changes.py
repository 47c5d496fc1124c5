"""What a run has changed in the tree, and the documents that it has written."""

import hashlib
import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from wevr_core.errors import WevrError
from wevr_core.project import Change, git
from wevr_core.project.files import split
from wevr_core.replies import MAX_REPLY, clip
from wevr_core.runtime.desk import Desk
from wevr_core.runtime.world import World

T = TypeVar("T")
UNKNOWN = "The files of this folder could not be compared."
DIFF_LIMIT = 40_000
WRITE_SECONDS = 5
"""An edit is recorded when it is allowed, and may reach the disk this much later."""


def _unless_unreadable(desk: Desk, read: Callable[[], T], nothing: T) -> T:
    """Once the tree or a snapshot could not be read, the run's changes are unknown."""
    try:
        return read()
    except WevrError as error:
        desk.run.uncompared = desk.run.uncompared or clip(str(error), 600)
        return nothing


def snapshot(desk: Desk) -> str:
    return _unless_unreadable(desk, desk.world.tree.snapshot, "")


def between(desk: Desk, before: str | None, after: str) -> list[Change]:
    if not before or not after or before == after:
        return []
    return _unless_unreadable(desk, lambda: desk.world.tree.changes(before, after), [])


def note_check_output(desk: Desk, now: str) -> None:
    """Learn which files the checks write, so that an agent who runs them too is not held to account for those.

    A file that git tracks, or that was already there in a folder without git, stays source whatever rewrites it.
    """
    run, world = desk.run, desk.world
    written = between(desk, run.checked_tree, now)
    unseen = [change for change in written if change.path not in run.check_writes]
    listing = ("ls-files", "-z", "--others", "--exclude-standard")
    untracked = set(split(git(world.root, *listing, check=False))) if unseen else set()
    run.check_output += [change.path for change in unseen if change.status == "added" or change.path in untracked]
    run.check_writes |= {change.path: run.check_writes.get(change.path, 0) + 1 for change in written}


def _output(desk: Desk) -> set[str]:
    """What the checks write and no agent of the run has edited."""
    run = desk.run
    edits = desk.world.store.events("edit", run=run.id) if run.check_output else []
    return set(run.check_output) - {edit.data["path"] for edit in edits}


def since_checks(desk: Desk, now: str) -> list[str]:
    """The paths that the checks have not seen as they are. A file written in just one of their runs may be anyone's."""
    if not (changed := between(desk, desk.run.checked_tree, now)):
        return []
    routine = {path for path in _output(desk) if desk.run.check_writes[path] > 1}
    return [change.path for change in changed if change.path not in routine]


def of_step(desk: Desk, now: str) -> list[str]:
    """The paths that changed during the step, apart from the checks' output and another run's edits."""
    run, changed = desk.run, between(desk, desk.run.step_tree, now)
    if not changed:
        return []
    edits = desk.world.store.events("edit", since=run.step_started - WRITE_SECONDS)
    own = {edit.data["path"] for edit in edits if edit.run == run.id and edit.at >= run.step_started}
    foreign = {edit.data["path"] for edit in edits if edit.run != run.id and edit.data["root"] == run.root} - own
    others = foreign | _output(desk)
    return [change.path for change in changed if change.path not in others]


def of_run(desk: Desk, since: str | None = None, now: str | None = None) -> list[Change]:
    """The changes to the files that the run's steps touched."""
    run, touched = desk.run, set(desk.run.touched)
    found = between(desk, since or run.base_tree, now or snapshot(desk)) if touched else []
    return [change for change in found if change.path in touched]


def listing(found: Iterable[Change], limit: int = 200) -> str:
    lines = [
        f"- {change.path} ({change.status}, +{change.added} -{change.removed}{', a test file' * change.is_test})"
        for change in sorted(found, key=lambda change: (change.status == "added", not change.is_test))
    ]
    return "\n".join(lines[:limit] + [f"- and {len(lines) - limit} more"] * (len(lines) > limit))


def diff(desk: Desk, agent: str) -> str:
    """The run's changes as an agent may see them. Empty if there are none."""
    world, run = desk.world, desk.run
    found = [] if run.uncompared else of_run(desk, now=(now := snapshot(desk)))
    if run.uncompared:
        return UNKNOWN
    if not run.base_tree or not found:
        return ""
    text = world.tree.diff(
        run.base_tree, now, lambda path: world.is_hidden(agent, world.root / path), DIFF_LIMIT, paths=run.touched
    )
    return f"{listing(found, 40)}\n\n{text}"


def plans(desk: Desk) -> dict[str, str]:
    """A digest of each document that an approval is bound to."""
    assembly = desk.world.assembly
    outputs = {
        name: assembly.outputs.get(member.agent.output or "")
        for name in desk.run.documents
        if (member := assembly.members.get(name))
    }
    paths = [
        path for name, output in outputs.items() if output and not output.evidence for path in desk.run.documents[name]
    ]
    return {path: digest(desk.world, path) for path in paths}


def digest(world: World, path: str) -> str:
    """The same for the same text, whatever its BOM or line ends. To tick a box is no change."""
    text = re.sub(r"(?m)^([ \t]*[-*+][ \t]*)\[[xX ]?\]", r"\1[ ]", _text(world, path))
    return hashlib.sha256(text.encode()).hexdigest()


def document(world: World, agent: str, path: str) -> str:
    if world.is_hidden(agent, world.root / path):
        return f"{path} is hidden from you."
    return f"{path}:\n\n{clip(_text(world, path), 2 * MAX_REPLY)}"


def _text(world: World, path: str) -> str:
    file = world.root / path
    return file.read_text("utf-8-sig", "replace") if file.is_file() else "(This file is missing.)"
