"""What the bridge can ask of the referee."""

import threading
from collections.abc import Sequence
from typing import Any

from wevr_core.host.calls import filter_matches, read_call, without_wake_up, write_call
from wevr_core.host.names import CODE_MODE
from wevr_core.model import Json
from wevr_core.runtime.referee import Referee
from wevr_core.runtime.run import Refusal
from wevr_core.store import Unavailable


class Methods:
    """`agent` is absent for an agent that is not Wevr's."""

    def __init__(self, referee: Referee, rules: Json) -> None:
        self.referee, self.world = referee, referee.world
        self.code_mode = {agent["name"] for agent in rules["agents"].values() if CODE_MODE in agent["tools"]}
        self.turn, self.idle, self.retry = referee.turn, referee.idle, referee.retry
        self.interrupted, self.compacted = referee.interrupted, referee.compacted
        self._owed: list[tuple[str, Json]] = []
        """The user's words, the turns and the costs that could not be stored. Nobody will report them a second time."""
        self._catching_up = threading.Lock()

    def answer(self, method: str, params: Json) -> object:
        behind = self.catch_up(params["session"]) if self._owed else None
        waits = method in ("usage", "turn") or (method == "message" and self.referee.is_primary(params["agent"]))
        try:
            # Nothing overtakes what is owed, and no call is judged by a run that is out of date.
            if behind and (waits or method == "before"):
                raise behind
            return getattr(self, method)(**params)
        except Unavailable as error:
            if method == "before":
                self.referee.count_refusal(params["session"], params["agent"], error)
            elif waits:
                self._owed.append((method, params))
            raise

    def catch_up(self, session: str | None = None) -> Unavailable | None:
        """Store what is owed, or return why not: all costs, and this session's events, which must keep their order."""
        with self._catching_up:
            for method, params in list(self._owed):
                if method == "usage" or params["session"] == session:
                    try:
                        getattr(self, method)(**params)
                    except Unavailable as error:
                        return error
                    except Exception as error:  # Waiting will not cure it.
                        self.world.host.notify(params["session"], f"Wevr lost an earlier {method} event: {error}")
                    self._owed.remove((method, params))
        return None

    def message(self, session: str, agent: str, text: str) -> Json:
        return self.referee.message(session, agent, text)._asdict()

    def before(self, session: str, agent: str, tool: str, call: str, input: Any = None) -> Json | None:
        neutral = read_call(call, tool, input)
        if tool == CODE_MODE:
            if agent not in self.code_mode:  # A pattern for MCP tools may match its name.
                raise Refusal(f"{agent} cannot use {tool}.")
            neutral = neutral._replace(kind="shell")
        decision = self.referee.before(session, agent, neutral)
        return None if decision is None else write_call(neutral, input, decision)

    def after(
        self, session: str, agent: str, tool: str, call: str, input: Any = None, output: str = "", size: int = 0,
        answers: Sequence[Sequence[str]] = (), exit: int | None = None,
    ) -> str | None:  # fmt: skip
        neutral = read_call(call, tool, input)
        self.referee.used(session, agent, neutral, size or len(output), f"exit {exit}" if exit else "")
        if neutral.kind in ("ask", "delegate"):
            return self.referee.after(session, agent, neutral, output, answers)
        shown = output
        if neutral.kind == "search":
            shown = filter_matches(output, lambda path: self.world.is_hidden(agent, self.world.directory / path))
        if neutral.kind == "shell":
            shown = without_wake_up(shown)
        shown = self.world.redact(shown) if shown else shown
        return None if shown == output else shown

    def mask(self, session: str, text: str) -> str:
        return self.world.redact(text)

    def failed(self, session: str, agent: str, tool: str, call: str, input: Any = None, error: str = "") -> str | None:
        neutral = read_call(call, tool, input)
        self.referee.used(session, agent, neutral, 0, error or "failed")
        return self.referee.failed(session, agent, neutral, error)

    def usage(
        self, session: str, id: str, cost: float, tokens: Json, model: str = "", agent: str | None = None,
        caller: str = "", purpose: str | None = None, priced: bool = False, window: int = 0,
    ) -> None:  # fmt: skip
        """`caller` is any agent's name in OpenCode. `purpose` is `title` or `compaction`, and absent for a turn."""
        cache = tokens.get("cache", {})
        counts = {key: tokens.get(key, 0) for key in ("input", "output", "reasoning")}
        counts |= {f"cache_{key}": cache.get(key, 0) for key in ("read", "write")}
        step = purpose or agent or caller
        more: Json = {"id": id, "step": step, "purpose": purpose, "priced": priced, "window": window}
        self.referee.usage(session, agent, model, cost, counts, **more)

    def tool(self, session: str, name: str, input: Json, agent: str | None = None) -> str:
        return self.referee.tool(session, agent, name, input)

    def command(self, session: str, name: str, text: str, agent: str | None = None) -> Json:
        return self.referee.command(session, agent, name, text)._asdict()
