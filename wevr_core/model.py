"""What a pack declares to make a team: agents, gates, tiers, output folders, workflows and themes."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, Literal

from attrs import field

from wevr_core.records import frozen

END = "<end>"
"""A route's target: the run is done."""
STOP = "<stop>"
"""A route's target: the run ends with its work unfinished."""
FEEDBACK = "<feedback>"
"""A gate's optional route for a typed answer. Without one, the step before runs again with the feedback."""
CHECKS = "checks"
"""As a node: the project's checks decide, PASS or FAIL. In `Agent.sees`: their results."""
CHECK_KINDS = ("types", "lint", "build", "test")
"""The kinds of check that Wevr detects, in the order in which they run."""
GATE_CHARACTERS = 4000
"""How much of an action's text the gate after it shows. A pack words it for the user, so it is not summed up."""
DIFF = "diff"
"""In `Agent.sees`: the run's source changes so far."""
DONE = "DONE"
"""The one outcome of an agent that declares no verdicts."""
PASS, FAIL = "PASS", "FAIL"


class Role(StrEnum):
    """What an agent may do. The runtime enforces it on top of the user's own rules."""

    PRIMARY = "primary"
    """Talks to the user and starts steps. Neither reads, writes nor runs."""
    READER = "reader"
    """Reads, searches and looks at git history. Changes nothing."""
    RUNNER = "runner"
    """A reader with a shell. A change to the tree during its step voids its verdict."""
    FORMATTER = "formatter"
    """Writes new documents into its output folder, from its hand-over alone."""
    WRITER = "writer"
    """Edits source and runs commands, once the user has approved."""


@frozen
class Named:
    """Base of all that a hook yields. Two values of one kind and name clash, unless one replaces the other."""

    name: str
    replaces: str | None = field(default=None, kw_only=True)
    """The pack whose value of this name gives way. If that pack is absent, this value is left out too."""


@frozen
class Agent(Named):
    """A primary or a subagent. Name a subagent `<primary>-<role>`."""

    role: Role
    description: str
    prompt: str = ""
    """The craft of the role alone. Routing, verdict lines and the principles are added from the workflow."""
    tier: str | None = field(default=None, kw_only=True)
    """Whose model it runs on. With none, or an unset tier, it uses the model that the user is on."""
    verdicts: Mapping[str, str] = field(factory=dict, kw_only=True)
    """Each outcome and when to give it, best first. In a swarm, the one listed latest wins."""
    sees: tuple[str, ...] = field(default=(), kw_only=True)
    """What its hand-over holds besides the request: the latest result of these steps, `DIFF` and `CHECKS`."""
    output: str | None = field(default=None, kw_only=True)
    """A formatter's `OutputPath`."""
    swarm: bool = field(default=False, kw_only=True)
    """Whether the primary may run several at once, each on its own part."""
    web: bool = field(default=False, kw_only=True)
    """Whether it may fetch and search the web."""
    skills: bool = field(default=False, kw_only=True)
    """Whether it sees and may load skills: the user's own, and those of packs."""
    tools: tuple[str, ...] = field(default=(), kw_only=True)
    """Pack tools that it gets, if their pack is installed. A writer may also name MCP tools, such as `linear_*`."""
    callers: tuple[str, ...] = field(default=(), kw_only=True)
    """Agents that may consult it at any step. Only a reader can be consulted."""
    small_patch: bool = field(default=False, kw_only=True)
    """Whether a writer's change past `limits.patch_lines` needs the user's consent to stand."""
    preferred: bool = field(default=False, kw_only=True)
    """Whether `wevr init` offers this primary first."""


@frozen
class Choice:
    """One answer to a gate."""

    label: str
    description: str
    pick: str | None = field(default=None, kw_only=True)
    """A step whose numbered findings (`F1. title` lines) the user then picks from."""
    tell: str = field(default="", kw_only=True)
    """What the primary is told to do when this choice ends the run."""


@frozen
class Gate(Named):
    """A question that only the user can answer. List the go-ahead first and the way out last."""

    question: str
    choices: Mapping[str, Choice]
    """By the outcome that the workflow routes on."""


@frozen
class Tier(Named):
    """A class of model that the user fills in once for all its agents."""

    description: str


@frozen
class OutputPath(Named):
    """A folder for formatters' documents. Several packs may declare the same one alike."""

    folder: str
    """Relative to the project root."""
    evidence: bool = field(default=False, kw_only=True)
    """Whether the runtime ends each document with the run's evidence. If not, approvals are bound to its text."""


@frozen
class Theme(Named):
    """An OpenCode theme."""

    colors: Mapping[str, str]
    """`#RRGGBB` for each of `THEME_KEYS`."""
    preferred: bool = field(default=False, kw_only=True)
    """Whether `wevr init` offers it first."""


@frozen
class Edge:
    """A route with a rule on it. Make one with `Approve`, `Retry` or `Next`."""

    to: str
    kind: Literal["go", "approve", "retry", "next"] = "go"
    then: str | None = None
    limit: int | None = None


def Approve(to: str) -> Edge:
    """A gate's route that lets writers run, until the user's next choice at a gate."""
    return Edge(to, "approve")


def Retry(to: str, *, then: str, limit: int | None = None) -> Edge:
    """Go back for another attempt, or to `then` once `limit` (default: `limits.attempts`) is spent.

    All retries of a run share one count, which only the user's choice at a gate or a `Next` renews.
    """
    return Edge(to, "retry", then, limit)


def Next(to: str, *, then: str, limit: int | None = None) -> Edge:
    """Start the next round of a task loop with fresh attempts, or go to `then` after `limit` (`limits.rounds`)."""
    return Edge(to, "next", then, limit)


Routes = str | Edge | Mapping[str, str | Edge]


@frozen
class Workflow(Named):
    """The routing table of the primary of the same name. It starts at its first node.

    A node `x` is the agent, gate or action named `<workflow>-x`, `<primary>-x` or `x`. Write `x:again` to use
    one at a second place. A node with one outcome may give its target alone.
    """

    table: Mapping[str, Routes]
    primary: str | None = field(default=None, kw_only=True)
    """Set this for a further workflow of a primary, which only a command's `Start` begins."""


THEME_KEYS: tuple[str, ...] = tuple(
    f"{group}{part}"
    for group, parts in {
        "": "primary secondary accent error warning success info text textMuted selectedListItemText",
        "background": " Panel Element Menu",
        "border": " Active Subtle",
        "diff": "Added Removed Context HunkHeader HighlightAdded HighlightRemoved AddedBg RemovedBg ContextBg "
        "LineNumber AddedLineNumberBg RemovedLineNumberBg",
        "markdown": "Text Heading Link LinkText Code BlockQuote Emph Strong HorizontalRule ListItem "
        "ListEnumeration Image ImageText CodeBlock",
        "syntax": "Comment Keyword Function Variable String Number Type Operator Punctuation",
    }.items()
    for part in parts.split(" ")
)

Json = dict[str, Any]
