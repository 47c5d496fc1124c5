"""What a pack's functions are given: the `Context`, and the records that it hands out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from wevr_core.model import Json, Role

if TYPE_CHECKING:
    from wevr_core.project import Change, Check, Result

T = TypeVar("T")


class Event(NamedTuple):
    """Something that happened in a session. docs/architecture.md lists the kinds and their data."""

    kind: str
    data: Json
    session: str = ""
    run: str | None = None
    at: float = 0.0
    """Seconds since the epoch."""


class Message(NamedTuple):
    """One message of a transcript."""

    role: str
    """`user` or `assistant`."""
    text: str
    agent: str
    model: str
    calls: list[Json]
    """Each with `tool`, `title`, `status`, `paths` and `input` (None if it names a hidden file); never its output."""


class Session(NamedTuple):
    """One session of the host."""

    id: str
    title: str
    agent: str
    parent: str | None
    updated: float
    directory: str


class RunView(NamedTuple):
    """A run as it stands."""

    id: str
    workflow: str
    node: str
    attempt: int
    results: dict[str, str]
    """The latest text of each agent and action, by its full name."""
    outcomes: dict[str, str]
    """Their latest outcomes."""
    documents: dict[str, list[str]]
    """What each formatter wrote, relative to the root."""
    checks: Sequence[Result]
    notes: Sequence[str]
    """What the user has said since the request."""


class Context(Protocol):
    """The first argument of every action, tool, command, listener, briefing and check source."""

    @property
    def root(self) -> Path:
        """The project: the git work tree, or else the folder that OpenCode was opened in."""

    @property
    def state_folder(self) -> Path:
        """Private storage for this repository, outside it and shared by its worktrees."""

    @property
    def shared_folder(self) -> Path:
        """Private storage that all of the user's projects share."""

    @property
    def user_folder(self) -> Path:
        """The folder of the user's own `wevr.toml`."""

    @property
    def session(self) -> str:
        """The session that the call comes from. Empty on the command line."""

    @property
    def parent(self) -> str | None:
        """For a subagent, the session that started it."""

    @property
    def agent(self) -> str | None:
        """The Wevr agent that is calling or being briefed."""

    @property
    def request(self) -> str:
        """What the user asked for."""

    @property
    def brief(self) -> str:
        """In a briefing for a subagent, what its caller wrote to it."""

    @property
    def agents(self) -> Mapping[str, Role]:
        """Every Wevr agent in use, with its role."""

    @property
    def run(self) -> RunView | None:
        """The run that is under way in this session or its parent."""

    @property
    def data(self) -> Json:
        """JSON values that are kept with the run. Actions and tools may change them."""

    def options(self, cls: type[T]) -> T:
        """The pack's settings, as the class that its `Options` names."""

    def folder(self, output: str) -> Path:
        """Where an `OutputPath` is, after the user's settings."""

    def is_hidden(self, path: str) -> bool:
        """Whether a file is secret, or the user's rules keep it from being read. Never show a model such a file."""

    def may_show(self, path: str) -> bool:
        """Whether a file is not hidden and, with links followed, is inside the project."""

    def may_edit(self, path: str) -> bool:
        """Whether the calling agent is a writer, and the user's rules let it change this file unasked."""

    def redact(self, text: str) -> str:
        """The text with the project's secrets masked. Tool results and briefings get this anyway."""

    def changes(self) -> list[Change]:
        """The source changes of the run so far."""

    def checks(self) -> list[Check]:
        """The project's checks: detected, set in `[checks]` or added by packs."""

    def run_checks(self, checks: Sequence[Check]) -> list[Result]:
        """Run commands in the user's environment, under their shell rules and the time limit."""

    def environment(self) -> dict[str, str]:
        """The user's environment, for a program that the pack starts itself. `os.environ` may be another's."""

    def has_pack(self, name: str) -> bool:
        """Whether this pack is installed and turned on."""

    def has_tool(self, name: str) -> bool:
        """Whether an installed pack provides this tool."""

    def call_tool(self, name: str, /, **arguments: Any) -> str:
        """Call any pack's tool. This is how one pack uses another without importing it."""

    def consult(self, agent: str, question: str, *, budget: float | None = None) -> str:
        """Run a reader that names the calling agent in its `callers`, and return its reply.

        One that is still at work when it has spent `budget` dollars is stopped, which raises `WevrError`.
        """

    def skill(self, name: str) -> str:
        """The text of any pack's skill, if the calling agent has `skills` and the user's rules allow it."""

    def messages(self, session: str) -> list[Message]:
        """The transcript of a session of this project."""

    def sessions(self) -> list[Session]:
        """This project's latest sessions, whatever their agent, newest first."""

    def notify(self, text: str) -> None:
        """Show the user a notice that no model sees."""

    def record(self, kind: str, /, **data: Any) -> None:
        """Add an event to the store. `wevr log` shows it, unless it has `quiet=True`."""

    def events(
        self, *kinds: str, session: str | None = None, run: str | None = None, since: float = 0,
        until: float = float("inf"), last: int = -1,
    ) -> list[Event]:  # fmt: skip
        """Stored events of this repository, oldest first; with `last`, only that many of the newest."""


def local_context(directory: Path | None = None) -> Context:
    """A context for a `CliCommand` or a script, outside OpenCode. `consult`, `messages` and `sessions` then raise."""
    from wevr_core.runtime.context import standalone

    return standalone(directory or Path.cwd())
