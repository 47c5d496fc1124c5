"""The loop under the real referee, with a function in place of the writer."""

import os
import random
import sys
import threading
import types

import pytest

from wevr_core import END, STOP, Agent, Approve, Choice, Gate, Role, WevrError, Workflow, hookimpl
from wevr_core.project import Tree, git, work
from wevr_core.runtime import answers, handover, primary, questions, steps
from wevr_core.runtime.desk import Desk
from wevr_core.runtime.world import Call, Host, Rule, World
from wevr_core.tasks import Task, TaskList, TaskLoop, in_order
from wevr_core.testing import assemble

TOKEN = "ghp_" + "a1B2" * 9


class Loop(TaskLoop):
    name = "job"
    commits = carries_on = True


Loop.__module__ = "job_loop"
sys.modules["job_loop"] = types.SimpleNamespace(Loop=Loop)


class Pack:
    WEVR_API = 1

    @staticmethod
    @hookimpl
    def wevr_workflows():
        gate = {"go": Approve(Loop.node("task")), "stop": STOP}
        yield Workflow("job", {"go?": gate, **Loop.table("builder", done=END, blocked="go?")})

    @staticmethod
    @hookimpl
    def wevr_agents():
        yield Agent("job", Role.PRIMARY, "Leads")
        yield Agent("job-builder", Role.WRITER, "Builds", sees=(Loop.node("task"),))

    @staticmethod
    @hookimpl
    def wevr_gates():
        yield Gate("job-go?", "Go?", {"go": Choice("Go", ""), "stop": Choice("Stop", "")})

    @staticmethod
    @hookimpl
    def wevr_actions():
        return Loop.actions()

    @staticmethod
    @hookimpl
    def wevr_checks():
        yield Loop.check_source()


class Killed(BaseException):
    pass


class Job:
    def __init__(self, root, tasks, host=None, settings=""):
        self.root, self.briefs = root, []
        self.world = World(assemble(Pack, settings=f"limits.attempts = 2\n{settings}"), root, host or Host())
        self.desk = Desk(self.world, "session", "job")
        primary.start(self.desk, "job", "Do it", {"tasks": TaskList("job", "plan", in_order(tasks)).dump()})

    @property
    def tasks(self):
        return {task.id: task for task in TaskList.load(self.desk.run.data["tasks"]).tasks}

    def go(self, writer):
        self.question = questions.word(self.desk).text
        answers.answer(self.desk, ["Go"])
        return self.resume(writer)

    def resume(self, writer):
        steps.settle(self.desk)
        while self.desk.active and not questions.is_due(self.desk):
            call = Call(f"call{len(self.briefs)}", "subagent", "delegate", agent="job-builder")
            flight = primary.delegate(self.desk, call)
            flight.session = "child"
            self.briefs.append(handover.render(self.desk, flight, flight.session, resumed=False))
            writer(next(task.id for task in self.tasks.values() if task.status == "active"))
            primary.returned(self.desk, call, "Done.")
        return self


@pytest.fixture
def root(tmp_path, home):
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    git(tmp_path, "init", "-qb", "main")
    git(tmp_path, "commit", "--allow-empty", "-m", "Start")
    return tmp_path.resolve()


def task(name, *needs, verify=None):
    return Task(name, f"Make {name}", needs=list(needs), verify=[f"grep good {name}"] if verify is None else verify)


def subjects(root):
    return git(root, "log", "--reverse", "--format=%s").splitlines()[1:]


def test_green_tasks_are_committed_in_order_and_a_red_one_is_kept(root):
    (root / "mine").write_text("the user's own")
    job = Job(root, [task("b", "a"), task("a"), task("bad"), task("after", "bad"), task("c")])
    job.go(lambda name: (root / name).write_text("wrong" if name == "bad" else "good"))
    assert "grep good after" in job.question
    assert subjects(root) == ["Make a", "Make b", "Make c"]
    assert [t.status for t in job.tasks.values()] == ["passed", "passed", "blocked", "pending", "passed"]
    assert git(root, "show", f"{job.tasks['bad'].ref}:bad") == "wrong"
    assert work.dirty(root) == ["mine"]
    assert "grep good bad: failed" in job.briefs[3] and "bad" not in job.briefs[4]
    job.go(lambda name: (root / name).write_text("good"))
    assert subjects(root)[3:] == ["Make bad", "Make after"] and job.desk.run.status == "done"


