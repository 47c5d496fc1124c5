import json
import subprocess
import sys
import time

from wevr_core.testing import read, shell, write

OFF = "[packs.wevr_squeeze]\nenabled = false\n"


def notices(project, word):
    """The listener works beside the session, so it may finish just after it."""
    deadline = time.monotonic() + 5
    while not (found := [e.data["text"] for e in project.events("notice") if word in e.data["text"]]):
        assert time.monotonic() < deadline, project.events("notice")
        time.sleep(0.05)
    return found


def test_a_run_is_scored_alerted_and_continued(stage):
    project = stage.project()
    coder = [*[read("missing.py")] * 3, *[shell("exit 3")] * 3, write("cart.py", "x = 1\n"), read("cart.py")]
    project.say("compose", "Add coupons to the shopping cart", {"compose-coder": coder}, ["Build directly", "Finished"])
    assert "compose-coder: Possible retry loop: the same read call failed 3 times." in notices(project, "read call")
    assert notices(project, "shell call" if stage.line == 2 else "bash call")
    assert not [turn for turn in project.turns if "retry loop" in json.dumps(turn.body)]

    seen, tokens = len(project.turns), project.of("compose")[-1].size // 4 + 10
    assert project.command("squeeze-quick").startswith(f"Context 1% ({tokens:,} of 200,000 tokens), ResourceHealth ")
    assert "room in the context" in project.command("squeeze-health")
    assert project.command("squeeze-dashboard", "7").endswith("/health.html")
    assert len(project.turns) == seen
    command = [sys.executable, "-m", "wevr_core", "health", "--json"]
    report = json.loads(subprocess.check_output(command, cwd=project.root, env=stage.env))
    scores = {row["agent"]: row for row in report["sessions"]}
    assert scores["compose"]["tokens"] == tokens and scores["compose"]["signals"]["delegation"] == 77
    assert scores["compose-coder"]["wasted_tokens"] == 2000 and scores["compose-reporter"]["window"] == 200_000
    assert report["models"][0]["cost"] > 0

    project.new_session()
    project.turns.clear()
    project.say("compose", "continue", answers=["Stop"])
    for agent in ("compose", "compose-researcher"):
        told = "\n".join(project.of(agent)[0].texts("user"))
        assert "Add coupons to the shopping cart" in told and "cart.py" in told and "User: Build directly" in told
    assert notices(project, "Restored")

    stage.restart()  # The first request of a new session then does not wait for Python.
    project.new_session()
    project.turns.clear()
    project.say("compose", "continue with the coupons", {"compose": lambda turn: "Hm."})
    project.attend(until=lambda: "shopping cart" in project.transcript() + project.turns[-1].news, seconds=30)
    assert project.turns[-1].agent == "compose"


def test_a_full_context_alerts_and_a_compaction_restores_health(stage):
    project = stage.project().say("compose", "word " * 122_000, {"compose": ["Noted."]})
    assert "% full. Compact the session to make room." in notices(project, "full")[0]
    assert "ResourceHealth 57 (C)" in project.command("squeeze-quick")
    project.server.compact(project.session, "mock/default")
    project.attend(until=lambda: project.events("compacted"))
    project.say("compose", "Thanks", {"compose": ["Welcome."]})
    assert "Compactions: 1." in (shown := project.command("squeeze-health")) and "ResourceHealth 92 (S)" in shown


def test_requests_are_the_same_with_and_without_the_pack(stage):
    sizes = []
    for settings in (OFF, OFF.replace("false", "true")):
        project = stage.project({"wevr.toml": settings}).say("compose", "Add coupons", {"compose": ["Which?"]})
        project.new_session()
        project.say("compose", "Rename the invoice module", answers=["Stop"]).new_session()
        project.say("build", "continue")
        sizes.append([(turn.agent, turn.size) for turn in project.turns])
    assert sizes[0] == sizes[1]
