"""Imports go one way, packs keep to the public API, and the core knows no pack."""

import ast
import re
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
CORE = ROOT / "wevr_core"
PACKS = sorted(path for path in (*ROOT.glob("wevr_*"), *ROOT.glob("packs/wevr_*")) if path != CORE)
PUBLIC = {"wevr_core", *(f"wevr_core.{name}" for name in ("data", "headless", "project", "tasks"))}
LAYERS = """
    errors paths disk records model roles replies host.names extensions project context hookspecs __init__
    shapes typecheck settings loading dormant flows assembly render validation tailoring team assembler
    store views runtime builtin host install headless data tasks cli testing __main__
"""
UPWARD = {("context", "runtime")}
"""`local_context` imports the runtime when it is called."""
OPENCODES = re.compile(
    r"OPENCODE_|\b(opencode|tui|cli)\.json|\.opencode\b|^plugins?(/|$)|`opencode | /(agents|compact)\b"
    r"|question tool|questions: |subagent_type|apply_patch|webfetch|websearch|todowrite|oldString|limit\.context"
    r"|(session|provider|model)ID"
)
"""Its variables, files, commands, tools and keys, as far as they are no ordinary words."""


def imports(file, for_types=True):
    """Each import's module and the name taken from it, wherever in the file it stands."""
    source = file.read_text("utf-8")
    for node in ast.walk(
        ast.parse(source if for_types else re.sub(r"(?<=if TYPE_CHECKING:)(\n    .+)+", " ...", source))
    ):
        if isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.module, alias.name) for alias in node.names)


def layer(dotted):
    fitting = [name for name in LAYERS.split() if f"{dotted}.".startswith(f"wevr_core.{name}.")]
    return max(fitting, key=len, default="__init__")


def test_imports_in_the_core_go_one_way():
    order, upward = LAYERS.split(), set()
    for file in CORE.rglob("*.py"):
        own = layer(".".join(file.relative_to(ROOT).with_suffix("").parts))
        assert own != "__init__" or file == CORE / "__init__.py", f"Give {file} a place in LAYERS."
        used = (layer(f"{module}.{name}") for module, name in imports(file) if module.startswith("wevr_core"))
        upward |= {(own, other) for other in used if order.index(other) > order.index(own)}
    assert upward == UPWARD


def test_the_cores_modules_form_no_cycle_but_through_the_context():
    """A pack's function gets a `RunContext`, through which it may call another pack's."""
    files = {
        ".".join(f.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): f for f in CORE.rglob("*.py")
    }
    graph = {}
    for own, file in files.items():
        used = {f"{m}.{name}" if f"{m}.{name}" in files else m for m, name in imports(file, for_types=False)}
        graph[own] = used & files.keys() - {own}
    for caller in "wevr_core.context", "wevr_core.runtime.packs":
        graph[caller].remove("wevr_core.runtime.context")
    assert set(TopologicalSorter(graph).static_order()) == set(files)


@pytest.mark.parametrize("pack", PACKS, ids=lambda pack: pack.name)
def test_a_pack_imports_only_itself_and_the_public_api(pack):
    used = {pair for file in pack.rglob("*.py") for pair in imports(file) if pair[0].startswith("wevr_")}
    assert {module for module, _ in used if module.split(".")[0] != pack.name} <= PUBLIC
    names = {(module, name) for module, name in used if module in PUBLIC and name and f"{module}.{name}" not in PUBLIC}
    assert not [(module, name) for module, name in names if name not in import_module(module).__all__]


def test_the_core_names_no_pack():
    named = re.compile("|".join(rf"\b{pack.name}\b(?!\()" for pack in PACKS))  # wevr_themes() is a hook
    sources = (file for suffix in ("py", "js") for file in CORE.rglob(f"*.{suffix}"))
    assert not [file.name for file in sources if named.search(file.read_text("utf-8"))]


def texts(file):
    """The file's string literals, without its docstrings."""
    nodes = list(ast.walk(ast.parse(file.read_text("utf-8"))))
    prose = {node.value for node in nodes if isinstance(node, ast.Expr)}
    return [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str) and n not in prose]


def test_only_the_host_adapters_know_opencodes_names():
    own = [file for file in CORE.rglob("*.py") if file.relative_to(CORE).parts[0] not in ("host", "testing")]
    files = [*own, *(file for pack in PACKS for file in pack.rglob("*.py"))]
    found = [(file.name, name[0]) for file in files for text in texts(file) if (name := OPENCODES.search(text))]
    assert not found, "Give these a name in wevr_core/host."
