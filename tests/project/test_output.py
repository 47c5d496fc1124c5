import random

import pytest

from wevr_core.project.output import MAX_FAILURES, digest, failures, newly_failing

# Each tool's passing line, its failing one, and the failure's name. `#` stands for a number that edits can shift.
TOOLS = [
    ("..F.s [ #%]", "FAILED tests/test_a.py::test_b[x] - assert # == 2", "tests/test_a.py::test_b[x]"),
    ("test_a (t.T.test_a) ... ok", "FAIL: test_b (t.T.test_b)", "test_b (t.T.test_b)"),
    ("--- PASS: TestA (0.#s)", "--- FAIL: TestB (0.#s)", "TestB"),
    ("test a ... ok", "test m::b ... FAILED", "m::b"),
    ("ok # is fine", "not ok # is equal", "is equal"),
    ("  \u2713 adds (# ms)", "  \u25cf sum \u203a adds", "sum \u203a adds"),
    (" \u2713 a.test.ts (#)", " FAIL  b.test.ts > sum > adds", "b.test.ts > sum > adds"),
    ("\u2714 adds (#ms)", "\u2716 divides (#.1ms)", "divides"),
    ("    \u2714 adds", "  #) sum", "sum"),
    ("", "  Failed App.Tests.Adds [# ms]", "App.Tests.Adds"),
    ("", "  Failed App.Sums(a: 1, b: [2, 3]) [< # ms]\n  Error Message:", "App.Sums(a: 1, b: [2, 3])"),
    ("", "  Failed Adds two numbers\n  Error Message:", "Adds two numbers"),
    ("", "failed Sums (1,2) (1s 0#ms)", "Sums (1,2)"),
    ("", "/my app/Calc.cs(#,5): error CS1002: ; expected [/my app/Lib.csproj]", "/my app/Calc.cs"),
    ("", "src/a.py:#: error: Bad type  [misc]", "src/a.py"),
    ("", "  /app/a.py:#:5 - error: Bad type", "/app/a.py"),
    ("", "./a.py:#:1: E302 expected 2 blank lines", "./a.py"),
    ("", "src/a.ts(#,5): error TS2322: Bad type", "src/a.ts"),
    ("", "F401 [*] `os` imported but unused\n --> a.py:#:8", "a.py"),
    ("", "error[E0308]: mismatched types\n  --> src/lib.rs:#:8", "src/lib.rs"),
    ("", "  #:7  error  'a' is never used  no-unused-vars", "no-unused-vars"),
]


@pytest.mark.parametrize(("passing", "failing", "name"), TOOLS)
def test_a_failure_is_named_and_shown_wherever_it_stands(passing, failing, name):
    rng = random.Random(name)
    for _ in range(5):
        lines = [passing, "ERROR 12:00:# in a log", "a.py:#: note: see here"] * 300
        lines.insert(rng.randrange(len(lines)), failing)
        text = "\n".join([*lines, "The end"]).replace("#", number := str(rng.randrange(1, 99)))
        assert failures(text) == (name,)
        shown = digest(text, 1000, len(text))
        assert len(shown) <= 1000 and shown.endswith("The end") and failing.replace("#", number) in shown
        assert not passing or passing.replace("#", number) not in shown


def test_only_the_failing_test_of_a_tape_run_is_shown_with_the_projects_own_frames():
    top, own = "  at check (/app/node_modules/lib/a.js:1:2)\n", "  at parse (/app/index.js:3:4)\n"
    runner = "  at Test.run (/app/node_modules/tape/test.js:5:6)\n  at node:internal/timers:7:8\n"
    fine, end = "# adds\nok 1 equal\nok 2 equal\n" * 200, "\n1..802\n# fail  1"
    text = f"{fine}# divides\nok 401 equal\nnot ok 402 equal\n{top}{runner}{own}{runner}{fine}{end}"
    assert digest(text, 1000, len(text)) == f"# divides\nnot ok 402 equal\n{top}{own}{end}"


def test_eslints_errors_keep_their_file_and_its_warnings_show_only_if_nothing_else_failed():
    warnings, error = "   5:13  warning  No magic number: 0  no-magic-numbers\n" * 99, "  20:7  error    Bad  quotes\n"
    text = f"/app/a.js\n{warnings}\n/app/b.js\n{warnings}{error}{warnings}\n298 problems"
    assert digest(text, 1000, len(text)) == f"/app/b.js\n{error}\n298 problems"
    assert digest(text.replace(error, ""), 1000, len(text)).startswith("/app/a.js\n   5:13  warning")


def test_a_failure_is_new_only_against_a_whole_list():
    assert newly_failing(["a", "b"], ["a", "a", "c"]) == ["a", "c"]
    assert newly_failing(["a", "b"], ["b"]) == newly_failing([], ["a"]) == []
    assert newly_failing(["a"] * MAX_FAILURES, ["b"]) == []
