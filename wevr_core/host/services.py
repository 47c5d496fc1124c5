"""What the referee can ask of OpenCode, through the bridge."""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from wevr_core.context import Event, Message, Session
from wevr_core.errors import WevrError
from wevr_core.host.calls import read_call
from wevr_core.host.wire import Wire
from wevr_core.runtime.world import Host, Rule
from wevr_core.store import Store

ACTIONS = {"bash": "shell", "task": "delegate", "subagent": "delegate"}


class OpenCode(Host):
    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.store: Store | None = None

    def abort(self, session: str) -> None:
        self.wire.tell("abort", session=session)

    def halt(self, session: str) -> None:
        self.wire.ask("abort", session=session)

    def is_busy(self, session: str) -> bool:
        return bool(self.wire.ask("busy", session=session))

    def remind(self, session: str, text: str) -> None:
        self.wire.tell("remind", session=session, text=text)

    def notify(self, session: str, text: str) -> None:
        self.wire.tell("notify", session=session, text=text)
        with suppress(WevrError):
            if self.store:  # With no TUI, this is how the user gets to see it.
                self.store.save([Event("notice", {"text": text}, session, None, time.time())])

    def rules(self, agent: str) -> list[Rule]:
        return [Rule(ACTIONS.get(action, action), *rest) for action, *rest in self.wire.ask("rules", agent=agent)]

    def permit(self, session: str, action: str, resource: str) -> None:
        self.wire.ask("permit", session=session, action=action, resource=resource)

    def environment(self, session: str, agent: str) -> Mapping[str, str]:
        found = self.wire.ask("environment", session=session, agent=agent)
        return {name: value for name, value in found.items() if value is not None}

    def directory(self, session: str) -> Path:
        return Path(self.wire.ask("session", session=session)["directory"])

    def parent(self, session: str) -> str | None:
        parent: str | None = self.wire.ask("session", session=session).get("parent")
        return parent

    def messages(self, session: str) -> list[Message]:
        messages = [Message(**message) for message in self.wire.ask("messages", session=session)]
        for call in (call for message in messages for call in message.calls):
            call["paths"] = list(read_call("", call["tool"], call.setdefault("input", {})).paths)
        return messages

    def sessions(self) -> list[Session]:
        return [Session(**session) for session in self.wire.ask("sessions")]

    def consult(self, session: str, agent: str, text: str) -> str:
        return str(self.wire.ask("consult", session=session, agent=agent, text=text))
