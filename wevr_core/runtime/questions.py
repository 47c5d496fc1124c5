"""The wording of every gate and hold, with what the user is deciding on."""

from typing import NamedTuple

from wevr_core.model import CHECKS, DONE, GATE_CHARACTERS, Choice, Gate
from wevr_core.replies import clip, findings, shorten, summary
from wevr_core.runtime import checking, machine, packs
from wevr_core.runtime.desk import Desk
from wevr_core.runtime.run import Hold

MAX_PICKS = 200
STOP = Choice("Stop", "End this run and leave the files as they are")
SKIP = Choice("Skip this step", "Go on without its result; the report says so")
SMALLER = Choice("Make it smaller", "Send it back to be cut down")
HOLDS: dict[str, tuple[str, dict[str, Choice]]] = {
    "menu": ("What should this run do?", {
        "resume": Choice("Resume", "Go on from here"),
        "back": Choice("Go back", "Return to the step before"),
        "skip": SKIP,
        "stop": STOP,
    }),
    "failed": ("This step has no result. What now?", {
        "again": Choice("Try again", "Run the step afresh"), "skip": SKIP, "stop": STOP,
    }),
    "budget": ("A cap is reached. Go on?", {
        "renew": Choice("Go on", "Resume where it paused, with the same allowance again"), "skip": SKIP, "stop": STOP,
    }),
    "tree": ("Files changed during a step that must change none, so its verdict is void. What now?", {
        "resume": Choice("Keep them and run it again", "The changes are yours, or you want them"),
        "undo": Choice("Undo them and run it again", "Put these files back as they were before the step"),
        "skip": SKIP,
        "stop": STOP,
    }),
    "patch": ("Keep this patch?", {
        "keep": Choice("Keep the patch", "It stands as it is"),
        "smaller": SMALLER,
        "undo": Choice("Undo it and stop", "Put these files back as they were, and end the run"),
    }),
    "unmeasured": ("Keep this patch, whose size is unknown?", {
        "accept": Choice("Keep the patch", "It stands as it is, and the run goes on without comparing files"),
        "smaller": SMALLER,
        "stop": STOP,
    }),
    "red": ("These checks were red before the run, and still are. What now?", {
        "waive": Choice("Go on, leave them red", "They do not count against this run; the report says so"),
        "adopt": Choice("Make them part of the task", "Nothing passes until they are green"),
        "stop": STOP,
    }),
    "blind": ("Wevr cannot tell what this run changes. Go on?", {
        "accept": Choice("Go on without comparing", "Changes may go unnoticed, and no diff is handed on"),
        "stop": STOP,
    }),
    "evidence": ("The report lacks Wevr's evidence. What now?", {
        "resume": Choice("Try again", "Add it to the report as it stands"),
        "skip": Choice("Go on without it", "The report stays as its author left it; `wevr log` has the record"),
        "stop": STOP,
    }),
    "pick": ("Which findings? Pick one or more.", {"none": Choice("None of these", "Return to the question before")}),
}  # fmt: skip


class Question(NamedTuple):
    header: str
    text: str
    choices: dict[str, Choice]
    multiple: bool = False


def is_due(desk: Desk) -> bool:
    run = desk.active
    return run is not None and not run.flying and (run.hold is not None or desk.node.kind == "gate")


def due(desk: Desk) -> Gate:
    """The question that is due, under the name of its node or hold."""
    run = desk.run
    if not run.hold:
        gate = desk.world.assembly.gates[desk.node.ref]
        return Gate(run.node, gate.question, gate.choices)
    question, choices = HOLDS[run.hold.kind]
    if run.hold.kind == "pick":
        choices = _picks(run.hold) | choices
    elif run.hold.kind == "menu" and not machine.earlier_places(desk.flow, run):
        choices = {key: choice for key, choice in choices.items() if key != "back"}
    return Gate(run.hold.kind, question, choices)


def _picks(hold: Hold) -> dict[str, Choice]:
    choices: dict[str, Choice] = {}
    labels: set[str] = set()
    for item in hold.items:
        label = shorten(item, 70)
        label += f" [{len(choices) + 1}]" * (label in labels)
        choices[item] = Choice(label, "" if label == item else item)
        labels.add(label)
    return choices


def word(desk: Desk) -> Question:
    """The question as the user sees it. The checks that it names are remembered, since approval covers them."""
    run, gate = desk.run, due(desk)
    context = _hold_context(desk, run.hold) if run.hold else _gate_context(desk, gate)
    text = desk.world.redact("\n\n".join(filter(None, (*context, gate.question))))
    return Question(f"Wevr: {run.workflow}"[:30], text, dict(gate.choices), gate.name == "pick" and bool(run.hold))


def _hold_context(desk: Desk, hold: Hold) -> list[str]:
    if hold.kind == "menu":
        return [f"Run {desk.run.id} is at {desk.run.node}: {desk.run.goal}"]
    if hold.kind in ("patch", "unmeasured"):
        return [summary(desk.run.parts[0].reply, 400) if desk.run.parts else "", hold.detail]
    return [hold.detail, _bullets(list(hold.items)) if hold.kind != "pick" else ""]


def _gate_context(desk: Desk, gate: Gate) -> list[str]:
    run, world = desk.run, desk.world
    whole = clip(run.results.get(run.last, ""), GATE_CHARACTERS) if run.last in world.assembly.actions else ""
    context = [whole or last_result(desk) or f"Request: {run.goal}", run.notice]
    for choice in gate.choices.values():
        if choice.pick:
            context.append(_bullets(pickable(desk, choice)) or "There are no numbered findings.")
    if run.documents:
        context.append("Written: " + ", ".join(path for paths in run.documents.values() for path in paths))
    if run.base_tree is not None and (run.last != CHECKS or not run.results[CHECKS]):
        context.append(checking.describe(run, output=False) if not checking.broken(run) else "")
    if any(edge.kind == "approve" for edge in desk.node.routes.values()):
        found = [*checking.find(world, desk), *packs.checks(world, desk, named_only=True)]
        run.shown_checks, agent = list(dict.fromkeys(found)), checking.rules_of(desk)
        named = [
            check.label + " (denied by your rules)" * (world.shell_effect(agent, check.command) == "deny")
            for check in run.shown_checks
        ]
        context.append(
            f"If source changes, Wevr will run: {'; '.join(dict.fromkeys(named))}"
            if named
            else "This project has no checks to run, so changes will be reported as unchecked."
        )
    return context


def last_result(desk: Desk, limit: int = 700) -> str:
    """The last step's outcome and the opening of its reply, or of each part's."""
    run = desk.run
    if run.last not in run.results:
        return ""
    parts = run.results[run.last].split("\n\n### Part ")
    text = "\n".join(
        summary(f"### Part {part}" if index else part, max(limit // len(parts), 100))
        for index, part in enumerate(parts)
    )
    outcome = "" if run.outcomes[run.last] == DONE else f" {run.outcomes[run.last]}"
    return f"{run.last}:{outcome}\n{text}".strip()


def pickable(desk: Desk, choice: Choice) -> list[str]:
    node = desk.flow.nodes.get(choice.pick or "")
    return findings(desk.run.results.get(node.ref, ""))[:MAX_PICKS] if node else []


def _bullets(items: list[str], limit: int = 6) -> str:
    more = [f"- and {len(items) - limit} more"] * (len(items) > limit)
    return "\n".join([f"- {shorten(item, 160)}" for item in items[:limit]] + more)
