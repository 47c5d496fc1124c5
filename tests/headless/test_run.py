"""What a run does, on the shared server."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from wevr_core.host.client import Server
from wevr_core.testing import Failure, shell


def test_an_audit_runs_unattended_with_its_goal_as_typed(stage, wevr_run):
    project = stage.project()
    goal = 'Audit --request=x workflow=debug "it\'s" $1 !`touch ran`\n  @README.md'
    script = {"analyze-auditor": ["F1 is real.\nVERDICT: FAIL"]}
    done = wevr_run(
        project, "analyze", goal, "--approve", "scan", "--approve", "Findings?=audit", "--json", script=script
    )
    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 0, done
    assert project.steps == ["analyze-tracer", "analyze-auditor", "analyze-reporter"] and project.status == "done"
    assert goal in project.of("analyze-tracer")[0].prompt and not (project.root / "ran").exists()
    answers = [(e["data"]["answer"], e["data"]["preapproved"]) for e in events if e["kind"] == "answer"]
    assert answers == [("Start the scan", True), ("Audit only", True)]
    result = events[-1]["data"]
    assert result["outcomes"]["analyze-auditor"] == "FAIL" and (project.root / result["documents"][0]).is_file()


@pytest.mark.parametrize("line", [2], indirect=True)
def test_an_approval_answers_once(stage, wevr_run):
    project = stage.project({"wevr.toml": "[limits]\nattempts = 1\n"})
    script = {"compose-tester": lambda turn: "Broken.\nVERDICT: FAIL"}
    done = wevr_run(project, "compose", "Add a greeting", "--approve", "build", "--approve", "stuck", script=script)
    assert done.returncode == 3 and "waits at stuck. Each --approve answers once" in done.stderr, done
    assert project.steps.count("compose-coder") == 2


def test_a_permission_request_fails_at_once(stage, wevr_run):
    project = stage.project({"opencode.json": json.dumps({"permission": {"bash": "ask"}})})
    script = {"compose-coder": [shell("touch made")]}
    done = wevr_run(project, "/wevr-start", "compose Add a greeting", "--approve", "build", script=script)
    assert done.returncode == 1 and "needs permission" in done.stderr and "touch made" in done.stderr, done
    assert not (project.root / "made").exists() and project.status == "running"


def test_a_failing_primary_model_is_a_failure_with_its_reason(stage, wevr_run, monkeypatch):
    late, error = [""], Server.error  # The first look comes before OpenCode has stored it.
    monkeypatch.setattr(Server, "error", lambda *given: late.pop() if late else error(*given))
    monkeypatch.setattr(Server, "busy", lambda *_: [])  # So short a turn can fall between two looks.
    done = wevr_run(stage.project(), "compose", "Add a greeting", script={"compose": lambda turn: Failure(401)})
    assert done.returncode == 1 and "Scripted failure 401" in done.stderr and "--resume" in done.stderr, done


def test_a_run_that_is_going_on_in_opencode_is_not_taken_over(stage, wevr_run):
    project, tries = stage.project(), []

    def take_over(question):
        tries.append(wevr_run(project, "--resume", project.events("started")[0].run, "--approve", "build"))

    project.say("compose", "Add a greeting", answers=[take_over])
    assert tries[0].returncode == 1 and "going on in OpenCode" in tries[0].stderr, tries
    assert project.steps == ["compose-researcher"]


def test_the_server_wants_its_password_even_after_the_bridge_has_hidden_it(stage):
    server = stage.project().server
    assert "wevr-start" in server.commands()
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("GET", "/api/session" if stage.line == 2 else "/session")
        assert connection.getresponse().status == 401