def test_by_default_it_commits_nothing_and_stops_at_a_blocked_task(root, monkeypatch):
    monkeypatch.delattr(Loop, "commits")
    monkeypatch.delattr(Loop, "carries_on")
    job = Job(root, [task("a"), task("b")]).go(lambda name: (root / name).write_text("wrong"))
    assert [t.status for t in job.tasks.values()] == ["blocked", "pending"]
    assert work.dirty(root) == ["a"] and job.tasks["a"].ref and not subjects(root)


@pytest.mark.parametrize("verify", [[], ["no-such-program"], ["echo denied"], ["echo no tests ran in 0.1s"]])
def test_what_did_not_run_never_passes(root, verify):
    host = Host()
    host.rules = lambda agent: [Rule("shell", "echo denied", "deny")]
    job = Job(root, [task("a", verify=verify)], host).go(lambda name: (root / name).write_text("good"))
    assert job.tasks["a"].status == "blocked" and not subjects(root)


def test_a_gate_covers_commands_that_the_users_rules_ask_about(root):
    host = Host()
    host.rules = lambda agent: [Rule("shell", "*", "ask")]
    job = Job(root, [task("a")], host).go(lambda name: (root / name).write_text("good"))
    assert job.tasks["a"].status == "passed"


def test_a_secret_or_a_red_project_check_stops_the_commit(root):
    job = Job(root, [task("a"), task("b")], settings='[checks]\nlint = "test ! -e b"')
    job.go(lambda name: (root / name).write_text(f"good {TOKEN * (name == 'a')}"))
    assert "a:1: GitHub token" in job.tasks["a"].note and "checks are red" in job.tasks["b"].note
    assert not subjects(root)


def test_a_new_run_does_not_repeat_committed_tasks(root):
    for _ in range(2):
        job = Job(root, [task("a")]).go(lambda name: (root / name).write_text("good"))
    assert not job.briefs and subjects(root) == ["Make a"] and job.desk.run.status == "done"


def test_a_held_index_is_waited_for_and_a_stale_lock_is_named(root):
    lock = root / ".git" / "index.lock"

    def writer(name):
        (root / name).write_text("good")
        lock.touch()
        if name == "a":
            threading.Timer(2, lock.unlink).start()
        else:
            os.utime(lock, (0, 0))

    job = Job(root, [task("a"), task("b")]).go(writer)
    assert len(job.briefs) == 2 and subjects(root) == ["Make a"] and "index.lock" in job.desk.run.hold.detail


def test_a_kill_after_any_effect_loses_and_repeats_nothing(root, monkeypatch):
    """Each effect is cut off once, and the run goes on from what was stored."""
    cut = set()

    def dying(owner, name):
        real = getattr(owner, name)

        def call(*args):
            half = (*args[:3], sorted(args[3])[:1]) if name == "restore" and name not in cut else args
            result = real(*half)
            if name not in cut:
                cut.add(name)
                raise Killed
            return result

        monkeypatch.setattr(owner, name, call)

    for effect in (work, "commit"), (work, "keep"), (Tree, "restore"), (Loop, "saved"):
        dying(*effect)

    def writer(name):
        for file in name, f"{name}2":
            (root / file).write_text("wrong" if name == "bad" else "good")

    job = Job(root, [task("a"), task("bad"), task("b", "a")]).go(writer)
    while job.desk.run.hold:
        job.desk = Desk(job.world, "session", "job")
        job.resume(writer)
    assert len(cut) == 4 and subjects(root) == ["Make a", "Make b"] and not work.dirty(root)
    assert work.changed(root, job.tasks["a"].commit, job.tasks["bad"].ref) == ["bad", "bad2"]


@pytest.mark.parametrize(
    ("tasks", "error"),
    [
        ([task("a", "b"), task("b", "a")], "cycle: a needs b needs a"),
        ([task("a", "a")], "cycle"),
        ([task("one"), task("two", "onr")], "needs 'onr', which is no task. Did you mean 'one'"),
        ([task("a"), task("A")], "two tasks"),
        ([task("a b")], "cannot be an id"),
        ([task("a", verify=[" "])], "empty"),
    ],
)
def test_a_bad_list_is_named(tasks, error):
    with pytest.raises(WevrError, match=f"plan.md.*{error}"):
        in_order(tasks, "plan.md")


def test_every_task_comes_after_those_it_needs():
    for rng in map(random.Random, range(50)):
        tasks = [task(f"t{n}", *(f"t{m}" for m in rng.sample(range(n), min(n, 2)))) for n in range(30)]
        assert in_order(tasks) == tasks
        rng.shuffle(tasks)
        ids = [t.id for t in in_order(tasks)]
        assert len(ids) == 30 and all(ids.index(need) < ids.index(t.id) for t in tasks for need in t.needs)
