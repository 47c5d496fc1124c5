"""One use of every command and tool, in an order in which each finds what it needs. Add a new one's case here."""

import json
import os
import time
from collections.abc import Callable
from unittest.mock import patch

import pilot
import views
from sample import Sample

from wevr_core.store import TOKENS
from wevr_core.testing import Script
from wevr_core.testing.binaries import npm_install
from wevr_core.testing.stage import put

USUAL = (
    "200 source files, 10 of them changed; 100 stored runs; 20 sessions of 50 messages; plans of 12 tasks; 10 masks of "
    "the user's own; 10 each of notes, known fixes, features and logbook entries; one pilot task"
)
PROGRAMS = {"ast-grep": "@ast-grep/cli@0.51.3", "tsc": "typescript@7.1.2", "eslint": "eslint@10.17.0"}
LIVE = "OpenCode 2 and a model: all of it, on a scripted model"
STARTS = "A model: up to the first step or gate"
ADVISED = "A model: advisers answer at once"
SESSIONS = "OpenCode: transcripts come from memory"
NOTES = "// TODO: bound the total\n// @FIXME(ann) round it\n"
FUNCTION = "export function addPrice{0}x{1}(total) {{\n  console.log(total)\n  return total + {1}\n}}\n"
ERROR = "KeyError: price{0} is missing from the basket"


def sources(count: int, tail: str = "") -> dict[str, str]:
    texts = (NOTES + "".join(FUNCTION.format(n, m) for m in range(10)) + tail for n in range(count))
    return {f"src/part{n // 20}/file{n}.js": text for n, text in enumerate(texts)}


def project(s: Sample) -> None:
    compiler = {"compilerOptions": {"allowJs": True, "checkJs": True, "noEmit": True}, "include": ["src"]}
    files = {
        ".gitignore": "node_modules\n",
        "README.md": "A shop.\n",
        "Makefile": "test:\n\t@true\n",
        "tsconfig.json": json.dumps(compiler),
        "eslint.config.mjs": 'export default [{ rules: { "no-console": "error" } }]\n',
    }
    s.commit(files | sources(200 * s.scale))
    s.git("init", "-q", "--bare", "-b", "main", str(s.home / "remote.git"))
    s.git("remote", "add", "origin", str(s.home / "remote.git"))
    s.git("push", "-q", "origin", "main")
    mask = "metadata:\n  id: own-{0}\nprofile:\n  name: Own {0}\nbehavior:\n  systemPrompt: " + "Check it twice. " * 100
    put(s.home / ".config/wevr/masks", {f"own-{n}.yaml": mask.format(n) for n in range(10 * s.scale)})
    views.fill(s.world.store, 100 * s.scale)


def install(s: Sample) -> None:
    s.cli("--version", "wevr")
    s.cli("--help", "pilot")
    s.cli("assemble", "agents")
    s.cli("-- --version", r"2\.\d", "OpenCode 2: included")
    with patch.dict(os.environ, PYTHONPATH=""):  # The other packs have no installer's record.
        s.cli("update --dry-run", "install", "An installer and its source: only the plan, for the default set")
    s.cli("list", "compose")
    s.cli("show compose", "coder")
    s.cli("schema", "properties")
    s.cli("completion bash", "complete")


def live(s: Sample) -> None:
    """These start OpenCode's server, so only the first round has them."""
    tiers = " ".join(f"--{tier} mock/{tier}" for tier in ("reasoning", "precision", "fast"))
    s.cli(f"init --yes {tiers}", "mock/fast", "OpenCode 2: included")
    s.cli("doctor", "bridge", "OpenCode 2: included")
    s.script = pilot.script(s.scale)
    s.cli("pilot configure --max-assess-cycles 2", "wevr.toml")
    s.commit({})
    s.cli("pilot scope Write the files", "Exit 3: ", "OpenCode 2 and a model: up to the gate, on a scripted model")
    s.cli("run pilot Write the files --approve accept", "done", LIVE)
    s.cli("pilot go", "done", LIVE)
    s.cli("pilot status", "met")
    s.git("switch", "-q", "main")
    s.script = Script()


