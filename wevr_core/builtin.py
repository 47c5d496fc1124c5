"""What the core itself provides, through the same hooks as any pack."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from wevr_core import Command, Context, Control, Role, Start, Tier, Tool, hookimpl
from wevr_core.assembly import CONSULT_TOOL, SKILL_TOOL

if TYPE_CHECKING:
    from wevr_core.store import Store

WEVR_API = 1


@hookimpl
def wevr_tiers() -> Iterator[Tier]:
    yield Tier("reasoning", "Your strongest model: research, root causes and plan review")
    yield Tier("precision", "A careful model: testing, code review and security")
    yield Tier("fast", "A quick, cheap model: code changes and documents")


@hookimpl
def wevr_tools() -> Iterator[Tool]:
    yield Tool("wevr_git", git_history, roles=(Role.READER,))
    yield Tool(CONSULT_TOOL, consult, seconds=3600)
    yield Tool(SKILL_TOOL, skill, seconds=3600)  # The user may be asked first.


@hookimpl
def wevr_commands() -> Iterator[Command]:
    for function in (status, start, resume, back, skip, stop):
        yield Command(f"wevr-{function.__name__}", function)
    yield Command("costs", costs)


def status(ctx: Context) -> str:
    """Where this session's run is, and the project's latest runs"""
    from wevr_core.views import runs

    return _view(ctx, lambda store: runs.for_chat(store, ctx.session))


def costs(
    ctx: Context, by: Literal["all", "provider", "model", "workflow", "step", "day"] = "all", *, days: int = 0
) -> str:
    """This project's tokens and spend by provider, model, workflow, step and day"""
    from wevr_core.views import spend

    return _view(ctx, lambda store: spend.text(spend.report(store, by, days), wide=False))


def _view(ctx: Context, render: Callable[["Store"], str]) -> str:
    from contextlib import closing

    from wevr_core.store import Store

    with closing(Store(ctx.state_folder)) as store:
        shown = render(store)
    return "\n\n".join([*store.notices, shown])


def start(ctx: Context, workflow: str = "", request: str = "") -> Start | str:
    """Begin a workflow by its name"""
    if workflow and request:
        return Start(workflow, request)
    # `wevr run` leaves its goal in the store, where no word of it can be taken for an argument.
    left = ctx.events("launch", "started", session=ctx.session)
    return Start(**left[-1].data) if left and left[-1].kind == "launch" else "Usage: /wevr-start WORKFLOW REQUEST"


def resume(ctx: Context) -> Control:
    """Go on with this session's run"""
    return Control("resume")


def back(ctx: Context, step: str = "") -> Control:
    """Return to the step before, or to a named one"""
    return Control("back", step)


def skip(ctx: Context) -> Control:
    """Skip the step that is due, on the record"""
    return Control("skip")


def stop(ctx: Context) -> Control:
    """End this session's run and leave the files as they are"""
    return Control("stop")


def git_history(
    ctx: Context,
    action: Literal["status", "log", "diff", "show", "blame"],
    ref: Annotated[str, "Commit or range"] = "",
    path: str = "",
) -> str:
    """Read-only git."""
    from wevr_core.project import read_history

    return read_history(ctx.root, action, ref, path, hide=ctx.is_hidden) or "Nothing to show."


def consult(ctx: Context, agent: str, question: Annotated[str, "Complete: the adviser sees nothing else"]) -> str:
    """Ask one of your advisers and wait for the reply."""
    return ctx.consult(agent, question)


def skill(ctx: Context, name: str) -> str:
    """Load a skill that your instructions list."""
    return ctx.skill(name)
