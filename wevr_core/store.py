"""One SQLite store for each repository: append-only events, each run's latest state, and running totals of usage."""

import json
import os
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from wevr_core import paths
from wevr_core.context import Event
from wevr_core.errors import Problem, WevrError
from wevr_core.model import Json

VERSION = 1
TOKENS = ("input", "output", "reasoning", "cache_read", "cache_write")
COUNTS = ("requests", "unpriced", "cost", *TOKENS)
NO_RUN = "(outside runs)"
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS runs (
    id TEXT PRIMARY KEY, session TEXT, agent TEXT, workflow TEXT, status TEXT, node TEXT, goal TEXT,
    started REAL, updated REAL, state TEXT
);
CREATE INDEX IF NOT EXISTS runs_by_session ON runs (session, updated);
CREATE INDEX IF NOT EXISTS runs_by_time ON runs (updated);
CREATE TABLE IF NOT EXISTS events (id INTEGER PRIMARY KEY, kind TEXT, data TEXT, session TEXT, run TEXT, at REAL);
CREATE INDEX IF NOT EXISTS events_by_run ON events (run, kind);
CREATE INDEX IF NOT EXISTS events_by_session ON events (session, kind);
CREATE INDEX IF NOT EXISTS events_by_kind ON events (kind, at);
CREATE UNIQUE INDEX IF NOT EXISTS usage_once ON events (json_extract(data, '$.id')) WHERE kind = 'usage';
CREATE TABLE IF NOT EXISTS totals (
    facet TEXT, name TEXT, day TEXT, {", ".join(COUNTS)}, PRIMARY KEY (facet, name, day)
) WITHOUT ROWID;
PRAGMA user_version = {VERSION};
COMMIT;
"""
SAVE_RUN = """
INSERT INTO runs VALUES (:id, :session, :primary, :workflow, :status, :node, :goal, :now, :now, :state)
ON CONFLICT (id) DO UPDATE SET status = :status, node = :node, updated = :now, state = :state
"""
ADD_EVENT = "INSERT OR IGNORE INTO events (kind, data, session, run, at) VALUES (?, ?, ?, ?, ?)"
ADD_USAGE = f"""
INSERT INTO totals VALUES (?, ?, ?{", ?" * len(COUNTS)})
ON CONFLICT (facet, name, day) DO UPDATE SET {", ".join(f"{name} = {name} + excluded.{name}" for name in COUNTS)}
"""
AS_JSON = 'AS "[wevr_json]"'
"""Put it after a column to have it parsed, so that text which no longer parses counts as damage."""
sqlite3.register_converter("wevr_json", json.loads)


def state_folder(root: Path) -> Path:
    from wevr_core.project import repository_id

    return paths.state_home() / repository_id(root)


class Store:
    """Safe to share between threads and processes.

    When a damaged store is set aside, standard error says so. `notices` says it again, for where nobody reads that.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / "store.db"
        self.notices: list[str] = []
        self.on_change: Callable[[str], None] = lambda run: None
        """Called with a run's id once something of it has been stored."""
        self._lock = threading.RLock()
        self._db: sqlite3.Connection | None = None
        self._opened: int | None = None

    def _file(self) -> int | None:
        """Which file has the store's name now. Another process may have set aside the one that is open."""
        try:
            return self.path.stat().st_ino
        except (FileNotFoundError, NotADirectoryError):
            return None

    def _alone(self) -> AbstractContextManager[object]:
        from filelock import FileLock

        return FileLock(self.path.with_suffix(".lock"))

    def _open(self) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._db = db = sqlite3.connect(
            self.path, timeout=30, detect_types=sqlite3.PARSE_COLNAMES, check_same_thread=False
        )
        self._opened, db.text_factory = self._file(), bytes.decode
        db.execute("PRAGMA synchronous = NORMAL")
        if (version := db.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
            self.close()
            raise WevrError(Problem(str(self.path), f"format {version} is from a newer Wevr", "Run `wevr update`."))
        if not version:
            with self._alone():  # SQLite does not wait for others when it changes its journal mode.
                db.execute("PRAGMA journal_mode = WAL")
                db.executescript(SCHEMA)
        return db

    def close(self) -> None:
        with self._lock:
            if self._db:
                self._db.close()
            self._db = None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                if self._file() != self._opened:
                    self.close()
                with self._db or self._open() as db:
                    yield db
            except OSError as error:
                self.close()
                raise Unavailable(self.path, error.strerror or str(error)) from error
            except (sqlite3.DatabaseError, json.JSONDecodeError, UnicodeDecodeError) as error:
                self.close()
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                if isinstance(error, sqlite3.Error) and code not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    raise Unavailable(self.path, str(error)) from error
                self._set_aside(error)
                raise Damaged(str(error)) from error

    def _set_aside(self, error: Exception) -> None:
        kept = self.path.with_name(f"damaged-{time.time_ns()}.db")
        with self._alone():
            if self._file() != self._opened:
                return
            for suffix in ("-wal", "-shm", ""):
                if (file := Path(f"{self.path}{suffix}")).exists():
                    file.rename(f"{kept}{suffix}")
        cure = f"It is kept as {kept}, and a new one is started."
        self.notices.append(str(Problem(str(self.path), f"it is damaged ({error})", cure)))
        print(self.notices[-1], file=sys.stderr)

    def query(self, sql: str, *values: object) -> list[Any]:
        """The rows of a query. A store that is missing has none, nor has a damaged one, which is set aside."""
        if self._file() is None:
            return []
        try:
            with self.transaction() as db:
                return db.execute(sql, values).fetchall()
        except Damaged:
            return self.query(sql, *values)

    def save(self, events: Sequence[Event], state: Json | None = None) -> None:
        """Append events and, with them or not at all, replace a run's state. A usage `id` is counted only once."""
        # An open store would still take writes while the snapshots beside it fail.
        if not os.access(self.path.parent, os.W_OK) and os.path.exists(self.path.parent):
            raise Unavailable(self.path, "its folder is read-only")
        try:
            with self.transaction() as db:
                for event in events:
                    added = db.execute(ADD_EVENT, (event.kind, json.dumps(event.data), *event[2:])).rowcount
                    if added and event.kind == "usage":
                        db.executemany(ADD_USAGE, _totals(event))
                if state:
                    goal = state["goal"].encode(errors="replace").decode()  # SQLite refuses half a surrogate pair.
                    db.execute(SAVE_RUN, state | {"goal": goal, "now": time.time(), "state": json.dumps(state)})
        except Damaged:
            return self.save(events, state)
        for run in {state["id"]} if state else {event.run for event in events if event.run}:
            self.on_change(run)
        return None

    def state(self, *, run: str | None = None, session: str | None = None, agent: str | None = None) -> Json | None:
        """The latest state of a run, or of the newest run of a session."""
        where, values = _where(id=run, session=session, agent=agent)
        rows = self.query(f"SELECT state {AS_JSON} FROM runs WHERE {where} ORDER BY updated DESC LIMIT 1", *values)
        return rows[0][0] if rows else None

    def events(
        self, *kinds: str, session: str | None = None, run: str | None = None, since: float = 0,
        until: float = float("inf"), last: int = -1,
    ) -> list[Event]:  # fmt: skip
        """Events in order; with `last`, only that many of the newest."""
        where, values = _where(session=session, run=run)
        where += f" AND kind IN ({', '.join('?' * len(kinds))})" if kinds else ""
        # The plus keeps SQLite on the index of the session or the run, which is the narrow one.
        where += " AND +at >= ? AND +at < ?" if values else " AND at >= ? AND at < ?"
        sql = f"SELECT kind, data {AS_JSON}, session, run, at FROM events WHERE {where} ORDER BY id DESC LIMIT ?"
        rows = self.query(sql, *values, *kinds, since, until, last)
        return [Event(*row) for row in reversed(rows)]


class Unavailable(WevrError):
    """The store cannot be used for now, as on a full disk."""

    def __init__(self, path: Path, why: str) -> None:
        super().__init__(Problem(str(path), why, "Check that its disk has room and that you may write there."))


class Damaged(WevrError):
    """The store was damaged and has been set aside. The same call now works on a new one."""


def day_of(at: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(at))


def _totals(usage: Event) -> list[tuple[object, ...]]:
    """What one request adds to each way of splitting the costs, so that no view has to read all events."""
    data, day = usage.data, day_of(usage.at)
    names = {
        "provider": data["model"].partition("/")[0],
        "model": data["model"],
        "workflow": data.get("workflow") or NO_RUN,
        "step": data.get("step") or data.get("agent") or "",
        "day": day,
    } | ({f"run {usage.run}": data["model"]} if usage.run else {})
    tokens = (data["tokens"].get(kind, 0) for kind in TOKENS)
    counts = (1, int(not (data["cost"] or data.get("priced"))), data["cost"], *tokens)
    return [(facet, name, day, *counts) for facet, name in names.items()]


def _where(**columns: str | None) -> tuple[str, list[str]]:
    given = {column: value for column, value in columns.items() if value is not None}
    return " AND ".join(f"{column} = ?" for column in given) or "1", list(given.values())
