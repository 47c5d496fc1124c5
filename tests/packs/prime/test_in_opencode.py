"""Each flow, and each promise about the host, on both lines."""

import json
import os
import subprocess
import sys
import time
import zlib
from pathlib import Path

import pytest
from wevr_prime.servers import GIT_SERVER, MEMORY_PACKAGE

from wevr_core.testing import Stage, ToolCall, delegate, write
from wevr_core.testing import stage as staging

REAL = dict(os.environ)
SCHEMA = {"$schema": "https://opencode.ai/config.json"}  # Line 1 would add it, and so leave uncommitted work.
PLAN = "# Greet\n\n```plan-state\n- [ ] id: a1\n  intent: Hello\n  tests: none\n  verify: grep hello app\n```\n"


def plan(text):
    return lambda turn: write(turn.prompt.partition("Write it to ")[2].partition("\n")[0], text)


def consult(agent):
    return ToolCall("wevr_consult", {"agent": agent, "question": "Where is it?"})


def test_from_fresh_to_ship(stage, as_repo):
    config = SCHEMA | {"command": {"review": {"template": "The user's own"}}}
    project = stage.project({"opencode.json": json.dumps(config)})
    repo = as_repo(project.root)
    script = {
        "prime-plan": [consult("prime-lib-reader"), plan("# No criteria\n"), "Done.", plan(PLAN)],
        "prime-lib-reader": ["It greets in English."],
        "prime-plan-reviewer": [ToolCall("wevr_skill", {"name": "review-plan"})],
        "prime-build": [consult("prime-code-searcher"), write("app", "helo"), "Done.", write("app", "hello # TODO")],
        "prime-code-searcher": ["It is in README.md:1."],
        "prime-qa-reviewer": [ToolCall("todo_scan", {})],
    }
    project.command("fresh", "greet !`touch pwned` $(touch pwned)", script, ["Build from this plan"])
    assert project.status == "done", project.transcript()
    agents = [step[6:] for step in project.steps if step in stage.assembly.members]
    assert agents == "gap-analyzer plan plan plan-reviewer build build docs-maintainer qa-reviewer".split()  # noqa: SIM905
    assert "$(touch pwned)" in project.of("prime-gap-analyzer")[0].prompt and not (project.root / "pwned").exists()
    assert "grep hello app" in project.asked[0]["question"]
    assert "It greets in English." in project.of("prime-plan")[1].news
    assert "five passes" in project.of("prime-plan-reviewer")[1].news
    assert "It is in README.md:1." in project.of("prime-build")[1].news
    assert "app:1: TODO" in project.of("prime-qa-reviewer")[1].news
    assert "1 of 1 tasks passed" in project.turns[-1].news
    assert {"review", "wevr-review"} <= set(project.server.commands())
    assert project.of("prime")[0].size < 69_866 / 3

    project.command("ship", answers=["Ship it"])
    assert "app (new)" in project.asked[-1]["question"] and "pull/1" in project.turns[-1].news, project.transcript()
    assert repo.pushed("feat/greet-touch-pwned-touch-pwned") == ["Greet", "Start"] and "[x]" in repo.hub[0]["body"]


def test_the_user_is_asked_for_an_adviser_and_a_skill_where_their_rules_say_so(stage):
    rules = {"skill": "ask", "task": {"*": "allow", "prime-lib-reader": "ask"}}
    project = stage.project({"opencode.json": json.dumps(SCHEMA | {"permission": rules})})
    script = {
        "prime-plan": [consult("prime-code-searcher"), consult("prime-lib-reader"), plan(PLAN)],
        "prime-lib-reader": ["It greets in English."],
        "prime-plan-reviewer": [ToolCall("wevr_skill", {"name": "review-plan"})],
    }
    project.say("prime", "Greet", script, ["Stop"], permit="once")
    assert [ask["resources"] for ask in project.permissions] == [["prime-lib-reader"], ["review-plan"]]
    assert "It greets in English." in project.of("prime-plan")[2].news
    assert "five passes" in project.of("prime-plan-reviewer")[1].news

    project.new_session()
    project.turns.clear()
    project.say("prime", "Greet", script, ["Stop"], permit="reject")
    assert "has not allowed starting prime-lib-reader" in project.of("prime-plan")[2].news
    assert "has not allowed the skill review-plan" in project.of("prime-plan-reviewer")[1].news
    assert not project.of("prime-lib-reader")


