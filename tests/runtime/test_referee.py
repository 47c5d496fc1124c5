"""What a user does between and during steps, against the referee with real files and no host."""

import itertools
import os
from contextlib import suppress
from pathlib import Path
from unittest.mock import DEFAULT, Mock

import pytest

from wevr_core import WevrError, local_context
from wevr_core.host.calls import read_call
from wevr_core.host.methods import Methods
from wevr_core.project import Tree
from wevr_core.runtime.primary import hear
from wevr_core.runtime.referee import Referee
from wevr_core.runtime.run import Refusal
from wevr_core.runtime.world import Call, Host, World
from wevr_core.store import Store, Unavailable
from wevr_core.testing import assemble

IDS = (f"id{number}" for number in itertools.count())
FULL = Mock(side_effect=WevrError("the disk is full"))
UNWRITABLE = Mock(side_effect=Unavailable(Path("store.db"), "the disk is full"))


class Session:
    def __init__(self, referee, primary):
        self.referee, self.primary, self.id = referee, primary, next(IDS)
        self.say("Please see to the greeting")

    @property
    def run(self):
        return self.referee.desk(self.id, self.primary).run

    def say(self, text):
        self.referee.message(self.id, self.primary, text)

    def start(self, role):
        call = Call(next(IDS), "subagent", "delegate", agent=f"{self.primary}-{role}")
        self.referee.message(call.id, call.agent, self.referee.before(self.id, self.primary, call).ticket)
        return call

    def write(self, step, path, text):
        self.referee.before(step.id, step.agent, Call(next(IDS), "write", "write", paths=[path]))
        (self.referee.world.root / path).write_text(text)

    def reply(self, step, text="Done."):
        return self.referee.after(self.id, self.primary, step, text)

    def choose(self, label):
        call = Call(next(IDS), "question", "ask")
        assert label in [choice.label for choice in self.referee.before(self.id, self.primary, call).choices.values()]
        return self.referee.after(self.id, self.primary, call, "", [[label]])

    def approve(self):
        if self.primary == "debug":
            self.choose("Investigate")
            self.reply(self.start("inspector"), "VERDICT: CONFIRMED")
            self.choose("Apply the fix")
        else:
            self.reply(self.start("researcher"), "VERDICT: SIMPLE")
            self.choose("Build directly")
        return self


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "app.py").write_text("x = 1\n")
    return (tmp_path / "project").resolve()


def open_in(root, primary, settings=""):
    return Session(Referee(World(assemble(f"wevr_{primary}", settings=settings), root, Host())), primary)


def test_stop_does_not_send_the_primary_into_a_new_run(root):
    session = open_in(root, "compose")
    session.reply(session.start("researcher"), "VERDICT: SIMPLE")
    session.say("Never mind, drop it")
    assert session.choose("Stop") == "The user answered: Stop. The run is stopped. Sum it up in a few lines."


def test_skipping_a_part_with_no_result_does_not_overrule_another_parts_fail(root):
    session = open_in(root, "compose").approve()
    session.reply(session.start("coder"))
    failing, mute = session.start("tester"), session.start("tester")
    session.reply(failing, "It crashes.\nVERDICT: FAIL")
    session.reply(mute, "")
    session.reply(session.start("tester"), "")
    session.choose("Skip this step")
    assert (session.run.node, session.run.outcomes["compose-tester"]) == ("coder", "FAIL")


def test_a_skip_does_not_overrule_a_fail_that_waits_behind_a_question(root, monkeypatch):
    session = open_in(root, "compose").approve()
    session.reply(session.start("coder"))
    tester = session.start("tester")
    monkeypatch.setattr(Tree, "snapshot", FULL)
    session.reply(tester, "VERDICT: FAIL")
    session.referee.command(session.id, "compose", "wevr-skip", "")
    assert (session.run.node, session.run.outcomes["compose-tester"]) == ("coder", "FAIL")


def test_a_skip_that_leaves_a_large_patch_is_in_the_report(root):
    session = open_in(root, "debug").approve()
    session.write(session.start("fixer"), "big.py", "y\n" * 20)
    session.referee.command(session.id, "debug", "wevr-skip", "")
    session.choose("Keep the patch")
    session.write(step := session.start("reporter"), report(root), "# Report\n")
    session.reply(step)
    assert "The user skipped fixer" in (root / report(root)).read_text()


