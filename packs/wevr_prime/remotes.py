"""Where a branch is pushed, and where its pull request goes."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from attrs import frozen

from wevr_core import Context, Problem, WevrError
from wevr_core.project import git, work
from wevr_prime.programs import run

_PUBLIC = ("github.com", "gitlab.com", "codeberg.org")


@frozen
class Route:
    remote: str
    branch: str
    target: str
    """The remote that gets the pull request. For a fork, it is not `remote`."""
    base: str
    remote_address: str
    target_address: str


def refuse(what: str, cure: str) -> WevrError:
    return WevrError(Problem("/ship", what, cure))


def address(url: str) -> str:
    """A remote's `host/owner/repo`, without any login, or "" for a local one."""
    found = re.fullmatch(r"\w+://(?:[^/]*@)?([^/:]+)(?::\d+)?/(.+)|(?:[^/]*@)?([^/:]{2,}):(?!//)(.+)", url)
    return "/".join(filter(None, found.groups())).rstrip("/").removesuffix(".git") if found else ""


def _place(ctx: Context, remote: str) -> str:
    """The address as the user wrote it or, if that is only a short form, as git and their SSH config expand it."""
    if not address(url := _setting(ctx.root, f"remote.{remote}.url")):
        url = git(ctx.root, "remote", "get-url", remote).strip()
    host, slash, path = address(url).partition("/")
    if host and not re.match("(https?|git)://", url):
        with suppress(WevrError):  # -G only prints the config. Forges take SSH on port 443 under a name of its own.
            for real in re.findall(r"(?m)^hostname (?:(?:alt)?ssh\.)?(\S+)", run(ctx, "ssh", "-G", "--", host).stdout):
                # A full name that leads to some machine is no alias: the forge's pages are under that name.
                host = real if "." not in host or real in _PUBLIC else host
    return host + slash + path


def _setting(root: Path, key: str) -> str:
    return git(root, "config", key, check=False).strip()


def _ends(root: Path, branch: str, base: str, place: Callable[[str], str]) -> tuple[str, str, str]:
    """The remote that `git push` would take, the target, and the base's name there."""
    remotes = git(root, "remote").split()
    own = (_setting(root, f"branch.{branch}.pushRemote"), _setting(root, "remote.pushDefault"))
    if not (remote := next((name for name in (*own, work.default_remote(root)) if name in remotes), "")):
        raise refuse("this repository has no remote", "Add one with `git remote add origin URL`.")
    if (parts := base.partition("/"))[0] in remotes and parts[2]:
        return remote, parts[0], parts[2]
    chosen = [name for name in remotes if _setting(root, f"remote.{name}.gh-resolved") == "base"]
    chosen.append(_setting(root, f"branch.{work.default_branch(root, remote)}.remote"))
    host = place(remote).partition("/")[0]
    near = (name for name in chosen if name in remotes and place(name).partition("/")[0] == host)
    return remote, next(near, remote), base


def fetch(ctx: Context, remote: str, branches: Iterable[str]) -> None:
    """Fetch as the user would, and then these branches if the clone, single-branch or bare, does not follow all."""
    command = (ctx.root, "fetch", "--quiet", "--", remote)
    git(*command, env=ctx.environment())
    followed = git(ctx.root, "config", "--get-all", f"remote.{remote}.fetch", check=False).split()
    specs = [f"+refs/heads/{branch}:refs/remotes/{remote}/{branch}" for branch in branches if branch]
    if specs and followed != [f"+refs/heads/*:refs/remotes/{remote}/*"]:
        git(*command, *specs, env=ctx.environment())


def find(ctx: Context, branch: str, base: str) -> tuple[Route, set[str]]:
    """Ask the remotes how things stand. Returns the route, and the id of each of their branches and tags."""
    root, env, place = ctx.root, ctx.environment(), cache(partial(_place, ctx))
    remote, target, base = _ends(root, branch, base, place)
    listings = {
        name: git(root, "ls-remote", "--symref", "--", name, "HEAD", "refs/heads/*", "refs/tags/*", env=env)
        for name in {remote, target}
    }
    heads = {name: set(re.findall(r"(?m)^\w+\trefs/heads/(.+)$", listing)) for name, listing in listings.items()}
    default = [*re.findall(r"(?m)^ref: refs/heads/(.+)\tHEAD$", listings[target]), work.default_branch(root, target)]
    base = base or next((name for name in default if name in heads[target]), "")
    if branch in (base, default[0], *work.TRUNKS):
        raise refuse(f"you are on {branch}", "Make a branch with `git switch -c NAME`, and ship that.")
    if base not in heads[target]:
        raise refuse(f"{target} has no branch {base or 'to merge into'}", "Name one that it has with --base.")
    for name in listings:
        fetch(ctx, name, heads[name] & {base, branch})
    if branch in heads[remote] and git(root, "rev-list", "-1", f"HEAD..refs/remotes/{remote}/{branch}", "--"):
        raise refuse(f"{remote}/{branch} has commits that you lack", "Pull them first. Wevr never forces a push.")
    route = Route(remote, branch, target, base, place(remote), place(target))
    return route, set(re.findall(r"(?m)^(\w+)\t", "".join(listings.values())))
