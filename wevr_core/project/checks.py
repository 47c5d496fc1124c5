"""Running one of the project's checks, and reading how it went."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Literal

import attrs

from wevr_core.project.output import digest, failures

Status = Literal["passed", "failed", "timeout", "empty", "skipped"]

_KEPT_BYTES = 1 << 19
_UNATTENDED = {
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_CLI_UI_LANGUAGE": "en",
    "DOTNET_NOLOGO": "1",
    "NO_COLOR": "1",
    "PYTHONUNBUFFERED": "1",
}
_ESCAPES = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])|[\x00-\x08\x0b\x0c\x0e-\x1f]"
_MISSING = (
    r"(?m)^\S.*python[\w.]*: No module named \S+$|^error: (?:no such (?:sub)?command|Failed to spawn):"
    r"|^error: '.*' is not installed for the toolchain|^Command not found: |is not recognized as an internal or"
    r"|^Error: the command .* could not be found within PATH|^make(?:\[\d+\])?: \*\*\* .* Error 127$"
    r"|^https://aka\.ms/dotnet/sdk-not-found$"
)
_SOME_RAN = (
    r"(?m)(?<!\d)[1-9]\d*+ (?:passed|failed|xfailed|xpassed|passing|failing)\b"  # pytest, jest, vitest, cargo, mocha
    r"|^(?:#|\u2139) (?:pass|fail) [1-9]"  # node --test
    r"|^ *--- (?:PASS|FAIL): "  # go
    r"|\b(?:Passed|Failed|succeeded|failed): +[1-9]"  # dotnet
)
_GO_RAN = r"(?m)^ok +\t(?!.*\[no tests to run\])"
_NONE_RAN = (
    r"(?m)^=* ?(?:no tests ran|(?:\d+ (?:skipped|deselected|warnings?),? )+)\s?in [\d.]+s"  # pytest
    r"|^Ran \d+ tests? in "  # unittest
    r"|^No tests? (?:files )?found|^ *Tests:? +(?:\d+ (?:skipped|todo)|0 total|no tests)|^ +0 passing"  # jest, vitest
    r"|^(?:#|\u2139) pass 0$"  # node --test
    r"|\[no test files\]|\[no tests to run\]|^ *--- SKIP: |^no packages to test"  # go
    r"|^test result: ok\. 0 passed"  # cargo
    r"|No test is available|No test matches|Zero tests ran|\b(?:Passed|succeeded): +0\b"  # dotnet
)
_ONLY_BUILT = r"(?s) *Determining projects to restore(?!.*(?:Test run|Run tests|Tests succeeded)).*"
_EMPTY_EXIT = r"(?m)^No tests? (?:files )?found|^no packages to test|Zero tests ran|^make\S*: \*\*\* .* Error 5$"


@attrs.frozen
class Check:
    """A shell line that judges the project, and the folder, from the root, that it runs in."""

    kind: str
    command: str
    folder: str = "."

    @property
    def label(self) -> str:
        return self.command if self.folder == "." else f"{self.command} (in {self.folder})"


@attrs.frozen
class Result:
    """How a check went. `empty` ran no test; `skipped` could not run or was cancelled, and `output` says why."""

    check: Check
    status: Status
    output: str
    seconds: float
    failures: tuple[str, ...] = ()
    """What failed, as far as the output names it."""


class _Capture(threading.Thread):
    """Reads a stream to its end, keeping only the two ends."""

    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(daemon=True)
        self.stream, self.head, self.tail, self.size = stream, bytearray(), bytearray(), 0

    def run(self) -> None:
        with self.stream:
            while chunk := self.stream.read(1 << 16):
                self.size += len(chunk)
                (self.head if len(self.head) < _KEPT_BYTES else self.tail).extend(chunk)
                del self.tail[:-_KEPT_BYTES]

    def text(self) -> str:
        text = re.sub(_ESCAPES, "", (self.head + self.tail).decode(errors="replace"))
        return re.sub(r"(?m)^.*\r(?=[^\r\n])", "", text).replace("\r", "")  # A progress bar leaves its last state.


def run_check(
    check: Check,
    root: Path,
    *,
    env: Mapping[str, str],
    seconds: float,
    cancel: threading.Event | None = None,
    limit: int = 4000,
) -> Result:
    """Run a check with `env` as its whole environment. No process outlives it; `limit` caps the output's length."""
    started = time.monotonic()
    # CI turns watch modes off, but it also makes some builds fail on a warning.
    ci = {} if check.kind == "build" else {"CI": "true"}
    brief = {"PYTEST_ADDOPTS": f"--tb=short {env.get('PYTEST_ADDOPTS', '')}"}
    job = {"command": check.command, "cwd": str(root / check.folder), "env": {**env, **_UNATTENDED, **ci, **brief}}
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", os.path.join(os.path.dirname(__file__), "supervisor.py")],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    assert process.stdin and process.stdout
    capture = _Capture(process.stdout)
    capture.start()
    status: Status | None = None
    note = ""
    with process.stdin:
        with suppress(BrokenPipeError):
            process.stdin.write(json.dumps(job).encode() + b"\n")
        while not status and process.poll() is None:
            if cancel and cancel.is_set():
                status, note = "skipped", "\nCancelled."
            elif time.monotonic() - started > seconds:
                status, note = "timeout", f"\nStopped after {seconds:g} s."
            else:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.05)
    code = process.wait()
    capture.join(2)
    text = capture.text()
    status = status or _judge(check, code, text)
    output = digest(text.rstrip() + note, limit, capture.size) or (f"Exit code {code}." if code else "")
    named = failures(text) if status == "failed" else ()
    return Result(check, status, output, round(time.monotonic() - started, 3), named)


def _some_ran(text: str) -> bool:
    if re.search(_SOME_RAN, text) or ("--- SKIP: " not in text and re.search(_GO_RAN, text)):
        return True
    runs = re.findall(r"(?m)^Ran (\d{1,9}) tests? in .*\n\n(?:OK \(skipped=(\d{1,9})\))?", text)
    return any(int(ran) > int(skipped or 0) for ran, skipped in runs)


def _judge(check: Check, code: int, text: str) -> Status:
    if code == 77:
        return "skipped"
    ran = _some_ran(text)
    # A message of a missing program counts only at the very end: a failing test may print one too.
    ending = "\n".join(line[:500] for line in text.rstrip().rsplit("\n", 8)[-8:])
    if code and not ran and (code in (126, 127, 9009) or re.search(_MISSING, ending)):
        return "skipped"
    if check.kind == "test" and not ran and re.search(_NONE_RAN, text):
        return "empty" if code in (0, 5) or re.search(_EMPTY_EXIT, text) else "failed"
    # Where no project counts as one of tests, `dotnet test` restores packages and succeeds.
    if not code and not ran and check.command.startswith("dotnet test") and re.fullmatch(_ONLY_BUILT, text):
        return "empty"
    return "failed" if code else "passed"
