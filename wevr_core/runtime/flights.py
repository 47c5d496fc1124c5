"""The subagents of a step: starting them, taking their replies, and what happens when one gives none."""

import secrets
import time

from wevr_core.disk import read_start
from wevr_core.model import DONE
from wevr_core.replies import MAX_REPLY, clip, shorten, verdict
from wevr_core.runtime import steps
from wevr_core.runtime.desk import Desk
from wevr_core.runtime.run import Flight, Hold, Part, Refusal, Spent
from wevr_core.runtime.world import Call

MAX_SWARM = 16
MAX_BRIEF = 8000


def new_flight(desk: Desk, agent: str, brief: str, call: str = "") -> Flight:
    """Its ticket stands in for the prompt, and is swapped for the hand-over when the subagent's session opens."""
    ticket = f"wevr-ticket:{desk.session}:{desk.primary}:{secrets.token_hex(8)}"
    return Flight(ticket, agent, clip(brief, MAX_BRIEF), call, started=time.time())


def launch(desk: Desk, call: Call) -> Flight:
    """Start a part of the step that is due: one that is owed, or else a new one."""
    run, agent = desk.run, desk.agent
    flight = next((flight for flight in run.flights if not flight.flying), None)
    if flight is None and len(run.flights) >= (MAX_SWARM if agent.swarm else 1):
        raise Refusal(f"At most {len(run.flights)} {agent.name} can run at a time. Wait for the result.")
    steps.begin(desk)
    if flight is None:
        run.flights.append(flight := new_flight(desk, agent.name, call.brief, call.id))
    elif call.brief not in flight.brief and len(run.flights) + len(run.parts) == 1:
        flight.brief = clip(f"{flight.brief}\n{call.brief}", MAX_BRIEF)
    flight.call, flight.flying, flight.started = call.id, True, time.time()
    run.spent.calls += 1
    run.log("step", step=agent.name, node=run.node, attempt=run.attempt)
    return flight


def land(desk: Desk, flight: Flight, reply: str) -> None:
    """Take a reply. Without a verdict, or a formatter's document, it is no result."""
    run, agent = desk.run, desk.agent
    outcome = verdict(reply, list(agent.verdicts)) if agent.verdicts else DONE  # A cut may leave a code block open.
    reply = desk.world.redact(clip(reply.strip(), MAX_REPLY))
    # A write that fails, as on a full disk, leaves an empty file.
    if agent.output and not any(read_start(desk.world.root / path, 1) for path in flight.files):
        fail(desk, flight, "It wrote no document.", "You have not written the document. Write it now.")
    elif outcome is None or not (reply or agent.output):
        wanted = f", ending with `VERDICT: X`, where X is {' or '.join(agent.verdicts)}" * bool(agent.verdicts)
        fail(
            desk,
            flight,
            f"Its reply {'had no verdict' if reply else 'was empty'}.",
            f"Give your whole reply again{wanted}.",
        )
    else:
        _ground(desk, flight, "")
        run.flights.remove(flight)
        run.parts.append(Part(outcome, reply))


def fail(desk: Desk, flight: Flight, what: str, why: str = "Your work was cut short. Go on, and finish it.") -> None:
    """It is asked once more, and then the user is."""
    _ground(desk, flight, why)
    flight.strikes += 1
    desk.run.log("failure", step=flight.agent, what=shorten(what, 300))
    if flight.strikes > 1:
        desk.run.hold = desk.run.hold or Hold("failed", f"{flight.agent} gave no result, twice. {shorten(what, 300)}")


def interrupt(desk: Desk, flight: Flight, hold: Hold | None = None) -> None:
    """Stop a subagent through no fault of its own, so that it can resume where it was."""
    _ground(desk, flight, "You were interrupted. Check where your work stands, and finish it.")
    desk.run.hold = desk.run.hold or hold
    if flight.session:
        desk.world.host.abort(flight.session)


def _ground(desk: Desk, flight: Flight, why: str) -> None:
    # Time counts while any subagent is at work. A host that died long ago did not work until now.
    if desk.run.flying == [flight]:
        desk.run.spent.seconds += min(time.time() - flight.started, desk.world.limits.step_minutes * 60)
    flight.flying, flight.why = False, why


def over_budget(desk: Desk, flight: Flight | None) -> str | None:
    """The cap that has been reached, in words."""
    if flight and flight.budget is not None and flight.spend >= flight.budget:
        return f"{flight.agent} has spent the ${flight.budget:.4g} that it was allowed."
    limits, spent = desk.world.limits, desk.run.spent if desk.active else Spent()
    minutes = (time.time() - flight.started) / 60 if flight else 0
    used = {"run_calls": spent.calls, "run_minutes": spent.seconds / 60 + minutes, "run_spend": spent.spend}
    if flight:
        used |= {"step_calls": flight.calls, "step_minutes": minutes, "step_spend": flight.spend}
    for name, value in used.items():
        if value >= (cap := getattr(limits, name)):
            scope, unit = name.split("_")
            amount = {"calls": f"{cap:g} tool calls", "minutes": f"{cap:g} minutes", "spend": f"${cap:g}"}[unit]
            who = flight.agent if flight and scope == "step" else "This run"
            return f"{who} has reached its cap of {amount} (limits.{name})."
    return None


def renew_budget(desk: Desk) -> None:
    desk.run.spent = Spent() if over_budget(desk, None) else desk.run.spent
    for flight in desk.run.flights:
        flight.calls, flight.spend = 0, 0.0


def model_failed(desk: Desk, flight: Flight, error: str) -> None:
    """Move on to the user's next fallback, or pause. Neither counts against the work."""
    models = desk.world.assembly.members[flight.agent].models
    desk.run.log("failure", step=flight.agent, what=shorten(error, 300))
    if flight.model + 1 < len(models):
        flight.model += 1
        desk.world.host.notify(
            desk.session, f"{flight.agent} falls back to {models[flight.model]}: {shorten(error, 120)}"
        )
        interrupt(desk, flight)
    else:
        interrupt(desk, flight, Hold("failed", f"The model of {flight.agent} keeps failing: {shorten(error, 300)}"))
