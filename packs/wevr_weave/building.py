"""The actions around the shared task loop: start a phase, assign each attempt, verify, and hand off."""

from collections.abc import Sequence

from wevr_core import Context, WevrError
from wevr_core.data import structure
from wevr_core.project import Tree
from wevr_core.tasks import Task, TaskList
from wevr_weave import builds, companions, documents, layers, phases
from wevr_weave.documents import bullets, join
from wevr_weave.plans import Phase, Plan
from wevr_weave.team import Loop
from wevr_weave.workspace import Workspace


def bind(ctx: Context, plan: Plan, due: Sequence[Phase]) -> None:
    """Tie the run to this version of the plan, which its next gate shows."""
    jobs = [*Workspace(ctx).record(plan).passed(plan), *(job for phase in due for job in phase.tasks)]
    ctx.data.update(plan=plan.document(), phases=[p.id for p in due], weave_commands=layers.commands_of(jobs))


def bound(ctx: Context) -> Plan:
    if "plan" not in ctx.data:
        raise WevrError("This run has no plan. Stop it, and run /build.")
    return structure(Plan, ctx.data["plan"], "the run's plan")


def _at(ctx: Context) -> tuple[Workspace, Plan, Phase]:
    return Workspace(ctx), (plan := bound(ctx)), plan.phase(ctx.data.get("phase", ""))


def load(ctx: Context) -> tuple[str, str]:
    space = Workspace(ctx)
    try:
        plan = space.approved(ctx.data.get("name", ""))
        if not (due := space.due(plan, ctx.data.get("phases", ()))):
            raise WevrError(f"There is nothing to build. {phases.next_step(space, plan)}")
    except WevrError as error:
        return "REFUSED", str(error)
    bind(ctx, plan, due)
    pace = "It will not wait for you between phases." * bool(ctx.data.get("unattended"))
    return "READY", join(documents.overview(plan, due), pace, companions.missing(ctx, "masks", "memory"))


def _objection(ctx: Context) -> str:
    """Why the run may not go on, if there is a reason."""
    try:
        if Workspace(ctx).approved(bound(ctx).plan_name).digest != bound(ctx).digest:
            return "The plan has changed since this build began. /build resume goes on with the new version."
    except WevrError as error:
        return f"The build has stopped. {error}"
    return builds.objection(ctx)


def phase(ctx: Context) -> tuple[str, str]:
    space, plan = Workspace(ctx), bound(ctx)
    builds.enter(ctx)
    if objection := _objection(ctx):
        return "STOPPED", objection
    if not (due := space.due(plan, ctx.data["phases"])):
        return "DONE", join(*ctx.data.get("unseen", ()), phases.next_step(space, plan))
    record, own = phases.begin(space, plan, due[0]), {job.id for job in due[0].tasks}
    tasks = [
        Task(
            job.id, job.name,
            join(documents.instructions(job, record.job(job).context), documents.requirements(plan, [job])),
            [need for need in job.depends_on if need in own], job.verify, job.max_retries + 1,
            status="passed" if record.job(job).status == "passed" else "pending",
        )
        for job in due[0].tasks
    ]  # fmt: skip
    if not tasks:  # A phase that a note added may have none.
        tasks = [Task(due[0].id, due[0].name, f"Do all that this needs: {due[0].done_when}", max_attempts=4)]
    TaskList.put(ctx, Loop.name, f"{plan.plan_name}-{due[0].id}", tasks)
    waiting = [job for job in due[0].tasks if record.job(job).status != "passed"]
    masks = zip(waiting, companions.masks_for(ctx, waiting), strict=True)
    ctx.data.update(phase=due[0].id, masks={job.id: mask for job, mask in masks})
    builds.mark(ctx, "running")
    return "PHASE", f"{due[0].id}: {due[0].name}"


def keep_progress(ctx: Context, tasks: TaskList) -> None:
    space, plan, phase = _at(ctx)
    assert ctx.run
    jobs = {job.id: job for job in phase.tasks}
    with space.changing(plan) as record:
        for task in (task for task in tasks.tasks if task.id in jobs):
            state = record.job(jobs[task.id])
            state.last_error = task.note or state.last_error * (task.status != "passed")
            state.status = (
                "in_progress" if task.status == "active" else "failed" if task.status == "blocked" else task.status
            )
        since = ctx.events("weave-build", run=ctx.run.id, last=1)[0].at
        worn = [event.data["mask"] for event in ctx.events("mask", run=ctx.run.id, since=since)]
        record.phase(phase).masks = list(dict.fromkeys([*record.phase(phase).masks, *worn]))


def _last_result(ctx: Context) -> str:
    assert ctx.run
    step = ctx.events("verdict", run=ctx.run.id, last=1)[0].data["step"]
    return ctx.run.results.get(step, "")


