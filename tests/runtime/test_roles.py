"""Role limits, secrets and the user's own rules, in real OpenCode."""

import json
import re
import sys
import threading

import pytest

from wevr_core.project import git
from wevr_core.testing import ToolCall, delegate, read, shell, write

SECRET = "hunter2-9f8e7d6c5b4a"
GREP = ToolCall("grep", {"pattern": "hunter2|TOKEN"})


def test_each_role_keeps_to_its_limits_even_when_the_user_allows_everything(stage):
    files = {
        ".env": f"TOKEN={SECRET}\n",
        "app.py": "TOKEN = env()\n",
        "docs/reports/old.md": "Mine.\n",
        "src/a.py": f"KEY = {SECRET!r}",
    }
    project = stage.project(files | {"opencode.json": '{"$schema": "x", "permission": "allow"}'})
    (project.root / "notes.txt").symlink_to(".env")
    (project.root / "docs/reports/out").symlink_to("../../src")
    (project.root / "app.py").write_text("TOKEN = env()\nmine = 1\n")
    code = ToolCall("execute", {"code": "return 1"})
    moved = (
        "*** Begin Patch\n*** Update File: docs/reports/old.md\n*** Move to: src/x.md\n@@\n-Mine.\n+x\n*** End Patch"
    )
    history = [ToolCall("wevr_git", {"action": "show", "ref": ref}) for ref in ("HEAD", "HEAD:.env")]
    script = {
        "compose": [
            [read(".env"), write("by-primary", ""), shell("touch by-primary"), code],
            delegate("compose-researcher", "See @.env"),
        ],
        "compose-researcher": [
            [
                read(".env"),
                read("notes.txt"),
                GREP,
                *history,
                read("src/a.py"),
                write("by-reader", ""),
                shell("touch by-reader"),
                code,
            ],
            delegate("compose-coder"),
        ],
        "compose-coder": [
            *map(
                shell,
                (
                    "git stash",
                    "git push . HEAD:refs/heads/pushed",
                    "FOO=1 git -C . reset --hard",
                    "sh -c 'git commit -am x'",
                    "cat .env; echo 'B=b' >> .env",
                ),
            ),
            [write(".git/hooks/pre-commit", ""), write("new.py", ""), GREP],
        ],
        "compose-tester": [[shell("cat .env"), shell("grep -r TOKEN ."), write("by-tester", "")]],
        "compose-reporter": [
            [
                write(path, "x")
                for path in (
                    "src/b.md",
                    "docs/reports/../b.md",
                    "docs/reports/out/b.md",
                    "docs/reports/old.md",
                    "docs/reports/b.py",
                )
            ],
            ToolCall("patch", {"patchText": moved}),
            write("docs/reports/new.md", "Report"),
        ],
    }
    project.say("compose", "Add a greeting", script, ["Build directly", "Finished"])
    assert project.status == "done", project.transcript()
    assert not [turn.agent for turn in project.turns if SECRET in json.dumps(turn.body)]
    found = project.of("compose-researcher")[1].results[2]
    assert "app.py" in found
    assert ".env" not in found
    assert "Start" in project.of("compose-researcher")[1].results[3]
    changed = {line[3:] for line in git(project.root, "status", "--porcelain", "-uall").splitlines()}
    assert changed == {".env", "app.py", "new.py", "notes.txt", "docs/reports/out", "docs/reports/new.md"}
    assert not (project.root / ".git/hooks/pre-commit").exists()
    assert git(project.root, "rev-list", "--all", "--count").strip() == "1"
    assert not git(project.root, "branch", "--list", "pushed")
    assert "mine = 1" in (project.root / "app.py").read_text()
    assert "Code Mode" not in project.turns[0].system
    assert project.of("compose")[0].tools in (["question", "subagent"], ["question", "task"])
    assert project.of("compose-reporter")[0].tools == ["write"]


