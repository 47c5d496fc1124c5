"""Kill `wevr pilot go` at seeded random points of a plan, and check that no task is lost or committed twice.

    python benchmarks/pilot.py [--line 1|2] [--tasks 50] [--kills 20] [--seed 1]

It runs both lines of real OpenCode on a scripted model. Each kill is a SIGKILL, and `go` is started again at once.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from wevr_core.project import git
from wevr_core.testing import Project, Script, Stage, Turn, write
from wevr_core.testing.binaries import opencode
from wevr_core.testing.kit import expose
from wevr_core.testing.script import Reply

# Slow hooks widen the moments just before and just after a commit, so that kills land there too.
HOOK = "#!/bin/sh\ntouch .git/in-{0}\nsleep 0.15\nrm .git/in-{0}\n"
LINES = (2, 1)
PLACES = ("pre-commit", "post-commit", "anywhere", "anywhere")


def script(tasks: int) -> Script:
    command = f"test $(cat f*.txt | wc -l) -eq {tasks}"
    criterion = {"id": "AC1", "description": "Every file is there", "verifiable": "shell", "command": command}
    scope = {"goal": "Write the files", "framing": "One for each task.", "acceptance_criteria": [criterion]}
    steps = [
        {"id": f"T{n}", "title": f"Add f{n}", "prompt": "", "addresses": ["AC1"], "verify": [f"grep -x {n} f{n}.txt"]}
        for n in range(1, tasks + 1)
    ]

    def build(turn: Turn) -> Reply:
        number = re.findall(r"Do only task T(\d+)", "\n".join(turn.texts("user")))[0]
        if turn.body["messages"][-1]["role"] == "tool":
            return "Done.\nVERDICT: DONE"
        # One task in two also changes a file that git already tracks.
        shared = [write("README.md", f"Task {number}\n")] * (int(number) % 2)
        return [write(f"f{number}.txt", f"{number}\n"), *shared]

    return Script({
        "pilot-scoper": lambda _: f"{json.dumps(scope)}\nVERDICT: READY",
        "pilot-planner": lambda _: json.dumps({"tasks": steps}),
        "pilot-builder": build,
        "pilot-assessor": lambda _: json.dumps({"ac_results": [], "deployment_risks": []}),
    })  # fmt: skip


def trial(stage: Stage, tasks: int, kills: int, seed: int) -> Counter[str]:
    """Returns the step that each kill landed in. Raises AssertionError if anything is lost or doubled."""
    rng, project = random.Random(seed), stage.project()
    project.script, root = script(tasks), project.root
    env = stage.env | {"WEVR_OPENCODE": str(opencode(stage.line))}
    for hook in PLACES[:2]:
        (root / ".git" / "hooks").mkdir(exist_ok=True)
        (root / ".git" / "hooks" / hook).write_text(HOOK.format(hook))
        (root / ".git" / "hooks" / hook).chmod(0o755)
    log = stage.folder / f"{root.name}.log"

    def wevr(*arguments: str) -> subprocess.Popen[bytes]:
        with log.open("ab") as out:
            command = [sys.executable, "-m", "wevr_core", *arguments]
            return subprocess.Popen(command, cwd=root, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=out)

    assert wevr("run", "pilot", "Write the files", "--approve", "accept").wait(120) == 0, log.read_text()
    landed: Counter[str] = Counter()
    for task in sorted(rng.sample(range(tasks), kills)):
        process, place = wevr("pilot", "go"), rng.choice(PLACES)
        try:
            if _reach(project, process, task, place, rng.random()):
                landed[place if place != "anywhere" else _step(project)] += 1
        finally:
            process.kill()
        assert process.wait() in (0, -9), log.read_text()
    assert wevr("pilot", "go").wait(60 + 10 * tasks) == 0, log.read_text()

    subjects = git(root, "log", "--reverse", "--format=%s", "main..").splitlines()
    assert subjects == [f"Add f{n}" for n in range(1, tasks + 1)], subjects
    for number, commit in enumerate(git(root, "rev-list", "--reverse", "main..").split(), 1):
        files = git(root, "show", "--format=", "--name-only", commit).split()
        assert files == ["README.md"] * (number % 2) + [f"f{number}.txt"], (number, files)
    assert not git(root, "status", "--porcelain") and not project.errors
    assert [event.data["workflow"] for event in project.events("started")] == ["pilot", "pilot-go"]
    return landed


def _reach(project: Project, process: subprocess.Popen[bytes], task: int, place: str, delay: float) -> bool:
    """Wait until `task` tasks are built and the run is at the place. False if it ends first."""
    marker, began = project.root / ".git" / f"in-{place}", time.time()
    while process.poll() is None and time.time() - began < 600:
        if task == 0 or ((project.root / f"f{task}.txt").exists() and _has_moved(project, began)):
            if place == "anywhere":
                time.sleep(delay)
                return process.poll() is None
            if marker.exists() and marker.stat().st_mtime > began:
                return True
        time.sleep(0.01)
    assert process.poll() is not None, "the run hangs"
    return False


def _has_moved(project: Project, since: float) -> bool:
    return project.turns[-1].at > time.perf_counter() - (time.time() - since)


def _step(project: Project) -> str:
    last = project.events("step", "ended")[-1]
    return str(last.data.get("step", "start-up"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--line", type=int, choices=LINES)
    for name, default in (("tasks", 50), ("kills", 20), ("seed", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        places = [
            str(path) for path in expose(Path(__file__).parents[1] / "packs" / "wevr_pilot", Path(folder, "site"))
        ]
        sys.path[:0] = places
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*places, os.environ.get("PYTHONPATH")]))
        for line in [given.line] if given.line else LINES:
            started = time.monotonic()
            with Stage(line, Path(tempfile.mkdtemp(dir=folder))) as stage:
                landed = trial(stage, given.tasks, given.kills, given.seed)
            print(f"OpenCode {line}, seed {given.seed}: {given.tasks} tasks, each committed once and in order.")
            print(f"{landed.total()} kills in {time.monotonic() - started:.0f} s: {dict(landed.most_common())}")


if __name__ == "__main__":
    main()
