"""The slash commands. Every `wevr assemble` imports this module, so each imports what it needs itself."""

from collections.abc import Callable
from typing import Literal

from wevr_core import Context, Control, Start, WevrError, __version__

BuildAction = Literal["run", "status", "stop", "list", "resume", "sync"]
WorktreeAction = Literal["list", "create", "open", "merge", "remove"]


def init(ctx: Context) -> str:
    """Set Weave up in this project"""
    from wevr_weave import starting

    return starting.init(ctx)


def prepare(ctx: Context, docs_or_goal: str = "") -> Start:
    """Write research, a spec and a phase plan, from documents or a description"""
    import os

    request = docs_or_goal.strip() or "docs/"
    looks_like_a_path = len(request.split()) == 1 and ("/" in request or request.lower().endswith((".md", ".txt")))
    if looks_like_a_path and "://" not in request and not os.path.exists(ctx.root / request.lstrip("@")):
        raise WevrError(f"There is no {request} in {ctx.root}. Name a file or a folder, or describe what to build.")
    return Start("weave", request)


def refine_plan(ctx: Context, notes: str = "", *, plan: str = "") -> str:
    """Apply the notes in tasks/plan-notes.md to the plan"""
    from wevr_weave.notes import FILE, refine
    from wevr_weave.workspace import Workspace

    if changes := refine(Workspace(ctx), plan, notes):
        return f"{changes}\nThis version needs /weave-approve."
    return f"{notes or FILE} has no open notes. A note is a line such as `@phase P1 add_task: NAME`."


def approve(ctx: Context, phase: str = "", *, plan: str = "", commit: bool = False) -> str:
    """Approve the plan as it stands; or, given a phase, verify it and accept it"""
    from wevr_weave import approving, phases

    if phase:
        return phases.accept(ctx, phase, plan, commit=commit)
    text, confirm = approving.propose(ctx, plan, commit=commit)
    return f"{text}\n\n{confirm()}"


def craft(ctx: Context, phase: str = "") -> str:
    """Start the next phase, and show each task with its mask, tier and known fixes"""
    from wevr_weave import phases

    return phases.craft(ctx, phase)


def build(
    ctx: Context,
    action: BuildAction = "run",
    phases_or_id: tuple[str, ...] = (),
    *,
    unattended: bool = False,
) -> Start | Control | str:
    """Build the approved plan task by task: run, status, stop, list, resume or sync"""
    from wevr_weave import builds

    ids = " ".join(phases_or_id).replace(",", " ").split()
    if action in ("run", "resume"):
        return builds.run(ctx, ids, unattended) if action == "run" else builds.resume(ctx, ids, unattended)
    if action == "stop":
        return builds.stop(ctx, ids)
    return builds.listing(ctx) if action == "list" else (builds.status if action == "status" else builds.sync)(ctx, ids)


def verify(ctx: Context, mode: Literal["full", "quick"] = "full", *, keep_going: bool = False) -> str:
    """Run the verification layers, up to the first failure"""
    from wevr_weave import phases

    return phases.verify(ctx, quick=mode == "quick", keep_going=keep_going)[1]


def worktree(ctx: Context, action: WorktreeAction = "list", name: str = "", *, from_: str = "") -> str:
    """Git worktrees for parallel work: list, create, open, merge or remove"""
    from wevr_weave.worktrees import Worktrees

    trees = Worktrees(ctx)
    if action == "list":
        return trees.listing()
    if not name:
        raise WevrError(f"Name the worktree to {action}.")
    if action == "create":
        return trees.create(name, from_)
    return {"open": trees.open, "merge": trees.merge, "remove": trees.remove}[action](name)


def status(ctx: Context, plan: str = "") -> str:
    """Show the plan's progress, and what comes next"""
    from wevr_weave import phases

    return phases.status(ctx, plan)


def agents(ctx: Context, *, sync: bool = False, init: bool = False) -> str:
    """List Weave's agents, write their files again (sync) or add its settings to the project (init)"""
    from wevr_weave import starting

    done = [step(ctx) for step, wanted in ((starting.write_settings, init), (starting.assemble, sync)) if wanted]
    return "\n".join(done) or starting.agents(ctx)


def troubleshoot(ctx: Context, error: str = "", *, record: bool = False, solution: str = "") -> str:
    """Find fixes for an error from all your projects, or record one"""
    from wevr_weave import companions

    if absent := companions.missing(ctx, "memory"):
        raise WevrError(absent)
    if record or solution:
        if not (error.strip() and solution.strip()):
            raise WevrError('To record a fix, give both: ERROR --solution "what cured it".')
        return ctx.call_tool("troubleshoot_record", error=error, solution=solution)
    return ctx.call_tool("troubleshoot_search", error=error) if error.strip() else ctx.call_tool("troubleshoot_stats")


def archive(ctx: Context) -> str:
    """Archive the active change, once it is completed and verified"""
    from wevr_weave import phases

    return phases.archive(ctx)


def overview(ctx: Context) -> str:
    """Show the version and these commands"""
    from wevr_weave import companions

    lines = [f"- /{name}: {function.__doc__}" for name, function in COMMANDS.items()]
    order = "Prepare a plan, approve it, then /build or craft it. Each phase ends in a hand-off for you to accept."
    return "\n".join([f"Weave {__version__}. {order}", *lines, companions.missing(ctx, "masks", "memory")]).strip()


COMMANDS: dict[str, Callable[..., object]] = {
    "weave-init": init, "weave-prepare": prepare, "weave-refine-plan": refine_plan, "weave-approve": approve,
    "weave-craft": craft, "build": build, "weave-verify": verify, "weave-worktree": worktree, "weave-status": status,
    "weave-agents": agents, "weave-troubleshoot": troubleshoot, "weave-archive": archive, "weave-help": overview,
}  # fmt: skip
