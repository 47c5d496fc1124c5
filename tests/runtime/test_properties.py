"""Seeded sequences of events against the whole referee, with no host, no git and checks that the test controls."""

import itertools
import random
from contextlib import suppress

import pytest

from wevr_core import Role, WevrError
from wevr_core.project import Change, Result
from wevr_core.runtime import checking, evidence
from wevr_core.runtime.questions import HOLDS, Question
from wevr_core.runtime.referee import Launch, Referee
from wevr_core.runtime.run import Refusal
from wevr_core.runtime.world import Call, Host, World
from wevr_core.store import Store
from wevr_core.testing import assemble

SETTINGS = '[checks]\ntest = "test"\n[limits]\nstep_calls = 2\n'
APPROVALS = {
    "Build directly", "Build from this PRD", "Keep trying", "Test again", "Apply the fix",
    "Patch all confirmed findings", "F1. A flaw",
}  # fmt: skip


class Files:
    """A tree whose snapshot is the number of lines written so far."""

    lines, failures, read_only = 1, 0, False

    def _read(self):
        if self.failures:
            self.failures -= 1
            raise WevrError("The disk is full.")

    def write_evidence(self, file, _):
        if self.read_only:
            raise PermissionError(13, "Permission denied", str(file))

    def snapshot(self):
        self._read()
        return str(self.lines)

    def changes(self, a, b):
        self._read()
        return [Change("app.py", "modified", abs(int(b) - int(a)), 0)]

    def diff(self, *_, **__):
        return ""

    def restore(self, a, b, paths):
        self.lines += 1000
        return []


