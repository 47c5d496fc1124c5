"""Real installs into new environments. They need a package index for the dependencies, and never for Wevr."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from uv import find_uv_bin

from wevr_core import __version__

ROOT = Path(__file__).parent.parent
UV = find_uv_bin()
BIN = "Scripts" if os.name == "nt" else "bin"


def read(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))


BUNDLE = read(ROOT)
BUNDLED = BUNDLE["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
FOLDERS = sorted(path.parent for place in ("", "packs/") for path in ROOT.glob(f"{place}wevr_*/pyproject.toml"))
IMPORT_ALL_AND_ASSEMBLE = """
import importlib, pkgutil, sys
name, extras = sys.argv[1:]
for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
    try:
        importlib.import_module(module.name)
    except ModuleNotFoundError as error:
        assert error.name.replace("_", "-") in extras, error
importlib.import_module("wevr_core.cli").main(["assemble"])
"""


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def commit(repository):
    run("git", "add", ".", cwd=repository)
    run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "Change", cwd=repository)


@pytest.fixture
def source(tmp_path, tmp_path_factory, monkeypatch):
    """A copy of the default packages as a git repository, and an environment that cannot see this checkout."""
    copy = tmp_path / "the source"
    for name in BUNDLED:
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for path in ROOT.iterdir():
        if path.is_file() and path.name != ".git":
            shutil.copy(path, copy)
    run("git", "init", "-q", copy)
    commit(copy)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("OPENCODE_CONFIG_DIR", str(tmp_path / "opencode"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "uv-cache"))
    monkeypatch.setenv("PATH", f"{Path(UV).parent}{os.pathsep}{os.environ['PATH']}")
    return copy


@pytest.fixture(params=["pip", "uv"])
def install(request, source, tmp_path, monkeypatch):
    """Install with the index turned off, so that anything that asks for a Wevr package by name fails."""
    python = tmp_path / "venv" / BIN / "python"
    run(UV, "venv", "--python", sys.executable, tmp_path / "venv")
    tools = ["pip", *BUNDLE["build-system"]["requires"], *BUNDLE["project"]["dependencies"]]
    run(UV, "pip", "install", "--python", python, *tools)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_NO_BUILD_ISOLATION", "0")  # pip reads this switch backwards
    monkeypatch.setenv("UV_NO_BUILD_ISOLATION", "1")
    installer = {
        "pip": [python, "-m", "pip", "install"],
        "uv": [UV, "pip", "install", "--no-index", "--python", python],
    }[request.param]

    def install_all(*targets):
        run(*installer, *targets)
        return python.with_name("wevr")

    return install_all


def installed_agents(wevr):
    run(wevr, "assemble")
    return json.loads(Path("opencode/wevr/opencode.json").read_text())["agent"]


def installed_packs():
    return set(json.loads(Path("opencode/wevr/assembly.json").read_text())["packs"])


def primaries(wevr):
    return {name for name, agent in installed_agents(wevr).items() if agent["mode"] == "primary"}


def assert_update_brings_a_change(wevr, source):
    prompt = source / "wevr_debug/prompts/fixer.md"
    prompt.write_text(prompt.read_text("utf-8") + "\nA newer line.\n", "utf-8")
    commit(source)
    run(wevr, "update")
    assert "A newer line." in Path("opencode/wevr/prompts/debug-fixer.md").read_text("utf-8")


@pytest.mark.parametrize("way", ["path", "wheel", "git"])
def test_the_root_installs_the_default_set(install, source, way):
    if way == "wheel":
        run(UV, "build", "--python", Path("venv", BIN, "python").absolute(), "--out-dir", "dist", source)
    target = {"path": source, "git": f"git+{source.as_uri()}"}.get(way) or next(Path("dist").glob("*.whl"))
    wevr = install(target)
    assert primaries(wevr) == {"compose", "debug", "analyze"}
    assert Path("opencode/themes/wevr-contrast.json").exists()
    assert installed_packs() == {Path(name).name for name in BUNDLED} >= {"wevr_flow", "wevr_squeeze"}
    if way == "path":  # the next test updates from git
        assert_update_brings_a_change(wevr, source)


def test_the_core_and_one_pack_give_only_its_agents(install, source):
    wevr = install(*(f"git+{source.as_uri()}#subdirectory={name}" for name in ("wevr_core", "wevr_debug")))
    assert sorted(installed_agents(wevr)) == ["debug", "debug-fixer", "debug-inspector", "debug-reporter"]
    assert_update_brings_a_change(wevr, source)


def test_each_folder_of_packs_works_with_the_core_alone_and_only_what_it_declares(source, tmp_path):
    python = tmp_path / "venv" / BIN / "python"
    run(UV, "venv", "--python", sys.executable, tmp_path / "venv")
    run(UV, "build", "--wheel", "--python", python, "--out-dir", "dist", source / "wevr_core")
    for folder in (folder for folder in FOLDERS if folder.parent != ROOT):
        run(UV, "pip", "install", "--exact", "--python", python, *Path("dist").glob("*.whl"), folder)
        extras = read(folder)["project"].get("optional-dependencies", {})
        run(python, "-P", "-c", IMPORT_ALL_AND_ASSEMBLE, folder.name, extras)
        assert installed_packs() == {"wevr_core", folder.name}


def test_uv_tool_installs_and_updates(source, tmp_path, monkeypatch):
    monkeypatch.setenv("UV_TOOL_DIR", str(tmp_path / "tools"))
    monkeypatch.setenv("UV_TOOL_BIN_DIR", str(tmp_path / "bin"))
    run(UV, "tool", "install", "--python", sys.executable, f"git+{source.as_uri()}")
    assert primaries(tmp_path / "bin/wevr") == {"compose", "debug", "analyze"}
    run(tmp_path / "bin/wevr", "new", "mine")
    run(UV, "pip", "install", "--python", tmp_path / "tools/wevr" / BIN / "python", "--editable", "wevr-mine")
    assert_update_brings_a_change(tmp_path / "bin/wevr", source)
    assert "wevr_mine" in installed_packs()


def test_the_packs_own_wheels_add_up_to_the_bundle(source):
    def files(folder):
        out = Path("dist", folder.name).absolute()
        run(UV, "build", "--python", sys.executable, "--out-dir", out, folder)
        with zipfile.ZipFile(next(out.glob("*.whl"))) as wheel:
            return {name for name in wheel.namelist() if ".dist-info/" not in name}

    assert set().union(*(files(source / name) for name in BUNDLED)) == files(source)


def test_the_root_and_the_packs_agree():
    root, parts = BUNDLE["project"], [read(ROOT / name)["project"] for name in BUNDLED]
    assert {name: value for part in parts for name, value in part.get("entry-points", {}).get("wevr", {}).items()} == (
        root["entry-points"]["wevr"]
    )
    assert {need for part in parts for need in part.get("dependencies", ())} == set(root["dependencies"])
    assert [part["scripts"] for part in parts if "scripts" in part] == [root["scripts"]]


@pytest.mark.parametrize("folder", [ROOT, *FOLDERS], ids=lambda folder: "root" if folder == ROOT else folder.name)
def test_each_distribution_has_the_same_version_and_needs_no_wevr_by_name(folder):
    project = read(folder)["project"]
    assert (project["version"], project["requires-python"]) == (__version__, BUNDLE["project"]["requires-python"])
    needs = [
        *project.get("dependencies", ()),
        *(n for ns in project.get("optional-dependencies", {}).values() for n in ns),
    ]
    assert not [need for need in needs if need.lower().startswith("wevr")]
