"""Issues and pull requests, through the user's `gh`, `glab` or `tea`."""

import json
import re
from urllib.parse import quote

from wevr_core import Context, WevrError
from wevr_core.project import git
from wevr_prime.programs import run
from wevr_prime.remotes import Route

MAX_BODY = 30_000


def with_issue(ctx: Context, task: str) -> str:
    """The task as typed or, for the number or the address of a GitHub issue, that issue."""
    if not re.fullmatch(r"#?\d+|https://github\.com/[^\s/]+/[^\s/]+/issues/\d+", task):
        return task
    issue = json.loads(run(ctx, "gh", "issue", "view", task.lstrip("#"), "--json", "number,title,body").stdout)
    return f"#{issue['number']} {issue['title']}\n\nThe issue, in its author's words:\n{issue['body'][:MAX_BODY]}"


def pull_request(ctx: Context, name: str) -> tuple[str, str]:
    """What a pull request says of itself, and its diff."""
    pr = json.loads(run(ctx, "gh", "pr", "view", name, "--json", "title,body,baseRefName,headRefName").stdout)
    about = f"{pr['title']} ({pr['headRefName']} into {pr['baseRefName']})\n\n{pr['body'][:5000]}"
    diff = ("gh", "pr", "diff", name, "--color", "never")
    try:
        return about, run(ctx, *diff).stdout
    except WevrError as error:
        # A newer gh holds back a diff with escape characters. An older one lacks the option.
        if (option := "--allow-escape-sequences") not in str(error):
            raise
        return about, run(ctx, *diff, option).stdout.replace("\x1b", "^[")


def open_request(ctx: Context, route: Route, title: str, body: str) -> str:
    """Open the pull request, unless there is one. Returns what to tell the user."""
    ours, theirs, body = route.remote_address, route.target_address, body[:MAX_BODY]
    host, _, repository = theirs.partition("/")
    owner = ours.split("/")[1] if ours and ours != theirs else ""
    head = f"{owner}:{route.branch}" if owner else route.branch
    page = f"{theirs}/compare/{quote(route.base)}...{quote(head, '/:')}"
    fields = (f"--title={title}", f"--description={body}")
    try:
        if "gitlab" in host:
            page = f"{ours}/-/merge_requests/new?merge_request%5Bsource_branch%5D={quote(route.branch)}"
            page += f"&merge_request%5Btarget_branch%5D={quote(route.base)}"
            ends = [f"--source-branch={route.branch}", f"--target-branch={route.base}"]
            ends += [f"--repo=https://{theirs}", f"--head=https://{ours}"] * bool(owner)
            done = run(ctx, "glab", "mr", "create", *ends, *fields, "--yes")
        elif re.search("gitea|forgejo|codeberg", host):
            ends = [f"--head={head}", f"--base={route.base}", *[f"--repo={repository}"] * bool(owner)]
            done = run(ctx, "tea", "pulls", "create", *ends, *fields)
        else:
            # Among several remotes, gh would choose its own.
            which = [f"--repo={theirs}"] * bool(theirs and len(git(ctx.root, "remote").split()) > 1)
            query = (f"--head={route.branch}", "--json=url,isCrossRepository,headRepositoryOwner")
            for pr in json.loads(run(ctx, "gh", "pr", "list", *which, *query).stdout):
                if (pr["headRepositoryOwner"]["login"] if pr["isCrossRepository"] else "").lower() == owner.lower():
                    return f"Its pull request is {pr['url']}"
            ends = [f"--head={head}", f"--base={route.base}"]
            done = run(ctx, "gh", "pr", "create", *which, *ends, f"--title={title}", "--body-file=-", stdin=body)
    except WevrError as error:
        return f"No pull request was opened. {error}" + f"\nOpen it at https://{page}" * bool(theirs)
    return f"Opened {done.stdout.strip()}"
