"""MCP servers, and which of their tools the agents get. Each is off until the user turns it on."""

import sys
from collections.abc import Iterator

from wevr_core import McpServer, hookimpl

MEMORY_PACKAGE = "@modelcontextprotocol/server-memory@2026.8.31"
GIT_SERVER = ("uvx", "--with", "gitpython==3.2.1", "mcp-server-git==2026.10.19")
"""GitPython 3.3 refuses any git before 2.52, and Wevr runs with 2.34."""
_LAUNCH = (sys.executable, "-P", "-m", "wevr_prime.launch")
_READS = {
    "serena": ("get_symbols_overview", "find_symbol", "find_referencing_symbols", "find_implementations"),
    "memory": ("search_nodes", "open_nodes"),
    "git": ("git_status", "git_log", "git_branch"),  # Its diff and show would print secret files.
    "linear": ("get_issue", "list_issues", "list_comments"),
}
SERENA, RECALL, GIT, LINEAR = (tuple(f"{server}_{tool}" for tool in tools) for server, tools in _READS.items())
REMEMBER = ("memory_create_entities", "memory_add_observations", "memory_delete_observations")


@hookimpl
def wevr_mcp_servers() -> Iterator[McpServer]:
    yield McpServer(
        "serena", seconds=120, reads=_READS["serena"],
        command=(
            *_LAUNCH, "uvx", "--from", "serena-agent==2.1.0", "serena", "start-mcp-server", "--context", "ide",
            "--project", "{root}", "--enable-web-dashboard", "false",
            "--agent-interface", "tools",  # Its default is one tool that runs any Python.
        ),
        environment={"SERENA_USAGE_REPORTING": "false"},
    )  # fmt: skip
    yield McpServer(
        "memory", seconds=60, reads=_READS["memory"],
        command=(*_LAUNCH, "npx", "--yes", MEMORY_PACKAGE),
    )  # fmt: skip
    yield McpServer(
        "git", seconds=60, reads=_READS["git"],
        command=(*GIT_SERVER, "--repository", "."),
    )  # fmt: skip
    yield McpServer(
        "playwright", seconds=120,
        command=(*_LAUNCH, "npx", "--yes", "@playwright/mcp@0.0.88", "--isolated"),
    )  # fmt: skip
    yield McpServer("linear", url="https://mcp.linear.app/mcp", reads=_READS["linear"])
