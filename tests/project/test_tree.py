import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from wevr_core import WevrError
from wevr_core.project import Change, Tree, find_root, git, repository_id


@pytest.fixture
def tree(root):
    return Tree(root, root.parent / "state")


@pytest.fixture(params=["folder", "unborn", "repository", "borrowed"])
def start(request, root, write, commit, monkeypatch):
    def start(files):
        write(files)
        if request.param != "folder":
            git(root, "init")
            git(root, "config", "core.autocrlf", "true")
        if request.param in ("repository", "borrowed"):
            commit({})
        if request.param == "borrowed":
            monkeypatch.setattr("wevr_core.project.tree.BORROW_FROM", 0)

    return start


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.relative_to(folder).parts)
    return {path: path.read_bytes() for path in files}


def test_changes_are_seen_and_undone_exactly_without_touching_git(root, tree, start, write):
    start({"crlf.txt": "a\r\nb\r\n", "lf.txt": "a\n", "é [x].py": "1\n", ".gitattributes": "* text eol=crlf\n"})
    before, theirs = contents(root), {path: path.stat().st_mtime_ns for path in root.glob(".git/**/*")}
    a = tree.snapshot()
    write({"crlf.txt": "a\nb\n", "lf.txt": "b\n", "tests/new.bin": b"\0\xff"})
    (root / "é [x].py").unlink()
    b = Tree(root, root.parent / "state").snapshot()
    assert tree.changes(a, b) == [
        Change("crlf.txt", "modified", 2, 2),
        Change("lf.txt", "modified", 1, 1),
        Change("tests/new.bin", "added", 0, 0),
        Change("é [x].py", "deleted", 0, 1),
    ]
    assert "-a\n+b\n" in tree.diff(a, b, lambda path: False, 4000)
    assert tree.restore(a, b) == []
    assert (contents(root), tree.snapshot()) == (before, a)
    assert {path: path.stat().st_mtime_ns for path in root.glob(".git/**/*")} == theirs


def test_ids_follow_content_through_random_edits(root, tree, start, write):
    start({"a": "0"})
    rng, seen = random.Random(1), {}
    for _ in range(25):
        name = rng.choice(["a", "b", "b/c", ".env"])
        top = root / name.split("/")[0]
        shutil.rmtree(top) if top.is_dir() else top.unlink(missing_ok=True)
        if rng.random() < 0.6:
            write({name: rng.choice("01")})
        now = tree.snapshot()
        assert seen.setdefault(frozenset(contents(root).items()), now) == now
    assert len(set(seen.values())) == len(seen)


def test_litter_is_no_change_but_source_of_the_same_name_is(tree, start, write):
    start({"Cargo.toml": "", "package.json": "", ".gitignore": "*.log\n"})
    a = tree.snapshot()
    litter = (
        "x/__pycache__/a.pyc node_modules/a/b.js .coverage a.egg-info/x target/debug/a dist/a.js e/pyvenv.cfg a.log"
    )
    write(dict.fromkeys([*litter.split(), "src/target/mod.rs", "bin/run"], "x"))
    assert [change.path for change in tree.changes(a, tree.snapshot())] == ["bin/run", "src/target/mod.rs"]


def test_secret_and_huge_files_are_noticed_and_never_copied(root, tree, start, write, monkeypatch):
    monkeypatch.setattr("wevr_core.project.tree.MAX_COPY_BYTES", 500)
    start({".gitignore": ".env\n", "private": "hunter1\n"})
    a = tree.snapshot()
    write({".env": "KEY=hunter2\n", "huge": b"hunter3" * 2_000_000, "bulk": "hunter4" * 100})
    (root / "private").rename(root / "public")
    b = tree.snapshot()
    assert tree.snapshot() == b
    diff = tree.diff(a, b, lambda path: path.startswith("pri"), 4000)
    assert ".env" in diff and "hunter" not in diff
    stored = git(next(root.parent.glob("state/tree-*")), "cat-file", "--batch-all-objects", "--batch")
    assert not any(f"hunter{number}" in stored for number in (2, 3, 4))
    assert tree.restore(a, b) == [".env", "bulk", "huge"]


def test_an_edit_to_a_moved_file_shows_in_the_diff(root, tree, start, write):
    text = "".join(f"line {number}\n" for number in range(2000))
    start({"old name": text})
    a = tree.snapshot()
    (root / "old name").unlink()
    write({"néw": text.replace("line 1500", "edited")})
    diff = tree.diff(a, tree.snapshot(), lambda path: False, 4000)
    assert "rename from old name\n" in diff and "-line 1500\n+edited\n" in diff and len(diff) < 400