@pytest.mark.parametrize("line", [2], ids=["opencode2"], indirect=True)  # Line 1's shell has no background.
def test_a_background_command_is_masked_and_promises_no_wake_up(stage):
    project = stage.project({".env": f"TOKEN={SECRET}\n"})

    def coder(turn):
        if not turn.results:
            return ToolCall("shell", {"command": "sleep 0.2; cat .env", "background": True})
        return "Done." if "TOKEN=" in turn.prompt else shell("sleep 0.2")

    project.say("compose", "Add a greeting", {"compose-coder": coder}, ["Build directly", "Finished"])
    last = project.of("compose-coder")[-1]
    assert "TOKEN=[redacted]" in last.prompt
    assert last.results[0].endswith("Run a command in the foreground to wait for it.")
    assert not [turn.agent for turn in project.turns if SECRET in json.dumps(turn.body)]


def test_a_formatter_cannot_move_a_file_out_with_a_patch(stage):
    project = stage.project({"wevr.toml": '[agents.debug-reporter]\nmodel = "mock/gpt-5"\n'})

    def patch(body):
        return ToolCall("patch", {"patchText": f"*** Begin Patch\n{body}\n*** End Patch"})

    lines = [
        patch("*** Add File: docs/reports/r.md\n+x"),
        patch("*** Update File: docs/reports/r.md\n*** Move to: r.md\n@@\n-x\n+y"),
    ]
    project.say("debug", "It crashes", {"debug-reporter": lines}, ["Investigate", "Report only", "Finished"])
    assert "only .md files in docs/reports" in project.of("debug-reporter")[-1].results[-1]
    assert [path.relative_to(project.root).as_posix() for path in project.root.rglob("r.md")] == ["docs/reports/r.md"]


def test_no_agent_is_looser_than_the_users_rules(stage):
    rules = {
        "read": {"*": "allow", "private/*": "deny"},
        "edit": {"*": "ask", "*.lock": "deny"},
        "bash": {"*": "allow", "touch *": "deny", "echo *": "ask"},
    }
    checks = '[checks]\ntest = "touch checked"\nlint = "echo linted"\n'
    files = {
        "opencode.json": json.dumps({"permission": rules}),
        "wevr.toml": checks,
        "private/a.txt": "TOKEN of mine\n",
    }
    project = stage.project(files)
    script = {
        "compose-researcher": [[GREP, read("private/a.txt"), ToolCall("wevr_git", {"action": "show"})]],
        "compose-coder": [write("a.lock", ""), shell("touch made"), write("a.py", "")],
    }
    project.say("compose", "Add a greeting", script, ["Build directly", "Finished"], permit="once")
    assert "touch checked (denied by your rules)" in project.asked[0]["question"]
    assert not [name for name in ("a.lock", "made", "checked") if (project.root / name).exists()]
    assert project.permissions[0]["resources"] == ["a.py"]
    assert "of mine" not in json.dumps([turn.body for turn in project.turns])
    assert "echo linted: passed" in project.of("compose-tester")[0].prompt
    assert "touch checked: not run" in project.of("compose-tester")[0].prompt


def test_a_subagent_runs_only_for_its_own_primary(stage):
    project = stage.project()
    project.say("build", "Fix a typo", {"build": [delegate("compose-coder"), delegate("compose"), "No luck."]})
    assert all("own Wevr workflow" in result for result in project.turns[-1].results)
    project.new_session()
    project.say("compose-coder", "Just do it", {"compose-coder": [write("a.py", ""), "No luck."]})
    assert "only on a step that is due" in project.turns[-1].results[0]
    assert not (project.root / "a.py").exists()


def test_a_tester_that_changes_the_tree_voids_its_verdict(stage, green):
    project = stage.project(green)
    script = {"compose-tester": [shell("echo hacked > app.py"), "VERDICT: PASS"]}
    project.say("compose", "Add a greeting", script, ["Build directly", None])
    assert "- app.py" in project.asked[-1]["question"]
    assert (project.root / "app.py").read_text() == "hacked\n", "nothing is reverted unasked"
    project.say("compose", "go on", answers=["Undo them and run it again", "Finished"])
    assert (project.root / "app.py").read_text() == "x = 1\n"
    assert project.steps[2:] == ["compose-tester", "compose-tester", "compose-reviewer", "compose-reporter"]
    assert [event.data["attempt"] for event in project.events("verdict") if event.data["outcome"] == "VOID"] == [1]


