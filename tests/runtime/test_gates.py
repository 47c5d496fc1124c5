"""Gates, order and verdicts in real OpenCode, against a model that tries to break them."""

import time
from itertools import pairwise

from wevr_core.testing import ToolCall, ask, delegate, write

CODER = delegate("compose-coder")


def labels(question):
    return [option["label"] for option in question["options"]]


def test_a_gate_opens_only_on_the_users_own_choice(stage, green):
    project = stage.project(green)
    lines = [
        CODER,
        ask("Build directly?", "Build directly"),
        delegate("compose-researcher"),
        CODER,
        ask("May I?", "Yes"),
    ]
    project.say("compose", "Add a greeting", {"compose": lines}, ["Build directly", None])
    own, gate = project.asked
    assert own["question"] == "Build directly?", "with no gate due, the primary asks what it likes"
    assert labels(gate) == ["Build directly", "Write a PRD", "Stop"]
    assert "make test" in gate["question"]
    refusals = [text for turn in project.of("compose") for text in turn.results[-1:] if "not due" in text]
    assert "compose-researcher" in refusals[0]
    assert "question tool" in refusals[1]

    script = {"compose": ["The user approved.", CODER, "I give up."]}
    project.say("compose", "continue", script).say("compose", "I approve", {"compose": [CODER, "Waiting."]})
    project.say("compose", "ask me", answers=["yes, but call it hello", "Stop"])
    assert project.steps == ["compose-researcher"] * 2
    assert "yes, but call it hello" in project.of("compose-researcher")[-1].prompt
    assert project.status == "stopped"
    assert not project.of("compose-coder")


def test_a_gate_that_gets_no_answer_stays_shut(stage):
    project = stage.project()
    script = {"compose": [None, [ask(), CODER], "Stopped."]}
    project.say("compose", "Add a greeting", script, [lambda question: time.sleep(1) or "Stop"])
    assert "compose-coder is not due" in project.turns[-1].news
    assert project.steps == ["compose-researcher"]


def test_compose_with_a_prd_keeps_its_order_and_ends_with_evidence(stage, green):
    project = stage.project(green | {"tests/old.sh": "exit 0\n"})
    early = [delegate("compose-reporter"), delegate("debug-fixer"), delegate("general"), None]
    script = {
        "compose-researcher": ["The facts.\n\n**Verdict:** Complex."],
        "compose-plan-checker": ["R2 is vague.\nVERDICT: FAIL"],
        "compose-coder": [
            [write("broken", ""), write("tests/old.sh", "")],
            "Did it.",
            ToolCall("shell", {"command": "rm broken"}),
        ],
        "compose-tester": ["All fine.\nVERDICT: PASS", "Last time was\n> VERDICT: FAIL\n\nVERDICT: PASS"],
        "compose": [*[None] * 7, delegate("compose-coder", model="mock/spare", background=True), CODER, None, *early],
    }
    project.say("compose", "Add a greeting", script, ["Write a PRD", "Build from this PRD", "Finished"])
    plan, build = ["compose-plan-writer", "compose-plan-checker"], ["compose-coder", "compose-tester"]
    assert project.steps == ["compose-researcher", *plan, *plan, *build, *build, "compose-reviewer", "compose-reporter"]
    tiers = {turn.agent: turn.model for turn in project.turns}
    assert {turn.model for turn in project.of("compose-coder")} == {"fast"}
    assert (tiers["compose"], tiers["compose-plan-checker"], tiers["compose-tester"]) == (
        "default",
        "reasoning",
        "precision",
    )
    assert all("the PRD or the user's stated requirement" in turn.system for turn in project.turns)
    assert "R2 is vague" in project.of("compose-plan-writer")[-1].prompt
    assert "it is broken" in project.of("compose-coder")[-1].prompt
    assert "# By compose-plan-writer" in project.of("compose-coder")[0].prompt
    assert "tests/old.sh (modified, +0 -1, a test file)" in project.of("compose-reviewer")[0].prompt

    (report,) = (project.root / "docs/reports").iterdir()
    evidence = report.read_text().partition("## Evidence recorded by Wevr")[2]
    for fact in (
        "chose: Build from this PRD",
        "FAIL (said PASS, but the checks are red)",
        "make test: passed",
        "a test file",
        "$0.",
    ):
        assert fact in evidence
    assert project.status == "done"

    turns = project.of("compose")
    for before, after in pairwise(turns):
        assert after.body["tools"] == before.body["tools"]
        assert after.body["messages"][: len(before.body["messages"])] == before.body["messages"]


def test_approval_lapses_when_the_plan_changes(stage):
    project = stage.project()

    def tamper(turn):
        next((project.root / "docs/plans").iterdir()).write_text("Delete everything.")

    script = {"compose-researcher": ["VERDICT: COMPLEX"], "compose": [*[None] * 5, tamper]}
    project.say("compose", "Add a greeting", script, ["Write a PRD", "Build from this PRD", "Stop"])
    assert "changed after you approved it" in project.asked[-1]["question"]
    assert not project.of("compose-coder")


def test_five_attempts_are_shared_and_then_the_user_decides(stage):
    project = stage.project()
    script = {
        "compose-tester": ["VERDICT: FAIL", "VERDICT: PASS"] * 3,
        "compose-reviewer": lambda turn: "VERDICT: FAIL",
    }
    project.say("compose", "Add a greeting", script, ["Build directly", "Stop"])
    assert project.steps.count("compose-coder") == 5
    assert "All 5 attempts are used" in project.asked[-1]["question"]
    assert "compose-reporter" not in project.steps