def test_restore_spares_later_edits_and_files_that_an_ignore_rule_covered(root, tree, write):
    write({".gitignore": "data\n", "data": "precious", "a": "1", "b": "1"})
    (root / "b").chmod(0o600)
    a, mode = tree.snapshot(), (root / "b").stat().st_mode
    write({".gitignore": "", "a": "2", "b": "2"})
    b = tree.snapshot()
    write({"a": "mine"})
    assert tree.restore(a, b) == ["a"]
    assert [(root / name).read_text() for name in ("data", "a", "b")] == ["precious", "mine", "1"]
    assert (root / "b").stat().st_mode == mode


def test_nested_repositories_submodules_and_worktrees(root, tree, write, commit):
    commit({"lib/a": "1\n"}, "lib")
    commit({".gitmodules": '[submodule "lib"]\npath = lib\n', "top": ""})
    commit({"nested/a": "1\n"}, "nested")
    a = tree.snapshot()
    write({"lib/a": "2\n", "nested/b": "2\n"})
    b = tree.snapshot()
    assert [change.path for change in tree.changes(a, b)] == ["lib/a", "nested/b"]
    assert tree.restore(a, b) == []
    other = root.parent / "other"
    git(root, "worktree", "add", str(other))
    assert repository_id(other) == repository_id(root) != repository_id(root / "lib")
    assert find_root(other / "lib") == other
    second = Tree(other, root.parent / "state")
    c = second.snapshot()
    (other / "top").unlink()
    assert second.changes(c, second.snapshot()) == [Change("top", "deleted", 0, 0)]


def test_parallel_snapshots_agree(tree, write):
    write({f"f{number}": str(number) for number in range(50)})
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: tree.snapshot(), range(8)))) == 1


@pytest.mark.parametrize("limit", [0, 100, 1000, 3000])
def test_a_long_diff_is_cut_fairly(tree, write, limit):
    a = tree.snapshot()
    write({"a": "big\n" * 5000, "z": "small\n"})
    diff = tree.diff(a, tree.snapshot(), lambda path: False, limit)
    assert len(diff) <= limit
    assert limit < 1000 or ("+small" in diff and "more lines cut" in diff)


def test_a_lock_file_leaves_the_diff_to_the_source(tree, write):
    a = tree.snapshot()
    write({"package-lock.json": "pinned\n" * 9000, "z.js": "code\n" * 5000})
    diff = tree.diff(a, tree.snapshot(), lambda path: False, 40_000)
    assert diff.count("+code") == 5000 and 0 < diff.count("+pinned") < 200


@pytest.mark.skipif(os.name == "nt", reason="POSIX modes")
def test_a_compiled_program_is_no_change_but_a_script_is(root, tree, write):
    a = tree.snapshot()
    write({"app": b"\x7fELF\0", "app.gcda": b"\0", "run": "#!/bin/sh\n", "sample": b"\x7fELF\0"})
    for name in ("app", "run"):
        (root / name).chmod(0o755)
    assert [change.path for change in tree.changes(a, tree.snapshot())] == ["run", "sample"]


def test_clear_errors(root, tree, write, monkeypatch):
    monkeypatch.setattr("wevr_core.project.tree.MAX_LOOSE_ENTRIES", 1)
    write({"a": "", "b": ""})
    with pytest.raises(WevrError, match="git init"):
        tree.snapshot()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(WevrError, match="Install git"):
        git(root, "status")


def test_which_files_are_tests():
    tests = ["tests/a.py", "a_test.go", "a.spec.ts", "App.Tests/A.cs", "FooTest.java", "test_a.py", "conftest.py"]
    assert [path for path in [*tests, "latest.py", "contest/a.py"] if Change(path, "added", 0, 0).is_test] == tests


@pytest.mark.skipif(os.name == "nt", reason="POSIX names and links")
def test_odd_names_and_a_link_in_place_of_a_folder(root, tree, write, commit):
    commit({"d/a": "1\n"})
    a = tree.snapshot()
    (root / "d").rename(root.parent / "outside")
    (root / "d").symlink_to(root.parent / "outside")
    write({'-é "a"\n*': "odd\n", ":b c": "plain\n"})
    b = tree.snapshot()
    assert all(line in tree.diff(a, b, lambda path: False, 4000) for line in ("+odd", "+plain", "-1"))
    assert tree.restore(a, b) == []
    assert not (root / "d").is_symlink() and (root.parent / "outside/a").exists()