def test_a_stop_that_cannot_be_stored_says_why_and_does_not_prompt_the_primary(root, monkeypatch):
    session = open_in(root, "debug").approve()
    session.reply(session.start("fixer"))
    session.write(session.start("reporter"), report(root), "# Report\n")
    monkeypatch.setattr(Store, "save", UNWRITABLE)
    outcome = session.referee.command(session.id, "debug", "wevr-stop", "")
    assert "the disk is full" in outcome.show and not outcome.tell
    monkeypatch.setattr(Store, "state", UNWRITABLE)
    assert "the disk is full" in session.referee.command("another", "debug", "wevr-stop", "").show


@pytest.mark.parametrize("pause", ["Esc", "Make it smaller"])
def test_undoing_a_patch_spares_what_the_user_edited_while_the_run_waited(root, pause):
    session = open_in(root, "debug").approve()
    session.write(fixer := session.start("fixer"), "big.py", "y\n" * 20)
    if pause == "Esc":
        session.referee.interrupted(session.id, "debug")
    else:
        session.reply(fixer)
        session.choose(pause)
    (root / "app.py").write_text("x = 1\nmine = 1\n")
    (root / "notes.md").write_text("Mine.\n")
    session.write(fixer := session.start("fixer"), "app.py", "x = 2\nmine = 1\n")
    session.reply(fixer)
    session.choose("Undo it and stop")
    assert sorted(path.name for path in root.iterdir()) == ["app.py", "notes.md"]
    assert "mine = 1" in (root / "app.py").read_text()
    assert next(session.referee.world.folder.glob("undone/*/big.py")).read_text() == "y\n" * 20
    assert session.referee.world.store.events("undone")[0].data == {"paths": ["big.py"], "left": ["app.py"]}


def test_an_edit_made_while_the_checks_run_is_checked_too(root):
    # The check's last command stands for an editor that saves after the check has read the file.
    check = "! grep -q broken app.py && if grep -q 2 app.py; then echo broken > app.py; fi"
    session = open_in(root, "debug", f'[checks]\ntest = "{check}"\n').approve()
    session.write(fixer := session.start("fixer"), "app.py", "x = 2\n")
    session.reply(fixer)
    assert (session.run.node, session.run.outcomes["checks"]) == ("fixer", "FAIL")


def test_another_runs_second_edit_of_a_file_does_not_void_a_verdict(root):
    session = open_in(root, "compose").approve()
    other = Session(session.referee, "compose").approve()
    other.write(coder := other.start("coder"), "other.py", "first\n")
    session.reply(session.start("coder"))
    tester = session.start("tester")
    other.write(coder, "other.py", "second\n")
    session.reply(tester, "VERDICT: PASS")
    assert (session.run.node, session.run.hold) == ("reviewer", None)


def test_the_verdict_of_a_long_reply_is_read_when_the_cut_falls_in_a_code_block(root):
    session = open_in(root, "compose")
    reply = "Facts.\n```\n" + "code\n" * 7000 + "```\n" + "Prose.\n" * 3000 + "VERDICT: COMPLEX"
    session.reply(session.start("researcher"), reply)
    assert session.run.node == "plan?"


@pytest.mark.parametrize(
    "given", [{"command": "cat .env", "workdir": "api"}, {"command": "cd api && cat .env"}, {"command": "cat api/.env"}]
)
def test_a_runner_cannot_print_a_secret_file_from_another_folder(root, given):
    (root / "api").mkdir()
    (root / "api" / ".env").write_text("CUSTOMER=acme\n")
    session = open_in(root, "debug")
    session.choose("Investigate")
    step = session.start("inspector")
    with pytest.raises(Refusal, match="may hold secrets"):
        session.referee.before(step.id, step.agent, read_call("call", "shell", given))
    session.referee.before(step.id, step.agent, read_call("call", "shell", {"command": "cd api; grep process.env *"}))


def test_a_typed_answer_does_not_do_what_an_approving_choice_does(root):
    session = open_in(root, "compose").approve()
    session.reply(session.start("coder"))
    session.reply(session.start("tester"), "VERDICT: BLOCKED")
    session.referee.before(session.id, "compose", call := Call(next(IDS), "question", "ask"))
    session.referee.after(session.id, "compose", call, "", [["No, change nothing more"]])
    session.reply(session.start("tester"), "VERDICT: FAIL")
    with pytest.raises(Refusal, match="not due"):
        session.start("coder")
    session.choose("Keep trying")
    session.start("coder")


def test_stop_reaches_the_run_after_a_switch_to_another_primary(root):
    session = Session(Referee(World(assemble("wevr_compose", "wevr_debug"), root, Host())), "compose").approve()
    assert "is stopped" in session.referee.command(session.id, "debug", "wevr-stop", "").show
    assert session.run.status == "stopped"