def core(s: Sample) -> None:
    put(s.root, sources(10 * s.scale, "export const rate = 2\n"))
    s.cli("status", "Goal")
    s.cli("log", "(?i)started")
    s.cli("costs", "model0")
    s.slash("costs", "model0")
    s.slash("wevr-start compose The total is wrong", "^Started", STARTS)
    s.slash("wevr-status", "The total is wrong")
    for move in ("resume", "skip", "back"):
        s.slash(f"wevr-{move}", "goes on", STARTS)
    s.slash("wevr-stop", "is stopped")
    s.tool("wevr_git", "rate = 2", action="diff")
    s.talk_to("captain")
    adviser = s.world.assembly.members["captain"].consults[0]
    s.tool("wevr_consult", "Nothing is wrong", ADVISED, agent=adviser, question="Where is the total?")
    s.talk_to("prime-build")
    s.tool("wevr_skill", "five passes", name="review-plan")


def flow_and_squeeze(s: Sample) -> None:
    s.tool("session_messages", "parser", SESSIONS, session_id="ses_1")
    s.tool("session_messages_batch", "parser", SESSIONS, session_ids=["ses_1", "ses_2", "ses_3"])
    s.session = "child"
    s.tool("parent_session_messages", "parser", SESSIONS)
    s.talk_to("compose")
    for n in range(25 * s.scale):
        more = {"id": f"m{n}", "step": "compose", "purpose": None, "priced": True, "window": 200_000}
        s.referee.usage(s.session, "compose", "mock/fast", 0.001, dict.fromkeys(TOKENS, 900), **more)
    time.sleep(0.2)  # for the listener
    s.tool("token_status", "%")
    s.tool("token_dashboard", "file://")
    s.slash("squeeze-quick", "%")
    s.slash("squeeze-health", "%")
    s.slash("squeeze-dashboard", "file://")
    s.cli("health", "compose")


def masks(s: Sample) -> None:
    s.talk_to("maskweaver")
    s.cli("masks", "own-1")
    s.cli("masks list", "own-1")
    s.cli("masks check", "masks")
    s.cli("masks pick Fix the flaky test", "kent-beck")
    s.cli("masks show kent-beck", "Kent Beck")
    s.tool("list_masks", "kent-beck")
    s.tool("get_mask_prompt", "Kent Beck", mask="kent-beck")
    s.tool("pick_masks", "kent-beck", tasks=["Fix the flaky test"] * 4 * s.scale)
    s.tool("select_mask", "Kent Beck", mask="kent-beck")
    s.tool("maskweaver_status", "kent-beck")
    s.tool("deselect_mask", "(?i)mask")
    s.tool("mask_save", "careful", id="careful", name="Careful", system_prompt="Check it twice.")
    s.tool("mask_review", "changes: PASS", ADVISED)
    s.slash("mask kent-beck", "wear kent-beck")
    s.slash("mask-review", "PASS", ADVISED)


def memory(s: Sample) -> None:
    s.talk_to("compose")
    for n in range(10 * s.scale):
        s.call("memory_write", text=f"Prices of kind {n} are kept in cents.")
        s.call("troubleshoot_record", error=ERROR.format(n), solution=f"Give price {n} a default.")
        s.call("feature_context", action="start", name=f"feature-{n}", goal="Sell more")
    s.cli("memory index", "chunks", "The first index, by keywords")
    s.cli("memory search addPrice7x3", "file7.js")
    s.tool("memory_indexer", "chunks")
    s.tool("memory_search", "file7.js", query="addPrice7x3")
    s.tool("memory_get", "cents", path="memory:MEMORY.md")
    s.tool("memory_write", "MEMORY.md", text="Totals are rounded last.")
    s.tool("feature_context", "feature-", action="status")
    s.tool("troubleshoot_record", "(?i)recorded", error="TypeError: total is not a number", solution="Parse it.")
    s.tool("troubleshoot_search", "a default", error=ERROR.format(1))
    s.tool("troubleshoot_stats", r"\d")
    s.tool("retrospect", r"\.md", summary="It went well", ratings={"kent-beck": 8})
    s.tool("mask_scores", "kent-beck")
    s.slash("memory-index", "chunks")
    s.slash("memory-search addPrice7x3", "file7.js")
    s.slash("memory-note Taxes come last", "MEMORY.md")
    s.slash("context list", "feature-")
    s.slash(f"troubleshoot {ERROR.format(1)}", "a default")
    s.slash('troubleshoot-record "OSError: disk full" "Free space"', "(?i)recorded")
    s.slash("troubleshoot-rate 1 8", "8")
    s.slash("retrospect --days 7", r"\.md")