def assign(ctx: Context) -> tuple[str, str]:
    """Brief the next attempt, and pick the builder whose tier suits it."""
    assert ctx.run
    if objection := _objection(ctx):
        return "STOPPED", objection
    (space, plan, phase), attempt, tasks = _at(ctx), ctx.run.attempt, TaskList.of(ctx)
    task = tasks.current if tasks and not ctx.run.node.endswith(":fix") else None
    failure = _last_result(ctx) if attempt > 1 else ""
    # Keyed by attempt, so that an action that is run again does not compare an attempt with itself.
    trees = ctx.data["trees"] = ctx.data.get("trees", {}) if attempt > 1 else {}
    trees[str(attempt)] = Tree(ctx.root, ctx.state_folder).snapshot()
    if attempt > 2 and (before := trees.get(str(attempt - 1))) and not phases.changed_since(space, before):
        return "STALLED", f"No progress: the last attempt changed nothing.\n{failure}"
    if task and task.max_attempts and attempt > task.max_attempts:
        return "STALLED", f"Its retries are used up.\n{failure}"
    job = next((job for job in phase.tasks if task and job.id == task.id), None)
    mask = ctx.data["masks"].get(job.id) if job else ""
    ctx.data["mask"] = {"mask": mask, "task": job.name} if job and mask else None
    if task:
        order = Loop(ctx).brief(task)
    else:
        with space.changing(plan) as record:
            record.phase(phase).status = "in_progress"
        order = "The phase's tasks are built. " + ("Mend only what failed." if failure else "Make the user's changes.")
    earlier = failure or (space.record(plan).job(job).last_error if job else "")
    return job.model_tier.upper() if job else "PRECISION", join(
        documents.background(plan, phase),
        order,
        f"Why the last attempt failed:\n{earlier}" * bool(earlier),
        companions.known_fixes(ctx, earlier),
    )


def effort(ctx: Context) -> tuple[str, str]:
    """Checks that were green before say nothing for a task that has no command and changed no file."""
    task = tasks.current if (tasks := TaskList.of(ctx)) else None
    if task and not task.verify and not phases.changed_since(Workspace(ctx), task.start):
        return "IDLE", "Nothing was changed, and no verify command shows that it is done. Give it one, or remove it."
    return "DONE", ""


def verify(ctx: Context) -> tuple[str, str]:
    """The runtime has just judged the project's checks. One that is still red is red by the user's choice."""
    assert ctx.run
    space, plan, phase = _at(ctx)
    report = layers.verify(ctx, space.record(plan).passed(plan), keep_going=True, known=ctx.run.checks)
    phases.keep_report(space, plan, report)
    red = [row.layer for row in report.rows if row.status == "FAILED"]
    if "GDC" in red or layers.TASKS in red:
        return "FAIL", str(report)
    ctx.data["results"] = join(f"You chose to leave red: {', '.join(red)}." * bool(red), report.summary)
    return "PASS", join(
        documents.background(plan, phase),
        bullets(f"{job.id} {job.name}\n{documents.instructions(job)}".strip() for job in phase.tasks),
        documents.requirements(plan, phase.tasks),
        ctx.data["results"],
    )


def handoff(ctx: Context) -> tuple[str, str]:
    assert ctx.run
    space, plan, phase = _at(ctx)
    tasks = TaskList.of(ctx)
    with space.changing(plan) as record:
        record.phase(phase).status = "verified"
    skipped = ctx.run.outcomes.get("weave-layers") == "SKIPPED"
    results = "You skipped the verification." if skipped else ctx.data["results"]
    counted = tasks.describe().partition("\n")[0] if tasks else ""
    text = phases.hand_off(space, plan, phase, join(counted, results), ctx.run.results.get("weave-reviewer", ""))
    if not ctx.data.get("unattended"):
        builds.mark(ctx, "waiting")
        return "ASK", text
    ctx.data["unseen"] = list(dict.fromkeys([*ctx.data.get("unseen", ()), text]))
    return "ONWARD", text


def complete(ctx: Context) -> tuple[str, str]:
    space, plan, phase = _at(ctx)
    with space.changing(plan) as record:
        record.set_status(phase, "completed")
    return "DONE", f"{phase.id} is completed."


def halt(ctx: Context) -> tuple[str, str]:
    space, plan, phase = _at(ctx)
    with space.changing(plan) as record:
        record.phase(phase).status = "blocked"
    builds.mark(ctx, "blocked")
    why = _last_result(ctx)
    return "DONE", join(
        f"{phase.id} is not finished. Its files stay as they are.", why, companions.known_fixes(ctx, why)
    )