def test_autopilot_with_the_tools_then_review_research_and_init_deep(stage, install):
    project = stage.project({
        "plan.md": PLAN, "a.ts": "log(1)\n", "frozen.ts": "log(2);\n",
        "tsconfig.json": "{}", ".gitignore": "node_modules",
        "eslint.config.mjs": 'export default [{files: ["*.ts"], rules: {semi: "error"}}];',
        "opencode.json": json.dumps(SCHEMA | {"permission": {"edit": {"frozen.ts": "deny"}}}),
    })  # fmt: skip
    install(project.root, "ast-grep", "tsc", "eslint")
    rewrite = ToolCall("ast_grep", {"pattern": "log($A)", "rewrite": "say($A)", "dry_run": False})
    moves = [rewrite, ToolCall("eslint_check", {"fix": True}), ToolCall("tsc_check", {}), write("app", "hello")]
    project.command("autopilot", "plan.md", {"prime-build": moves}, ["Build from this plan"])
    assert project.status == "done" and "[x]" in (project.root / "plan.md").read_text(), project.transcript()
    assert [(project.root / name).read_text() for name in ("a.ts", "frozen.ts")] == ["say(1);\n", "log(2);\n"]
    assert "a.ts:1: TS2304" in project.of("prime-build")[3].news

    project.command("review", script={"prime-qa-reviewer": ["Risky.\n" + "x " * 300 + "the end\nVERDICT: CONCERNS"]})
    assert "+- [x] id: a1" in project.of("prime-qa-reviewer")[0].prompt and "the end" in project.turns[-1].news
    assert "wevr-review" not in project.server.commands()

    script = {
        "prime": [[delegate("prime-code-searcher", "Part A"), delegate("prime-code-searcher", "Part B")]],
        "prime-synthesizer": ["More.\nVERDICT: GAPS", "See `README.md:1` and src/gone.py:9.\nVERDICT: COMPLETE"],
    }
    project.command("research", "how does it greet?", script)
    assert len(project.of("prime-code-searcher")) == 3
    assert "1 of 2 file:line references in the project. Not found: src/gone.py:9" in project.turns[-1].news

    project.command("init-deep", "", {"prime-agents-md-writer": [write("AGENTS.md", "# Notes\n")]}, ["Write them"])
    assert "Up to date: AGENTS.md" in project.turns[-1].news

    project.say("prime", "Is this sound?", {"prime": [delegate("prime-architecture-advisor"), "Yes."]})
    assert project.of("prime-architecture-advisor") and project.status == "done"


@pytest.fixture
def server_caches(fetch, monkeypatch):
    """Fetch both servers once, and let OpenCode start them offline."""
    cache = fetch(MEMORY_PACKAGE).parent
    env = {name: value for name, value in REAL.items() if name.lower().startswith(("uv_", "npm_config_"))}
    env |= {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "UV_CACHE_DIR": str(cache / "uv"),
        "UV_PYTHON": sys.executable,
        "npm_config_cache": str(cache / "npm"),
        "npm_config_userconfig": str(Path(REAL["HOME"], ".npmrc")),
    }
    for command in [*GIT_SERVER, "--help"], ["npx", "--yes", MEMORY_PACKAGE]:
        if not (ready := cache / f"{command[0]}-{zlib.crc32(str(command).encode())}.ready").exists():
            subprocess.run(command, cwd=cache, env=REAL | env, input=b"", check=True)
            ready.touch()
    plain = staging.environment
    monkeypatch.setattr(staging, "environment", lambda home: plain(home) | env | {"UV_OFFLINE": "1"})


def test_git_and_memory_connect_and_other_agents_see_nothing(line, opencode_binary, tmp_path, server_caches):
    def other_requests(stage):
        return [first_request(stage, agent) for agent in ("build", "compose")]

    def first_request(stage, agent):
        project = stage.project().say(agent, "Hello", {agent: ["Hello."]})
        body = project.turns[0].body
        if (line, agent) == (1, "build"):  # It adds its own tools for resources once any server has some.
            body["tools"] = [tool for tool in body["tools"] if "_mcp_resource" not in tool["function"]["name"]]
        text = json.dumps(body).replace(project.session, "SESSION")
        return text.replace(str(project.root), "ROOT").replace(str(stage.folder), "STAGE")

    with Stage(line, tmp_path / "off", settings={"packs": {"wevr_prime": {"enabled": False}}}) as stage:
        before = other_requests(stage)
    with Stage(line, tmp_path / "on", settings={"mcp": {"git": True, "memory": True}}) as stage:
        project, deadline = stage.project({"plan.md": PLAN}), time.monotonic() + 90
        while json.dumps(status := project.server.api("/mcp")).count('"connected"') < 2:
            assert time.monotonic() < deadline and "failed" not in str(status), status
            time.sleep(0.2)
        note = {"name": "greeting", "entityType": "fact", "observations": ["It is hello"]}
        script = {
            "prime-build": [
                ToolCall("memory_create_entities", {"entities": [note]}),
                consult("prime-code-searcher"),
                write("app", "hello"),
            ],
            "prime-code-searcher": [ToolCall("git_git_log", {"repo_path": str(project.root)})],
        }
        project.command("autopilot", "plan.md", script, ["Build from this plan"])
        searcher = project.of("prime-code-searcher")[1]
        assert "Start" in searcher.news and "git_git_commit" not in searcher.tools, project.transcript()
        assert "It is hello" in next(stage.home.glob(".local/state/wevr/project-*/mcp/memory.jsonl")).read_text()
        assert other_requests(stage) == before
