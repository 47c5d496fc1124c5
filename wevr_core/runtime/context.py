"""The `Context` that packs' functions are given."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from wevr_core import paths
from wevr_core.context import Context, Event, Message, RunView, Session
from wevr_core.errors import WevrError, suggest
from wevr_core.extensions import reference
from wevr_core.model import Json, Role
from wevr_core.project import Change, Check, Result, find_root, repository_id
from wevr_core.runtime import changes, checking, flights, packs
from wevr_core.runtime.desk import Desk
from wevr_core.runtime.run import Cancelled
from wevr_core.runtime.world import Host, World
from wevr_core.shapes import structure

T = TypeVar("T")


def _private(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


class RunContext:
    def __init__(
        self, world: World, desk: Desk | None, session: str, agent: str | None, request: str = "", brief: str = ""
    ) -> None:
        self._world, self._desk, self._run = world, desk, desk.active if desk else None
        self.root, self.user_folder = world.root, paths.user_folder()
        self.session, self.agent, self.brief = session, agent, brief
        self.request = self._run.request if self._run else request
        self.data: Json = self._run.data if self._run else {}

    @property
    def parent(self) -> str | None:
        return self._world.host.parent(self.session)

    @property
    def agents(self) -> dict[str, Role]:
        return {name: member.agent.role for name, member in self._world.assembly.members.items()}

    @property
    def run(self) -> RunView | None:
        if not (run := self._run):
            return None
        texts = dict(run.results), dict(run.outcomes), {name: list(files) for name, files in run.documents.items()}
        return RunView(run.id, run.workflow, run.node, run.attempt, *texts, tuple(run.checks), tuple(run.notes))

    @property
    def state_folder(self) -> Path:
        return _private(self._world.folder)

    @property
    def shared_folder(self) -> Path:
        return _private(paths.state_home() / "shared")

    def options(self, cls: type[T]) -> T:
        assembly = self._world.assembly
        pack = next((name for name, options in assembly.options.items() if options.function == reference(cls)), "")
        given = {key: value for key, value in assembly.settings.packs.get(pack, {}).items() if key != "enabled"}
        return structure(cls, given) if given else cls()  # The first `structure` of a class takes milliseconds.

    def folder(self, output: str) -> Path:
        return self.root / self._world.assembly.outputs[output].folder

    def is_hidden(self, path: str) -> bool:
        return self._world.is_hidden(self.agent or (self._desk.primary if self._desk else ""), self.root / path)

    def may_show(self, path: str) -> bool:
        return Path(os.path.realpath(self.root / path)).is_relative_to(self.root) and not self.is_hidden(path)

    def may_edit(self, path: str) -> bool:
        agent = self.agent or ""
        return self.agents.get(agent) is Role.WRITER and self._world.may_edit(agent, self.root / path)

    def redact(self, text: str) -> str:
        return self._world.redact(text)

    def changes(self) -> list[Change]:
        return changes.of_run(self._desk) if self._desk and self._run else []

    def checks(self) -> list[Check]:
        return checking.find(self._world, self._desk)

    def run_checks(self, checks: Sequence[Check]) -> list[Result]:
        return checking.execute(self._world, self._desk, self._desk.session if self._desk else self.session, checks)

    def environment(self) -> dict[str, str]:
        if not self._desk:
            return dict(os.environ)
        agent = checking.rules_of(self._desk) if self._run else self._desk.primary
        return dict(self._world.host.environment(self._desk.session, agent))

    def has_pack(self, name: str) -> bool:
        return name in self._world.assembly.packs

    def has_tool(self, name: str) -> bool:
        return name in self._world.assembly.tools

    def call_tool(self, name: str, /, **arguments: Any) -> str:
        return packs.tool(self._world, self._desk, self.session, self.agent, name, arguments)

    def consult(self, agent: str, question: str, *, budget: float | None = None) -> str:
        world, desk = self._world, self._desk
        advisers = world.assembly.members[self.agent].consults if self.agent else ()
        if desk is None or agent not in advisers:
            raise WevrError(f"{self.agent or 'This agent'} cannot consult {agent!r}. {suggest(agent, advisers)}")
        self._obey("delegate", agent, f"starting {agent}")
        if len(desk.consults) >= flights.MAX_SWARM:
            raise WevrError("Too many advisers are at work. Go on without one.")
        if desk.cancel.is_set():
            raise Cancelled
        flight = flights.new_flight(desk, agent, question)
        flight.budget = budget
        desk.consults[flight.ticket] = flight
        try:
            return world.redact(world.host.consult(desk.session, agent, flight.ticket))
        finally:
            stopped = desk.consults.pop(flight.ticket, None) is None
            if desk.cancel.is_set():  # Whatever an aborted adviser returned or raised is no reply.
                raise Cancelled
            if stopped and (cap := flights.over_budget(desk, flight)):
                raise WevrError(cap)

    def skill(self, name: str) -> str:
        skills, member = self._world.assembly.skills, self._world.assembly.members.get(self.agent or "")
        if not (member and member.agent.skills):
            raise WevrError(f"{self.agent or 'This agent'} may load no skills.")
        if name not in skills:
            raise WevrError(
                f"No pack has the skill {name!r}; the user's own have another tool. {suggest(name, skills)}"
            )
        self._obey("skill", name, f"the skill {name}")
        return skills[name].text

    def _obey(self, action: str, resource: str, what: str) -> None:
        """OpenCode does not see this use, so it cannot apply the user's rules to it."""
        effect = self._world.rule(self.agent or "", action, resource).effect
        if effect == "deny":
            raise WevrError(f"The user's rules deny {what}.")
        if effect == "ask":
            try:
                self._world.host.permit(self.session, action, resource)
            except WevrError as error:
                raise WevrError(f"The user has not allowed {what}. {error}".strip()) from None

    def messages(self, session: str) -> list[Message]:
        host = self._world.host
        if not self._is_ours(directory := host.directory(session)):
            raise WevrError(f"Session {session} belongs to another project.")
        messages = host.messages(session)
        for call in (call for message in messages for call in message.calls):
            if any(self.is_hidden(os.path.normpath(directory / path)) for path in call["paths"]):
                call["input"] = None
        return messages

    def sessions(self) -> list[Session]:
        found = sorted(self._world.host.sessions(), key=lambda session: -session.updated)
        ours = {folder for folder in {session.directory for session in found} if self._is_ours(Path(folder))}
        return [session for session in found if session.directory in ours]

    def _is_ours(self, directory: Path) -> bool:
        return repository_id(find_root(directory)) == repository_id(self.root)

    def notify(self, text: str) -> None:
        self._world.host.notify(self._desk.session if self._desk else self.session, text)

    def record(self, kind: str, /, **data: Any) -> None:
        self._world.record(kind, self.session, self._run.id if self._run else None, **data)

    def events(
        self, *kinds: str, session: str | None = None, run: str | None = None, since: float = 0,
        until: float = float("inf"), last: int = -1,
    ) -> list[Event]:  # fmt: skip
        return self._world.store.events(*kinds, session=session, run=run, since=since, until=until, last=last)


def standalone(directory: Path) -> Context:
    from wevr_core.assembler import assemble_installed

    return RunContext(World(assemble_installed(find_root(directory)), directory.resolve(), Host()), None, "", None)
