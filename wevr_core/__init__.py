"""Wevr's public API: all that a pack imports. `data`, `headless`, `project`, `tasks` and `testing` are public too."""

from pathlib import Path

from wevr_core.context import Context, Event, Message, RunView, Session, local_context
from wevr_core.errors import Problem, WevrError, suggest
from wevr_core.extensions import (
    ADDS_UP,
    USER_ONLY,
    Action,
    Briefing,
    CheckSource,
    CliCommand,
    Command,
    Control,
    Listener,
    McpServer,
    Options,
    Skill,
    Start,
    Tool,
)
from wevr_core.hookspecs import API_VERSION, hookimpl
from wevr_core.model import (
    CHECKS,
    DIFF,
    END,
    FEEDBACK,
    GATE_CHARACTERS,
    STOP,
    THEME_KEYS,
    Agent,
    Approve,
    Choice,
    Gate,
    Json,
    Next,
    OutputPath,
    Retry,
    Role,
    Routes,
    Theme,
    Tier,
    Workflow,
)
from wevr_core.replies import verdict as read_verdict

__version__ = "0.1.0"
__all__ = [
    "ADDS_UP", "API_VERSION", "CHECKS", "DIFF", "END", "FEEDBACK", "GATE_CHARACTERS", "STOP", "THEME_KEYS", "USER_ONLY",
    "Action", "Agent", "Approve", "Briefing", "CheckSource", "Choice", "CliCommand", "Command", "Context", "Control",
    "Event", "Gate", "Json", "Listener", "McpServer", "Message", "Next", "Options", "OutputPath", "Problem", "Retry",
    "Role", "Routes", "RunView", "Session", "Skill", "Start", "Theme", "Tier", "Tool", "WevrError", "Workflow",
    "__version__", "hookimpl", "local_context", "prompt", "read_verdict", "suggest",
]  # fmt: skip


def prompt(module_file: str, name: str) -> str:
    """The text of `prompts/NAME.md` beside a pack's module. Call it as `prompt(__file__, "coder")`."""
    return (Path(module_file).parent / "prompts" / f"{name}.md").read_text("utf-8-sig").strip()
