"""Time programs that take turns on the whole machine, so that all meet the same noise.

A shared machine's speed drifts by a fifth from one second to the next, which hides a difference of 2% between two
runs in a row. Here one program runs while the others are stopped, and each is charged only for its own turns.
"""

import os
import signal
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from subprocess import Popen

from wevr_core.project.supervisor import children

TURN_SECONDS = 0.03
Announce = Callable[[Callable[[], Popen[bytes] | None]], None]
Job = Callable[[Announce], float]
"""Starts a program, says how to find its process, ends it, and returns the `perf_counter` of its goal."""


class _Side:
    def __init__(self, job: Job) -> None:
        self.job, self.goal = job, Future[float]()
        self.finders: list[Callable[[], Popen[bytes] | None]] = []
        self.stopped: list[int] = []
        self.turns: list[tuple[float, float]] = []

    def stop(self) -> None:
        """One by one: a child that leaves its group just as the group is stopped would never be woken."""
        self.stopped = [leader.pid for find in self.finders if (leader := find()) and leader.returncode is None]
        family: dict[int, list[int]] = {}
        for pid in self.stopped:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGSTOP)
            family = family or children()
            self.stopped += family.get(pid, [])

    def wake(self) -> None:
        while self.stopped:
            with suppress(ProcessLookupError):
                os.kill(self.stopped.pop(), signal.SIGCONT)

    def take_turn(self, pool: ThreadPoolExecutor) -> None:
        began = time.perf_counter()
        if not self.turns:
            self.goal = pool.submit(self.job, self.finders.append)
        self.wake()
        time.sleep(TURN_SECONDS)
        self.turns.append((began, time.perf_counter()))
        self.stop()


def in_turns(jobs: Sequence[Job]) -> list[float]:
    """The milliseconds that each job had until its goal."""
    sides = [_Side(job) for job in jobs]
    with ThreadPoolExecutor(len(sides)) as pool:
        try:
            while waiting := [side for side in sides if not side.goal.done()]:
                for side in waiting:
                    side.take_turn(pool)
        finally:
            for side in sides:
                side.wake()
    return [1000 * sum(max(0, min(end, side.goal.result()) - began) for began, end in side.turns) for side in sides]