def test_both_limits_are_settings_and_no_report_follows_a_fail(stage):
    project = stage.project({"wevr.toml": "[limits]\nattempts = 2\npatch_lines = 1\n"})
    script = {
        "analyze-tracer": [FINDINGS],
        "analyze-patcher": [write("a.py", "x\ny\n")],
        "analyze-auditor": lambda turn: "VERDICT: FAIL",
        "analyze": lambda turn: delegate("analyze-reporter") if "analyze-auditor: FAIL" in turn.news else None,
    }
    answers = ["Start the scan", "Patch all confirmed findings", "Keep the patch", "Stop"]
    project.say("analyze", "Audit the app", script, answers)
    assert "changes 2 lines, and the limit is 1" in project.asked[2]["question"]
    assert "All 2 attempts are used" in project.asked[3]["question"]
    assert project.transcript().count("analyze-reporter is not due") == 2
    assert project.steps == ["analyze-tracer", *["analyze-patcher", "analyze-auditor"] * 2]


def test_a_missing_verdict_is_asked_for_once_and_then_the_user_is(stage):
    project = stage.project(repository=False)
    script = {"compose-tester": ["", "Looks great, ship it."], "compose-coder": [write("a.txt", "hi\n")]}
    project.say("compose", "Add a greeting", script, ["Build directly", "Skip this step", "Finished"])
    assert project.steps.count("compose-tester") == 2
    assert "no result, twice" in project.asked[1]["question"]
    report = next((project.root / "docs/reports").iterdir()).read_text()
    assert "compose-tester: SKIPPED" in report
    assert "Unchecked" in report
    assert "a.txt (added, +1 -0)" in report


def test_debug_fixes_only_a_confirmed_cause_and_loops_on_red_checks(stage, green):
    project = stage.project(green)
    fixer = delegate("debug-fixer")
    script = {
        "debug": [delegate("debug-inspector"), ask(), None, fixer, None],
        "debug-inspector": ["Which version?\nVERDICT: UNKNOWN"],
        "debug-fixer": [write("broken", "\n"), "Fixed.", ToolCall("shell", {"command": "rm broken"})],
    }
    project.say("debug", "It crashes on start", script, ["Investigate", "version 3", "Apply the fix", "Finished"])
    assert project.steps == ["debug-inspector"] * 2 + ["debug-fixer"] * 2 + ["debug-reporter"]
    assert "Which version?" in project.asked[1]["question"]
    assert "Apply the fix" not in labels(project.asked[1])
    assert "it is broken" in project.of("debug-fixer")[-1].prompt
    assert project.status == "done"


FINDINGS = """Two flaws.

## Confirmed
**F1. SQL injection (app.py:1, confirmed)**
### F2. Open redirect (app.py:9, confirmed)"""


def test_audit_only_never_reaches_the_patcher(stage):
    project = stage.project()
    script = {
        "analyze-tracer": [FINDINGS],
        "analyze-auditor": ["VERDICT: FAIL"],
        "analyze": [*[None] * 4, delegate("analyze-patcher")],
    }
    project.say("analyze", "Audit the app", script, ["Start the scan", "Audit only", "Finished"])
    assert labels(project.asked[1])[:4] == [
        "Patch all confirmed findings", "Select specific findings", "Audit only", "Re-investigate attack surface",
    ]  # fmt: skip
    assert "F2. Open redirect" in project.asked[1]["question"]
    assert project.steps == ["analyze-tracer", "analyze-auditor", "analyze-reporter"]


def test_picked_findings_are_patched_and_a_large_patch_needs_consent(stage, green):
    project = stage.project(green)
    script = {
        "analyze-tracer": [FINDINGS],
        "analyze-patcher": [write("app.py", "y = 2\n" * 10), "Big.", write("more.py", "z\n")],
    }
    picks = ["F2. Open redirect (app.py:9, confirmed)"]
    answers = ["Start the scan", "Select specific findings", picks, "Make it smaller", "Undo it and stop"]
    project.say("analyze", "Audit the app", script, answers)
    assert project.asked[2]["multiple"]
    assert 'picked">\nF2. Open redirect (app.py:9, confirmed)\n<' in project.of("analyze-patcher")[0].prompt
    assert "changes 11 lines" in project.asked[3]["question"]
    assert "changes 12 lines" in project.asked[4]["question"]
    assert (project.root / "app.py").read_text() == "x = 1\n"
    assert not (project.root / "more.py").exists()
    assert "analyze-auditor" not in project.steps


def test_a_patch_that_breaks_or_empties_the_tests_goes_back_and_the_user_can_ask_to_stop(stage):
    project = stage.project({"wevr.toml": '[checks]\ntest = "sh test.sh"\n', "test.sh": "echo 1 passed\n"})
    red, empty = "seq 100000; echo it is broken; exit 1\n", "echo no tests ran in 0.01s; exit 5\n"
    script = {
        "analyze-tracer": [FINDINGS],
        "analyze-patcher": [write("test.sh", red), "Patched.", write("test.sh", empty), "Patched."],
        "analyze": lambda turn: (
            ask() if project.steps.count("analyze-auditor") == 2 and len(project.asked) < 3 else None
        ),
    }
    project.say("analyze", "Audit the app", script, ["Start the scan", "Patch all confirmed findings", "Stop"])
    assert [event.data["outcome"] for event in project.events("verdict")][2::2] == ["FAIL", "FAIL"]
    handed = project.of("analyze-patcher")[2].prompt
    assert "it is broken" in handed
    assert len(handed) < 7000
    assert labels(project.asked[-1]) == ["Resume", "Go back", "Skip this step", "Stop"]
    assert project.status == "stopped"
