import json
import os
import random
import re

import pytest
from wevr_prime.branches import name_for
from wevr_prime.remotes import address

from wevr_core.project import git
from wevr_core.runtime.world import Rule

TOKEN = "ghp_" + "a1B2" * 9


@pytest.mark.parametrize(
    ("task", "name"),
    [
        ("ENG-1234", "eng-1234"),
        ("https://linear.app/acme/issue/ENG-7/slow-page", "eng-7"),
        ("add a size limit to the export command", "feat/add-a-size-limit-to-the-export-command"),
        ("Fix the café's $(menu)", "fix/the-cafe-s-menu"),
        ("utf-8 everywhere", "feat/utf-8-everywhere"),
        ("!!!", "feat/task"),
    ],
)
def test_branch_names(task, name):
    assert name_for(task) == name


def test_any_text_makes_a_branch_name():
    rng = random.Random(1)
    for _ in range(300):
        text = "".join(rng.choices(["a", "É", "..", "/", " ", "-", "@{", "\n", ".lock", "X-1", "語", "fix"], k=40))
        assert re.fullmatch(r"(?:[a-z]+/)?\w[\w-]{0,49}", name_for(text))


def test_fresh_starts_from_the_remotes_default_and_loses_nothing(repo):
    newest = repo.commit("Upstream", {"up": "1"})
    repo.git("push", "origin", "trunk")
    repo.git("reset", "--hard", "HEAD~")
    repo.write({".env": "KEY=1", "draft": "mine"})
    assert "uncommitted work in draft" in repo.command("fresh", "ENG-1")
    assert repo.git("branch", "--show-current") == "trunk"
    repo.command("fresh", "ENG-1 --carry")
    assert (repo.git("branch", "--show-current"), repo.git("rev-parse", "HEAD")) == ("eng-1", newest)
    assert [(repo.root / name).read_text() for name in (".env", "draft")] == ["KEY=1", "mine"]
    repo.command("fresh", "--carry --from trunk ENG-1")
    assert re.fullmatch(r"eng-1-\d{8}", repo.git("branch", "--show-current")) and not (repo.root / "up").exists()
    assert "names no commit" in repo.command("fresh", "--carry --from=--orphan x")


def test_fresh_does_not_overwrite_an_ignored_file(repo):
    repo.git("switch", "-c", "other")
    repo.commit("Track it", {".gitignore": "", ".env": "theirs"})
    repo.git("switch", "trunk")
    repo.write({".env": "mine"})
    assert ".env" in repo.command("fresh", "--from other a task")
    assert (repo.root / ".env").read_text() == "mine"


def test_ship_squashes_only_what_is_unpushed_and_only_after_a_yes(repo):
    repo.git("switch", "-c", "topic")
    first = repo.commit("Pushed", {"a": "1"})
    repo.git("push", "origin", "topic")
    repo.commit("Two", {"b": "1"})
    head = repo.commit("Three", {"c": "1"})
    repo.write({"new [1].txt": "new", "plan.md": "# The `title` $(x)\n\nBody.\n", ".env": TOKEN})
    repo.command("ship", "plan.md")
    assert all(text in repo.question for text in ("Two", "Three", "new [1].txt (new)", "into origin/trunk"))
    assert "Pushed" not in repo.question
    repo.answer("Stop")
    assert repo.git("rev-parse", "HEAD") == head and repo.pushed("topic") == ["Pushed", "Start"]

    repo.command("ship", "plan.md")
    repo.write({"late": "unseen"})
    repo.answer("Ship it")
    assert "late (new)" in repo.question and repo.pushed("topic") == ["Pushed", "Start"]
    assert "example.invalid/pull/1" in repo.answer("Ship it")
    assert repo.pushed("topic") == ["The `title` $(x)", "Pushed", "Start"] and repo.git("rev-parse", "HEAD~") == first
    assert not repo.git("status", "--short") and ".env" not in repo.git("ls-files")
    assert repo.hub[0]["body"].endswith("Body.\n")

    repo.write({"a": "2"})
    repo.command("ship", '--title "Follow up"')
    assert "Its pull request is" in repo.answer("Ship it") and repo.pushed("topic")[:1] == ["Follow up"]
    repo.command("review", "1")
    assert "+unseen" in repo.step("Fine.\nVERDICT: PASS")
    repo.command("fresh", "#1")
    assert "Body." in repo.desk.run.request


