"""The state of one run. It is stored whole after each move, so that a run outlives any process."""

import time
from typing import Any, Literal

from attrs import Factory, define, field, frozen

from wevr_core.context import Event
from wevr_core.model import Json
from wevr_core.project import Check, Result

HoldKind = Literal["menu", "failed", "budget", "tree", "patch", "unmeasured", "red", "blind", "evidence", "pick"]


class Refusal(Exception):
    """A move that is not allowed. The model sees the message."""


class Cancelled(Exception):
    """The user interrupted long work. The run is left so that the work is done again on the next move."""


@define
class Flight:
    """One subagent's part of a step."""

    ticket: str
    agent: str
    brief: str
    call: str = ""
    flying: bool = True
    """False while it is owed: it ended without a result, and the step waits for it to be started again."""
    session: str | None = None
    why: str = ""
    """What it is told when it resumes."""
    strikes: int = 0
    model: int = 0
    """Its place in the list of fallback models."""
    calls: int = 0
    spend: float = 0.0
    budget: float | None = None
    """The dollars that an adviser's caller allows it."""
    started: float = 0.0
    files: list[str] = Factory(list)


@frozen
class Part:
    outcome: str
    reply: str


@frozen
class Hold:
    """A question of the runtime's own, which comes before any move of the table."""

    kind: HoldKind
    detail: str = ""
    items: tuple[str, ...] = ()
    """The files, checks or findings that it is about."""
    trees: tuple[str, str] = ("", "")
    """The change that an undo would take back."""
    outcome: str = ""
    """The gate's choice that waits for a pick."""


@frozen
class Place:
    node: str
    approved: bool


@define
class Spent:
    calls: int = 0
    seconds: float = 0.0
    spend: float = 0.0


@define
class Run:
    id: str
    workflow: str
    primary: str
    session: str
    root: str
    request: str
    goal: str
    node: str
    status: Literal["running", "done", "stopped"] = "running"
    earlier: str = ""
    """What the run before it in this session was."""

    approved: bool = False
    approval_gate: str = ""
    approved_documents: dict[str, str] = Factory(dict)
    """The digest of each plan when the user approved."""
    attempt: int = 1
    rounds: int = 0
    trail: list[Place] = Factory(list)
    hold: Hold | None = None
    asking: str = ""
    """The call that is showing the gate or the hold."""
    notice: str = ""
    """Why the run is at this gate, if that is not the last step's result."""
    tell: str = ""

    flights: list[Flight] = Factory(list)
    parts: list[Part] = Factory(list)
    results: dict[str, str] = Factory(dict)
    outcomes: dict[str, str] = Factory(dict)
    last: str = ""
    sent_back: str = ""
    notes: list[str] = Factory(list)
    picks: list[str] = Factory(list)
    documents: dict[str, list[str]] = Factory(dict)
    data: Json = Factory(dict)

    base_tree: str | None = None
    """The tree before the first source change. None until then, and empty if it could not be read."""
    uncompared: str = ""
    """Why the tree could not be read, if it once could not."""
    goes_blind: bool = False
    """Whether the user has agreed to go on without comparisons."""
    kept_unmeasured: bool = False
    """Whether the user has kept a patch of unknown size, and no writer has started since."""
    agreed_tree: str = ""
    """The tree from which a patch's size is counted."""
    left_tree: str = ""
    """The tree as the run's writers last left it."""
    theirs: list[str] = Factory(list)
    """Files that changed while no writer of the run was at work. An undo of its patch spares them."""
    step_tree: str | None = None
    step_started: float = 0.0
    touched: list[str] = Factory(list)
    shown_checks: list[Check] = Factory(list)
    named_checks: list[Check] = Factory(list)
    """Those that the user saw at a gate that they approved."""
    baseline: dict[str, str] = Factory(dict)
    """Each check's status before the first source change."""
    baseline_failures: dict[str, list[str]] = Factory(dict)
    check_writes: dict[str, int] = Factory(dict)
    """The files that changed while the checks ran, and in how many of their runs."""
    check_output: list[str] = Factory(list)
    """Those of them that are not source."""
    waived: list[str] = Factory(list)
    checks: list[Result] = Factory(list)
    checked_tree: str = ""
    retest: bool = False
    """The user or a writer has acted since, and may have mended a red check outside the tree, as by an install."""

    spent: Spent = Factory(Spent)
    """Since the user last renewed the budget."""
    nudges: int = 0
    paused: bool = False
    """The user has broken in, so the primary is not nudged until it makes a move."""
    unsaved: list[Event] = field(factory=list, init=False)

    @property
    def active(self) -> bool:
        return self.status == "running"

    @property
    def flying(self) -> list[Flight]:
        return [flight for flight in self.flights if flight.flying]

    def log(self, kind: str, /, **data: Any) -> None:
        self.unsaved.append(Event(kind, data, self.session, self.id, time.time()))
