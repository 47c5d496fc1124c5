"""What a pack declares to run its own Python: actions, tools, commands, listeners and the like.

The runtime imports a pack's function only when it is first needed, so each is kept as `module:name`.
Pass the function itself, or that string to keep its module out of `wevr assemble`.
"""

from collections.abc import Callable, Mapping
from typing import Any, Literal

from attrs import field

from wevr_core.model import Json, Named, Role
from wevr_core.records import frozen


def reference(target: Callable[..., Any] | str) -> str:
    return target if isinstance(target, str) else f"{target.__module__}:{target.__qualname__}"


@frozen
class Code(Named):
    """Base of the values that name a function at the top level of a module."""

    function: str = field(converter=reference)


@frozen
class Action(Code):
    """A workflow node that Python decides: `function(ctx)` returns an outcome, or `(outcome, text)`.

    Agents that name the action in `sees` get the text, and a gate that follows shows it. An action may be run
    again after a crash, so make it safe to repeat.
    """

    outcomes: tuple[str, ...]
    """Best first."""
    writes: bool = field(default=False, kw_only=True)
    """Whether it changes source or history, and so needs the user's approval as a writer does."""


@frozen
class Tool(Code):
    """A tool for agents: `function(ctx, **arguments)` returns text or anything that JSON can hold.

    Its docstring is the description and its annotations give the schema. `Annotated[T, "text"]` describes one.
    One that changes files must ask `ctx.may_edit` for each.
    """

    roles: tuple[Role, ...] = field(default=(), kw_only=True)
    """Every agent of these roles gets it, besides the agents that name it. Each request of theirs carries it."""
    seconds: float = field(default=120, kw_only=True)


@frozen
class Command(Code):
    """A slash command: `function(ctx, **arguments)` returns text for the user, a `Start` or a `Control`.

    Words fill the parameters in order, `--name` sets one, and a last `str` parameter takes the rest as typed.
    """

    seconds: float = field(default=600, kw_only=True)


@frozen
class Start:
    """A command's result that starts a workflow in the session. It passes no gate."""

    workflow: str
    request: str
    data: Json = field(factory=dict)
    """The first value of the run's `ctx.data`."""


@frozen
class Control:
    """A command's result that moves the session's run, as `/wevr-resume` and its siblings do."""

    move: Literal["resume", "back", "skip", "stop"]
    node: str = ""
    """Where to go back to, if not the step before."""


@frozen
class CliCommand(Named):
    """A `wevr NAME` subcommand."""

    command: str
    """`module:name` of a click command or group."""


@frozen
class Listener(Code):
    """`function(ctx, event)` is called for each `Event` of the given kinds, in order, off the guard's path."""

    kinds: tuple[str, ...]


@frozen
class Briefing(Code):
    """`function(ctx)` returns text to add to the hand-over of `ctx.agent`, or None.

    For a primary it is called with each message from the user, which is `ctx.request` until a run starts. If
    OpenCode has only just started, another pack's primary gets the first text a turn late, unless the user has
    settings for your pack.
    """


@frozen
class CheckSource(Code):
    """`function(ctx)` returns further `Check`s for the project. They are named at gates and run with the others."""

    named_only: bool = field(default=False, kw_only=True)
    """Whether gates only name them, for an action of the pack that runs them itself."""


@frozen
class Options(Code):
    """The attrs class, with a default for each field, that `[packs.NAME]` in `wevr.toml` fills.

    Mark a field that names an endpoint, a key or a program with `metadata=USER_ONLY`: a project cannot set it.
    With `metadata=ADDS_UP`, a project's list or text is added to the user's and does not replace it. `|` joins both.
    """


USER_ONLY = {"wevr.user_only": True}
ADDS_UP = {"wevr.adds_up": True}


@frozen
class Skill(Named):
    """Guidance that agents with `skills` load when they need it. Their prompts hold only its name and description."""

    description: str
    text: str


@frozen
class McpServer(Named):
    """An MCP server that stays off until the user's own settings say `[mcp] NAME = true`."""

    command: tuple[str, ...] = field(default=(), kw_only=True)
    url: str | None = field(default=None, kw_only=True)
    environment: Mapping[str, str] = field(factory=dict, kw_only=True)
    seconds: float = field(default=30, kw_only=True)
    reads: tuple[str, ...] = field(default=(), kw_only=True)
    """Its tools that change nothing and cannot show a secret. Readers that name them may use these."""
