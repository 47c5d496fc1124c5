"""Run the project's checks for a run, and tell what was already red from what the run broke."""

import threading
from collections.abc import Sequence

from attrs import evolve

from wevr_core.errors import some
from wevr_core.model import CHECK_KINDS
from wevr_core.project import Check, Result, detect_checks, run_check
from wevr_core.project.output import newly_failing
from wevr_core.runtime import changes, packs
from wevr_core.runtime.desk import Desk
from wevr_core.runtime.run import Cancelled, Hold, Run
from wevr_core.runtime.world import World
from wevr_core.settings import as_list

SLOW = 30
"""Seconds from which an agent is told how long a check takes."""
RED = ("failed", "timeout")
UNCHECKED = "Unchecked: the project has no check of its own that ran."


def find(world: World, desk: Desk | None) -> list[Check]:
    """The detected checks and those of packs, with `[checks]` in place of each kind that it names."""
    chosen = world.assembly.settings.checks
    found = [check for check in (*detect_checks(world.root), *packs.checks(world, desk)) if check.kind not in chosen]
    given = [Check(kind, command) for kind, commands in chosen.items() if commands for command in as_list(commands)]
    order = {kind: place for place, kind in enumerate(CHECK_KINDS)}
    return sorted(dict.fromkeys([*found, *given]), key=lambda check: order.get(check.kind, len(order)))


def rules_of(desk: Desk) -> str:
    """The agent whose shell rules the checks run under: the workflow's writer."""
    writers = (node.ref for node in desk.flow.nodes.values() if node.writes and node.kind == "agent")
    return next(writers, desk.primary)


def execute(world: World, desk: Desk | None, session: str, checks: Sequence[Check]) -> list[Result]:
    """A rule that denies a command holds. One that asks is met only by a gate that named the command."""
    run = desk.active if desk else None
    agent = rules_of(desk) if desk and run else desk.primary if desk else ""
    cancel = desk.cancel if desk and run else threading.Event()
    env = world.host.environment(session, agent) if checks else {}
    results = []
    for check in checks:
        effect = world.shell_effect(agent, check.command)
        if effect == "deny":
            result = Result(check, "skipped", "your shell rules deny this command", 0)
        elif effect == "ask" and not (run and check in run.named_checks):
            result = Result(check, "skipped", "your shell rules ask about this command, and no gate named it", 0)
        else:
            result = run_check(check, world.root, env=env, seconds=world.limits.check_seconds, cancel=cancel)
        if cancel.is_set():
            raise Cancelled
        failures = tuple(map(world.redact, result.failures))
        results.append(evolve(result, output=world.redact(result.output), failures=failures))
    return results


def refresh(desk: Desk) -> str:
    """Have results for the tree as it is now, and return the tree that they leave.

    A check stays on the list even if the run removes its config.
    """
    run = desk.run
    now = changes.snapshot(desk)
    stale = not run.checked_tree or changes.since_checks(desk, now) or (run.retest and broken(run))
    if not stale and not run.uncompared:
        return now
    checks = list(
        dict.fromkeys([*(r.check for r in run.checks if r.check.label in run.baseline), *find(desk.world, desk)])
    )
    run.log("checking", commands=[check.label for check in checks])
    desk.checkpoint()
    run.checks = execute(desk.world, desk, desk.session, checks)
    run.checked_tree, run.retest = now, False  # What changes while they run has not been checked.
    changes.note_check_output(desk, after := changes.snapshot(desk))
    results = [{"check": r.check.label, "status": r.status, "seconds": round(r.seconds, 1)} for r in run.checks]
    run.log("checks", results=results, baseline=run.base_tree is None)
    return after


def take_baseline(desk: Desk) -> None:
    """Before the first source change, see what is red already."""
    run = desk.run
    if run.base_tree is None:
        run.base_tree = run.agreed_tree = refresh(desk)
        run.baseline = {result.check.label: result.status for result in run.checks}
        run.baseline_failures = {result.check.label: list(result.failures) for result in run.checks}


def new_failures(run: Run, result: Result) -> list[str]:
    """What has begun to fail in a check that was red already."""
    return newly_failing(run.baseline_failures.get(result.check.label, ()), result.failures)


def was_red(run: Run, result: Result) -> bool:
    return result.status in RED and run.baseline.get(result.check.label) in RED and not new_failures(run, result)


def broken(run: Run) -> list[Result]:
    """What stands against a PASS: newly red checks, and those that ran before the change and now test nothing."""
    return [
        result
        for result in run.checks
        if (result.status in RED and not was_red(run, result))
        or (result.status in ("empty", "skipped") and run.baseline.get(result.check.label) in ("passed", *RED))
    ]


def hold_for_old_failures(run: Run) -> None:
    old = [r.check.label for r in run.checks if was_red(run, r) and r.check.label not in run.waived]
    if old:
        slow = [r.check.label for r in run.checks if r.status == "timeout" and r.check.label in old]
        cure = "In wevr.toml, raise limits.check_seconds or name a quicker command under [checks]."
        named = list(dict.fromkeys(name for r in run.checks if r.check.label in old for name in r.failures))
        lines = [f"Timed out: {'; '.join(slow)}. {cure}"] * bool(slow) + [f"Failing: {some(named, 5)}"] * bool(named)
        run.hold = Hold("red", "\n".join(lines), tuple(old))


def unchecked(run: Run) -> bool:
    return all(result.status in ("empty", "skipped") for result in run.checks)


def describe(run: Run, *, output: bool) -> str:
    """One line for each check; with `output`, also what the failing ones printed."""
    lines = [UNCHECKED] if unchecked(run) else []
    against = broken(run)
    for result in run.checks:
        state = {"timeout": "timed out", "empty": "ran no tests", "skipped": "not run"}.get(
            result.status, result.status
        )
        if result.status == "skipped":
            state += f" ({result.output.strip().splitlines()[-1][:200]})" if result.output.strip() else ""
        elif result.status == "timeout":
            state += " (limits.check_seconds)"
        elif output and result.seconds >= SLOW:
            state += f" in {result.seconds:.0f} s"
        if new := new_failures(run, result):
            state += f". It was red before the run, but these failures are new: {some(new, 10)}"
        elif was_red(run, result):
            state += ", as before the run" + ("; the user accepted that" if result.check.label in run.waived else "")
        elif result in against and result.status not in RED:
            state += ", though it ran before the change, so it counts as failed"
        lines.append(f"- {result.check.label}: {state}")
        accepted = result.failures and was_red(run, result) and result.check.label in run.waived
        if output and result.status in RED and not accepted:
            lines.append(result.output.strip())
    return "\n".join(lines)
