"""Check a request, start the private server, hand the session to a driver, and clean up however that ends."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from click import UsageError
from filelock import FileLock, Timeout

from wevr_core.assembler import assemble_installed
from wevr_core.errors import Problem, WevrError, suggest
from wevr_core.flows import Flow
from wevr_core.headless.approvals import Approvals
from wevr_core.headless.console import Console
from wevr_core.headless.driver import Driver
from wevr_core.headless.outcome import Halt, Outcome
from wevr_core.host import binary, user_config
from wevr_core.host.client import ApiError, Server
from wevr_core.host.config import given_way
from wevr_core.host.survey import model_cure, survey
from wevr_core.install import sync
from wevr_core.model import Json
from wevr_core.project import find_root
from wevr_core.runtime.desk import load_run
from wevr_core.runtime.primary import MAX_REQUEST
from wevr_core.runtime.run import Run
from wevr_core.runtime.world import Host, World
from wevr_core.views import runs

Opening = Callable[[Server], tuple[Server, str, str, str]]
"""Gives the server for the session's folder, the session, and the command to run in it with its text."""


def start(
    workflow: str,
    request: str,
    *,
    data: Json | None = None,
    approve: Sequence[str] = (),
    as_json: bool = False,
) -> Outcome:
    """Run a workflow in the current folder, and print its progress and result.

    `workflow` may be a `/command` that starts one; `request` is then its arguments. `data` is the run's first
    `ctx.data`. A bad argument raises `click.UsageError`.
    """
    world, approvals = _world(), Approvals(approve)
    assembly, name = world.assembly, workflow.strip().lower()
    renamed = {member.id.lower(): key for key, member in assembly.members.items() if key in assembly.flows}
    if len(request) > MAX_REQUEST:
        raise UsageError(f"The goal is longer than {MAX_REQUEST:,} characters. Put it in a file, and name that.")
    if request.encode(errors="replace").decode() != request:
        raise UsageError("The goal is not UTF-8 text. Convert it, and give it again.")
    if name.startswith("/") and name[1:] in assembly.commands:
        approvals.check(assembly, list(assembly.flows.values()))
        flow = None
    elif flow := assembly.flows.get(name) or assembly.flows.get(renamed.get(name.removeprefix(given_way("")), "")):
        if not request.strip():
            raise UsageError(f'Say what to do: wevr run {name} "GOAL".')
        approvals.check(assembly, [flow])
    else:
        known = [f"/{command}" for command in assembly.commands] if name.startswith("/") else assembly.flows
        raise UsageError(f"There is no workflow or command {workflow!r}. {suggest(name, known)}")

    def begin(server: Server) -> tuple[Server, str, str, str]:
        _check_host(server, world, flow)
        session = server.session(f"wevr run {name}")
        if flow is None:
            return server, session, name[1:], request
        world.record("launch", session, None, workflow=flow.name, request=world.redact(request), data=data or {})
        return server, session, "wevr-start", ""

    return _drive(world, begin, approvals, Console(assembly, as_json=as_json), None)


def resume(run_id: str, *, approve: Sequence[str] = (), as_json: bool = False) -> Outcome:
    """Go on with a run, in the session that it had. The start of its id will do."""
    world, approvals = _world(), Approvals(approve)
    run = _find(world, run_id)
    if not (flow := world.assembly.flows.get(run.workflow)):
        raise WevrError(Problem(f"Run {run.id}", f"its workflow {run.workflow} is off", "Install or enable it."))
    approvals.check(world.assembly, [flow])
    console = Console(world.assembly, as_json=as_json)
    if not run.active:
        outcome = Outcome(
            "done" if run.status == "done" else "failed", f"Run {run.id} is already {run.status}.", run.id
        )
        console.finish(outcome, run)
        return outcome
    if Path(run.root) != world.root:
        raise UsageError(f"Run {run.id} works in {run.root}. Resume it there.")

    def begin(server: Server) -> tuple[Server, str, str, str]:
        try:
            server = server.at(server.directory_of(run.session))
        except ApiError as error:
            cure = "Resume it with the OpenCode that started it, or start a new run."
            raise WevrError(Problem(f"Run {run.id}", f"its session is not there ({error})", cure)) from None
        _check_host(server, world, flow)
        return server, run.session, "wevr-resume", ""

    return _drive(world, begin, approvals, console, run)


