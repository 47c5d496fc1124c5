import json
import os
from pathlib import Path

import pytest

POND = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": "http://127.0.0.1:9/v1", "apiKey": "none"},
    "models": {"heron-2": {}, "acme/finch-3.5:free": {}},
}
MINE = {
    "$schema": "https://opencode.ai/config.json",
    "default_agent": "coder",
    "permission": {"*": "ask", "bash": {"*": "ask", "git push*": "deny"}},
    "instructions": ["docs/**/*.md"],
    "agent": {"coder": {"mode": "primary", "prompt": "Mine."}, "compose-coder": {"model": "pond/heron-2"}},
}


@pytest.fixture
def real(opencode_binary, write, monkeypatch):
    monkeypatch.setenv("WEVR_OPENCODE", str(opencode_binary))
    write({"opencode.json": {"$schema": MINE["$schema"], "provider": {"pond": POND}}})


def findings(wevr, code, status="fail"):
    report = json.loads(wevr("doctor", "--json", code=code).stdout)
    assert report["ok"] == (code == 0)
    assert all(check["cure"] for check in report["checks"] if check["status"] in ("fail", "warn"))
    found = {}
    for check in report["checks"]:
        if check["status"] == status:
            found[check["check"]] = found.get(check["check"], "") + f"{check['detail']} {check['cure']}\n"
    return found


def test_doctor_names_each_fault_of_the_files(wevr, folder, settings):
    assert set(findings(wevr, 1)) == {"files", "version"}
    wevr("assemble")
    (folder / "plugins/wevr.js").unlink()
    rules = folder / "wevr/rules.json"
    rules.write_text(json.dumps(json.loads(rules.read_text()) | {"python": str(folder / "gone")}))
    failed = findings(wevr, 1)
    assert "missing: plugins/wevr.js" in failed["files"] and "changed by hand: wevr/rules.json" in failed["files"]
    assert "gone" in failed["python"]
    settings.write_text("colour = 1")
    assert "colour" in findings(wevr, 1)["packs"]


def test_doctor_warns_of_settings_that_have_no_effect(wevr, settings):
    settings.write_text("packs.wevr_other.depth = 2")
    Path("wevr.toml.txt").touch()
    warned = findings(wevr, 1, "warn")["packs"]
    assert "[packs.wevr_other] is set aside" in warned and "wevr.toml.txt: this file is not read" in warned


def test_doctor_warns_of_an_agent_that_has_a_subagents_name(wevr, write):
    write({"opencode.json": {"agent": {"debug-fixer": {"prompt": "Mine."}, "compose-coder": {"model": "a/b"}}}})
    warned = findings(wevr, 1, "warn")["config"]
    assert "your own debug-fixer agent is merged" in warned and "compose-coder" not in warned


def test_doctor_refuses_an_old_opencode(wevr, program):
    program(version="0.15.2")
    assert "too old" in findings(wevr, 1)["version"]


def test_a_terminated_doctor_stops_its_server(spawn, program):
    wait = "import time; open('pid', 'w').write(str(os.getpid())); time.sleep(0.3)"
    program(f"{wait}; os.kill(os.getppid(), 15); time.sleep(20)")
    assert spawn("doctor").returncode == 1
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


def test_doctor_says_how_to_leave_the_npm_wevr(wevr, write):
    agents = {"compose": {"prompt": "{file:./prompts/compose.txt}"}, "mine": {"prompt": "Mine."}}
    write({"plugins/wevr-flow.js": "", "opencode.jsonc": {"agent": agents}, "opencode.jsonc.bak.1": "{}"})
    advice = findings(wevr, 1, "warn")["original"]
    assert all(text in advice for text in ("npm uninstall -g wevr", "wevr-flow.js", "agents compose and", "bak.1"))


def test_doctor_reports_a_pack_that_two_distributions_share(spawn, add_pack, tmp_path):
    add_pack("copy_of_debug", "")
    (tmp_path / "site/copy_of_debug-1.0.dist-info/entry_points.txt").write_text("[wevr]\nwevr_debug = wevr_debug\n")
    assert "wevr_debug is installed by both" in spawn("doctor").stdout


def test_a_users_set_up_survives_init_doctor_and_uninstall(real, wevr, write, snapshot):
    commented = "\ufeff// Mine 注释\n" + json.dumps(MINE, indent="\t").replace("\n}", ", /* } */\n}")
    write({"opencode.jsonc": commented.replace("\n", "\r\n"), "agent/debug.md": "---\ntitle: x\n---\nMine."})
    before = snapshot()
    assert "Did you mean 'pond/heron-2'" in wevr("init", "--fast", "pond/herron-2", code=1).stderr
    assert not any(lock.stat().st_mtime for lock in Path.home().glob(".local/state/opencode/locks/*"))
    wevr("init", "--yes", "--fast", "pond/acme/finch-3.5:free", "--reasoning", "pond/heron-2#low")
    passed = findings(wevr, 0, "ok")
    assert "wevr-debug" in passed["config"] and "lists all" in passed["bridge"] and "finch" in passed["models"]
    wevr("uninstall", "--yes")
    after = snapshot()
    assert {name: after[name] for name in before} == before
    assert not [name for name in after if "wevr" in name]


def test_doctor_sees_a_bridge_that_does_not_load_and_a_model_typo(real, wevr, folder, settings):
    settings.write_text("[tiers]\nfast = ['pond/heron-2', 'pond/herron-2']")
    wevr("assemble")
    (folder / "plugins/wevr.js").write_text("throw new Error('broken')")
    failed = findings(wevr, 1)
    assert "does not list" in failed["bridge"]
    assert "Did you mean 'pond/heron-2'" in failed["models"]


@pytest.mark.parametrize("line", [2], indirect=True, ids=["opencode2"])  # line 1's list is tested above
def test_init_searches_the_users_own_models(real, terminal, settings):
    answers = [("reasoning tier", "finch\r"), ("precision tier", "\r"), ("fast tier", "heron\r")]
    code, seen = terminal(["init"], *answers, ("open with?", "\r"), ("Which theme?", "\r"))
    assert code == 0, seen
    assert settings.read_text().split("[tiers]")[1].split() == [
        *("reasoning", "=", '"pond/acme/finch-3.5:free"'),
        *("fast", "=", '"pond/heron-2"'),
    ]


def test_doctor_names_an_old_git_and_a_missing_one(wevr, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Install git" in findings(wevr, 1)["git"]
    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.25.1")
    (tmp_path / "git").chmod(0o755)
    assert "2.25.1 is too old" in findings(wevr, 1, "warn")["git"]
