"""Carry a run forward: close a finished step, judge it against the tree and the checks, and run Python's own nodes."""

import time

from wevr_core.errors import WevrError
from wevr_core.model import CHECKS, DONE, FAIL, PASS, Role
from wevr_core.replies import MAX_REPLY, clip
from wevr_core.runtime import changes, checking, evidence, machine, packs
from wevr_core.runtime.desk import Desk
from wevr_core.runtime.run import Hold, Part

SKIPPED = "SKIPPED"


def settle(desk: Desk) -> None:
    """Do all that is Python's to do, until the run waits for an agent or the user. It is safe to repeat."""
    while (run := desk.active) and not run.hold and not run.flying:
        moved = [path for path, old in run.approved_documents.items() if changes.digest(desk.world, path) != old]
        if run.approved and moved and not machine.is_closing(desk.flow, run):
            note_changes(desk)
            machine.lapse(desk.flow, run, f"{', '.join(moved)} changed after you approved it.")
        elif run.parts and not run.flights:
            _close(desk)
        elif desk.node.kind == "checks":
            checking.take_baseline(desk)
            run.parts = [Part(PASS, "")]
        elif desk.node.kind == "action":
            _act(desk)
        else:
            return


def begin(desk: Desk) -> None:
    """Note how things stand before a step that could change the tree."""
    run, node = desk.run, desk.node
    if node.writes:
        checking.take_baseline(desk)
        run.kept_unmeasured, run.retest = False, True
    elif run.base_tree is not None and node.kind == "agent" and CHECKS in desk.agent.sees and not run.flights:
        checking.refresh(desk)
    if run.step_tree is None and (node.writes or (node.kind == "agent" and desk.agent.role is Role.RUNNER)):
        run.step_started, run.step_tree = time.time(), changes.snapshot(desk)
        if node.writes:
            meanwhile = changes.between(desk, run.left_tree, run.step_tree)
            run.theirs = list(dict.fromkeys([*run.theirs, *(change.path for change in meanwhile)]))


def rest(desk: Desk) -> None:
    """The run waits for the user, so what changes from here on is not its writer's work."""
    if desk.node.writes:
        note_changes(desk)


def note_changes(desk: Desk) -> tuple[list[str], tuple[str, str]]:
    """Count what has changed since `begin` as the run's own. Returns the paths, and the trees before and after."""
    run = desk.run
    if run.step_tree is None:
        return [], ("", "")
    trees = run.step_tree, changes.snapshot(desk)
    paths = changes.of_step(desk, trees[1])
    run.touched, run.step_tree = list(dict.fromkeys([*run.touched, *paths])), None
    if desk.node.writes:
        run.left_tree = trees[1]
    return paths, trees


def _act(desk: Desk) -> None:
    run = desk.run
    begin(desk)
    run.log("step", step=desk.node.ref, node=run.node, attempt=run.attempt)
    desk.checkpoint()
    try:
        run.parts = [Part(*packs.act(desk))]
    except WevrError as error:
        run.hold = Hold("failed", str(error))


def _close(desk: Desk) -> None:
    run, node = desk.run, desk.node
    agent = desk.agent if node.kind == "agent" else None
    outcome = _worst(desk)
    paths, trees = note_changes(desk)
    if agent and agent.role is Role.RUNNER and paths:
        why = f"said {outcome}, but files changed during the step"
        run.log("verdict", step=node.ref, outcome="VOID", why=why, attempt=run.attempt)
        run.parts, run.hold = [], Hold("tree", items=tuple(paths), trees=trees)
        return
    if agent and agent.small_patch and _hold_for_size(desk):
        return
    if run.uncompared and not run.goes_blind:
        run.hold = Hold("blind", f"{changes.UNKNOWN}\n{run.uncompared}")
        return
    judged = outcome == PASS and FAIL in node.routes and (run.approved or not agent or CHECKS in agent.sees)
    if run.base_tree is not None and ((agent and node.writes) or judged):
        checking.refresh(desk)
        checking.hold_for_old_failures(run)
        if run.hold:
            return
    reply, shown, why = _reply(run.parts), outcome, ""
    if judged and checking.broken(run):
        outcome, shown, why = FAIL, FAIL, f"{'said PASS, but ' * bool(agent)}the checks are red"
        reply = f"The project's checks are red:\n{checking.describe(run, output=False)}\n\n{reply}".strip()
    elif judged and node.kind != "action" and run.base_tree is not None and checking.unchecked(run):
        shown, why = outcome if agent else "UNCHECKED", "no project check could be run"
    if fault := seal(desk):
        run.hold = Hold("evidence", fault)
    else:
        _finish(desk, outcome, shown, reply, why)