def models() -> list[str]:
    """The `provider/model` ids that the user's OpenCode offers in the current folder."""
    return survey(binary.identify(binary.locate(), cached=True), Path.cwd()).models


def _world() -> World:
    directory = Path.cwd().resolve()
    return World(assemble_installed(find_root(directory)), directory, Host())


def _find(world: World, prefix: str) -> Run:
    try:
        state = world.store.state(run=runs.find(world.store, prefix).id) if prefix.strip() else None
    except WevrError as error:
        raise UsageError(str(error)) from None
    if not state:
        raise UsageError("--resume needs a run's id. `wevr status` lists them.")
    return load_run(state)


def _check_files() -> None:
    """The rules that are enforced must be those that the request was checked against."""
    folder = user_config.config_folder()
    changes = sync.plan(folder, sync.wanted_files(assemble_installed(), folder)).changes
    if any(not change.backup for change in changes):
        raise WevrError(Problem(str(folder), "Wevr's files are missing or out of date", "Run `wevr assemble`."))


def _check_host(server: Server, world: World, flow: Flow | None) -> None:
    """OpenCode goes on in silence without a plugin, an agent or a primary's model."""
    cure = "Run `wevr doctor`."
    if "wevr-start" not in server.commands():
        raise WevrError(Problem("OpenCode", "it has not loaded Wevr's bridge, so nothing would be enforced", cure))
    if flow is None:
        return
    agents, models = {agent["name"]: agent for agent in server.agents()}, server.models()
    for name in dict.fromkeys([flow.primary, *(node.ref for node in flow.nodes.values() if node.kind == "agent")]):
        id = world.assembly.members[name].id
        if not (agent := agents.get(given_way(id)) or agents.get(id)):
            raise WevrError(Problem("OpenCode", f"it has not loaded the agent {id}", cure))
        if agent["model"] and (advice := model_cure(agent["model"], models)):
            raise WevrError(Problem(id, f"OpenCode has no model {agent['model']!r}", advice))


@contextmanager
def _alone(world: World, session: str) -> Iterator[None]:
    """The system lets go of a lock when its holder dies. The server of a killed driver takes a moment longer."""
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(_lock(world, session, "driver"), blocking=False))
            with FileLock(_lock(world, session, "server"), timeout=30):
                pass
        except Timeout:
            raise WevrError("Another `wevr` is driving this run. Wait for it, or end it.") from None
        try:
            with FileLock(runs.work_lock(session), timeout=1):
                pass
        except Timeout:
            raise WevrError("This run is going on in OpenCode. Press Esc in its session there to pause it.") from None
        yield


def _lock(world: World, session: str, holder: str) -> Path:
    return world.folder / "locks" / f"{session}.{holder}"


@contextmanager
def _signals() -> Iterator[None]:
    def halt(number: int, _: object) -> None:
        raise Halt("interrupted" if number == signal.SIGINT else "terminated", "The run was interrupted.")

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, halt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _drive(world: World, begin: Opening, approvals: Approvals, console: Console, run: Run | None) -> Outcome:
    driver, mine = None, run is None
    with ExitStack() as stack:
        try:
            with _signals():
                _check_files()
                if run:
                    stack.enter_context(_alone(world, run.session))
                    mine = True
                env = binary.NO_RETRIES | dict(os.environ) | binary.NO_UPDATE
                private = stack.enter_context(Server(binary.locate(), world.directory, env, kept=True))
                server, session, command, text = begin(private)
                if not run:
                    stack.enter_context(_alone(world, session))
                server.hold(_lock(world, session, "server"))
                driver = Driver(world, server, session, approvals, console)
                driver.run = run
                outcome = driver.drive(command, text).outcome
        except Halt as halt:
            outcome = halt.outcome
        except WevrError as error:
            outcome = Outcome("failed", str(error))
        if driver:
            with suppress(WevrError):
                driver.leave()
    if driver:
        with suppress(WevrError):
            driver.follow()
        run = driver.run
    world.store.close()
    hint = f"\nTo go on: wevr run --resume {run.id}" if run and run.active and mine else ""
    outcome = outcome._replace(run=run.id if run else None, message=outcome.message + hint)
    console.finish(outcome, run)
    return outcome
