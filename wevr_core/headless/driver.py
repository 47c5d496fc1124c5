"""Attend one session until its run ends or needs a person who is not there."""

import json
import threading
import time
from concurrent.futures import Future
from contextlib import suppress

from wevr_core.context import Event
from wevr_core.headless.approvals import Approvals, plain
from wevr_core.headless.console import Console
from wevr_core.headless.outcome import Halt
from wevr_core.host.client import ApiError, Server
from wevr_core.model import Gate, Json
from wevr_core.runtime import machine, questions
from wevr_core.runtime.desk import Desk, load_run
from wevr_core.runtime.run import Run
from wevr_core.runtime.world import World

POLL_SECONDS = 0.04, 0.5
"""Just after news, and when there has been none for a while."""
QUIET_SECONDS = 2, 15
"""How long an idle session is given to move: when the referee has paused its turn, and at any other time."""
LEAVE_SECONDS = 5
MAX_MENUS = 3
NEWS = "SELECT id, kind, data, session, run, at FROM events WHERE id > ? AND (session = ? OR run = ?) ORDER BY id"


class Driver:
    def __init__(self, world: World, server: Server, session: str, approvals: Approvals, console: Console) -> None:
        self.world, self.server, self.session = world, server, session
        self.approvals, self.console = approvals, console
        self.run: Run | None = None
        self._cursor: int = sum(id for (id,) in world.store.query("SELECT id FROM events ORDER BY id DESC LIMIT 1"))
        self._menus = 0
        self._answered: set[str] = set()

    def drive(self, command: str, text: str = "") -> Halt:
        """Run the command that starts or resumes the run, and stay with it."""
        sent: Future[None] = Future()

        def send() -> None:  # It returns only after the workflow's opening actions, which may take long.
            try:
                self.server.command(self.session, command, text, seconds=None)
                sent.set_result(None)
            except ApiError as error:
                sent.set_exception(error)

        threading.Thread(target=send, daemon=True).start()
        news = active = time.monotonic()
        while True:
            settled = sent.done()
            if self.follow():
                news = active = time.monotonic()
            if (run := self.run) and not run.active:
                return self._ended(run)
            if not settled or self.session in self.server.busy():
                active = time.monotonic()
            elif run is None:
                raise Halt("failed", f"No run was started. {sent.exception() or self._shown()}")
            elif (quiet := time.monotonic() - active) > QUIET_SECONDS[not run.paused]:
                why = sent.exception() or self.server.error(self.session)
                # A pause with no cause yet gets the longer wait, in case OpenCode has still to store an error.
                if why or run.nudges >= self.world.limits.nudges or quiet > QUIET_SECONDS[1]:
                    why = why or "Its primary agent made no move."
                    raise Halt("failed", f"The run has stalled at {run.node}. {why}")
            if settled and run and self._is_closing(run):
                self.server.command(self.session, "wevr-stop")  # At the closing question, this ends it as done.
                self.follow()
                return self._ended(self.run or run)
            self._attend()
            time.sleep(min(max(POLL_SECONDS[0], (time.monotonic() - news) / 10), POLL_SECONDS[1]))

    def leave(self) -> None:
        """End the turn, and let the referee store the pause and the last request's cost before the server goes."""
        deadline = time.monotonic() + LEAVE_SECONDS
        was_busy = self.session in self.server.busy(LEAVE_SECONDS)
        self.server.abort(self.session, LEAVE_SECONDS)
        while time.monotonic() < deadline:
            if self.session not in self.server.busy(LEAVE_SECONDS):
                run, usage = self._load(), self.world.store.events("usage", session=self.session)
                counted = sum(event.data["tokens"]["input"] for event in usage)
                at_rest = not (was_busy and run and run.active) or run.paused
                if at_rest and counted >= self.server.input_tokens(self.session, LEAVE_SECONDS):
                    return
            time.sleep(POLL_SECONDS[0])

    def follow(self) -> bool:
        """Show what has happened since the last look. Says whether anything has."""
        store = self.world.store
        self.run = self.run or self._load()
        rows = store.query(NEWS, self._cursor, self.session, self.run.id if self.run else None)
        for id, kind, data, *rest in rows:
            self._cursor, self._menus = id, 0 if kind == "step" else self._menus
            self.console.show(Event(kind, json.loads(data), *rest))
        self.run = self._load()
        return bool(rows)

    def _load(self) -> Run | None:
        store = self.world.store
        state = store.state(run=self.run.id) if self.run else store.state(session=self.session)
        return load_run(state) if state else None

    def _shown(self) -> str:
        return "".join(self.server.shown(self.session)[-1:]) or "Run `wevr doctor` to see why."

    def _is_closing(self, run: Run) -> bool:
        return not run.hold and machine.is_closing(self.world.assembly.flows[run.workflow], run)

    def _ended(self, run: Run) -> Halt:
        if run.status == "done":
            return Halt("done", f"Run {run.id} is done.")
        return Halt("failed", f"Run {run.id} stopped at {run.node}, with its work unfinished. {run.notice}".strip())

    def _attend(self) -> None:
        for request in self.server.permissions():
            what = f"{request['action']} {', '.join(request['resources'])}"
            if not self.console.attended:
                cure = "Allow or deny it in OpenCode's config, or resume in a terminal."
                raise Halt("failed", f"A step needs permission for `{what}`, and nobody is here to give it. {cure}")
            decision = "once" if self.console.permits(what) else "reject"
            with suppress(ApiError):  # It may have lapsed while the user thought.
                self.server.permit(request, decision)
            return  # One answer can settle the others.
        for request in self.server.questions():
            if request["id"] not in self._answered and (answers := self._answers(request)):
                self._answered.add(request["id"])
                self.server.answer(request, answers)

    def _answers(self, request: Json) -> list[list[str]] | None:
        self.follow()
        run, asked = self.run, request["questions"]
        if run is None or not run.active or self._is_closing(run):
            return None
        gate = self._gate(run, request)
        if gate and run.hold and run.hold.kind == "menu":  # The primary called for a gate where there is none.
            if (menus := self._menus + 1) > MAX_MENUS:
                raise Halt("failed", f"The run has stalled at {run.node}. Its primary agent does not start the step.")
            self._menus = menus
            return self._ahead(run, gate, "resume")
        if gate and (outcome := self.approvals.take(gate.name, dict(gate.choices))):
            return self._ahead(run, gate, outcome)
        if self.console.attended:
            return [self.console.ask(question) for question in asked]
        text = self.world.redact("\n\n".join(question["question"] for question in asked))
        if gate is None:
            raise Halt("waiting", f"{text}\n\nThis question of the agent's own needs a terminal.")
        name = plain(gate.name)
        lines = [f"  --approve {name}={plain(key)}  ({c.label})" for key, c in gate.choices.items() if not c.pick]
        spent = " Each --approve answers once." * (name in self.approvals.used)
        message = f"{text}\n\nThe run waits at {name}.{spent} Resume it in a terminal, or with one of:"
        failed = run.hold is not None and run.hold.kind == "failed"
        raise Halt("failed" if failed else "waiting", "\n".join([message, *lines]), name)

    def _gate(self, run: Run, request: Json) -> Gate | None:
        """The gate or hold that a request shows. A primary's own question is none, whatever it says."""
        desk = Desk(self.world, self.session, run.primary)
        if request["session"] != self.session or not (questions.is_due(desk) and desk.run.asking):
            return None
        gate = questions.due(desk)
        offered = [[option["label"] for option in question["options"]] for question in request["questions"]]
        return gate if offered == [[choice.label for choice in gate.choices.values()]] else None

    def _ahead(self, run: Run, gate: Gate, outcome: str) -> list[list[str]]:
        self.world.record("preapproval", self.session, run.id, gate=gate.name, outcome=outcome)
        return [[gate.choices[outcome].label]]