def _worst(desk: Desk) -> str:
    return max((part.outcome for part in desk.run.parts), key=list(desk.node.routes).index, default=desk.node.best)


def _reply(parts: list[Part]) -> str:
    if len(parts) == 1:
        return parts[0].reply
    share = max(2 * MAX_REPLY // len(parts), 2000)
    return "\n\n".join(
        f"### Part {number}{f' ({part.outcome})' * (part.outcome != DONE)}\n{clip(part.reply, share)}"
        for number, part in enumerate(parts, 1)
    )


def seal(desk: Desk) -> str | None:
    """End the step's reports with the evidence, however the step ends.

    Returns why it could not. That does not hold up a user who skips, goes back or stops.
    """
    output = desk.world.assembly.outputs.get(desk.agent.output or "") if desk.node.kind == "agent" else None
    try:
        for path in desk.run.documents.get(desk.node.ref, ()) if output and output.evidence else ():
            evidence.append(desk, path)
    except OSError as error:
        return f"The evidence could not be added to {error.filename}: {error.strerror}."
    return None


def _finish(desk: Desk, outcome: str, shown: str, reply: str, why: str = "") -> None:
    run, ref = desk.run, desk.node.ref
    run.results[ref], run.outcomes[ref] = reply, shown
    run.log("verdict", step=ref, outcome=shown, why=why, attempt=run.attempt)
    machine.take(desk.flow, run, outcome, desk.world.limits)


def _hold_for_size(desk: Desk) -> bool:
    """All attempts count together, so that a large patch cannot arrive in small pieces."""
    run, limit = desk.run, desk.world.limits.patch_lines
    now = "" if run.uncompared else changes.snapshot(desk)
    found = [] if run.uncompared else changes.of_run(desk, run.agreed_tree, now)
    if run.uncompared and not run.kept_unmeasured:
        risk = f"The patch may be past the limit of {limit} lines, and later changes may go unnoticed."
        run.hold = Hold("unmeasured", f"{changes.UNKNOWN}\n{run.uncompared}\n\n{risk}")
    elif (size := sum(change.added + change.removed for change in found)) > limit:
        detail = f"The patch changes {size} lines, and the limit is {limit}.\n{changes.listing(found, 8)}"
        run.hold = Hold("patch", detail, tuple(change.path for change in found), (run.agreed_tree, now))
    return run.hold is not None


def skip(desk: Desk) -> None:
    """Take the step's best route without a verdict, on the record. A worse verdict that a part gave still stands."""
    run = desk.run
    if desk.node.kind == "gate":
        raise WevrError(
            "A gate cannot be skipped, only answered. /wevr-resume asks it again, and /wevr-stop ends the run."
        )
    run.log("control", move="skip", node=run.node)
    outcome = _worst(desk)
    if outcome != desk.node.best and run.flights:
        run.flights, run.hold = [], None  # The step then closes on the parts that it has.
        return
    note_changes(desk)
    seen = run.hold is not None and run.hold.kind in ("patch", "unmeasured")
    run.hold, patched = None, run.touched or run.uncompared
    if desk.node.kind == "agent" and desk.agent.small_patch and patched and not seen and _hold_for_size(desk):
        run.flights, run.parts = [], [Part(desk.node.best, "The user skipped the rest of this step.")]
        return
    seal(desk)
    shown = SKIPPED if outcome == desk.node.best else outcome
    _finish(desk, outcome, shown, _reply(run.parts) if run.parts else "The user skipped this step.")