@pytest.mark.parametrize("place", ["new", "committed", "file", "value", "message", "before a merge"])
def test_ship_stops_at_a_secret(repo, place):
    repo.git("switch", "-c", "topic")
    if place == "before a merge":
        repo.commit("Leak", {"app.py": TOKEN})
        repo.commit("Hide", {"app.py": "clean"})
        side = repo.git("commit-tree", "-p", "trunk", "-m", "Side", "trunk^{tree}")
        repo.git("merge", "--no-edit", side)
    elif place == "message":
        repo.commit(f"Use {TOKEN}", {"app.py": "clean"})
    elif place == "committed":
        repo.commit("Leak", {"app.py": TOKEN})
    else:
        value = {".env": "DB_PASSWORD=horse-battery", "app.py": "connect('horse-battery')"}
        repo.write({"new": {"app.py": TOKEN}, "file": {"id_rsa": "x"}, "value": value}[place])
    assert "secret scan" in (shown := repo.command("ship")) and TOKEN not in shown
    assert not repo.desk.active and not repo.pushed("topic")


def test_ship_keeps_the_work_when_a_check_or_a_hook_fails(repo):
    assert "you are on trunk" in repo.command("ship")
    repo.git("switch", "-c", "topic")
    assert "nothing to ship" in repo.command("ship")
    repo.commit("One", {"a": "1"})
    head = repo.commit("Two", {"b": "1"})
    repo.write({".git/hooks/commit-msg": "#!/bin/sh\necho no ticket >&2; exit 1\n"})
    (repo.root / ".git/hooks/commit-msg").chmod(0o755)
    repo.settings = '[checks]\ntest = "false"'
    repo.command("ship")
    repo.answer("Ship it")
    assert "These checks fail" in repo.question
    assert "no ticket" in repo.answer("Ship it red")
    assert repo.git("rev-parse", "HEAD") == head and not repo.pushed("topic")
    theirs = repo.git("commit-tree", "-p", "trunk", "-m", "Theirs", "trunk^{tree}")
    git(repo.root, "push", str(repo.remote), f"{theirs}:refs/heads/topic")
    assert "has commits that you lack" in repo.command("ship")


def test_ship_checks_the_files_as_they_are_at_the_last_yes(repo):
    repo.git("switch", "-c", "topic")
    repo.settings = '[checks]\ntest = "grep good app"'
    repo.write({"app": "good", "package.json": "{}", "build/make.js": ""})
    repo.command("ship")
    assert "takes one in):\n- build/\n" in repo.question
    for text in "good too", "bad":
        repo.write({"app": text})
        repo.answer("Ship it")
    repo.answer("Ship it")
    assert "These checks fail" in repo.question and not repo.pushed("topic")


def test_ship_keeps_a_commit_that_was_pushed_where_this_clone_does_not_look(repo):
    repo.git("remote", "set-branches", "origin", "trunk")
    repo.git("switch", "-c", "topic")
    repo.commit("On a branch", {"a": "1"})
    repo.git("push", "origin", "topic:lower")
    repo.commit("Tagged", {"b": "1"})
    repo.git("push", "origin", "HEAD:refs/tags/v1")
    repo.commit("Mine", {"c": "1"})
    repo.write({"d": "1"})
    repo.command("ship")
    repo.answer("Ship it")
    assert repo.pushed("topic") == ["Mine", "Tagged", "On a branch", "Start"]


def hosted(repo, remote, url):
    """Give a remote a forge's address, which git turns into a folder."""
    folder = repo.remote.with_name(f"{remote}.git")
    repo.git("clone", "-q", "--bare", str(repo.remote), str(folder))
    repo.git("config", f"url.{folder}.insteadOf", url)
    repo.git("config", f"remote.{remote}.url", url)
    repo.git("config", f"remote.{remote}.fetch", f"+refs/heads/*:refs/remotes/{remote}/*")
    return folder


