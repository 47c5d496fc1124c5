import json
import os
import sys
from pathlib import Path

import pytest

from wevr_core.project import git
from wevr_core.runtime import answers, handover, primary, questions, steps
from wevr_core.runtime.referee import Referee
from wevr_core.runtime.world import Call, Host, World
from wevr_core.testing import assemble
from wevr_core.testing.binaries import Unavailable, npm_install

HERE = Path(__file__).parent
PROGRAMS = {"ast-grep": "@ast-grep/cli@0.51.3", "tsc": "typescript@7.1.2", "eslint": "eslint@10.17.0"}


@pytest.fixture
def pack_folders():
    return [HERE.parents[2] / "packs" / "wevr_prime"]


@pytest.fixture(scope="session")
def fetch():
    def fetch(pin):
        try:
            return npm_install(pin)
        except Unavailable as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(f"NOT TESTED WITH THE REAL PROGRAM: {error}")

    return fetch


@pytest.fixture
def install(fetch):
    """Put real programs into a project's node_modules."""

    def install(root, *names):
        (root / "node_modules/.bin").mkdir(parents=True)
        for name in names:
            (root / "node_modules/.bin" / name).symlink_to(fetch(PROGRAMS[name]) / "node_modules/.bin" / name)

    return install


@pytest.fixture(scope="session", autouse=True)
def gh_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bin")
    (folder / "gh").write_text(f"#!{sys.executable} -IS\n{(HERE / 'gh.py').read_text()}")
    (folder / "gh").chmod(0o755)
    return folder


@pytest.fixture(autouse=True)
def _gh_on_path(gh_folder, monkeypatch):
    monkeypatch.setenv("PATH", str(gh_folder), prepend=os.pathsep)


class Repo:
    """A repository with a bare remote, and the referee with no OpenCode around it."""

    def __init__(self, root, trunk="main"):
        self.root, self.remote, self.settings, self.host = root, root.with_name(f"{root.name}.git"), "", Host()
        self.git("init", "-q", "--bare", "-b", trunk, str(self.remote))
        self.git("remote", "add", "origin", str(self.remote))
        self.git("push", "-q", "origin", f"HEAD:refs/heads/{trunk}")

    def git(self, *args):
        return git(self.root, *args).strip()

    def pushed(self, branch):
        return git(self.remote, "log", "--format=%s", branch, "--", check=False).splitlines()

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text, newline="")

    def commit(self, message, files):
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "-qm", message)
        return self.git("rev-parse", "HEAD")

    @property
    def hub(self):
        return json.loads((self.root / ".git" / "hub.json").read_text())

    def connect(self):
        self.referee = Referee(World(assemble("wevr_prime", settings=self.settings), self.root, self.host))
        self.sessions = getattr(self, "sessions", 0) + 1
        self.desk = self.referee.desk(f"s{self.sessions}", "prime")

    def command(self, name, text=""):
        self.connect()
        return self.referee.command(self.desk.session, "prime", name, text).show

    def tool(self, name, agent="prime-build", **arguments):
        self.connect()
        return self.referee.tool(self.desk.session, agent, name, arguments)

    @property
    def question(self):
        return questions.word(self.desk).text

    def answer(self, label):
        questions.word(self.desk)
        answers.answer(self.desk, [label])
        steps.settle(self.desk)
        return primary.next_move(self.desk)

    def step(self, reply="Done.", files=None):
        """Play the subagent that is due. Returns its hand-over."""
        call = Call(f"call{len(self.desk.run.trail)}", "subagent", "delegate", agent=self.desk.node.ref)
        flight = primary.delegate(self.desk, call)
        flight.session = "child"
        told = handover.render(self.desk, flight, flight.session, resumed=False)
        self.write(files or {})
        self.result = primary.returned(self.desk, call, reply)
        return told


@pytest.fixture
def as_repo():
    return Repo


@pytest.fixture
def repo(tmp_path, home):
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    (root := tmp_path.resolve() / "my app").mkdir()
    (root / ".gitignore").write_text(".env\n")
    for args in ("init", "-qb", "trunk"), ("add", "."), ("commit", "-qm", "Start"):
        git(root, *args)
    return Repo(root, "trunk")