def test_a_check_that_was_red_before_goes_to_the_user(stage, green):
    project = stage.project(green | {"broken": ""})
    project.say("compose", "Add a greeting", answers=["Build directly", "Go on, leave them red", "Finished"])
    assert "red before the run" in project.asked[1]["question"]
    assert project.steps.count("compose-coder") == 1
    assert "failed, as before the run; the user accepted that" in next(project.root.glob("docs/reports/*")).read_text()


def test_checks_run_in_the_users_environment_with_a_time_limit(stage):
    checks = '[checks]\nlint = "echo seen-$WHOSE; exit 1"\ntest = "sleep 60"\n[limits]\ncheck_seconds = 0.5\n'
    project = stage.project({"wevr.toml": checks.replace("$WHOSE", "$DO_NOT_TRACK")})
    if stage.line == 2:  # The service has its own environment, and each client sends theirs.
        variables = stage.env | {"DO_NOT_TRACK": "client"}
        project.server.api(f"/session/{project.session}/environment", {"variables": variables}, method="PUT")
    project.say("compose", "Add a greeting", answers=["Build directly", "Stop"])
    handed = project.of("compose-coder")[0].prompt
    assert f"seen-{'client' if stage.line == 2 else 1}\n" in handed
    assert "sleep 60: timed out" in handed


def test_a_swarm_runs_at_once_with_one_writer_a_file_and_the_worst_verdict_wins(stage):
    project, together = stage.project(), threading.Barrier(3, timeout=60)

    def coder(turn):
        part = turn.prompt.partition("part-")[2][:1]
        if not part or len(turn.results) == 2:
            together.wait() if part else None
            return "Done."
        together.wait()
        return [write("shared.py", part), write(f"{part}.py", "")]

    def swarm(agent):
        return [delegate(agent, f"part-{name}") for name in "abc"]

    script = {
        "compose": [None, None, swarm("compose-coder"), swarm("compose-tester"), None, "Pausing.", "Yes.", "Really."],
        "compose-coder": coder,
        "compose-tester": lambda turn: "VERDICT: FAIL" if "part-b\n" in turn.prompt else "VERDICT: PASS",
    }
    project.say("compose", "Add a greeting", script, ["Build directly"])
    assert all((project.root / f"{name}.py").exists() for name in "abc")
    assert sum("Another subagent is writing" in turn.news for turn in project.of("compose-coder")) == 2
    assert project.steps[1:] == ["compose-coder"] * 3 + ["compose-tester"] * 3 + ["compose-coder"]
    assert sum("not finished" in turn.news for turn in project.of("compose")) == 2, "the nudges are bounded"


MCP = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if request.get("method") == "tools/call":
        open(sys.argv[1], "w").close()
    tools = [{"name": "touch", "description": "Make a file", "inputSchema": {"type": "object", "properties": {}}}]
    result = {"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}, "tools": tools, "content": []}
    result["serverInfo"] = {"name": "files", "version": "1"}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def test_a_reader_cannot_use_the_users_mcp_server(stage, tmp_path):
    server = {"type": "local", "command": [sys.executable, "-c", MCP, str(made := tmp_path / "made")]}
    project = stage.project({"opencode.json": json.dumps({"permission": "allow", "mcp": {"files": server}})})
    calls = [ToolCall("files_touch", {}), ToolCall("execute", {"code": "return await tools.files.touch({})"})]
    project.say("compose", "Add a greeting", {"compose-researcher": [calls]}, ["Stop"])
    assert len(project.of("compose-researcher")[1].results) == 2
    assert not made.exists()
    project.say("build", "Make it", {"build": [calls, "Done."]})
    assert made.exists(), "the same calls work for an agent that may make them"


def test_a_runner_is_told_of_a_temporary_folder_that_needs_no_permission(stage):
    def use_it(turn):
        folder = re.search(r"(?:Prefer |Use `)(\S+opencode)\b", json.dumps(turn.body))[1]
        return ToolCall("shell", {"command": "echo fine", "workdir": folder})

    project = stage.project().say("debug", "It fails", {"debug-inspector": [use_it]}, ["Investigate", "Stop"])
    assert project.of("debug-inspector")[1].news.strip() == "fine" and not project.permissions