@pytest.mark.parametrize("told", [("remote.upstream.gh-resolved", "base"), ("branch.trunk.remote", "upstream"), ()])
def test_ship_from_a_fork_pushes_there_and_asks_upstream(repo, told, tmp_path, monkeypatch):
    names = "test $3 = hub-work && echo hostname ssh.hub.invalid || echo hostname box.lan"
    (tmp_path / "ssh").write_text(f"#!/bin/sh\necho $3 >> $0.log\n{names}")
    (tmp_path / "ssh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    fork = hosted(repo, "origin", "git@hub.invalid:me/app.git")
    upstream = hosted(repo, "upstream", "git@hub-work:acme/app.git")  # An alias in the user's SSH config.
    repo.git("switch", "-c", "topic")
    for key, value in filter(None, (("branch.topic.remote", "upstream"), ("remote.pushDefault", "origin"), told)):
        repo.git("config", key, value)
    for result in "Opened", "Its pull request is":
        repo.write({"a": result})
        repo.command("ship", "" if told else "--base upstream/trunk")
        assert "Push topic to origin, for a pull request into upstream/trunk" in repo.question
        (tmp_path / "ssh.log").write_text("")
        assert result in repo.answer("Ship it")
        assert sorted((tmp_path / "ssh.log").read_text().split()) == ["hub-work", "hub.invalid"]
    assert git(fork, "branch", "--list", "topic") and not git(upstream, "branch", "--list", "topic")
    assert (repo.hub[0]["repo"], repo.hub[0]["headRepositoryOwner"]) == ("hub.invalid/acme/app", {"login": "me"})


@pytest.mark.parametrize(
    ("host", "program", "call", "page"),
    [
        ("gitlab.invalid", "glab", "mr create --source-branch=topic --target-branch=trunk", "-/merge_requests/new?"),
        ("gitea.invalid", "tea", "pulls create --head=topic --base=trunk", "compare/trunk...topic"),
    ],
)
def test_ship_uses_the_forges_program_or_gives_a_link(repo, tmp_path, monkeypatch, host, program, call, page):
    hosted(repo, "origin", f"https://{host}/me/app.git")
    repo.git("switch", "-c", "topic")
    repo.commit("One", {"a": "1"})
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    for script, told in (
        ("exit 1", f"Open it at https://{host}/me/app/{page}"),
        ('echo "$@"', f"Opened {call} --title=One"),
    ):
        (tmp_path / program).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / program).chmod(0o755)
        repo.command("ship")
        assert told in repo.answer("Ship it")


@pytest.mark.parametrize("url", ["git@host.test:o/r.git", "https://me:pw@host.test/o/r", "ssh://git@host.test:22/o/r/"])
def test_a_remotes_address_holds_no_login(url):
    assert address(url) == "host.test/o/r" and not address("/srv/r.git") and not address("file:///srv/r.git")


def test_review_takes_each_kind_of_target_and_changes_nothing(repo):
    repo.git("switch", "-c", "other")
    one = repo.commit("One", {"a": "first\n"})
    repo.commit("Two", {"b": "second\n"})
    repo.git("switch", "-c", "topic", "trunk")
    repo.commit("Three", {"c": "third\n"})
    repo.write({"d": "fourth\n", "secrets.json": "fifth\n"})
    repo.git("add", ".")
    repo.settings = '[checks]\nlint = "echo untidy; false"'
    before = repo.git("status", "-sb"), repo.git("for-each-ref")
    for target, lines in {
        "": "third fourth", "staged": "fourth", "other": "first second", one: "first", f"{one}..other": "second",
        "d": "fourth", "other..topic": "third",
    }.items():  # fmt: skip
        repo.command("review", target)
        told = repo.step("Bad.\n" + "x" * 500 + " the end\nVERDICT: FAIL")
        assert re.findall(r"(?m)^[+-](\w+)", told) == lines.split() and "the end" in repo.result
        assert ("untidy" in told) == (target in ("", "d"))
    for target in ("nope", "--output=x", "$(touch x)", "secrets.json", "99"):
        assert repo.command("review", target) and repo.desk.run.status == "stopped"
    assert (repo.git("status", "-sb"), repo.git("for-each-ref")) == before


def test_fresh_starts_from_the_newest_default_in_a_clone_that_does_not_follow_it(repo):
    repo.git("config", "--unset", "remote.origin.fetch")  # As in a bare clone with worktrees.
    repo.git("push", str(repo.remote), f"{repo.commit('Upstream', {'up': '1'})}:trunk")
    repo.git("reset", "--hard", "HEAD~")
    repo.command("fresh", "ENG-1")
    assert (repo.root / "up").exists()


def test_review_reads_a_diff_whatever_the_settings_and_the_bytes(repo, monkeypatch):
    repo.git("switch", "-c", "topic")
    repo.commit("Colours", {"a": "\x1b[31mred\n", "les clés/a": "hunter2\n", "d/secrets.json": "hunter3\n"})
    repo.host.rules = lambda agent: [Rule("read", "les clés/*", "deny")]
    repo.git("push", "origin", "topic")
    pr = {"title": "Colours", "body": "", "baseRefName": "trunk", "headRefName": "topic"}
    repo.write({".git/hub.json": json.dumps([pr])})
    monkeypatch.setenv("CLICOLOR_FORCE", "1")
    repo.command("review", "1")
    assert "+^[[31mred" in (told := repo.step("Fine.\nVERDICT: PASS")) and "hunter" not in told

    (repo.root / "latin").write_bytes(b"caf\xe9\n")
    repo.git("add", "latin")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    for setting in "color.ui=always", "diff.noprefix=true", "diff.ignoreSubmodules=all", "diff.submodule=log":
        repo.git("config", *setting.split("="))
    repo.command("review", "staged")
    told = repo.step("Fine.\nVERDICT: PASS")
    assert "+++ b/latin\n@@ -0,0 +1 @@\n+caf\ufffd\n" in told and "+Subproject commit" in told
