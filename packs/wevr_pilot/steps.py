"""The actions up to the task loop: take a scope, get the branch ready, and take a plan."""

import re
from collections.abc import Iterator
from pathlib import Path

from attrs import asdict

from wevr_core import GATE_CHARACTERS, Context, Problem, WevrError
from wevr_core.project import Check, git, work
from wevr_core.tasks import Task, TaskList
from wevr_pilot.loop import Loop, as_checks
from wevr_pilot.options import Pilot
from wevr_pilot.records import VERSION, Plan, Scope, read, refused, scope_of


def propose(ctx: Context) -> tuple[str, str]:
    assert ctx.run
    ctx.data.clear()
    try:
        scope = read(Scope, ctx.run.results["pilot-scoper"])
        if faults := list(scope.faults()):
            raise WevrError(*faults)
    except WevrError as error:
        return "INVALID", str(error)
    slug = "-".join(re.findall("[a-z0-9]+", scope.goal.lower())[:5])[:40].strip("-")
    name = f"pilot/{slug}-{ctx.run.id}" if slug else f"pilot/{ctx.run.id}"
    ctx.data.update(version=VERSION, id=ctx.run.id, scope=asdict(scope), branch=name)
    if len(text := scope.describe()) > GATE_CHARACTERS:  # The user must see all that they accept.
        ctx.notify(f"The proposed scope:\n{text}")
    return "VALID", text


def named_commands(ctx: Context) -> list[Check]:
    if not ctx.run or ctx.run.workflow not in ("pilot", "pilot-go") or "scope" not in ctx.data:
        return []
    verify = ctx.options(Pilot).verify
    return as_checks([*verify.baseline, *verify.after_each, *scope_of(ctx).commands])


def require_clean(root: Path) -> None:
    work.require_settled(root)
    if not work.resolve(root):
        raise WevrError(Problem(str(root), "the repository has no commit", "Make a first commit."))
    if dirty := work.dirty(root):
        what = f"there is uncommitted work in {', '.join(dirty[:5])}{' and more' * (len(dirty) > 5)}"
        raise WevrError(Problem(str(root), what, "Commit or stash it, so that the pilot commits only its own."))
    for who in ("AUTHOR", "COMMITTER"):
        if not git(root, "var", f"GIT_{who}_IDENT", check=False):
            raise WevrError(Problem("git", "it cannot name who commits", "Set user.name and user.email."))


def load(ctx: Context) -> tuple[str, str]:
    scope = scope_of(ctx)
    require_clean(ctx.root)
    return "READY", scope.describe()


def branch(ctx: Context) -> tuple[str, str]:
    name = ctx.data["branch"]
    exists = bool(work.resolve(ctx.root, f"refs/heads/{name}"))
    if work.current_branch(ctx.root) != name:
        new = () if exists else ("--no-track", "--create")
        git(ctx.root, "switch", "--no-overwrite-ignore", *new, name, env=ctx.environment())
    ctx.notify(f"Working on the branch {name}.")
    return "BEGUN" if exists and work.resolve(ctx.root) != ctx.data["base"] else "NEW", name


def baseline(ctx: Context) -> tuple[str, str]:
    results = ctx.run_checks(as_checks(ctx.options(Pilot).verify.baseline))
    if all(result.status == "passed" for result in results):
        return "PASS", Loop.report(results)
    return "FAIL", f"verify.baseline is red before any work. Mend that, or change the setting.\n{Loop.report(results)}"


def plan(ctx: Context) -> tuple[str, str]:
    assert ctx.run
    number, before = ctx.data.get("plans", 0) + 1, TaskList.of(ctx)
    try:
        given = read(Plan, ctx.run.results["pilot-planner"])
        if faults := list(_faults(ctx, given)):
            raise WevrError(*faults[:20])
        tasks = [
            Task(s.id, s.title, s.prompt, s.needs, s.verify, extra={"addresses": s.addresses}) for s in given.tasks
        ]
        made = TaskList.put(ctx, Loop.name, f"pilot-{ctx.run.id}-{number}", tasks, "plan")
    except WevrError as error:
        return "INVALID", str(error)
    ctx.data["plans"] = number
    ctx.data.setdefault("earlier", []).extend([before.dump()] if before else [])
    return "VALID", made.describe()


def _faults(ctx: Context, given: Plan) -> Iterator[Problem]:
    criteria = scope_of(ctx).acceptance_criteria
    known = [criterion.id for criterion in criteria]
    if not given.tasks:
        yield Problem("plan", "it has no task", "Add one.")
    for step in given.tasks:
        at = f"plan: task {step.id}"
        if not step.verify:
            yield Problem(at, "it has no verify command", "Give one that fails until the task is done.")
        for id in set(step.addresses) - set(known):
            yield Problem(at, f"it addresses {id!r}, which is no criterion", f"Use: {', '.join(known)}.")
        yield from refused(step.verify, at)
    if assessments := ctx.data.get("assessments"):
        due = [result["id"] for result in assessments[-1]["criteria"] if result["status"] in ("unmet", "partial")]
    else:
        due = known
    covered = {id for step in given.tasks for id in step.addresses}
    for id in due:
        if id in known and id not in covered:
            yield Problem("plan", f"no task addresses {id}", "Add one, or name it in the task that meets it.")
