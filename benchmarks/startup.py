"""The time from starting OpenCode to its first model request, with each set-up in turn."""

import argparse
import json
import math
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from queue import SimpleQueue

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


def bounds(gaps: Sequence[float]) -> str:
    """The median, with the sign test's 95% bounds."""
    gaps, rank = sorted(gaps), max(0, round(len(gaps) / 2 - 0.98 * math.sqrt(len(gaps))) - 1)
    return f"{statistics.median(gaps):+.0f} ({gaps[rank]:+.0f} to {gaps[-1 - rank]:+.0f})"


def row(line: int, setup: str, through: Start, rounds: int, scratch: Path) -> Iterator[tuple[object, ...]]:
    with ready(BARE, line, scratch) as bare, ready(BARE if setup == EMPTY else setup, line, scratch) as other:
        if not other:
            return
        if setup == EMPTY:
            put(other.stage.config_folder, {"plugins/empty.js": EMPTY_PLUGIN})
        if through is through_terminal and line == 1:  # Line 2 finds the panel by itself.
            put(other.stage.config_folder, {"tui.json": json.dumps({"plugin": [PANEL_ENTRY]})})
        agents = {PEER: [None], EMPTY: ["build"]}.get(setup, ["build", "compose"])
        times = []
        for number in range(rounds + 1):
            jobs = [partial(through, bare, "build"), partial(through, other, agents[number // 2 % len(agents)])]
            order = 1 if number % 2 else -1
            times.append(in_turns(jobs[::order])[::order])
    del times[0]  # The first round only fills caches.
    gaps, without = [ours - theirs for theirs, ours in times], statistics.median(theirs for theirs, _ in times)
    held = statistics.median(gaps) <= TARGET_MS or setup not in SETS or through is through_terminal
    yield line, setup, rounds, f"{without:.0f}", target(bounds(gaps), held)


def main(scratch: Path, given: argparse.Namespace) -> None:
    def report(through: Start, shares: Mapping[str, float]) -> None:
        rows = [
            row(line, setup, through, max(2, round((given.rounds or ROUNDS) * share * line)), scratch)
            for line in LINES  # Line 2 starts in half the time, so it gets twice the rounds.
            for setup, share in shares.items()
        ]
        table(("OpenCode", "Set-up", "Rounds", "Bare", "Added"), [found for each in rows for found in each])

    say(
        "Milliseconds from starting the server to its first model request, which is `build`'s and `compose`'s in turn. "
        f"Added time is the median of the differences from bare OpenCode, with its 95% bounds. Target: {TARGET_MS} ms."
    )
    report(through_server, {EMPTY: 0.5, DEFAULT: 1, EVERY: 1, PEER: 0.2})
    say("The same from starting the terminal interface with `--prompt`, with the panel on:")
    report(through_terminal, {DEFAULT: 0.4})


if __name__ == "__main__":
    run(main)
