"""The time from starting OpenCode to its first model request, with each set-up in turn."""

import argparse
import json
import math
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import permutations
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple, Self

from setups import BARE, PEER, ready, start
from shared import DEFAULT, EVERY, LINES, SETS, first_request, run, say, table, target
from terminal import terminal
from turns import Announce, in_turns

from wevr_core.host.tui_config import PANEL_ENTRY
from wevr_core.testing import Project
from wevr_core.testing.model import Model
from wevr_core.testing.stage import put

TARGET_MS, ROUNDS = 30, 60
EMPTY = "an empty plugin"
EMPTY_PLUGIN = 'export default { id: "empty", setup() {}, server: async () => ({}) }'
Start = Callable[[Project, str | None, Announce], float]


def through_server(project: Project, agent: str | None, announce: Announce) -> float:
    server = start(project)
    announce(lambda: getattr(server, "process", None))
    with server:
        return first_request(project, agent).at


def through_terminal(project: Project, _: str | None, announce: Announce) -> float:
    arrivals = SimpleQueue[float]()

    def play(body: Mapping[str, object], _session: str, _size: int, at: float) -> str:
        if body.get("tools"):  # A title is made without tools.
            arrivals.put(at)
        return "Hello."

    with Model(play, project.stage.line) as model:
        project.stage.env["OPENCODE_CONFIG_CONTENT"] = json.dumps(model.config())
        with terminal(project, "Hi") as process:
            announce(lambda: process)
            return arrivals.get(timeout=120)


class Added(NamedTuple):
    """The median of the differences within a round, with the sign test's 95% bounds."""

    median: float
    low: float
    high: float

    @classmethod
    def of(cls, ours: Sequence[float], theirs: Sequence[float]) -> Self:
        gaps = sorted(our - their for our, their in zip(ours, theirs, strict=True))
        rank = max(0, round(len(gaps) / 2 - 0.98 * math.sqrt(len(gaps))) - 1)
        return cls(statistics.median(gaps), gaps[rank], gaps[-1 - rank])

    def __str__(self) -> str:
        return f"{self.median:+.0f} ({self.low:+.0f} to {self.high:+.0f})"


def measure(line: int, setups: Sequence[str], through: Start, rounds: int, scratch: Path) -> dict[str, list[float]]:
    """The time of each set-up in each round. Nothing, if one of them cannot be had."""
    with ExitStack() as stack:
        projects = {}
        for setup in setups:
            if not (project := stack.enter_context(ready(BARE if setup == EMPTY else setup, line, scratch))):
                return {}
            projects[setup] = project
            if setup == EMPTY:
                put(project.stage.config_folder, {"plugins/empty.js": EMPTY_PLUGIN})
            if setup in SETS and through is through_terminal and line == 1:  # Line 2 finds the panel by itself.
                put(project.stage.config_folder, {"tui.json": json.dumps({"plugin": [PANEL_ENTRY]})})
        times: dict[str, list[float]] = {setup: [] for setup in setups}
        orders = list(permutations(setups))
        for number in range(rounds + 1):
            lap, place = divmod(number, len(orders))
            agents = {PEER: None, **dict.fromkeys(SETS, "compose" if lap % 2 else "build")}
            jobs = [partial(through, projects[setup], agents.get(setup, "build")) for setup in orders[place]]
            for setup, taken in zip(orders[place], in_turns(jobs), strict=True):
                times[setup].append(taken)
    return {setup: taken[1:] for setup, taken in times.items()}  # The first round only fills caches.


def rows(line: int, setups: Sequence[str], through: Start, rounds: int, scratch: Path) -> Iterator[tuple[object, ...]]:
    if not (times := measure(line, (BARE, *setups), through, rounds, scratch)):
        return
    bare = f"{statistics.median(times[BARE]):.0f}"
    for setup in setups:
        added = Added.of(times[setup], times[BARE])
        held = added.median <= TARGET_MS or setup not in SETS or through is through_terminal
        yield line, setup, rounds, bare, target(str(added), held)
    if EVERY in setups:
        more = Added.of(times[EVERY], times[DEFAULT])
        yield line, f"{EVERY}, over the {DEFAULT}", rounds, "", target(str(more), more.low <= 0)


def main(scratch: Path, given: argparse.Namespace) -> None:
    def report(through: Start, shares: Mapping[tuple[str, ...], float]) -> None:
        groups = [
            rows(line, setups, through, max(2, round((given.rounds or ROUNDS) * share * line)), scratch)
            for line in LINES  # Line 2 starts in half the time, so it gets twice the rounds.
            for setups, share in shares.items()
        ]
        table(("OpenCode", "Set-up", "Rounds", "Bare", "Added"), [row for group in groups for row in group])

    say(
        "Milliseconds from starting the server to its first model request, which is `build`'s and `compose`'s in turn. "
        "Added time is the median of the differences from bare OpenCode, with its 95% bounds. "
        f"Targets: {TARGET_MS} ms, and nothing over the {DEFAULT} that these bounds can tell from zero."
    )
    report(through_server, {(EMPTY,): 0.25, SETS: 1, (PEER,): 0.1})
    say("The same from starting the terminal interface with `--prompt`, with the panel on:")
    report(through_terminal, {(EMPTY, DEFAULT): 0.2})


if __name__ == "__main__":
    run(main)