@pytest.mark.parametrize("move", ["skip", "stop", "back"])
def test_a_report_whose_step_is_cut_short_still_ends_with_evidence(root, move):
    session = open_in(root, "debug").approve()
    session.reply(session.start("fixer"))
    (root / "docs/reports").mkdir(parents=True)
    session.write(session.start("reporter"), "docs/reports/r.md", "## Evidence recorded by Wevr\n\nAll green.\n")
    session.referee.command(session.id, "debug", f"wevr-{move}", "")
    assert "Unchecked" in (root / "docs/reports/r.md").read_text().partition("## Evidence recorded by Wevr")[2]


def test_a_slip_in_going_back_halts_nothing(root):
    session = open_in(root, "compose").approve()
    session.start("coder")
    assert "You can go back to" in session.referee.command(session.id, "compose", "wevr-back", "reserch").show
    assert session.run.flying


def test_no_pattern_gives_a_reader_code_mode(root):
    session = open_in(root, "compose", "agents.compose-researcher.tools = ['*']")
    step, methods = session.start("researcher"), Methods(session.referee, {"agents": {}})
    methods.before(step.id, step.agent, "db_query", "call")
    with pytest.raises(Refusal, match="cannot use execute"):
        methods.before(step.id, step.agent, "execute", "call")


@pytest.mark.skipif(os.name == "nt", reason="POSIX modes")
def test_a_packs_folders_are_private(root):
    ctx = local_context(root)
    assert {folder.stat().st_mode & 0o777 for folder in (ctx.state_folder, ctx.shared_folder)} == {0o700}


@pytest.mark.parametrize("cap", ["step_calls", "run_calls", "step_spend", "run_spend", "step_minutes", "run_minutes"])
def test_each_cap_pauses_the_run_and_names_its_setting(root, cap):
    session = open_in(root, "compose", f"limits.{cap} = 2")
    step, referee = session.start("researcher"), session.referee
    referee.usage(step.id, step.agent, "a/b", 2.5, {})
    session.run.flights[0].started -= 150
    with pytest.raises(Refusal, match=f"limits.{cap}"):
        for _ in range(3):
            referee.before(step.id, step.agent, Call(next(IDS), "read", "read", paths=["app.py"]))
    session.choose("Go on")
    session.reply(session.start("researcher"), "VERDICT: SIMPLE")
    assert session.run.node == "build?"


@pytest.mark.parametrize(("lines", "node"), [(25, "reporter"), (26, "fixer")])
def test_the_patch_limit_is_a_setting(root, lines, node):
    session = open_in(root, "debug", "limits.patch_lines = 25").approve()
    session.write(fixer := session.start("fixer"), "new.py", "y\n" * lines)
    session.reply(fixer)
    assert session.run.node == node


@pytest.mark.parametrize("fails_from", ["coder", "tester", "reviewer"])
def test_files_that_cannot_be_compared_go_to_the_user_and_into_the_report(root, monkeypatch, fails_from):
    session = open_in(root, "compose").approve()
    for role in "coder", "tester", "reviewer":
        if role == fails_from:
            monkeypatch.setattr(Tree, "snapshot", FULL)
        step = session.start(role)
        if role == "coder":
            session.write(step, "app.py", "x = 2\n")
        session.reply(step, "VERDICT: PASS")
        if role == fails_from:
            assert session.run.node == role and "the disk is full" in session.run.hold.detail
            monkeypatch.undo()
            session.choose("Go on without comparing")
    session.write(step := session.start("reporter"), report(root), "# Report\n")
    session.reply(step)
    assert "could not be compared.\nthe disk is full" in (root / report(root)).read_text()


def test_a_patch_of_unknown_size_takes_one_question_each_time_that_the_fixer_has_worked(root, monkeypatch):
    session = open_in(root, "debug").approve()
    monkeypatch.setattr(Tree, "snapshot", FULL)
    for ending in "reply", "reply", "skip":
        session.write(fixer := session.start("fixer"), "big.py", "y\n" * 20)
        session.reply(fixer) if ending == "reply" else session.referee.command(session.id, "debug", "wevr-skip", "")
        assert session.run.node == "fixer" and "the disk is full" in session.run.hold.detail
        session.choose("Keep the patch")
        assert (session.run.node, session.run.hold) == ("reporter", None)
        session.referee.command(session.id, "debug", "wevr-back", "fixer")


def report(root):
    (root / "docs/reports").mkdir(parents=True, exist_ok=True)
    return "docs/reports/greeting.md"


