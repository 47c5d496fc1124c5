"""The health checks. Each returns findings, and none prints or repairs."""

import json
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from wevr_core.assembler import assemble_installed
from wevr_core.assembly import Assembly
from wevr_core.errors import Problem, WevrError, some
from wevr_core.host import binary, config, original, tui_config, user_config
from wevr_core.host.models import effective_models
from wevr_core.host.survey import LOG_IN, Survey, model_cure, survey
from wevr_core.install import manifest as manifests
from wevr_core.install import sources, sync
from wevr_core.install.files import explain
from wevr_core.project import git, work
from wevr_core.settings import unread_files

ASSEMBLE = "Run `wevr assemble`."
OLDEST_GIT = (2, 34)


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "warn", "fail", "skip"]
    detail: str
    cure: str = ""


class Doctor:
    """Later checks use what earlier ones learned, and are skipped where those failed."""

    def __init__(self, folder: Path, directory: Path, project: Path) -> None:
        self.folder, self.directory, self.project = folder, directory, project
        self.assembly: Assembly | None = None
        self.team: Assembly | None = None
        self.opencode: binary.OpenCode | None = None
        self.survey: Survey | None = None
        self.config_ok = False

    def examine(self) -> Iterator[Finding]:
        checks: list[Callable[[], Iterator[Finding]]] = [self.packs, self.config, self.files, self.python, self.git]
        for check in [*checks, self.original, self.version, self.bridge, self.models]:
            try:
                yield from check()
            except (WevrError, OSError) as error:
                for problem in error.problems if isinstance(error, WevrError) else [explain(error)]:
                    yield _finding(check.__name__, "fail", problem)

    def packs(self) -> Iterator[Finding]:
        for pack, owners in sources.shared_packages().items():
            cure = f"Removing either takes the other's files. Uninstall both, then install only {owners[0]} again."
            yield Finding("packs", "warn", f"{pack} is installed by both {' and '.join(owners)}", cure)
        self.assembly = assemble_installed()
        self.team = assemble_installed(self.project)
        yield Finding("packs", "ok", ", ".join(f"{name} {version}" for name, version in self.team.packs.items()))
        yield from (_finding("packs", "warn", problem) for problem in unread_files(self.directory, self.project))
        for name, table in self.team.settings.packs.items():
            if name not in self.team.packs and table.get("enabled") is not False:
                cure = "Install it from its folder or git URL, or take its table out of wevr.toml."
                yield Finding("packs", "warn", f"[packs.{name}] is set aside, as that pack is not installed", cure)
        if not self.team.members:
            yield Finding("packs", "warn", "no pack has agents", "Install one from its folder or git URL.")

    def config(self) -> Iterator[Finding]:
        taken, commands = user_config.own_agents(self.folder), user_config.own_commands(self.folder)
        self.config_ok = True
        tui_config.chosen_theme(self.folder, None)
        yield Finding("config", "ok", f"your config in {self.folder} is readable")
        if self.team:
            for member in self.team.members.values():
                if (name := config.agent_id(member, taken)) != member.id:
                    yield Finding("config", "ok", f"you have your own {member.id} agent, so Wevr's is {name}")
                elif name in taken:
                    cure = "Rename yours. To change Wevr's, use wevr.toml."
                    yield Finding("config", "warn", f"your own {name} agent is merged into Wevr's subagent", cure)
            for name in sorted(commands & set(self.team.commands)):
                yield Finding("config", "ok", f"you have your own /{name}, so Wevr's is /{config.given_way(name)}")
        if self.folder != (other := user_config.default_folder()) and (other / manifests.PATH).exists():
            cure = f"OpenCode 1 would load both. Run `wevr uninstall` with {user_config.FOLDER_VARIABLE} unset."
            yield Finding("config", "warn", f"Wevr is also installed in {other}", cure)

    def files(self) -> Iterator[Finding]:
        if not (record := manifests.load(self.folder)).files:
            yield Finding("files", "fail", f"Wevr is not installed in {self.folder}", ASSEMBLE)
        elif not (self.assembly and self.config_ok):
            yield Finding("files", "skip", "not compared until the faults above are mended")
        elif changes := sync.plan(self.folder, sync.wanted_files(self.assembly, self.folder)).changes:
            for state in dict.fromkeys(change.state for change in changes):
                names = some(change.name for change in changes if change.state == state)
                cure = f"{ASSEMBLE} It keeps your version as a backup." if state == "changed by hand" else ASSEMBLE
                yield Finding("files", "fail", f"{state}: {names}", cure)
        else:
            yield Finding("files", "ok", f"all {len(record.files)} are present and current")

    def python(self) -> Iterator[Finding]:
        """OpenCode lists the agents without Python, but they cannot act without it."""
        try:
            python = json.loads((self.folder / "wevr/rules.json").read_bytes())["python"]
        except (OSError, ValueError, LookupError, TypeError):
            yield Finding("python", "skip", "not tried until the files are in place")
            return
        try:
            command = [python, "-P", "-c", "import wevr_core.host.server"]
            ran = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=30)
            fault = ran.returncode and (ran.stderr.strip().splitlines() or [f"exit code {ran.returncode}"])[-1]
        except (OSError, subprocess.TimeoutExpired) as error:
            fault = str(error)
        if fault:
            cure = f"{ASSEMBLE} If this stays, install Wevr again."
            yield Finding("python", "fail", f"{python} cannot run the referee: {fault}", cure)
        else:
            yield Finding("python", "ok", f"{python} runs the referee")

    def git(self) -> Iterator[Finding]:
        """Without git, or where it refuses the repository, no step's changes can be told."""
        version = git(self.project, "version").strip()
        work.resolve(self.project)
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
            yield Finding("git", "warn", f"{version} is too old", "Install git {}.{} or later.".format(*OLDEST_GIT))
        else:
            yield Finding("git", "ok", version)

    def original(self) -> Iterator[Finding]:
        if problem := original.leftovers(self.folder):
            yield _finding("original", "warn", problem)

    def version(self) -> Iterator[Finding]:
        found = self.opencode = binary.identify(binary.locate())
        detail, tested = f"OpenCode {found.version} at {found.path}", " and ".join(binary.TESTED.values())
        if found.number < binary.OLDEST[found.line]:
            cure = f"Run {binary.UPGRADE}. Wevr is tested with {tested}."
            yield Finding("version", "fail", f"{detail} is too old", cure)
        elif found.number[0] not in binary.TESTED:
            yield Finding("version", "warn", f"{detail} is newer than Wevr knows", "Run `wevr update`.")
        else:
            yield Finding("version", "ok", detail)
        if binary.waits_for_npm(found, self.folder):
            detail = f"OpenCode 1 will wait for npm to fetch {binary.PLUGIN_PACKAGE}, over a minute when offline"
            yield Finding("version", "warn", detail, "Run `wevr` or `wevr init` once while online.")

    def bridge(self) -> Iterator[Finding]:
        if not (self.opencode and self.team and self.config_ok):
            yield Finding("bridge", "skip", "OpenCode is not asked until the faults above are mended")
            return
        self.survey = survey(self.opencode, self.directory)
        disabled, taken = user_config.disabled_agents(self.folder), user_config.own_agents(self.folder)
        ids = [config.agent_id(member, taken) for member in self.team.members.values()]
        off = [id for id in ids if id in disabled]
        if off:
            cure = "Turn agents off in wevr.toml instead, so that their workflows go on without them."
            yield Finding("bridge", "warn", f"your OpenCode config disables {some(off)}", cure)
        if missing := [id for id in ids if id not in off and not {id, config.given_way(id)} & self.survey.agents]:
            cure = f"{ASSEMBLE} If this stays, see why the plugin fails with {binary.SHOW_LOGS}."
            yield Finding("bridge", "fail", f"OpenCode does not list {some(missing)}", cure)
        else:
            yield Finding("bridge", "ok", f"OpenCode loads it and lists all {len(ids) - len(off)} agents")

    def models(self) -> Iterator[Finding]:
        if not (self.survey and self.team):
            yield Finding("models", "skip", "not checked until OpenCode answers")
            return
        used: dict[str, str] = {}
        for member, models, source in effective_models(self.team, self.folder):
            used |= dict.fromkeys(models, source or member)
        cures = {model: cure for model in used if (cure := model_cure(model, self.survey.models))}
        for model, cure in cures.items():
            yield Finding("models", "fail", f"{used[model]}: OpenCode has no model {model!r}", cure)
        if not self.survey.models and not used:
            yield Finding("models", "warn", "OpenCode has no models", LOG_IN)
        elif not cures:
            detail = f"OpenCode has {some(used)}" if used else "every agent uses the model that you are on"
            yield Finding("models", "ok", detail)


def _finding(check: str, status: Literal["warn", "fail"], problem: Problem | str) -> Finding:
    if isinstance(problem, str):
        return Finding(check, status, problem, "Mend that, then run `wevr doctor` again.")
    return Finding(check, status, f"{problem.where}: {problem.what}", problem.cure)
