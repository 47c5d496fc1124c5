"""`wevr run` as a process with a server of its own: its terminal, its signals and what it leaves behind."""

import os
import re
import signal
import subprocess
import sys
import threading
import time

import pytest

from wevr_core.host.client import Server
from wevr_core.host.keeper import free_locks
from wevr_core.testing import shell, write

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and a pseudo-terminal")
LINGER = shell("env > .git/shell-env; (nohup sleep 300 >/dev/null 2>&1 & echo $! $$ > .git/pids); sleep 300")


def living():
    rows = subprocess.run(["ps", "-Ao", "pid=,ppid=,state="], capture_output=True, text=True).stdout.splitlines()
    return {int(pid): int(parent) for pid, parent, state in map(str.split, rows) if state[0] != "Z"}


def family_of(process, project, wevr):
    """All its processes, once the Coder has started a command and a daemon."""
    pids = project.root / ".git" / "pids"
    wevr.until(lambda: process.poll() is not None or (pids.exists() and pids.read_text()))
    assert process.poll() is None, process.communicate()
    family, table = {process.pid, *map(int, pids.read_text().split())}, living()
    while more := {pid for pid, parent in table.items() if parent in family} - family:
        family |= more
    assert len(family & table.keys()) >= 6
    pids.unlink()
    return family


@posix
def test_a_run_outlasts_a_gate_a_signal_and_a_kill_and_leaves_nothing_running(stage, wevr, wevr_run):
    project = stage.project({"Makefile": "test:\n\tenv > .git/check-env\n", "wevr.toml": "sound = true\n"})
    waiting = wevr_run(project, "compose", "Add a greeting")
    assert waiting.returncode == 3 and "--approve build=build" in waiting.stderr, waiting
    assert project.steps == ["compose-researcher"] and "\a" not in waiting.stderr
    resume = ["--resume", re.search(r"--resume (\w+)", waiting.stderr)[1]]

    keyboard, terminal = os.openpty()
    os.write(keyboard, b"7\n1\n")
    process = wevr.start(project, "run", *resume, script={"compose-coder": [LINGER]}, stdin=terminal, stderr=terminal)
    family = family_of(process, project, wevr)
    assert "Another `wevr` is driving" in wevr_run(project, *resume).stderr
    process.send_signal(number := signal.SIGINT if stage.line == 2 else signal.SIGTERM)
    assert process.wait(30) == 128 + number and not family & living().keys()
    screen = os.read(keyboard, 10_000).decode()
    os.close(keyboard), os.close(terminal)
    assert "1. Build directly" in screen and screen.count("\a") == 1
    assert [event.data["preapproved"] for event in project.events("answer")] == [False]
    for name in ("check-env", "shell-env"):
        seen = (project.root / ".git" / name).read_text()
        assert "PATH=" in seen and "PASSWORD" not in seen
    usage = project.events("usage")
    own = sum(project.server.input_tokens(session) for session in {event.session for event in usage})
    assert sum(event.data["tokens"]["input"] for event in usage) == own, "the interrupted requests count too"

    process = wevr.start(project, "run", *resume, script={"compose-coder": [LINGER]})
    family = family_of(process, project, wevr)
    process.kill()
    wevr.until(lambda: not family & living().keys(), 15)

    done = wevr(project, "run", *resume, script={"compose-coder": [write("a.py", "x = 1\n")]})
    assert done.returncode == 0 and "compose-reviewer: PASS" in done.stdout, done
    assert project.steps.count("compose-researcher") == 1


def test_nothing_runs_without_the_bridge(stage, wevr, tmp_path):
    project, env = stage.project(), {"XDG_CONFIG_HOME": str(tmp_path)}
    assert wevr(project, "assemble", env=env).returncode == 0
    for plugin in (tmp_path / "opencode" / "plugins").rglob("*.js"):
        plugin.write_text("not javascript (")
    done = wevr(project, "run", "compose", "Add a greeting", env=env)
    assert done.returncode == 1 and "has not loaded Wevr's bridge" in done.stderr and not project.turns, done


LOCKING_SERVER = """
import json, os, pathlib, socket, time
here, pid = socket.gethostname(), os.getpid()
for name, owner in {"own": (pid, here), "other-process": (os.getppid(), here), "other-host": (pid, "far")}.items():
    (lock := pathlib.Path(os.environ["XDG_STATE_HOME"], "opencode/locks", f"{name}.lock")).mkdir(parents=True)
    (lock / "meta.json").write_text(json.dumps(dict(zip(("pid", "hostname"), owner))))
(lock := lock.with_stem("half-made")).mkdir()
(lock / "heartbeat").touch()
print("opencode server listening", flush=True)
time.sleep(60)
"""


@pytest.mark.parametrize("kept", [True, False])
def test_the_ended_servers_locks_are_freed_and_no_others(tmp_path, kept):
    (tmp_path / "serve").write_text(LOCKING_SERVER)
    python = getattr(sys, "_base_executable", sys.executable)
    with Server(python, tmp_path, os.environ | {"XDG_STATE_HOME": str(tmp_path)}, kept=kept):
        assert len(list(tmp_path.glob("opencode/locks/*"))) == 4
    ages = {file.parent.stem: time.time() - file.stat().st_mtime for file in tmp_path.glob("opencode/locks/*/*")}
    assert {name: age > 60 for name, age in ages.items()} == {
        "other-process": False, "other-host": False, "half-made": True,
    }  # fmt: skip


def test_a_lock_that_a_living_process_is_still_making_is_left_alone(tmp_path):
    (lock := tmp_path / "opencode/locks/young.lock").mkdir(parents=True)
    (lock / "heartbeat").touch()
    (naming := threading.Timer(0.2, (lock / "meta.json").write_text, ['{"pid": 1, "hostname": "here"}'])).start()
    free_locks({"XDG_STATE_HOME": str(tmp_path)}, [])
    naming.join()
    assert time.time() - (lock / "heartbeat").stat().st_mtime < 60
