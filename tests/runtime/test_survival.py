"""A run never traps the user, and outlives whatever happens to the host."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest

from wevr_core.project import repository_id
from wevr_core.testing import Failure, Script, Stage, delegate, read, write


def referees(stage):
    """The Python processes that this stage's OpenCode has started."""
    listed = subprocess.run(
        ["pgrep", "-P", str(stage.server.process.pid), "-f", "wevr_core.host.server"], capture_output=True
    )
    return [int(pid) for pid in listed.stdout.split()]


def test_the_user_can_go_back_skip_resume_and_stop(stage):
    project = stage.project()
    assert "No run" in project.command("wevr-stop")
    project.say("compose", "Add a greeting")
    assert "cannot be skipped" in project.command("wevr-skip")
    assert "go back to: researcher" in project.command("wevr-back", "!`touch injected` @README.md")
    assert not (project.root / "injected").exists()
    quiet = {"compose": lambda turn: "Hm." if "subagent compose-coder" in turn.news else None}
    project.command("wevr-back", script=quiet, answers=["Build directly"])
    assert project.steps == ["compose-researcher"] * 2
    project.command("wevr-skip", script={"compose-tester": ["VERDICT: BLOCKED"]})
    assert project.steps[2:] == ["compose-tester"]
    project.command("wevr-resume")
    assert project.asked[-1] == project.asked[-2]
    requests = len(project.turns)
    assert "stopped" in project.command("wevr-stop")
    assert (project.status, len(project.turns)) == ("stopped", requests)


def test_stop_works_while_a_writer_is_at_work(stage):
    project = stage.project()

    def interrupt(turn):
        project.server.command(project.session, "wevr-stop")
        return write("late.py", "")

    project.say("compose", "Add a greeting", {"compose-coder": [interrupt]}, ["Build directly"])
    project.attend(until=lambda: project.status == "stopped", seconds=30)
    assert not (project.root / "late.py").exists()


def test_a_run_survives_esc_compaction_a_reload_a_killed_referee_and_a_restart(stage):
    project, hanging = stage.project(), threading.Event()

    def hang(turn):
        project.server.abort(project.session)
        hanging.wait(1)

    script = {"compose-tester": ["VERDICT: FAIL"] * 2, "compose-coder": [None, None, hang]}
    project.say("compose", "Add a cheerful greeting", script, ["Build directly"])
    assert project.steps.count("compose-coder") == 3
    assert "not finished" not in project.transcript(), "Esc is not answered with a nudge"

    project.server.compact(project.session, "mock/default")
    project.attend().server.reload()
    stage.restart()

    def kill(turn):
        for pid in referees(stage):
            os.kill(pid, signal.SIGKILL)
        return write("a.py", "")

    seen = len(project.turns)
    project.say("compose", "go on", {"compose-coder": [kill], "compose-tester": lambda turn: "VERDICT: FAIL"}, ["Stop"])
    assert "'Add a cheerful greeting' is at coder (attempt 3, approved)" in project.turns[seen].news
    told = project.turns[seen].body["messages"]
    assert project.of("compose")[-1].body["messages"][: len(told)] == told, "the note stays where it was"
    assert (project.root / "a.py").exists()
    assert project.steps.count("compose-tester") == 5
    assert "All 5 attempts" in project.asked[-1]["question"]


def test_a_prompt_sent_straight_after_a_reload_is_guarded_and_finds_its_run(stage):
    project = stage.project({"opencode.json": '{"permission": "allow", "agent": {"compose": {"model": "mock/fast"}}}'})
    project.say("compose", "Add a greeting").server.reload()
    seen = len(project.turns)
    project.say("compose", "go on", {"compose": [[write("a.py", ""), delegate("compose-coder")]]}, ["Stop"])
    assert "'Add a greeting' is at build?" in project.turns[seen].news
    assert "compose-coder is not due" in project.turns[seen + 1].news
    assert not (project.root / "a.py").exists()


def test_esc_ends_a_slow_check_and_the_run_goes_on(stage):
    project = stage.project(
        {"wevr.toml": '[checks]\ntest = "test -e slow || exit 0; echo $$ > ../pid; exec sleep 100"\n'}
    )
    pid = project.root.parent / "pid"
    project.script = Script({"compose-coder": [write("slow", "")]})
    project.server.send(project.session, "Add a greeting", "compose")
    while not (asked := project.server.questions()):
        time.sleep(0.05)
    project.server.answer(asked[0], [["Build directly"]])
    while not (pid.exists() and pid.read_text()):
        time.sleep(0.05)
    project.server.abort(project.session)
    (project.root / "slow").unlink()
    project.attend().say("compose", "go on", answers=["Finished"])
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)
    assert project.steps == [f"compose-{step}" for step in ("researcher", "coder", "tester", "reviewer", "reporter")]


