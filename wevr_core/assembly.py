"""The checked whole that packs and settings add up to. The host's config and the referee both come from it."""

from wevr_core.extensions import Action, Briefing, CheckSource, Command, Listener, McpServer, Options, Skill, Tool
from wevr_core.flows import Flow
from wevr_core.model import Agent, Gate, Json, OutputPath, Theme, Tier
from wevr_core.records import frozen
from wevr_core.settings import Settings

CONSULT_TOOL, SKILL_TOOL = "wevr_consult", "wevr_skill"


@frozen
class Member:
    """An agent as it will run: its prompt is final, and `sees` and `tools` hold full names."""

    agent: Agent
    pack: str
    """The pack, or the settings file, that defines it."""
    id: str
    """Its name in OpenCode."""
    primary: str | None
    """The primary whose step it is."""
    consults: tuple[str, ...]
    mcp: tuple[str, ...]
    """Patterns of the MCP tools that it may use."""
    models: tuple[str, ...]
    """Its model and the fallbacks. With none it uses the model that the user is on."""
    model_source: str


@frozen
class Signature:
    """What a tool or command says of itself."""

    description: str
    schema: Json


@frozen
class Assembly:
    packs: dict[str, str]
    """The version of each."""
    settings: Settings
    members: dict[str, Member]
    flows: dict[str, Flow]
    gates: dict[str, Gate]
    actions: dict[str, Action]
    tiers: dict[str, Tier]
    outputs: dict[str, OutputPath]
    themes: dict[str, Theme]
    tools: dict[str, Tool]
    commands: dict[str, Command]
    signatures: dict[str, Signature]
    """By the function's `module:name`."""
    listeners: dict[str, Listener]
    briefings: dict[str, Briefing]
    check_sources: dict[str, CheckSource]
    options: dict[str, Options]
    skills: dict[str, Skill]
    mcp: dict[str, McpServer]
    """Only those that are turned on."""
    origins: dict[str, str]
    """The pack of each value, by `Kind:name`."""
    sources: tuple[str, ...]
    """The settings and prompt files that it depends on, present or not."""
