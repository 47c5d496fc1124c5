"""Reading what a check printed: which things failed, and the part that is worth an agent's attention."""

import re
from collections import Counter
from collections.abc import Sequence

MAX_FAILURES = 500

_PASSES = (
    r"(?m)^(?: *(?:=== (?:RUN|PAUSE|CONT|NAME) |--- PASS: ).*"  # go
    r"|(?:\S+\.py )?[.sxXFE]+ *\[ *\d+%\]"  # pytest
    r"|.* \.\.\. ok"  # cargo, unittest
    r"|# .*(?:\nok \d+ .*)++(?=\n[#\n])"  # tape: a test's name, with assertions that all held
    r"| *(?:ok \d+|[\u2713\u2714]) .*)\n"  # TAP, jest, mocha, node --test
)
# Below its top, a JavaScript stack is mostly the test runner and Node itself.
_FOREIGN_FRAMES = r"(?m)^( +at .*\n)(?: +at (?=.*(?:node_modules[/\\]|\bnode:)).*:\d+\)?\n)++"
# ESLint lists problems under their file's name, which goes too if it has only warnings.
_WARNINGS = r"(?m)^\S.*\n(?: +\d+:\d+ +warning  .*\n)++\n|^ +\d+:\d+ +warning  .*\n"
# A name leaves out positions, counters and times, so that it is the same after an edit elsewhere.
_FAILURE = "(?m)^(?:{})".format("|".join((
    r"(?:FAILED|ERROR) (\S+\.py(?:::\S+)?)(?!\S)",  # pytest
    r"(?:FAIL|ERROR): (\w+ \(\S+\))",  # unittest
    r" *--- FAIL: (\S+)",  # go
    r"test (\S+) \.\.\. FAILED",  # cargo
    r" *not ok \d+ (?:- )?(?!.*# TODO)(.+)",  # TAP
    r" *\u25cf (?!Console$)(.+)",  # jest
    r" FAIL  (.+ > .+)",  # vitest
    r" *\u2716 (.+) \([\d.]+ms\)$",  # node --test
    r"  \d+\) (.+)",  # mocha
    r"  Failed (.+?)(?: \[[<\d][ \w]*\])?\n  Error Message:",  # dotnet, with VSTest
    r" +Failed (\S+) \[",
    r"failed (.+) \((?:\d+[a-z]+ ?)+\)$",  # dotnet, with Microsoft.Testing.Platform
    r"((?:/|[A-Z]:\\)[^\n(]*)\(\d+,\d+\): error ",  # MSBuild, whose paths are whole and may hold spaces
    r" *([^\s:(]+)[:(]\d+(?:[:,]\d+)?\)?(?::| -) (?:error|[A-Z]+\d+)\b",  # mypy, pyright, flake8, tsc, compilers
    r"(?:[A-Z]+\d+ |error\b).*\n +--> ([^\s:]+):",  # ruff, rustc
    r" +\d+:\d+ +error .* (\S+)$",  # eslint
)))  # fmt: skip
_FIRST = r"(?m)^=+ (?:FAILURES|ERRORS) =+$|^---- \S+ stdout ----$"


def failures(text: str) -> tuple[str, ...]:
    """Each failed test by its name, and each error of a linter or compiler by its file or rule."""
    names = (found[found.lastindex or 0].strip()[:200] for found in re.finditer(_FAILURE, text))
    return tuple(names)[:MAX_FAILURES]


def newly_failing(before: Sequence[str], after: Sequence[str]) -> list[str]:
    """The failures that are new. There is no telling if the earlier list is empty or was cut."""
    return list(Counter(after) - Counter(before)) if 0 < len(before) < MAX_FAILURES else []


def digest(text: str, limit: int, size: int) -> str:
    """At most `limit` characters, without passing tests and other noise: the first failure, and the end."""
    text = re.sub(_FOREIGN_FRAMES, r"\1", re.sub(_PASSES, "", text)).strip("\n")
    if re.search(_FAILURE, text):  # Otherwise the warnings may be what failed.
        text = re.sub(_WARNINGS, "", text)
    if len(text) <= limit:
        return text
    note = f"\n[cut: the whole output is {size:,} bytes]\n"
    room = max(0, limit - len(note))
    first = re.search(_FIRST, text) or re.search(_FAILURE, text)
    if first and limit // 8 < first.start() < len(text) - room // 2:
        # The line before a failure often names its test.
        text = "[...]\n" + text[text.rfind("\n", 0, first.start() - 1) + 1 :]
        if len(text) <= limit:
            return text
    # Whole lines, or at least words: the two halves of a cut secret would no longer be recognised and masked.
    partial = r"^(?:.{0,200}\n|\S{1,500})"
    head = re.sub(partial, "", text[: room // 2][::-1])[::-1]
    tail = re.sub(partial, "", text[len(text) - (room - room // 2) :])
    return (head + note + tail)[:limit]
