"""A process that runs a server, and ends it with all that it started once standard input closes.

The first line of input is the job, as JSON, and each further one names a lock to hold until the end.
Input closes when the caller says so, and also when the caller is killed.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from wevr_core.project import supervisor

GRACE_SECONDS = 3
NAMING_SECONDS = 1


def _owner(lock: Path) -> tuple[int, str] | None:
    try:
        owner = json.loads((lock / "meta.json").read_bytes())
        return owner["pid"], owner["hostname"]
    except (OSError, ValueError, LookupError):
        return None


def free_locks(env: Mapping[str, str], ended: Collection[int]) -> None:
    """Free the locks of these ended processes. Line 1 keeps one as it dies, and its next start waits a minute.

    It makes a lock in three steps and names the owner last. One with no owner may be a living process's, which gets
    a moment to finish it. If none does, it is dated back, which OpenCode takes for stale.
    """
    state = Path(env.get("XDG_STATE_HOME") or Path(env.get("HOME") or Path.home(), ".local/state"))
    for lock in state.glob("opencode/locks/*.lock*"):
        with suppress(OSError):
            if (owner := _owner(lock)) in [(pid, socket.gethostname()) for pid in ended]:
                shutil.rmtree(lock, ignore_errors=True)
            elif not owner and (made := lock.stat().st_mtime):
                time.sleep(NAMING_SECONDS)
                if not _owner(lock) and lock.stat().st_mtime == made:
                    for part in (lock, *lock.iterdir()):
                        os.utime(part, (0, 0))


def _ask_to_end(server: int, ended: threading.Event) -> None:
    """The server goes first, so that it takes no killed command for a failed one. Asked, git removes its locks."""
    if sys.platform == "win32":
        return
    with suppress(OSError):
        os.killpg(server, signal.SIGTERM)
    ended.wait(GRACE_SECONDS)
    deadline = time.monotonic() + GRACE_SECONDS
    while (orphans := supervisor.children().get(os.getpid())) and time.monotonic() < deadline:
        for pid in orphans:
            with suppress(OSError):
                os.kill(pid, signal.SIGTERM)
        time.sleep(0.05)


def main() -> None:
    from filelock import FileLock

    job = json.loads(sys.stdin.buffer.readline())
    supervisor.adopt()
    server = subprocess.Popen(job["command"], env=job["env"], stdin=subprocess.DEVNULL, start_new_session=True)
    ended, finished = threading.Event(), threading.Event()
    locks = []

    def listen() -> None:
        try:
            for line in sys.stdin.buffer:
                locks.append(FileLock(json.loads(line)).acquire())
            os.unlink(job["log"])
        except OSError:
            pass  # On Windows the log is still open.
        finally:
            finished.set()

    def reap() -> None:
        supervisor.wait(server)
        ended.set()
        finished.set()

    signal.signal(signal.SIGTERM, lambda *_: finished.set())
    for work in (listen, reap):
        threading.Thread(target=work, daemon=True).start()
    try:
        finished.wait()
        family = [server.pid]
        if sys.platform != "win32":  # The command may be a launcher, with OpenCode as its child.
            family += supervisor.children().get(server.pid, [])
        _ask_to_end(server.pid, ended)
        supervisor.sweep(server.pid)
        free_locks(job["env"], family)
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