def crew(s: Sample) -> None:
    s.talk_to("captain")
    for n in range(10 * s.scale):
        s.call("edit_logbook", operation="add_note", text=f"Price {n} is in cents.")
    s.tool("edit_logbook", r"\d", operation="add_decision", text="Round last", rationale="It loses least")
    s.slash("logbook", "Round last")
    s.slash("knowledge", "^Started", STARTS)


def prime(s: Sample) -> None:
    s.talk_to("prime")
    (s.root / "node_modules/.bin").mkdir(parents=True)
    for name, pin in PROGRAMS.items():
        os.symlink(npm_install(pin) / "node_modules/.bin" / name, s.root / "node_modules/.bin" / name)
    s.tool("ast_grep", "console.log", "ast-grep: included", pattern="console.log($X)", paths=["src"])
    s.tool("tsc_check", "TS7006", "tsc: included")
    s.tool("eslint_check", "no-console", "ESLint: included", files=["src"])
    s.tool("todo_scan", "bound the total")
    s.tool("comment_check", "round it")
    s.commit({})
    s.slash("fresh Round the totals", "^Started", STARTS)
    s.talk_to("prime")
    item = "- [ ] id: a{0}\n  intent: Total {0} is right\n  tests: test_{0}\n  verify: make test\n"
    s.commit({"plan.md": f"# Totals\n\n```plan-state\n{''.join(map(item.format, range(12 * s.scale)))}```\n"})
    s.cli("plan-dir", "plans")
    s.cli("plan-check plan.md", "a11")
    for line in ("autopilot plan.md", "research How are totals rounded", "init-deep"):
        s.slash(line, "^Started", STARTS)
        s.talk_to("prime")
    s.commit(sources(10 * s.scale, "export const rate = 3\n"))
    s.slash("review", "^Started", STARTS)
    s.talk_to("prime")
    s.slash("ship", "^Started", "A remote and `gh`: up to the gate, with a local remote")


def _weave_plan(s: Sample, name: str, use: Callable[..., None]) -> None:
    """A plan from its first note to the archive."""
    task = {"name": "Round a total", "details": "Round it last. " * 10, "covers": ["R1"]}
    phases = [
        {"id": id, "name": "Round", "done_when": "It is round", "tasks": [
            task | {"id": f"{id}-T{n}", "verify": [f"test {n} -ge 0"] * (n % 4 == 0)} for n in range(4 * s.scale)
        ]} for id in ("P1", "P2", "P3")
    ]  # fmt: skip
    plan = {"plan_name": name, "vision": "A shop", "requirements": [{"id": "R1", "description": "Totals are round"}]}
    use("init", "weave")
    files = {
        f".weave/plans/{name}.yaml": json.dumps(plan | {"phases": phases}, indent=2),
        ".weave/state.yaml": f"active_plan: {name}\n",
        "tasks/plan-notes.md": "".join(f"@arch key{n}: cents\n" for n in range(2 * s.scale)),
    }
    s.commit(files)
    use("refine-plan", "cents")
    use("approve", "You approved")
    use("status", "P3")
    use("craft", "P1-T1")
    use("build sync", "P1-T0 passed", "The plan's commands: one task in four has one, which does nothing")
    use("verify", "PASS", "The project's checks: `make test` does nothing")
    for phase in phases:
        s.command(f"weave-approve {phase['id']}")
    use("archive", "(?i)archived")
    s.commit({})
    use(f"worktree create {name}", name)
    use("agents", "weave-builder")
    use(f"troubleshoot '{ERROR.format(1)}'", "a default")
    use("help", "Weave")


def weave(s: Sample) -> None:
    def slash(line: str, *rest: str) -> None:
        if line == "craft":
            s.slash("build", "^Started", STARTS)
            s.talk_to("weave")
        s.slash(line if line.startswith("build") else f"weave-{line}", *rest)

    def cli(line: str, *rest: str) -> None:
        s.cli(f"weave {line}", *rest, typed="y\n" * (line == "approve"))

    s.talk_to("weave")
    _weave_plan(s, "shop", slash)
    _weave_plan(s, "till", cli)
    s.slash("weave-prepare A shop", "^Started", STARTS)


def leave(s: Sample) -> None:
    s.cli("new shop", "wevr-shop")
    s.cli("uninstall --yes", "(?i)removed")


STEPS = (project, install, live, core, flow_and_squeeze, masks, memory, crew, prime, weave, leave)
