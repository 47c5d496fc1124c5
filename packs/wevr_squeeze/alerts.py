"""When a session's signals are worth telling the user, and how often."""

import re
from collections.abc import Iterator
from zlib import crc32

from attrs import Factory, define

from wevr_core import Event
from wevr_squeeze.signals import Signals, push

FILLS, CALLS, HALF_FULL = (75, 85), (25, 40), 50
POOR, DROP, TIRED = 60, 15, 70
MAX_WARNINGS, WARNING_GAP = 3, 300
SIMILAR, REPEATS, EDITS = 0.6, 3, 5


@define
class Alerts:
    fill: int = 0
    """The highest threshold that has been told since the last compaction. `calls` is alike."""
    calls: int = 0
    health: int | None = None
    warnings: list[float] = Factory(list)
    advised: bool = False
    messages: list[list[str]] = Factory(list)
    actions: list[str] = Factory(list)
    """For each recent tool call, what would make another a repeat of it."""
    told: list[str] = Factory(list)

    def take(self, event: Event, signals: Signals, *, primary: bool) -> Iterator[str]:
        if event.kind == "compacted":
            self.fill, self.calls, self.health = 0, 0, None
        elif event.kind == "message":
            yield from self._asked_again(event.data["text"])
        elif event.kind == "tool":
            yield from self._tried_again(event)
        if signals.fill is not None and signals.resource is not None:
            yield from self._pressure(signals.fill, signals.calls, primary)
            yield from self._decline(signals.resource, event.at)
            if primary and not self.advised and signals.resource < TIRED and signals.fill >= HALF_FULL:
                self.advised = True
                yield 'A new session will do better once this run ends. Say "continue" there to bring a checkpoint.'

    def _pressure(self, fill: float, calls: int, primary: bool) -> Iterator[str]:
        if (passed := max((level for level in FILLS if fill >= level), default=0)) > self.fill:
            self.fill = passed
            yield f"The context is {fill:.0f}% full.{' Compact the session to make room.' * primary}"
        if fill >= HALF_FULL and (passed := max((level for level in CALLS if calls >= level), default=0)) > self.calls:
            self.calls = passed
            yield f"{calls} tool calls are in a context that is {fill:.0f}% full."

    def _decline(self, health: int, now: float) -> Iterator[str]:
        before, self.health = self.health, health
        due = len(self.warnings) < MAX_WARNINGS and (not self.warnings or now - self.warnings[-1] >= WARNING_GAP)
        if due and before is not None and before - health > DROP:
            self.warnings.append(now)
            yield f"ResourceHealth fell from {before} to {health}."
        elif due and health < POOR:
            self.warnings.append(now)
            yield f"ResourceHealth is down to {health}."

    def _asked_again(self, text: str) -> Iterator[str]:
        words = set(re.findall(r"\w+", text[:200].casefold()))
        # "Yes" and "go on" are said again and again in a session that is going well.
        push(self.messages, sorted(words) if len(words) > 2 else [], 10)
        alike = [
            old for old in self.messages if old and len(words.intersection(old)) / len(words.union(old)) >= SIMILAR
        ]
        if len(alike) >= REPEATS:
            self.messages = [[] if old in alike else old for old in self.messages]
            yield f"Possible loop: much the same was asked {len(alike)} times. Try another angle, or a new session."

    def _tried_again(self, event: Event) -> Iterator[str]:
        data = event.data
        if data["error"]:
            # The words with which a model describes a command vary from one try to the next.
            given = crc32(data["command"].encode(errors="replace")) if data["command"] else data["digest"]
            key, limit = f"failed {data['tool']} {given}", REPEATS
            text = f"Possible retry loop: the same {data['tool']} call failed {REPEATS} times."
        elif data["kind"] == "write" and data["paths"]:
            # After an edit, running the same failing test again is progress.
            self.actions = ["" if action.startswith("failed ") else action for action in self.actions]
            key, limit = f"edited {data['paths'][0]}", EDITS
            text = f"Possible loop: {data['paths'][0]} was edited {EDITS} times."
        else:
            push(self.actions, "")
            return
        push(self.actions, key)
        if self.actions.count(key) >= limit and key not in self.told:
            push(self.told, key)
            yield text
