"""The referee's front door: one method for each thing that a host reports, routed to the right run."""

import re
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from wevr_core.context import Event
from wevr_core.errors import WevrError
from wevr_core.extensions import Control, Start
from wevr_core.model import Json, Role
from wevr_core.replies import shorten
from wevr_core.runtime import answers, flights, guard, handover, machine, packs, primary, steps
from wevr_core.runtime.desk import Desk
from wevr_core.runtime.questions import Question
from wevr_core.runtime.run import Cancelled, Flight, Hold, Refusal
from wevr_core.runtime.world import Call, World

TICKET = re.compile(r"wevr-ticket:([^:\s]+):([^:\s]+):[0-9a-f]{16}")
MAX_REFUSALS = 12
"""Refusals in a row, after which a session's turn is ended so that it cannot circle for ever."""


class Launch(NamedTuple):
    """How to start a subagent."""

    ticket: str
    resume: str | None
    model: str | None
    """A fallback, in place of the agent's own model."""


class Opening(NamedTuple):
    """What becomes of a message to an agent."""

    text: str | None = None
    """In place of the message."""
    note: str = ""
    """Beside it, for the model alone."""
    model: str | None = None


class Outcome(NamedTuple):
    """What a slash command leads to."""

    show: str
    primary: str | None = None
    tell: str | None = None
    """If set, the primary is prompted with it."""