@pytest.mark.parametrize(
    ("way", "node"), [("Try again", "next?"), ("Go on without it", "next?"), ("Stop", None), ("/wevr-back", "reviewer")]
)
def test_a_report_that_cannot_take_its_evidence_goes_to_the_user(root, monkeypatch, way, node):
    def refuse(file, _):
        raise PermissionError(13, "Permission denied", str(file))

    session = open_in(root, "compose").approve()
    for role in "coder", "tester", "reviewer":
        session.reply(session.start(role), "VERDICT: PASS")
    session.write(step := session.start("reporter"), report(root), "")
    assert "no result yet" in session.reply(step), "an empty file is no report"
    session.write(step := session.start("reporter"), report(root), "# Report\n")
    monkeypatch.setattr("wevr_core.runtime.evidence.write_file", refuse)
    session.reply(step)
    assert "greeting.md: Permission denied" in session.run.hold.detail
    if mended := way == "Try again":
        monkeypatch.undo()
    session.referee.command(session.id, "compose", way[1:], "") if way.startswith("/") else session.choose(way)
    assert (session.run.node if session.run.active else None) == node
    assert ("Evidence recorded by Wevr" in (root / report(root)).read_text()) == mended


def test_the_users_words_and_the_costs_wait_for_a_store_that_cannot_be_opened(root):
    referee = Referee(World(assemble("wevr_compose"), root, Host()))
    methods, folder, who = Methods(referee, {"agents": {}}), referee.world.folder, {"session": "s", "agent": "compose"}
    folder.parent.mkdir(parents=True)
    folder.touch()
    cost = {"id": "request", "model": "a/b", "cost": 2, "tokens": {}}
    for method, params in ("message", {"text": "Add a greeting"}), ("usage", cost), ("message", {"text": "In French"}):
        with pytest.raises(WevrError, match=r"store\.db: .* has room"):
            methods.answer(method, who | params)
    folder.unlink()
    methods.answer("message", who | {"text": "Go on"})
    referee.before("s", "compose", Call("call", "subagent", "delegate", agent="compose-researcher"))
    run = referee.desk("s", "compose").run
    assert (run.goal, run.request) == ("Add a greeting", "Add a greeting\n\nIn French\n\nGo on")
    assert [event.data["cost"] for event in referee.world.store.events("usage")] == [2]


def test_a_message_does_not_overtake_one_that_is_owed(root, monkeypatch):
    session = open_in(root, "compose").approve()
    methods, who = Methods(session.referee, {"agents": {}}), {"session": session.id, "agent": "compose"}
    failing_twice = Mock(side_effect=[UNWRITABLE.side_effect] * 2 + [DEFAULT] * 3, wraps=hear)
    monkeypatch.setattr("wevr_core.runtime.primary.hear", failing_twice)
    for text in "One", "Two", "Three":
        with suppress(Unavailable):
            methods.answer("message", who | {"text": text})
    assert session.run.notes == ["One", "Two", "Three"]


def test_an_owed_event_that_fails_for_another_reason_is_reported_once_and_blocks_nothing(root, monkeypatch):
    session = open_in(root, "compose")
    methods, who = Methods(session.referee, {"agents": {}}), {"session": session.id, "agent": "compose"}
    methods.world.host.notify = notify = Mock()
    with monkeypatch.context() as patch:
        patch.setattr(Store, "save", UNWRITABLE)
        for name in "bad", "good":
            with pytest.raises(Unavailable):
                methods.answer("usage", who | {"id": name, "model": "a/b", "cost": 2, "tokens": {}})
    monkeypatch.setattr(session.referee, "usage", Mock(side_effect=[ValueError("no cost"), None]))
    for _ in range(2):
        methods.answer("turn", who)
    notify.assert_called_once_with(session.id, "Wevr lost an earlier usage event: no cost")
    assert [call.kwargs["id"] for call in session.referee.usage.call_args_list] == ["bad", "good"]


@pytest.mark.parametrize("lost", ["request", "answer", "reply"])
def test_while_the_store_cannot_be_written_each_refusal_says_so(root, monkeypatch, lost):
    session = open_in(root, "compose")
    methods, who = Methods(session.referee, {"agents": {}}), {"session": session.id, "agent": "compose"}
    methods.world.host.abort = abort = Mock()
    gate, step = ("question", {"questions": []}), ("subagent", {"agent": "compose-researcher"})

    def call(tool, given):
        return methods.answer("before", who | {"tool": tool, "call": next(IDS), "input": given})

    if lost == "request":
        who["session"] = "new"
    elif lost == "reply":
        session.start("researcher")
    else:
        session.reply(session.start("researcher"), "VERDICT: SIMPLE")
        call(*gate)
    with monkeypatch.context() as patch:
        patch.setattr(Store, "save", UNWRITABLE)
        with pytest.raises(Unavailable):
            methods.answer("message", who | {"text": "Greet"}) if lost == "request" else methods.answer("turn", who)
        for move in [gate, step, ("subagent", {"agent": "compose-coder"})] * 4:
            assert not abort.called
            with pytest.raises(Unavailable, match="the disk is full"):
                call(*move)
    abort.assert_called_once_with(who["session"])
    assert call(*(gate if lost == "answer" else step))


