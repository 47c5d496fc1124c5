"""What the user's own answers and commands do to a run."""

import shutil
import time
from collections.abc import Sequence

from wevr_core.context import Event
from wevr_core.project import is_secret
from wevr_core.replies import clip
from wevr_core.runtime import changes, flights, machine, questions, steps
from wevr_core.runtime.desk import Desk
from wevr_core.runtime.run import Hold

MAX_NOTES, MAX_NOTE = 30, 20_000


def note(desk: Desk, text: str) -> None:
    """Keep the user's words for every later step."""
    desk.run.notes = [*desk.run.notes[-MAX_NOTES + 1 :], clip(text, MAX_NOTE)]


def answer(desk: Desk, given: Sequence[str]) -> None:
    """Apply the answer to the question that is due. Only a label, exactly as it was offered, is a choice."""
    run, gate = desk.run, questions.due(desk)
    labels = {choice.label: outcome for outcome, choice in gate.choices.items()}
    chosen = [labels[text] for text in given if text in labels]
    typed = desk.world.redact("\n".join(text.strip() for text in given if text not in labels).strip())
    picking = run.hold is not None and run.hold.kind == "pick"
    run.asking, run.retest = "", True
    if not typed and (not chosen or (len(chosen) > 1 and not picking)):
        run.paused = True
        return
    said = typed or "; ".join(gate.choices[outcome].label for outcome in chosen)
    # `wevr run --approve` records a `preapproval` between the gate and its answer.
    ahead = [event.kind for event in desk.world.store.events("gate", "preapproval", run=run.id, last=1)]
    facts = {"typed": bool(typed), "outcomes": [] if typed else chosen, "preapproved": ahead == ["preapproval"]}
    run.log("answer", gate=gate.name, question=gate.question, answer=said, **facts)
    if typed:
        _typed(desk, typed)
    elif run.hold:
        _held(desk, run.hold, chosen)
    elif (choice := gate.choices[chosen[0]]).pick:
        if items := questions.pickable(desk, choice):
            run.hold = Hold("pick", items=tuple(items), outcome=chosen[0])
        else:
            run.notice = "There is nothing to pick from. Choose another way."
    else:
        if any(other.pick for other in gate.choices.values()):
            run.picks = []
        run.tell = choice.tell
        _choose(desk, chosen[0])
        run.tell = "" if run.active else run.tell


def _choose(desk: Desk, outcome: str) -> None:
    run = desk.run
    machine.choose(desk.flow, run, outcome)
    if run.approved:
        run.approved_documents = changes.plans(desk)
        run.named_checks = list(dict.fromkeys([*run.named_checks, *run.shown_checks]))


def _typed(desk: Desk, text: str) -> None:
    run = desk.run
    note(desk, text)
    if run.hold is None:
        machine.feed_back(desk.flow, run)
    elif run.hold.kind in ("patch", "unmeasured"):
        _held(desk, run.hold, ["smaller"])
    elif run.hold.kind in ("pick", "menu"):
        run.hold = None
    if not run.active:  # The words are the request of the next run.
        run.tell = "The user typed a new request. Start on it."
        run.unsaved.append(Event("message", {"agent": desk.primary, "text": text}, desk.session, None, time.time()))


def _held(desk: Desk, hold: Hold, chosen: list[str]) -> None:
    run = desk.run
    if chosen[0] == "undo":
        _undo(desk, hold)  # If it fails, the question stays.
    run.hold = None
    match hold.kind, chosen[0]:
        case "pick", _:
            if "none" not in chosen:
                run.picks = chosen
                _choose(desk, hold.outcome)
        case _, "stop" | "skip" | "back" as move:
            control(desk, move)
        case _, "again":
            for flight in run.flights:
                flight.strikes, flight.model, flight.session = 0, 0, None
        case _, "renew":
            flights.renew_budget(desk)
        case _, "keep":
            run.agreed_tree, run.theirs = hold.trees[1], []
        case _, "smaller":
            run.parts = []
            note(desk, f"The user wants a smaller patch. {hold.detail}")
        case "patch", "undo":
            control(desk, "stop")
        case "unmeasured", "accept":
            run.goes_blind = run.kept_unmeasured = True
        case _, "accept":
            run.goes_blind = True
        case _, "waive":
            run.waived += hold.items
        case _, "adopt":
            run.baseline |= dict.fromkeys(hold.items, "passed")


def _undo(desk: Desk, hold: Hold) -> None:
    """An edit that the user made during the step cannot be told from the agent's, so each file is copied first."""
    world, run = desk.world, desk.run
    spared = [path for path in hold.items if hold.kind == "patch" and path in run.theirs]
    paths = [path for path in hold.items if path not in spared]
    copies = world.folder / "undone" / f"{run.id}-{time.time_ns()}"
    for path in paths:
        if (world.root / path).is_file() and not is_secret(path):
            (copies / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(world.root / path, copies / path, follow_symlinks=False)
    left = [*spared, *world.tree.restore(*hold.trees, paths=paths)]
    if left:
        world.host.notify(
            desk.session, f"Could not undo {', '.join(left[:10])}: also changed by someone else, or not copied."
        )
    if copies.exists():
        world.host.notify(desk.session, f"The files as they were before the undo are in {copies}")
    run.log("undone", paths=[path for path in hold.items if path not in left], left=left)


def control(desk: Desk, move: str, node: str = "") -> None:
    """Resume, go back, skip or stop. These work from any state."""
    run = desk.run
    if move == "skip":
        steps.skip(desk)
    elif move == "back":
        steps.note_changes(desk)
        steps.seal(desk)
        machine.go_back(desk.flow, run, node)
    elif move == "stop":
        steps.seal(desk)
        machine.stop(desk.flow, run)
    elif run.hold and run.hold.kind == "menu":
        run.hold = None
    run.paused, run.nudges, run.asking, run.retest = False, 0, "", True
