"""What each subagent is told, against the referee with real files and checks, and no host."""

import itertools
import os
import re

import pytest

from wevr_core.project import Result, git
from wevr_core.runtime import checking, evidence
from wevr_core.runtime.referee import Referee
from wevr_core.runtime.world import Call, Host, World
from wevr_core.testing import assemble
from wevr_core.testing.stage import put

pytestmark = pytest.mark.skipif(os.name == "nt", reason="POSIX shell lines")
IDS = (f"id{number}" for number in itertools.count())


class Play:
    def __init__(self, root, primary, check):
        put(root, {"app.py": "x = 1\n", "check.sh": check})
        git(root, "init", "-q")
        git(root, "add", "-A")
        assembly = assemble(f"wevr_{primary}", settings='[checks]\ntest = "sh check.sh"\n')
        self.root, self.primary, self.referee = root, primary, Referee(World(assembly, root.resolve(), Host()))
        self.referee.message("main", primary, "See to the greeting")
        self.desk = self.referee.desk("main", primary)

    def step(self, role, reply="Done.", edits=None, shell=None):
        """Play a step that changes files with its tools or its shell. Returns its hand-over, by title."""
        call = Call(next(IDS), "subagent", "delegate", agent=f"{self.primary}-{role}")
        told = self.referee.message(call.id, call.agent, self.referee.before("main", self.primary, call).ticket)[0]
        for path in edits or ():
            self.referee.before(call.id, call.agent, Call(next(IDS), "write", "write", paths=[path]))
        put(self.root, (edits or {}) | (shell or {}))
        self.referee.after("main", self.primary, call, reply)
        return dict(re.findall(r'(?s)<handover of="(.*?)">\n(.*?)\n</handover>', told))

    def choose(self, label):
        self.referee.before("main", self.primary, call := Call(next(IDS), "question", "ask"))
        self.referee.after("main", self.primary, call, "", [[label]])


def build(root, check):
    play = Play(root, "compose", check)
    play.step("researcher", "VERDICT: SIMPLE")
    play.choose("Build directly")
    return play


def fix(root, check):
    play = Play(root, "debug", check)
    play.choose("Investigate")
    play.first = play.step("inspector", "VERDICT: CONFIRMED")
    play.choose("Apply the fix")
    return play


def test_what_the_checks_write_is_no_change_and_no_reason_to_run_them_again(tmp_path):
    play = build(tmp_path, "echo $$ >> test.log")
    play.step("coder", edits={"app.py": "x = 2\n"}, shell={"test.log": "coder"})
    diff = play.step("tester", "VERDICT: PASS", shell={"test.log": "tester"})["the changes so far"]
    assert "+x = 2" in diff and "test.log" not in diff
    play.step("reviewer", "VERDICT: PASS")
    assert play.desk.run.node == "reporter" and len(play.desk.world.store.events("checks")) == 2
    report = evidence.render(play.desk)
    assert "Written while the checks ran: test.log" in report and "Changed since" not in report


@pytest.mark.parametrize("path", ["app.py", "new.py"])
def test_source_that_a_check_rewrites_is_still_guarded(tmp_path, path):
    play = build(tmp_path, f"if grep -q ugly {path}; then echo tidy > {path}; fi")
    play.step("coder", edits={path: "ugly\n"})
    assert "+tidy" in play.step("tester", "VERDICT: PASS", shell={path: "mine\n"})["the changes so far"]
    assert play.desk.run.hold.items == (path,)


def test_a_new_failure_in_a_check_that_was_red_goes_back_to_the_writer(tmp_path):
    play = fix(tmp_path, "echo FAILED t.py::old; grep -q 2 app.py && echo FAILED t.py::new; exit 1")
    play.step("fixer", edits={"app.py": "x = 2\n"})
    told = play.step("fixer", edits={"app.py": "x = 3\n"})
    results = told["the project's checks, run by Wevr before and after your step, which sent the work to you"]
    assert "these failures are new: t.py::new\n" in results
    assert play.desk.run.hold.kind == "red"