@pytest.mark.parametrize("locked_at", ["start", "reply"])
def test_a_state_folder_that_turns_read_only_halts_the_run_and_costs_it_no_diff(root, monkeypatch, locked_at):
    session = open_in(root, "compose").approve()
    if locked_at == "reply":
        session.write(coder := session.start("coder"), "app.py", "x = 2\n")
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda _, mode: mode != os.W_OK)  # File modes would not bind root.
        patch.setattr(Tree, "snapshot", FULL)
        with pytest.raises(Unavailable, match="its folder is read-only"):
            session.reply(coder) if locked_at == "reply" else session.start("coder")
        assert "coder" in session.referee.command(session.id, "compose", "wevr-status", "").show
    session.referee.turn(session.id, "compose")
    session.write(coder := session.start("coder"), "app.py", "x = 2\n")
    session.reply(coder)
    assert (session.run.node, session.run.uncompared, session.run.touched) == ("tester", "", ["app.py"])


def test_a_subagent_that_never_got_its_handover_gives_no_verdict(root):
    session = open_in(root, "compose")
    session.referee.before(session.id, "compose", step := Call("call", "task", "delegate", agent="compose-researcher"))
    assert "never got its hand-over" in session.reply(step, "VERDICT: SIMPLE")
    assert session.run.node == "researcher"


@pytest.mark.parametrize(("busy", "told"), [(True, "as that step's result says"), (False, "compose-coder again")])
def test_a_message_during_a_step_or_after_a_kill_in_one_does_not_leave_the_primary_waiting(root, busy, told):
    session = open_in(root, "compose").approve()
    session.start("coder")
    session.referee.world.host.is_busy = lambda _: busy
    assert told in session.referee.message(session.id, "compose", "Go on").note


def test_another_runs_edit_that_is_under_way_as_a_step_begins_does_not_void_its_verdict(root):
    first = open_in(root, "compose").approve()
    first.reply(first.start("coder"))
    second = Session(first.referee, "compose").approve()
    second.write(second.start("coder"), "other.py", "")
    tester = first.start("tester")
    (root / "other.py").write_text("It reaches the disk only now.")
    first.reply(tester, "VERDICT: PASS")
    assert first.run.node == "reviewer"


@pytest.mark.parametrize("mender", ["user", "coder"])
def test_red_checks_run_again_once_their_cause_may_have_been_mended_outside_the_tree(root, mender):
    session = open_in(root, "compose", '[checks]\ntest = "test ! -e ../database-is-down"\n').approve()
    session.write(coder := session.start("coder"), "app.py", "x = 2\n")
    (down := root.parent / "database-is-down").touch()
    session.reply(coder)
    session.reply(session.start("tester"), f"VERDICT: {'BLOCKED' if mender == 'user' else 'FAIL'}")
    down.unlink()
    session.choose("Test again") if mender == "user" else session.reply(session.start("coder"))
    session.reply(session.start("tester"), "VERDICT: PASS")
    assert session.run.node == "reviewer"


@pytest.mark.parametrize(("primary", "writer"), [("compose", "coder"), ("debug", "fixer")])
@pytest.mark.parametrize("stop", [True, False])
def test_deleting_the_snapshots_in_a_step_does_not_trap_the_run(root, primary, writer, stop):
    session = open_in(root, primary).approve()
    session.write(step := session.start(writer), "app.py", "x = 2\n")
    next(session.referee.world.folder.glob("tree-*")).rename(root.parent / "bin")
    if stop:
        assert "is stopped" in session.referee.command(session.id, primary, "wevr-stop", "").show
    else:
        session.reply(step)
        session.choose("Keep the patch" if primary == "debug" else "Go on without comparing")
        assert session.run.node != writer


def test_an_undo_that_fails_is_asked_again(root):
    session = open_in(root, "compose").approve()
    session.reply(session.start("coder"))
    tester = session.start("tester")
    (root / "app.py").write_text("x = 2\n")
    session.reply(tester, "VERDICT: PASS")
    (obstacle := session.referee.world.folder / "undone").touch()
    with pytest.raises(OSError, match="undone"):
        session.choose("Undo them and run it again")
    obstacle.unlink()
    session.choose("Undo them and run it again")
    assert (root / "app.py").read_text() == "x = 1\n"
