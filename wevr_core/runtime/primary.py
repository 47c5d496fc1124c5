"""Referee a primary: the user's messages to it, its two kinds of move, and what it is told after each."""

import secrets
from collections.abc import Sequence
from itertools import takewhile

from wevr_core.context import Event
from wevr_core.host.names import MENU
from wevr_core.model import Json
from wevr_core.render.prompts import move_text
from wevr_core.replies import MAX_REPLY, clip, shorten
from wevr_core.runtime import answers, flights, machine, packs, questions, steps
from wevr_core.runtime.desk import Desk
from wevr_core.runtime.questions import Question
from wevr_core.runtime.run import Flight, Hold, Refusal, Run
from wevr_core.runtime.world import Call

MAX_REQUEST = 200_000
BEFORE_GATE = 4000
"""Characters of a reply that the primary is shown before a gate, so that it can talk it over with the user."""


def hear(desk: Desk, text: str) -> str:
    """Take a message from the user. Returns what the primary should know besides."""
    world = desk.world
    if (run := desk.active) and not run.flying and machine.is_closing(desk.flow, run):
        machine.stop(desk.flow, run)
    text = world.redact(text[: MAX_REQUEST + 1])
    world.record("message", desk.session, desk.run_id, agent=desk.primary, text=text)
    told = [f"{title}:\n{body}" for title, body in packs.briefings(world, desk, desk.session, desk.primary, text)]
    if run := desk.active:
        answers.note(desk, text)
        run.paused, run.nudges = True, 0
        told.append(f"{position(desk)} If the user's message asks for something else, attend to that first.")
    return "\n\n".join(told)


def start(desk: Desk, workflow: str, request: str | None = None, data: Json | None = None) -> None:
    """Begin a run on what the user has said since the last one."""
    said = [request] if request is not None else [event.data["text"] for event in _unanswered(desk)]
    if not said:
        raise Refusal("No run is under way, and the user has not asked for a new one. Ask what they want.")
    if len(said[-1]) > MAX_REQUEST:
        raise Refusal(f"The request is longer than {MAX_REQUEST:,} characters. Ask the user to put it in a file.")
    flow, before = desk.world.assembly.flows[workflow], desk.latest
    text = "\n\n".join([*(clip(earlier, answers.MAX_NOTE) for earlier in said[:-1]), said[-1]])
    # The latest words that are more than a "yes, go" or an answer to the primary's question.
    telling = [words for words in said if len(words) > 15 and not words.startswith("Asked: ")]
    best = telling[-1] if telling else max(said, key=lambda words: (not words.startswith("Asked: "), len(words)))
    goal = shorten(request.strip().partition("\n\n")[0] if request else best, 120)
    run = Run(secrets.token_hex(4), workflow, desk.primary, desk.session, str(desk.world.root), text, goal, flow.start)
    if before:
        files = [*(path for paths in before.documents.values() for path in paths), *before.touched[:20]]
        run.earlier = f"{before.goal} ({before.status}). Files: {', '.join(files) or 'none'}"
    run.data, desk.latest = dict(data or {}), run
    run.log("started", workflow=workflow, goal=goal)
    machine.enter(flow, run, flow.start)


def _unanswered(desk: Desk) -> list[Event]:
    """The user's latest messages, since a run or a step last began."""
    events = desk.world.store.events("message", "started", "step", session=desk.session, last=10)
    return [*takewhile(lambda event: event.kind == "message", reversed(events))][::-1]


def _has_new_request(desk: Desk) -> bool:
    """Words that were said during the last run may start another, but do not call for one."""
    return any(event.run is None for event in _unanswered(desk)[-1:])


def delegate(desk: Desk, call: Call) -> Flight:
    """Let the step that is due start, or an adviser. Refuse any other."""
    assembly = desk.world.assembly
    adviser = call.agent in assembly.members[desk.primary].consults
    flow = assembly.flows.get(desk.primary)
    if not desk.active and flow:
        first = flow.nodes[flow.start]
        if first.ref == call.agent or (first.kind in ("action", "checks") and not adviser):
            start(desk, flow.name)
    if repeated := [flight for flight in desk.flights() if flight.call == call.id]:
        return repeated[0]
    steps.settle(desk)
    if (run := desk.active) and not run.hold and desk.node.kind == "agent" and desk.node.ref == call.agent:
        if not run.flying and (cap := flights.over_budget(desk, None)):
            run.hold = Hold("budget", cap)
            raise Refusal(f"{cap} {next_move(desk)}")
        run.paused, run.nudges = False, 0
        return flights.launch(desk, call)
    if not adviser:
        raise Refusal(f"{call.agent or 'That'} is not due. {next_move(desk)}")
    flight = flights.new_flight(desk, call.agent, call.brief, call.id)
    desk.consults[flight.ticket] = flight
    return flight


def ask(desk: Desk, call: Call) -> Question | None:
    """The question to show in place of the primary's own, if one is due. An empty question asks for the menu."""
    flow = desk.world.assembly.flows.get(desk.primary)
    fresh = not desk.active
    kind = flow.nodes[flow.start].kind if flow and fresh else "agent"
    if kind != "agent" and (not call.questions or (kind == "gate" and _has_new_request(desk))):
        start(desk, desk.primary)
    fresh = fresh or (desk.node.kind in ("action", "checks") and not desk.run.hold)  # It was told to make this call.
    steps.settle(desk)
    run = desk.active
    if not questions.is_due(desk):
        if call.questions:
            return None
        if not run or fresh or run.flying:
            raise Refusal(f"No gate is due. {next_move(desk)}")
        run.hold = Hold("menu")
    assert run
    if run.asking not in ("", call.id):
        raise Refusal("The user is already being asked. Wait for the answer.")
    steps.rest(desk)
    question = questions.word(desk)
    run.asking, run.paused, run.nudges = call.id, False, 0
    run.log("gate", gate=questions.due(desk).name, question=questions.due(desk).question)
    return question