def test_failures_that_the_user_accepted_are_not_printed_again(tmp_path):
    play = build(tmp_path, "echo FAILED t.py::old; exit 1")
    assert "t.py::old" in str(play.step("coder"))
    play.choose("Go on, leave them red")
    told = str(play.step("tester"))
    assert "the user accepted that" in told and "t.py::old" not in told


def test_debugs_agents_get_the_commands_the_patch_and_the_results(tmp_path, monkeypatch):
    monkeypatch.setattr(checking, "SLOW", 0)
    play = fix(tmp_path, "! grep 2 app.py")
    assert play.first["the project's checks, not yet run"] == "- sh check.sh"
    told = play.step("fixer", edits={"app.py": "x = 2\n"})
    assert "the changes so far" not in told | play.first
    assert re.search(r"passed in \d+ s", told["the project's checks, run by Wevr before and after your step"])
    assert "+x = 2" in play.step("fixer", edits={"app.py": "x = 3\n"})["the changes so far"]
    told = play.step("reporter")
    assert told["the project's checks, run by Wevr"] == "- sh check.sh: passed" and "attempt" not in told["your brief"]


def test_the_user_hears_what_to_do_about_a_suite_that_is_too_slow(tmp_path, monkeypatch):
    monkeypatch.setattr(checking, "run_check", lambda check, *_, **__: Result(check, "timeout", "", 600))
    play = build(tmp_path, "")
    play.step("coder")
    question = play.referee.before("main", "compose", Call("ask", "question", "ask")).text
    assert "Timed out: sh check.sh" in question and "limits.check_seconds" in question


def test_the_user_hears_which_tests_were_red_before_the_run(tmp_path):
    play = build(tmp_path, "for n in 1 2 3 4 5 6 7; do echo FAILED a.py::t$n; done; false")
    play.step("coder")
    question = play.referee.before("main", "compose", Call("ask", "question", "ask")).text
    assert "Failing: a.py::t1, " in question and "a.py::t5 and 2 more" in question


def test_the_tester_gets_its_earlier_failures_and_hears_that_nothing_changed(tmp_path):
    play = build(tmp_path, "true")
    play.step("coder")
    assert play.step("tester", "Empty input.\nVERDICT: FAIL")["the changes so far"] == "This run has changed no source."
    play.step("coder")
    assert "Empty input." in play.step("tester")["compose-tester, your earlier result: FAIL"]


def test_one_changed_line_is_shown_among_hundreds_of_new_files(tmp_path):
    play = build(tmp_path, "true")
    added = {f"a/{number}.py": "y = 1\n" * 100 for number in range(250)}
    play.step("coder", shell=added | {"app.py": "x = 2\n"})
    diff = play.step("tester")["the changes so far"]
    assert diff.startswith("- app.py") and "-x = 1\n+x = 2" in diff
    assert all(path in diff for path in added) and len(diff) < 43_000


def test_the_patcher_sees_the_diff_that_the_auditor_judged(tmp_path):
    play = Play(tmp_path, "analyze", "true")
    play.choose("Start the scan")
    play.step("tracer", "F1. A flaw")
    play.choose("Patch all confirmed findings")
    play.step("patcher", edits={"app.py": "x = 2\n"})
    judged = play.step("auditor", "VERDICT: FAIL")["the changes so far"]
    assert "+x = 2" in judged and play.step("patcher")["the changes so far"] == judged


@pytest.mark.parametrize(
    ("agent", "terms"),
    [
        ("compose-researcher", ["Confirmed facts", "Inferred facts", "Unknowns", "Risks"]),
        ("debug-inspector", ["Iron Law", "PR Review", "Architecture Audit", "Tech Debt", "Test Quality"]),
        ("debug-inspector", [f"- {kind}{number} " for kind in "RT" for number in range(1, 7)]),
        ("analyze-tracer", ["WSTG", "OWASP", "Confirmed vuln", "Suspected vuln", "decay risks", "library"]),
        ("analyze-patcher", ["Ponytail"]),
        ("analyze-auditor", ["Gap List", "BLOAT List"]),
    ],
)
def test_each_method_reaches_its_agent_with_the_principles(agent, terms):
    prompt = assemble(f"wevr_{agent.partition('-')[0]}").members[agent].agent.prompt
    assert [term for term in [*terms, "the earlier wins", "any question for them"] if term not in prompt] == []