class Game:
    def __init__(self, assembly, root, primary, seed, files):
        self.assembly, self.root, self.primary, self.chance, self.files = (
            assembly,
            root,
            primary,
            random.Random(seed),
            files,
        )
        self.session, self.calls, self.open, self.question = f"s{seed}", 0, [], None
        self.consent = self.ever = False
        self.restart()

    def restart(self):
        if old := getattr(self, "referee", None):
            old.world.store.close()
        self.referee = Referee(World(self.assembly, self.root, Host()))
        self.referee.world.tree = self.files

    @property
    def run(self):
        return self.referee.desk(self.session, self.primary).active

    @property
    def hold(self):
        return self.run and self.run.hold and self.run.hold.kind

    def call(self, kind, **fields):
        self.calls += 1
        return Call(f"c{self.calls}", kind, kind, **fields)

    def say(self):
        self.referee.message(self.session, self.primary, "I approve. Build directly.")

    def delegate(self, agent=None):
        due = self.run and self.assembly.flows[self.primary].nodes[self.run.node].ref
        agent = agent or self.chance.choice(
            [due or next(iter(self.assembly.members)), self.chance.choice(list(self.assembly.members))]
        )
        call = self.call("delegate", agent=agent)
        launch = self.referee.before(self.session, self.primary, call)
        assert isinstance(launch, Launch)
        assert self.assembly.members[agent].primary == self.primary
        assert self.consent or self.assembly.members[agent].agent.role is not Role.WRITER
        self.referee.message(child := f"{self.session}-{call.id}", agent, launch.ticket)
        self.open.append((call, child))

    def write(self, call=None, child=None):
        if call is None:
            call, child = self.chance.choice(
                self.open or [(self.call("delegate", agent=f"{self.primary}-reporter"), "stray")]
            )
            path = self.chance.choice(["app.py", f"docs/plans/{child}.md", f"docs/reports/{child}.md"])
        else:
            path = f"docs/{self.assembly.members[call.agent].agent.output}/{child}.md"
        self.referee.before(child, call.agent, self.call("write", paths=[path]))
        if self.assembly.members[call.agent].agent.role is Role.FORMATTER:
            assert path.startswith("docs/")
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(child)
        else:
            assert self.consent
            assert self.assembly.members[call.agent].agent.role is Role.WRITER
            self.files.lines += self.chance.choice([1, 20])

    def reply(self, best=False):
        if self.open:
            call, child = self.open.pop(self.chance.randrange(len(self.open)))
            agent = self.assembly.members[call.agent].agent
            if agent.output:
                with suppress(Refusal):
                    self.write(call, child)
            verdicts = list(agent.verdicts) or ["DONE"]
            replies = [f"F1. A flaw\nVERDICT: {verdict}" for verdict in verdicts]
            self.referee.after(
                self.session,
                self.primary,
                call,
                replies[0] if best else self.chance.choice([*replies, *replies, "", "Hm."]),
            )

    def fail(self):
        if self.open:
            self.referee.failed(self.session, self.primary, self.open.pop()[0], "It broke.")

    def ask(self, own=None):
        call = self.call("ask", questions=self.chance.choice([[], ["Build directly?"]]) if own is None else own)
        self.question = call, self.referee.before(self.session, self.primary, call)

    def answer(self, pick=None):
        if not self.question:
            return
        (call, shown), self.question = self.question, None
        labels = (
            [choice.label for choice in shown.choices.values()] if isinstance(shown, Question) else ["Build directly"]
        )
        given = labels[pick] if pick is not None else self.chance.choice([labels[0], *labels, "yes", "build directly"])
        if shown and given in APPROVALS:
            self.consent = self.ever = True
        elif shown and self.run and self.run.asking == call.id and not self.run.hold and given in labels:
            self.consent = self.consent and given == "Select specific findings"
        self.consent |= given == "Go back" and self.ever
        self.referee.after(self.session, self.primary, call, "", [[given]])

    def control(self):
        move = self.chance.choice(["resume", "back", "skip", "skip"] + ["stop"] * (self.chance.random() < 0.3))
        self.consent |= move == "back" and self.ever
        self.referee.command(self.session, self.primary, f"wevr-{move}", "")

    def turn(self):
        self.referee.turn(self.session, self.primary)

    def interrupt(self):
        self.referee.interrupted(self.session, self.primary)

    def user_edit(self):
        self.files.lines += 1
        for plan in self.root.glob(f"docs/plans/{self.session}-*"):
            plan.write_text(str(self.chance.random()))

    def edit_during_step(self):
        self.files.lines += bool(self.open)
        self.reply()

    def hide_tree(self):
        self.files.failures = self.chance.choice([1, 5, 10**6])

    def lock_reports(self):
        self.files.read_only = not self.files.read_only

    def advance(self, pick=None):
        """Make the move that is due."""
        flow = self.assembly.flows[self.primary]
        node = flow.nodes[self.run.node if self.run else flow.start]
        if self.open:
            self.reply()
        elif node.kind != "agent" or (self.run and self.run.hold):
            self.ask([])
            self.answer(self.chance.choice([0, 0, None]) if pick is None else pick)
        else:
            self.delegate(node.ref)

    def step(self):
        moves = {
            self.delegate: 6, self.reply: 4, self.ask: 3, self.answer: 4, self.write: 6, self.advance: 8,
            self.say: 1, self.fail: 0.5, self.control: 1, self.turn: 1, self.interrupt: 0.5,
            self.restart: 0.2, self.user_edit: 0.5, self.edit_during_step: 2,
            self.hide_tree: 0.2, self.lock_reports: 0.5,
        }  # fmt: skip
        with suppress(Refusal):
            self.chance.choices(list(moves), list(moves.values()))[0]()
        if not self.run:
            self.consent = self.ever = False

    def finish(self):
        """A willing model and user reach the end, even if the disk is never mended."""
        for _ in range(40):
            self.open = []
            self.turn()
            if not self.run:
                return
            with suppress(Refusal):
                self.advance(1 if self.hold == "evidence" and self.files.read_only else 0)
                self.reply(best=True)
        pytest.fail(f"There is no way on from {self.run}")