def answered(desk: Desk, call: Call, given: Sequence[Sequence[str]]) -> str | None:
    run = desk.active
    if run and run.asking == call.id:
        answers.answer(desk, given[0] if given else ())
        desk.checkpoint()
        steps.settle(desk)
        said = shorten("; ".join(given[0] if given else ()), 2000)
        return f"The user answered: {said or 'nothing'}. {next_move(desk)}"
    if pairs := [
        f"Asked: {asked}\nAnswered: {', '.join(said)}" for asked, said in zip(call.questions, given, strict=False)
    ]:
        text = desk.world.redact("\n".join(pairs))
        if run:
            answers.note(desk, text)
        else:
            desk.world.record("message", desk.session, None, agent=desk.primary, text=text)
        return None
    return next_move(desk)


def returned(desk: Desk, call: Call, reply: str | None, error: str = "") -> str:
    """Take a subagent's reply, or its failure, and say what comes next."""
    for flight in list(desk.consults.values()):
        if flight.call == call.id:
            del desk.consults[flight.ticket]
            return error if reply is None else desk.world.redact(clip(reply, MAX_REPLY))
    run = desk.active
    own = next((flight for flight in run.flights if flight.call == call.id), None) if run else None
    if own and not own.session and reply is not None:
        reply, error = None, "It never got its hand-over."
    if own and own.flying and reply is not None:
        flights.land(desk, own, reply)
    elif own and own.flying:
        flights.fail(desk, own, error)
        if own.session:
            desk.world.host.abort(own.session)
    if run and own and own in run.flights:
        return f"{call.agent} has no result yet. {shorten(error, 200)} {next_move(desk)}"
    desk.checkpoint()
    steps.settle(desk)
    if not run or not run.active or run.flights or run.parts or run.last not in run.results:
        return next_move(desk)
    if questions.is_due(desk) and not machine.is_closing(desk.flow, run):
        return f"{run.last}: {run.outcomes[run.last]}\n{clip(run.results[run.last], BEFORE_GATE)}\n\n{next_move(desk)}"
    return f"{questions.last_result(desk, 240)}\n\n{next_move(desk)}"


def new_turn(desk: Desk) -> None:
    """The primary's model is being called, so none of its earlier calls is still open."""
    desk.consults = {ticket: flight for ticket, flight in desk.consults.items() if not flight.call}
    if run := desk.active:
        run.asking = ""
        for flight in run.flying:
            flights.fail(desk, flight, "Its call ended without a reply.")


def pause(desk: Desk) -> None:
    """The user pressed Esc or dismissed a question, or the primary's model failed."""
    if run := desk.active:
        run.paused, run.asking = True, ""
        for flight in run.flights:
            flight.strikes = 0
            if flight.flying:
                flights.interrupt(desk, flight)
        if run.hold and run.hold.kind == "menu":
            run.hold = None
        steps.rest(desk)


def nudge(desk: Desk) -> str | None:
    """A reminder for a primary that has stopped with a move due."""
    run = desk.active
    if not run or run.paused:
        return None
    if machine.is_closing(desk.flow, run):
        run.paused = True
        return None
    if run.nudges >= desk.world.limits.nudges:
        run.paused = True
        desk.world.host.notify(desk.session, f"{run.workflow} has stalled at {run.node}. /wevr-resume goes on.")
        return None
    run.nudges += 1
    return f"The run is not finished. {next_move(desk)}"


def position(desk: Desk) -> str:
    run = desk.run
    state = f"attempt {run.attempt}, {'approved' if run.approved else 'not approved'}"
    if not run.flying:
        move = next_move(desk)
    elif desk.world.host.is_busy(desk.session):  # The primary reads this only once the step has returned.
        move = "Go on as that step's result says."
    else:  # A killed host, or a reply that could not be stored, has left nobody at work.
        move = _call_step(desk)
    return f"Wevr: the run {run.goal!r} is at {run.node} ({state}). {move}"


def next_move(desk: Desk) -> str:
    run, flow = desk.latest, desk.world.assembly.flows.get(desk.primary)
    if run is None or not run.active:
        if flow and _has_new_request(desk) and not (run and run.unsaved):
            return f"Next, to start on the user's request: {move_text(flow, flow.start)}."
        if run is None:
            advisers = desk.world.assembly.members[desk.primary].consults
            return f"You may consult: {', '.join(advisers)}." if advisers else "Talk with the user."
        last = desk.flow.nodes.get(run.node) if run.workflow in desk.world.assembly.flows else None
        if last and last.ref == run.last and run.last in run.results and not run.tell:
            result = f"{run.last}: {run.outcomes[run.last]}\n{clip(run.results[run.last], MAX_REPLY)}"
            return f"{result}\n\nThe run is {run.status}. The user has not seen this result: give it to them."
        return f"The run is {run.status}. {run.tell or 'Sum it up in a few lines.'}"
    if run.flying:
        return "Wait for the subagents that are at work."
    if run.hold or desk.node.kind != "agent":
        return f"Next: call the {MENU}."
    return _call_step(desk)


def _call_step(desk: Desk) -> str:
    owed = len(desk.run.flights)
    again = "" if not owed else " again" if owed == 1 else f" again, {owed} times at once"
    return f"Next: {move_text(desk.flow, desk.run.node)}{again}."
