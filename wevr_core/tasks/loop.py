"""The loop's four actions, and the rows that join them."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar, Literal

from wevr_core import Action, CheckSource, Context, Next, Retry, WevrError
from wevr_core.model import Routes
from wevr_core.tasks.tasklist import Task, TaskList

if TYPE_CHECKING:
    from wevr_core.project import Check, Result, Tree

TRAILER = "Wevr-Task"
Step = Literal["task", "verify", "pass", "block"]
_OUTCOMES: dict[Step, tuple[str, ...]] = {
    "task": ("TASK", "DONE", "BLOCKED"),
    "verify": ("PASS", "FAIL", "BLOCKED"),
    "pass": ("DONE", "FAIL", "BLOCKED"),
    "block": ("BLOCKED",),
}


class TaskLoop:
    """Subclass it, set `name`, and override what you need. An instance lasts for one action, with `self.ctx`.

    Any action may be cut off and run again. Each hook may therefore be called twice for one change.
    """

    name: ClassVar[str]
    """The prefix of the actions' names: your primary's or your workflow's name."""
    commits: bool = False
    """Whether each green task is committed. Start from a clean tree: a commit takes whole files."""
    carries_on: bool = False
    """Whether a blocked task's files are put back, and tasks that do not need it go on.

    If not, the loop ends at once and the files stay. Either way, in a git repository the work is kept on a ref.
    Make this or `commits` a property to decide it from `self.ctx`.
    """

    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx

    # Hooks for a pack.

    def brief(self, task: Task) -> str:
        """What the writer is told. Extend it to add a persona or known fixes."""
        commands = "".join(f"\n- {check.command}" for check in self.checks(task))
        judge = f"It is done when Wevr has run these, and each succeeds:{commands}" * bool(commands)
        return "\n\n".join(filter(None, (f"Do only task {task.id}: {task.title}", task.prompt, judge)))

    def checks(self, task: Task) -> list[Check]:
        """What must pass for this task. Extend it to add commands that run after every task."""
        from wevr_core.project import Check

        return [Check("test", command) for command in task.verify]

    def saved(self, tasks: TaskList) -> None:
        """Called after each change of status. Write the whole list out, never a difference."""

    # Declarations.

    @classmethod
    def node(cls, step: Step) -> str:
        """The name of an action and its node. Enter the loop at `task`, and let the writer see that."""
        return f"{cls.name}-{step}"

    @classmethod
    def table(cls, writer: str, *, done: str, blocked: str, capped: str | None = None) -> dict[str, Routes]:
        """Rows for a workflow. They leave for `done` once all tasks have passed, and for `blocked` when none can go on.

        To enter again after `blocked` gives the blocked tasks a new chance. `capped` (default: `blocked`) is taken
        after `limits.rounds` tasks. `limits.attempts` is for each task. For a writer with verdicts, replace its row:
        `{"DONE": Loop.node("verify"), "BLOCKED": Loop.node("block")}`.
        """
        task, verify, passed, block = map(cls.node, _OUTCOMES)
        again = Retry(writer, then=block)
        return {
            task: {"TASK": Next(writer, then=capped or blocked), "DONE": done, "BLOCKED": blocked},
            writer: verify,
            verify: {"PASS": passed, "FAIL": again, "BLOCKED": block},
            passed: {"DONE": task, "FAIL": again, "BLOCKED": block},
            block: task,
        }

    @classmethod
    def actions(cls) -> Iterator[Action]:
        """All but `task` run commands or change the repository, so they need the user's approval."""
        for step, outcomes in _OUTCOMES.items():
            yield Action(cls.node(step), cls._reference("_act"), outcomes, writes=step != "task")

    @classmethod
    def check_source(cls) -> CheckSource:
        """Has each gate that approves name the tasks' commands. Each runs only for its own task."""
        return CheckSource(cls.node("task"), cls._reference("_named"), named_only=True)

    @classmethod
    def _reference(cls, method: str) -> str:
        return f"{cls.__module__}:{cls.__qualname__}.{method}"

    @classmethod
    def _named(cls, ctx: Context) -> list[Check]:
        tasks, loop = TaskList.of(ctx), cls(ctx)
        if not tasks or tasks.loop != cls.name:
            return []
        return [check for task in tasks.tasks for check in loop.checks(task)]

    @classmethod
    def _act(cls, ctx: Context) -> tuple[str, str]:
        from wevr_core.project import work

        if not ctx.run or not (tasks := TaskList.of(ctx)):
            raise WevrError("This run has no task list. Go back to the step that loads it.")
        loop, step = cls(ctx), ctx.run.node.partition(":")[0].rpartition("-")[2]
        if loop.commits:  # A held index is no fault of the task's.
            work.await_index(ctx.root)
        if step == "task":
            result = loop._take(tasks)
        elif task := tasks.current:
            result = {"verify": loop._verify, "pass": loop._pass, "block": loop._block}[step](tasks, task)
        else:
            return "BLOCKED", "No task is under way."
        loop.saved(tasks)
        tasks.save(ctx)
        return result

    # The actions.

    def _take(self, tasks: TaskList) -> tuple[str, str]:
        from wevr_core.project import work

        committed = work.trailers(self.ctx.root, TRAILER) if self.commits else {}
        first_or_back = self._outcome("task") in (None, "BLOCKED")
        for task in tasks.tasks:
            if commit := committed.get(_mark(tasks, task)):
                task.status, task.commit = "passed", commit
            elif task.status == "blocked" and first_or_back:
                task.status, task.note, task.start = "pending", "", "" if self.carries_on else task.start
        stuck = not self.carries_on and any(task.status == "blocked" for task in tasks.tasks)
        if stuck or not (due := tasks.current or next(iter(tasks.ready), None)):
            return "DONE" if tasks.done else "BLOCKED", tasks.describe()
        due.status, due.start = "active", due.start or self._tree.snapshot()
        return "TASK", self.brief(due)

    def _verify(self, tasks: TaskList, task: Task) -> tuple[str, str]:
        assert self.ctx.run
        if checks := self.checks(task):
            results = self.ctx.run_checks(checks)
        elif not (results := [result for result in self.ctx.run.checks if result.status == "passed"]):
            return "BLOCKED", "It has no verify command, and no check of the project passed, so nothing vouches for it."
        task.attempts = self.ctx.run.attempt
        if all(result.status == "passed" for result in results):
            return "PASS", self.report(results)
        return "BLOCKED" if task.max_attempts and task.attempts >= task.max_attempts else "FAIL", self.report(results)

    def _pass(self, tasks: TaskList, task: Task) -> tuple[str, str]:
        from wevr_core.project import work

        if self._outcome("verify") == "SKIPPED":
            return "BLOCKED", "Its verify commands were skipped."
        if self.commits:
            root, mark = self.ctx.root, _mark(tasks, task)
            subject = " ".join(task.title.split()) or task.id
            message = self.ctx.redact(f"{subject}\n\n{TRAILER}: {mark}\n")
            try:
                made = work.trailers(root, TRAILER).get(mark)
                if made:  # Git may have been ended after it moved the branch, and before it wrote the index.
                    work.unstage(root, self._paths(task))
                task.commit = made or work.commit(root, message, self._paths(task), self.ctx.environment())
            except WevrError as error:
                return "FAIL", f"The work is green, but could not be committed. {error}"
        task.status = "passed"
        return "DONE", f"{task.id} passed{f' as {task.commit[:10]}' * bool(task.commit)}: {task.title}"

    def _block(self, tasks: TaskList, task: Task) -> tuple[str, str]:
        from wevr_core.project import work

        assert self.ctx.run
        root, now = self.ctx.root, self._tree.snapshot()
        cause = self.ctx.events("verdict", run=self.ctx.run.id, last=1)[0].data["step"]
        task.status, task.note = "blocked", self.ctx.run.results.get(cause, "")[:2000]
        if work.resolve(root):
            ref = f"refs/wevr/tasks/{_slug(tasks.key)}/{_slug(task.id)}"
            paths = set(self._paths(task)).intersection(work.dirty(root))
            if not self._is_kept(ref):  # After an undo that was cut off, only a part of the work is left to keep.
                work.keep(root, ref, f"Blocked task {task.id}: {task.title}", paths)
            task.ref = ref if work.resolve(root, ref) else ""
            if self.carries_on:
                self.ctx.record("task-kept", ref=ref, round=self._round, quiet=True)
                work.unstage(root, paths)
                if left := self._tree.restore(task.start, now, paths):
                    task.note = f"Not put back: {', '.join(left[:10])}. {task.note}"
        return "BLOCKED", f"{task.id} is blocked.{f' Its work is kept on {task.ref}.' * bool(task.ref)}\n{task.note}"

    @staticmethod
    def report(results: Sequence[Result]) -> str:
        """A line for each command, those that did not pass first and with their output."""
        words = {"skipped": "NOT RUN", "empty": "ran no tests", "timeout": "timed out"}
        return "\n".join(
            f"- {result.check.command}: {words.get(result.status, result.status)}"
            + f"\n{result.output.strip()}" * (result.status != "passed")
            for result in sorted(results, key=lambda result: result.status == "passed")
        )

    @property
    def _tree(self) -> Tree:
        from wevr_core.project import Tree

        return Tree(self.ctx.root, self.ctx.state_folder)

    @property
    def _round(self) -> int:
        """Stays the same when an action is repeated, and at no other time."""
        return len(self.ctx.events("verdict", run=self.ctx.run.id if self.ctx.run else None))

    def _is_kept(self, ref: str) -> bool:
        events = self.ctx.events("task-kept", run=self.ctx.run.id if self.ctx.run else None)
        return (ref, self._round) in [(event.data["ref"], event.data["round"]) for event in events]

    def _paths(self, task: Task) -> list[str]:
        return [change.path for change in self._tree.changes(task.start, self._tree.snapshot())]

    def _outcome(self, step: Step) -> str | None:
        return self.ctx.run.outcomes.get(self.node(step)) if self.ctx.run else None


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", text).strip("-")[:80] or "plan"


def _mark(tasks: TaskList, task: Task) -> str:
    """A task's name in a trailer. A new plan may give an old id to other work, so it holds a digest of the task."""
    digest = zlib.crc32(ascii([tasks.key, task.title, task.prompt, task.verify]).encode())
    return f"{_slug(tasks.key)}/{task.id} {digest:08x}"