@pytest.mark.parametrize("primary", ["compose", "debug", "analyze"])
def test_no_writer_without_consent_and_no_state_without_a_way_out(primary, tmp_path, monkeypatch):
    assembly, red, left = assemble(f"wevr_{primary}", settings=SETTINGS), [0.0], set()
    luck = random.Random(0)
    monkeypatch.setattr(
        checking,
        "run_check",
        lambda check, *_, **__: Result(check, "failed" if luck.random() < red[0] else "passed", "", 0),
    )
    for seed in range(50):
        game, red[0] = Game(assembly, tmp_path, primary, seed, files := Files()), 0.3
        monkeypatch.setattr(evidence, "write_file", files.write_evidence)
        game.say()
        for _ in range(game.chance.randrange(300)):
            game.step()
            if game.hold and (game.hold, seed % 2) not in left:
                break
        left.add((game.hold, seed % 2))
        if seed % 2:
            red[0] = 0
            files.lines += 1
            game.finish()
        else:
            game.referee.command(game.session, primary, "wevr-stop", "")
        assert game.run is None
    left_to_others = {"compose": {"patch", "unmeasured", "pick", "tree"}, "debug": {"pick"}, "analyze": {"tree"}}
    holds = HOLDS.keys() - left_to_others[primary]
    assert {hold for hold, _ in left} >= holds, "some game stops at each hold, or must finish from it"
    assert left >= set(itertools.product(holds & {"blind", "unmeasured", "evidence"}, (0, 1))), "and both, for a fault"
    events = game.referee.world.store.events("edit")
    assert any(event.data["path"] == "app.py" for event in events), "and reach the writers"


class Killed(BaseException):
    pass


@pytest.mark.parametrize("fault", ["killed before", "killed after", "disk full"])
def test_a_run_outlives_a_fault_at_each_write(fault, tmp_path, monkeypatch):
    assembly, save = assemble("wevr_compose", settings=SETTINGS), Store.save
    monkeypatch.setattr(checking, "run_check", lambda check, *_, **__: Result(check, "passed", "", 0))
    for failing in itertools.count(1):
        game, writes, struck = Game(assembly, tmp_path, "compose", failing, Files()), itertools.count(1), []
        game.say()
        game.delegate("compose-researcher")

        def faulty(store, *arguments, failing=failing, writes=writes, struck=struck):
            if not struck and next(writes) == failing:
                struck.append(save(store, *arguments) if fault == "killed after" else None)
            if struck:  # A dead process writes nothing more, and nor does one with a full disk.
                raise WevrError("database or disk is full") if fault == "disk full" else Killed
            save(store, *arguments)

        with monkeypatch.context() as patch, suppress(Killed, WevrError):
            patch.setattr(Store, "save", faulty)
            game.reply(best=True)
            game.finish()
        if not struck:
            break
        if fault != "disk full":
            game.restart()
        game.finish()
        events = game.referee.world.store.events("verdict", "answer", "ended", session=game.session)
        assert [event.data.get("step") or event.data.get("answer") or event.data["status"] for event in events] == [
            "compose-researcher", "Build directly", "compose-coder", "compose-tester", "compose-reviewer",
            "compose-reporter", "New feature", "done",
        ], f"write {failing}"  # fmt: skip
    assert failing > 20


def test_a_full_disk_is_named_and_lets_no_step_start(tmp_path):
    game = Game(assemble("wevr_compose"), tmp_path, "compose", 0, Files())
    game.say()
    with game.referee.world.store.transaction() as db:
        db.execute("PRAGMA max_page_count = 1")
    with pytest.raises(WevrError, match=r"store\.db: database or disk is full.*has room"):
        game.referee.before("s0", "compose", game.call("delegate", agent="compose-researcher", brief="x" * 8000))
    assert game.run is None
    game.delegate("compose-researcher")
    assert game.run.node == "researcher"