def test_a_step_keeps_its_verdict_when_the_user_writes_to_another_agent_meanwhile(stage, monkeypatch):
    project = stage.project()

    def switch(turn):
        project.server.send(project.session, "A quick question", "build")
        time.sleep(1)
        return "VERDICT: SIMPLE"

    monkeypatch.setattr("wevr_core.testing.stage.NUDGE", 1)  # The stock agent is never nudged.
    project.say("compose", "Add a greeting", {"compose-researcher": [switch], "build": ["An answer."]})
    assert [event.data["outcome"] for event in project.events("verdict")] == ["SIMPLE"]


def test_a_mended_settings_file_is_taken_up_or_the_user_is_told_to_restart(stage):
    project = stage.project({"wevr.toml": "[limits]\nattempts = 'x'\n"})
    project.say("compose", "Hello", {"compose": ["Oh."]})
    assert "limits.attempts" in project.turns[0].news
    (project.root / "wevr.toml").write_text("[limits]\nattempts = 3\n")
    assert ("Then restart OpenCode" if stage.line == 1 else "No run") in project.command("wevr-resume")


@contextmanager
def damaged(file, text):
    whole = file.read_bytes()
    file.write_text(text)
    try:
        yield
    finally:
        file.write_bytes(whole)


def test_damage_to_wevrs_own_files_is_named_and_stops_only_its_agents(stage):
    project = stage.project()
    with damaged(stage.config_folder / "wevr/assembly.json", "{"):
        project.say("compose", "Hello", {"compose": [delegate("compose-researcher"), "Oh."]})
    assert "assembly.json is missing or changed. Run `wevr assemble`" in project.turns[-1].results[-1]
    assert not project.of("compose-researcher")
    if stage.line == 2:  # It reads the files again at each message until they are whole.
        with damaged(stage.config_folder / "wevr/rules.json", "{"):
            project.say("build", "Fix a typo", {"build": [write("a.py", ""), "Done."]})
            assert (project.root / "a.py").exists()
            assert "cannot be read" in project.say("compose", "Hello", {"compose": ["Oh."]}).turns[-1].news
        assert "No run" in project.command("wevr-resume")


def test_two_runs_in_one_repository_stay_apart(stage):
    project = stage.project()
    project.say("compose", "The first task", {"compose": [None, None, *["Later."] * 3]}, ["Build directly"])
    project.new_session()
    project.say("compose", "The second task", {"compose": [None, delegate("compose-coder"), None]})
    assert not project.of("compose-coder")
    assert "first task" not in project.of("compose-researcher")[-1].prompt


def test_a_circling_subagent_is_paused_and_can_go_on(stage):
    project = stage.project({"wevr.toml": "[limits]\nstep_calls = 3\n"})
    circle = [read(f"file-{number}") for number in range(5)]
    project.say("compose", "Add a greeting", {"compose-researcher": circle}, ["Go on", "Stop"])
    assert "cap of 3 tool calls" in project.asked[0]["question"]
    assert "Build directly?" in project.asked[1]["question"]
    assert len({turn.session for turn in project.of("compose-researcher")}) == 1, "it resumes with its context"


def test_spend_and_time_are_capped(stage):
    project = stage.project({"wevr.toml": "[limits]\nrun_spend = 0.001\nstep_minutes = 0.03\n"})
    script = {"compose-researcher": [lambda turn: time.sleep(4)]}
    project.say("compose", "Add a greeting", script, ["Go on", "Build directly", "Stop"])
    assert "limits.step_minutes" in project.asked[0]["question"] or "limits.run_spend" in project.asked[0]["question"]
    assert "limits.run_spend" in project.asked[-1]["question"]
    assert not project.of("compose-coder")


def test_a_rate_limit_leads_to_the_users_fallback_and_then_to_a_pause(stage):
    project = stage.project({"wevr.toml": '[tiers]\nreasoning = ["mock/reasoning", "mock/spare"]\n'})
    project.say("compose", "Add a greeting", {"compose-researcher": lambda turn: Failure(429)})
    models = [turn.model for turn in project.of("compose-researcher")]
    assert list(dict.fromkeys(models)) == ["reasoning", "spare"]
    assert len(models) <= 10
    assert "keeps failing" in project.asked[0]["question"]
    project.say("compose", "go on", answers=["Try again", "Stop"])
    assert [event.data["outcome"] for event in project.events("verdict")] == ["SIMPLE"]
    assert project.of("compose-researcher")[-1].model == "reasoning"


