"""What every part of the referee shares: the assembly, the project, the store and a neutral view of the host."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from wevr_core.assembly import Assembly
from wevr_core.context import Event, Message, Session
from wevr_core.errors import WevrError
from wevr_core.model import Json
from wevr_core.project import Redactor, Tree, commands, find_root, is_secret
from wevr_core.roles import Kind
from wevr_core.store import Store, state_folder

Effect = Literal["allow", "ask", "deny"]


class Rule(NamedTuple):
    """One of the user's own permission rules. The last that matches wins."""

    action: str
    """A pattern for `read`, `edit`, `shell`, `delegate`, `skill` or a tool's name."""
    resource: str
    effect: Effect


class Call(NamedTuple):
    """A tool call, in no host's spelling."""

    id: str
    tool: str
    kind: Kind
    paths: Sequence[str] = ()
    command: str = ""
    agent: str = ""
    """The subagent that it starts."""
    brief: str = ""
    questions: Sequence[str] = ()
    digest: str = ""
    """The same for the same arguments."""
    folder: str = ""
    """Where its command starts."""


class Host:
    """What the referee may ask of the program that it runs beside. This base is the command line, which has none."""

    def abort(self, session: str) -> None:
        """End a session's turn, without waiting."""

    def halt(self, session: str) -> None:
        """End a session's turn, and wait until it has ended."""

    def is_busy(self, session: str) -> bool:
        return False

    def remind(self, session: str, text: str) -> None:
        """Add text to a session for the model's next turn, without waiting."""

    def notify(self, session: str, text: str) -> None:
        """Show the user text that no model sees, without waiting."""

    def rules(self, agent: str) -> list[Rule]:
        return []

    def permit(self, session: str, action: str, resource: str) -> None:
        """Ask for what a rule leaves to the user, and raise if they refuse. Their own command needs no asking."""

    def environment(self, session: str, agent: str) -> Mapping[str, str]:
        return os.environ

    def directory(self, session: str) -> Path:
        raise WevrError("Sessions can be read only from inside OpenCode.")

    def parent(self, session: str) -> str | None:
        return None

    def messages(self, session: str) -> list[Message]:
        raise WevrError("Sessions can be read only from inside OpenCode.")

    def sessions(self) -> list[Session]:
        raise WevrError("Sessions can be read only from inside OpenCode.")

    def consult(self, session: str, agent: str, text: str) -> str:
        raise WevrError("Agents can be consulted only from inside OpenCode.")


@lru_cache(maxsize=2048)
def _matcher(pattern: str) -> Callable[[str], object]:
    """`*` is any text, `?` one character, and a trailing ` *` also matches nothing."""
    from fnmatch import translate

    pattern = os.path.expanduser(pattern.replace("$HOME", "~")).replace("\\", "/").replace("[", "[[]")
    forms = [pattern, pattern[:-2]] if pattern.endswith(" *") else [pattern]
    return re.compile("|".join(map(translate, forms)), re.IGNORECASE if os.name == "nt" else 0).match


class World:
    def __init__(self, assembly: Assembly, directory: Path, host: Host) -> None:
        self.assembly, self.directory, self.host = assembly, directory, host
        self.limits = assembly.settings.limits
        self.root = find_root(directory)
        self.folder = state_folder(self.root)
        self.store = Store(self.folder)
        self.watchers: list[Callable[[Event, str | None], None]] = []
        """Each is called with every event and its agent."""
        self.claims = threading.Lock()
        """Held while deciding who may write a file."""
        self._rules: dict[str, list[Rule]] = {}

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.root, self.folder)

    @cached_property
    def redact(self) -> Callable[[str], str]:
        return Redactor(self.root).redact

    def save(self, events: Sequence[Event], state: Json | None = None, agent: str | None = None) -> None:
        self.store.save(events, state)
        for event in events:
            self.announce(event, agent)
        while self.store.notices:
            self.host.notify(events[0].session if events else "", self.store.notices.pop())

    def announce(self, event: Event, agent: str | None = None) -> None:
        for watcher in self.watchers:
            watcher(event, agent)

    def record(self, kind: str, session: str, run: str | None, /, **data: Any) -> None:
        self.save([Event(kind, data, session, run, time.time())], agent=data.get("agent"))

    def forget_rules(self) -> None:
        """The user's rules are read again at each message and step, since they can change at any time."""
        self._rules = {}

    def rule(self, agent: str, action: str, resource: str) -> Rule:
        """The user's rule that decides."""
        if (rules := self._rules.get(agent)) is None:
            rules = self._rules[agent] = self.host.rules(agent)
        resource = resource.replace("\\", "/")
        fitting = (
            rule for rule in reversed(rules) if _matcher(rule.action)(action) and _matcher(rule.resource)(resource)
        )
        return next(fitting, Rule("*", "*", "allow"))

    def _named_in_denial(self, agent: str, action: str, spellings: Iterable[str]) -> bool:
        """Other spellings count only against a rule that names them, or an allow-list would refuse them all."""
        rules = (self.rule(agent, action, spelling) for spelling in spellings)
        return any(rule.effect == "deny" and rule.resource != "*" for rule in rules)

    def shell_effect(self, agent: str, line: str) -> Effect:
        """The strictest of the user's rules for each command of a shell line, as typed and without its wrappers."""
        typed = [piece.strip() for piece in re.split(r"&&|\|\||[;|\n]", line) if piece.strip()]
        effects = {self.rule(agent, "shell", piece).effect for piece in typed}
        if "deny" in effects or self._named_in_denial(agent, "shell", map(" ".join, commands(line))):
            return "deny"
        return "ask" if "ask" in effects else "allow"

    def real(self, path: str) -> Path:
        """Where a path that an agent gave really leads."""
        return Path(os.path.realpath(self.directory / os.path.expanduser(path)))

    def relative(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def may_edit(self, agent: str, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        others = (real.as_posix(), real.as_posix().removeprefix(f"{self.directory.as_posix()}/"))
        allowed = self.rule(agent, "edit", self.relative(real)).effect == "allow"
        return allowed and not self._named_in_denial(agent, "edit", others)

    def is_hidden(self, agent: str, path: Path) -> bool:
        """Whether the file is secret or denied by the user's rules, by its name or by where it leads."""
        forms = {path, Path(os.path.realpath(path))}
        # A rule may be written for the path from the project root, from the folder opened, or in full.
        others = [
            form.as_posix().removeprefix(base) for form in forms for base in ("", f"{self.directory.as_posix()}/")
        ]
        return self._named_in_denial(agent, "read", others) or any(
            is_secret(name) or self.rule(agent, "read", name).effect == "deny" for name in map(self.relative, forms)
        )