class Referee:
    """Calls for one session must come one at a time and in order. Different sessions may call at once."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._desks: dict[tuple[str, str], Desk] = {}
        self._homes: dict[str, Desk] = {}
        """The desk that each session last worked at."""
        self._refusals: Counter[str] = Counter()
        self._lock = threading.Lock()
        world.watchers.append(packs.Listeners(world, self.desk_of))

    def desk(self, session: str, agent: str) -> Desk:
        with self._lock:
            if (session, agent) not in self._desks:
                self._desks[session, agent] = Desk(self.world, session, agent)
            self._homes[session] = self._desks[session, agent]
            return self._homes[session]

    def desk_of(self, session: str) -> Desk | None:
        """The desk of a primary's session, or of the primary that a subagent's session works for."""
        if session not in self._homes:
            opened = self.world.store.events("opened", session=session, last=1)
            state = (
                self.world.store.state(run=opened[0].run or "") if opened else self.world.store.state(session=session)
            )
            if not state or state["primary"] not in self.world.assembly.members:
                return None
            self._homes[session] = self.desk(state["session"], state["primary"])
        return self._homes[session]

    def is_primary(self, agent: str | None) -> bool:
        return agent is not None and self.world.assembly.members[agent].agent.role is Role.PRIMARY

    def _flight(self, session: str, agent: str) -> tuple[Desk, Flight] | None:
        desk = self.desk_of(session)
        found = (f for f in desk.flights() if (f.session, f.agent) == (session, agent)) if desk else ()
        return next(((desk, flight) for flight in found if desk), None)

    def message(self, session: str, agent: str, text: str) -> Opening:
        self.world.forget_rules()
        opening = (self._primary_message if self.is_primary(agent) else self._subagent_message)(session, agent, text)
        self._refusals.pop(session, None)
        return opening

    def _primary_message(self, session: str, agent: str, text: str) -> Opening:
        desk = self.desk(session, agent)
        with desk.move():
            desk.cancel.clear()
            if not desk.flights():  # Another process may have moved the run on.
                desk.reload()
            return Opening(note=primary.hear(desk, text))

    def _subagent_message(self, session: str, agent: str, text: str) -> Opening:
        if not (ticket := TICKET.search(text)) or not self.is_primary(
            ticket[2] if ticket[2] in self.world.assembly.members else None
        ):
            return Opening()
        desk = self._homes[session] = self.desk(ticket[1], ticket[2])
        flight = next((f for f in desk.flights() if (f.ticket, f.agent) == (ticket[0], agent)), None)
        if flight is None:
            return Opening("This step is no longer due. Say so and stop.")
        text = handover.render(desk, flight, session, resumed=flight.session == session and bool(flight.why))
        self.world.record("opened", session, desk.run_id, agent=agent)
        if flight.ticket in desk.consults:  # An action may be waiting for it, and holding the lock.
            flight.session = session
        else:
            with desk.move():
                flight.session = session
        return Opening(text, model=self._fallback(flight))

    def _fallback(self, flight: Flight) -> str | None:
        models = self.world.assembly.members[flight.agent].models
        return models[flight.model] if 0 < flight.model < len(models) else None

    def turn(self, session: str, agent: str) -> None:
        desk = self.desk(session, agent)
        with desk.move():
            desk.cancel.clear()
            primary.new_turn(desk)

    def before(self, session: str, agent: str, call: Call) -> Question | Launch | None:
        """Allow a call, replace it or refuse it."""
        try:
            decision = (self._primary_call if self.is_primary(agent) else self._subagent_call)(session, agent, call)
        except Refusal as refusal:
            self.count_refusal(session, agent, refusal)
            raise
        self._refusals.pop(session, None)
        return decision

    def count_refusal(self, session: str, agent: str, why: Exception) -> None:
        self._refusals[session] += 1
        if self._refusals[session] == MAX_REFUSALS:
            self.world.host.notify(session, f"{agent} was stopped after {MAX_REFUSALS} refused calls. {why}")
        if self._refusals[session] >= MAX_REFUSALS:
            self.world.host.abort(session)

    def _primary_call(self, session: str, agent: str, call: Call) -> Question | Launch | None:
        desk = self.desk(session, agent)
        with desk.move():
            if call.kind == "ask":
                return primary.ask(desk, call)
            if call.kind == "delegate":
                flight = primary.delegate(desk, call)
                return Launch(flight.ticket, flight.session, self._fallback(flight))
            if not guard.may_use(self.world.assembly.members[agent], call):
                raise Refusal(f"You cannot use {call.tool}; subagents do the work. {primary.next_move(desk)}")
            guard.check(self.world, self.world.assembly.members[agent].agent, call)
        return None

    def _subagent_call(self, session: str, agent: str, call: Call) -> None:
        member = self.world.assembly.members[agent]
        if not (found := self._flight(session, agent)):
            raise Refusal(f"{agent} works only on a step that is due, started by its own primary. Stop now.")
        desk, flight = found
        if cap := self._enforce_budget(desk, flight):
            raise Refusal(f"{cap} Stop now.")
        flight.calls += 1
        if run := desk.active:
            run.spent.calls += 1
        if not guard.may_use(member, call):
            raise Refusal(f"A {member.agent.role} cannot use {call.tool}.")
        guard.check(self.world, member.agent, call)
        if call.kind == "write":
            with desk.move(), self.world.claims:
                others = [f for other in list(self._desks.values()) if other.active for f in other.run.flying]
                guard.claim(desk, flight, call, others)

    def _enforce_budget(self, desk: Desk, flight: Flight) -> str | None:
        if not (cap := flights.over_budget(desk, flight)):
            return None
        if desk.consults.pop(flight.ticket, None):
            self.world.host.abort(flight.session or "")
            return cap
        with desk.move():
            if flight in desk.flights():
                flights.interrupt(desk, flight, Hold("budget", cap))
        return cap

    def watch(self) -> None:
        """Pause subagents that are past their time. Call it every few seconds."""
        for desk in list(self._desks.values()):
            for flight in desk.flights():
                if flight.session:
                    self._enforce_budget(desk, flight)

    def after(
        self, session: str, agent: str, call: Call, output: str, given: Sequence[Sequence[str]] = ()
    ) -> str | None:
        """Take the result of a primary's move. Returns what the model is shown in its place."""
        desk = self.desk(session, agent)
        with desk.move():
            return primary.answered(desk, call, given) if call.kind == "ask" else primary.returned(desk, call, output)

    def failed(self, session: str, agent: str, call: Call, error: str) -> str | None:
        if not self.is_primary(agent):
            return None
        desk = self.desk(session, agent)
        with desk.move():
            if (run := desk.active) and run.asking == call.id:
                primary.pause(desk)
                return "The user did not answer, so the gate stays shut. Stop here and wait for them."
            known = [*(desk.active.flights if desk.active else ()), *desk.flights()]
            return primary.returned(desk, call, None, error) if any(f.call == call.id for f in known) else None

    def used(self, session: str, agent: str, call: Call, size: int, error: str = "") -> None:
        """Tell listeners of a finished tool call. These events are too many to store."""
        paths = [self.world.relative(self.world.real(path)) for path in call.paths]
        data: Json = {"tool": call.tool, "kind": call.kind, "paths": paths, "command": call.command}
        desk = self.desk_of(session) if call.kind == "delegate" else None
        briefs = (flight.brief for flight in (desk.flights() if desk else ()) if flight.call == call.id)
        data |= {"digest": call.digest, "brief": len(next(briefs, ""))}
        self.world.announce(Event("tool", data | {"size": size, "error": error}, session, None, time.time()), agent)

    def usage(
        self, session: str, agent: str | None, model: str, cost: float, tokens: dict[str, int], **more: object
    ) -> None:
        desk = self.desk_of(session) if agent else None
        run = desk.active if desk else None
        # The primary's closing words come after the end, and are the run's until the user speaks again.
        last = self.world.store.events("message", "ended", session=desk.session, last=1) if desk and not run else ()
        run = desk.latest if desk and last and last[0].kind == "ended" else run
        data = {"agent": agent, "model": model, "cost": cost, "tokens": tokens, "workflow": run and run.workflow}
        self.world.record("usage", session, run.id if run else None, **data, **more)
        if run:
            run.spent.spend += cost
        if agent and (found := self._flight(session, agent)):
            found[1].spend += cost

    def cancel(self, session: str | None = None) -> None:
        """Cut short the checks and the advisers of a session, or of all. This may be called at any time."""
        for desk in list(self._desks.values()):
            if session in (None, desk.session):
                desk.cancel.set()
                for flight in list(desk.consults.values()):
                    if flight.session and not flight.call:  # The host ends those that a primary started itself.
                        self.world.host.abort(flight.session)

    def interrupted(self, session: str, agent: str) -> None:
        if self.is_primary(agent):
            desk = self.desk(session, agent)
            with desk.move():
                primary.pause(desk)

    def retry(self, session: str, agent: str, failures: int, error: str) -> None:
        if failures < self.world.limits.retries:
            return
        if (found := self._flight(session, agent)) and found[1].ticket not in found[0].consults:
            with found[0].move():
                flights.model_failed(*found, error)
        else:
            cure = " /wevr-resume goes on." if (desk := self.desk_of(session)) and desk.active else ""
            self.world.host.notify(session, f"The model of {agent} keeps failing: {shorten(error, 200)}{cure}")
            self.world.host.abort(session)

    def idle(self, session: str, agent: str) -> str | None:
        self.world.announce(Event("idle", {}, session, None, time.time()), agent)
        if not self.is_primary(agent):
            return None
        desk = self.desk(session, agent)
        with desk.move():
            return primary.nudge(desk)

    def compacted(self, session: str, agent: str) -> None:
        """A summary may have lost the run, or a subagent's task, so say it again."""
        desk = self.desk_of(session)
        self.world.record("compacted", session, desk.run_id if desk else None, agent=agent)
        if self.is_primary(agent) and desk and desk.active:
            self.world.host.remind(session, primary.position(desk))
        elif found := self._flight(session, agent):
            self.world.host.remind(session, handover.render(*found, session, resumed=False))

    def tool(self, session: str, agent: str | None, name: str, arguments: Json) -> str:
        if agent is None or name not in self.world.assembly.members[agent].agent.tools:
            raise Refusal(f"{name} is not a tool of this agent.")
        return packs.tool(self.world, self.desk_of(session), session, agent, name, arguments)

    def command(self, session: str, agent: str | None, name: str, text: str) -> Outcome:
        try:
            desk = self.desk(session, agent) if agent and self.is_primary(agent) else self.desk_of(session)
            if desk:
                desk.cancel.clear()
            result = packs.command(self.world, desk, session, name, text)
            if isinstance(result, Start):
                return self._start(session, result)
            if isinstance(result, Control):
                return self._control(desk if desk and desk.active else self._under_way(session), result)
        except (WevrError, Refusal) as error:
            return Outcome(str(error))
        return Outcome(str(result or "Done."))

    def _start(self, session: str, start: Start) -> Outcome:
        if not (flow := self.world.assembly.flows.get(start.workflow)):
            raise WevrError(f"The workflow {start.workflow} is turned off or not installed.")
        desk = self.desk(session, flow.primary)
        with desk.move():
            desk.cancel.clear()
            if desk.active and not machine.is_closing(desk.flow, desk.run):
                raise WevrError(f"This session is in the middle of {desk.run.goal!r}. Finish it, or /wevr-stop it.")
            if desk.active:
                machine.stop(desk.flow, desk.run)
                desk.checkpoint()
            primary.start(desk, flow.name, self.world.redact(start.request), start.data)
            with suppress(Cancelled):
                steps.settle(desk)
            shown = f"{flow.name}: {desk.run.goal}" if desk.active else desk.run.results.get(desk.run.last, "Done.")
            tell = f"The user started {flow.name}: {desk.run.request}\n\n{primary.next_move(desk)}"
            return Outcome(shown, flow.primary, tell) if desk.active else Outcome(shown)

    def _under_way(self, session: str) -> Desk | None:
        """The desk of the session's run, when the user has switched to another agent since."""
        state = self.world.store.state(session=session)
        if not state or state["primary"] not in self.world.assembly.members:
            return None
        return self.desk(session, state["primary"])

    def _control(self, desk: Desk | None, control: Control) -> Outcome:
        if not desk or not (run := desk.active):
            raise WevrError("No run is under way in this session.")
        at_work = bool(run.flying or run.asking)
        if control.move == "resume" and at_work and self.world.host.is_busy(desk.session):
            raise WevrError(f"The run is already at work, at {run.node}.")
        if control.move == "back":  # A slip must not halt the step that is at work.
            machine.place_back(desk.flow, run, control.node)
        self.cancel(desk.session)
        self.world.host.halt(desk.session)
        with desk.move():
            desk.cancel.clear()
            if desk.active:
                primary.pause(desk)
                answers.control(desk, control.move, control.node)
            if not desk.active:
                return Outcome(f"The run is {desk.run.status}. Its files stay as they are.")
            return Outcome(f"The run goes on at {desk.run.node}.", desk.primary, primary.position(desk))