def test_the_users_own_agents_and_commands_keep_their_names(stage):
    mine = {
        "debug": {"prompt": "MINE", "description": "Mine"},
        "compose-researcher": {"model": "mock/spare"},
        "compose": {"model": "mock/fast"},
    }
    commands = {"wevr-stop": {"template": "My stop", "description": "Mine"}}
    project = stage.project({"opencode.json": json.dumps({"agent": mine, "command": commands})})
    project.say("debug", "Write it", {"debug": [write("a.py", ""), "Done."]})
    assert project.turns[0].system.startswith("MINE")
    assert (project.root / "a.py").exists()
    (project.root / "wevr.toml").write_text("[limits]\nattempts = 3\n")  # Line 2 loads the team again.
    project.say("wevr-debug", "It crashes", answers=["Investigate"])
    assert project.steps == ["debug-inspector"]
    assert "stopped" in project.command("wevr-wevr-stop")
    project.say("compose", "Add a greeting")
    assert (project.of("compose")[0].model, project.of("compose-researcher")[0].model) == ("fast", "spare")


def test_stock_agents_pay_nothing_and_ours_refuse_without_python(line, opencode_binary, tmp_path, monkeypatch):
    venv = tmp_path / "venv"
    venv.symlink_to(sys.prefix)
    monkeypatch.setattr(sys, "executable", str(venv / os.path.relpath(sys.executable, sys.prefix)))
    lax = {"task": "deny", "wevr_git": "allow", "*": "allow", "skill": "deny"}
    with Stage(line, tmp_path) as stage:
        projects = [
            stage.project(),
            stage.project({"opencode.json": json.dumps({"permission": lax})}),
            stage.project({"opencode.json": '{"agent": {"build": {"permission": {"*": "allow"}}}}'}),
        ]

        def first_requests():
            for project in projects:
                for agent in ("build", "plan"):
                    project.new_session()
                    turn = project.say(agent, "Fix a typo").turns[-1]
                    # OpenCode 2 adds plan's reminder now before and now after the user's message.
                    body = turn.body | {"messages": sorted(turn.body["messages"], key=json.dumps)}
                    yield json.dumps(body).replace(turn.session, "")

        with_wevr = list(first_requests())
        project = projects[0]
        project.new_session()
        script = {
            "compose-coder": [lambda turn: venv.unlink() or write("a.py", ""), "Oh."],
            "compose": [None, None, None, delegate("compose-tester"), "Oh."],
        }
        monkeypatch.setattr("wevr_core.testing.stage.NUDGE", 1)  # With no referee, none will come.
        project.say("compose", "Add a greeting", script, ["Build directly"])
        assert not (project.root / "a.py").exists()
        assert not project.of("compose-tester")
        assert all(words in project.turns[-1].results[-1] for words in ("referee is not running", str(venv)))
        project.say("build", "Fix a typo", {"build": [write("a.py", ""), "Done."]})
        assert (project.root / "a.py").exists()

        shutil.rmtree(stage.config_folder / "plugins")
        stage.restart()
        assert list(first_requests()) == with_wevr


def test_a_huge_reply_is_cut_and_a_server_error_is_no_verdict(stage):
    project = stage.project()
    huge = "Many facts.\n" + "A fact of some length, to fill a line.\n" * 260_000 + "VERDICT: SIMPLE"
    script = {"compose-researcher": [huge], "compose-tester": lambda turn: Failure(500)}
    project.say("compose", "Add a greeting", script, ["Build directly", "Stop"])
    assert "Many facts." in project.asked[0]["question"]
    assert max(turn.size for turn in project.turns) < 70_000
    assert "Scripted failure 500" in project.asked[1]["question"]
    assert [event.data["step"] for event in project.events("verdict")] == ["compose-researcher", "compose-coder"]


def test_files_that_cannot_be_compared_are_put_to_the_user_once_and_into_the_report(stage):
    project = stage.project()

    def spoil_the_snapshots(turn):
        (next(stage.home.glob(f".local/state/wevr/{repository_id(project.root)}/tree-*")) / "HEAD").unlink()
        return write("a.py", "x = 1\n")

    answers = ["Build directly", "Go on without comparing", "Finished"]
    project.say("compose", "Add a greeting", {"compose-coder": [spoil_the_snapshots]}, answers)
    assert (project.status, len(project.asked)) == ("done", 3)
    assert "could not be compared" in project.of("compose-reviewer")[0].prompt
    for text in project.asked[1]["question"], next(project.root.glob("docs/reports/*")).read_text():
        assert "could not be compared" in text and "not a git repository" in text
