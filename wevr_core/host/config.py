"""Render an assembly as OpenCode's files: the config in line 1's format, which both lines read, and the bridge."""

import hashlib
import json
import zlib
from collections.abc import Collection
from pathlib import Path

from attrs import asdict

from wevr_core import __version__
from wevr_core.assembly import Assembly, Member
from wevr_core.extensions import McpServer
from wevr_core.host.tools import BRIEF, BRIEF_PARAMETERS, PERMISSIONS, rewritten, visible
from wevr_core.host.tui_config import PANEL_FILE
from wevr_core.model import Json, Role
from wevr_core.roles import kinds_of

BRIDGE = Path(__file__).with_name("bridge")


def given_way(name: str) -> str:
    """What a primary or a command is called when the user has one of its name."""
    return f"wevr-{name}"


def agent_id(member: Member, taken: Collection[str] = ()) -> str:
    """Its name in OpenCode. A primary gives way to the user's own agent of that name."""
    return given_way(member.id) if member.agent.role is Role.PRIMARY and member.id in taken else member.id


def config(assembly: Assembly, taken: Collection[str] = (), *, inline: bool = True) -> Json:
    """The complete config. `taken` holds the names of the user's own agents."""
    result: Json = {"$schema": "https://opencode.ai/config.json", "agent": {}}
    for name, member in assembly.members.items():
        result["agent"][agent_id(member, taken)] = _agent(member) | (
            {} if inline else {"prompt": f"{{file:./prompts/{name}.md}}"}
        )
        if assembly.settings.default_agent in (name, member.id):
            result["default_agent"] = agent_id(member, taken)
    if assembly.mcp:
        result["mcp"] = {name: _server(server) for name, server in assembly.mcp.items()}
    return result


def config_text(assembly: Assembly, taken: Collection[str] = (), *, inline: bool = True) -> str:
    """The config as JSON. OpenCode expands `{env:` and `{file:` anywhere in it, so those in text are escaped."""
    text = json.dumps(config(assembly, taken, inline=inline), indent=2) + "\n"
    text = text.replace("{env:", "\\u007benv:").replace("{file:", "\\u007bfile:")
    return text if inline else text.replace('"prompt": "\\u007bfile:', '"prompt": "{file:')


def _agent(member: Member) -> Json:
    agent, kinds = member.agent, kinds_of(member.agent)
    # Denials only, to hide tools: an allowance here would override the user's own rules.
    entry: Json = {
        "mode": "primary" if agent.role is Role.PRIMARY else "subagent",
        "description": agent.description,
        "prompt": agent.prompt,
        "permission": {key: "deny" for key, kind in PERMISSIONS.items() if kind not in kinds},
    }
    if agent.role is Role.PRIMARY:
        entry["permission"]["question"] = "allow"
    else:
        entry["hidden"] = True
    if member.models:
        entry["model"], _, variant = member.models[0].partition("#")
        entry |= {"variant": variant} if variant else {}
    return entry


def _server(server: McpServer) -> Json:
    local = {"type": "local", "command": list(server.command), "environment": dict(server.environment)}
    return ({"type": "remote", "url": server.url} if server.url else local) | {"timeout": int(server.seconds * 1000)}


def rules(assembly: Assembly, python: str, taken: Collection[str] = ()) -> Json:
    """What the bridge needs beside the config, and the assembly that it hands to the referee."""
    data = asdict(assembly, filter=lambda field, _: field.name not in ("prompt", "colors"))
    signatures = data["signatures"]
    callees: dict[str | None, list[str]] = {}
    for name, member in assembly.members.items():
        callees.setdefault(member.primary, []).append(name)
    given = {tool for member in assembly.members.values() for tool in member.agent.tools}
    briefers = {assembly.origins[f"Briefing:{name}"] for name in assembly.briefings}
    return {
        "wevr": __version__,
        "python": python,
        "agents": {
            agent_id(member, taken): {
                "name": name,
                "tools": visible(member, assembly),
                "rewritten": rewritten(member),
                "calls": [*callees.get(name, ()), *member.consults],
                "briefed": bool(briefers & {member.pack, *assembly.settings.packs}),
            }
            for name, member in assembly.members.items()
        },
        "brief": BRIEF,
        "briefParameters": BRIEF_PARAMETERS,
        "tools": [{"name": name} | signatures[data["tools"][name]["function"]] for name in sorted(given)],
        "commands": [
            {"name": name, "description": signatures[command["function"]]["description"]}
            for name, command in data["commands"].items()
        ],
        "sources": data["sources"],
        # As text, since it is most of the whole and the bridge has no use for it.
        "assembly": json.dumps(data | {"themes": {}}, separators=(",", ":")),
    }


def files(assembly: Assembly, python: str, taken: Collection[str] = (), *, home: str = "../wevr") -> dict[str, str]:
    """Each file's text, by its path in OpenCode's config folder, in a safe order to write them.

    `home` leads from the real `plugins` folder to the real `wevr` folder.
    """
    result = {f"wevr/prompts/{name}.md": member.agent.prompt for name, member in assembly.members.items()}
    result["wevr/opencode.json"] = config_text(assembly, taken, inline=False)
    team = rules(assembly, python, taken)
    result["wevr/assembly.json"] = team.pop("assembly")  # With no line end, which git might convert.
    team["assemblyHash"] = hashlib.sha256(result["wevr/assembly.json"].encode()).hexdigest()[:20]
    result["wevr/rules.json"] = json.dumps(team, separators=(",", ":")) + "\n"
    # Line 2 reloads a plugin only when its own text changes, so that text carries a digest of the rest.
    digest = zlib.crc32("".join(result.values()).encode())
    result |= {
        f"themes/{name}.json": json.dumps({"theme": dict(theme.colors)}, indent=2) + "\n"
        for name, theme in assembly.themes.items()
    }
    for path, way_home, sources in (
        ("wevr/line1.js", ".", ("link.js", "line1.js")),
        ("plugins/wevr.js", home, ("link.js", "line2.js", "entry.js")),
    ):
        head = f'// Written by `wevr assemble`.\nconst HOME = {json.dumps(way_home)}\nconst DIGEST = "{digest:08x}"\n'
        result[path] = "\n".join([head, *((BRIDGE / source).read_text("utf-8") for source in sources)])
    result[PANEL_FILE] = f"// Written by `wevr assemble`.\n{(BRIDGE / 'panel.js').read_text('utf-8')}"
    return result
