"""Work out the team: which agents and workflows there are after the settings, and what each agent gets."""

from collections import defaultdict
from collections.abc import Sequence
from fnmatch import filter as matching
from functools import partial

from attrs import evolve

from wevr_core import flows
from wevr_core.assembly import CONSULT_TOOL, SKILL_TOOL, Member
from wevr_core.errors import Problem, suggest
from wevr_core.extensions import Action, McpServer, Skill, Tool
from wevr_core.flows import Flow, Parts
from wevr_core.loading import Catalog
from wevr_core.model import CHECKS, DIFF, Agent, Gate, Json, OutputPath, Role, Tier, Workflow
from wevr_core.render.prompts import final_prompt
from wevr_core.settings import AgentSettings, Layer, Settings, as_list, origin, tier_origin
from wevr_core.tailoring import insert_step, remove_step, tailor_agents
from wevr_core.validation import agent_faults, agent_name_faults

UNSET = AgentSettings()


class Team:
    """Builds `flows` and `members`, and adds whatever is wrong to `problems`."""

    def __init__(self, catalog: Catalog, settings: Settings, layers: Sequence[Layer], problems: list[Problem]) -> None:
        self.catalog, self.settings, self.problems = catalog, settings, problems
        self.users_own: Json = next((layer.data.get("agents", {}) for layer in layers if not layer.project), {})
        self.where, self.tier_source = partial(origin, layers), partial(tier_origin, layers, settings)
        self.declared, self.tools = catalog.of(Agent), catalog.of(Tool)
        self.agents = tailor_agents(self.declared, settings.agents, self.where, problems)
        self.off = {name for name, entry in settings.agents.items() if not entry.enabled}
        self.parts = Parts(self.agents, catalog.of(Gate), catalog.of(Action))
        tiers, outputs = catalog.of(Tier), catalog.of(OutputPath)
        for name, agent in self.agents.items():
            if faults := list(agent_faults(agent, tiers, outputs)):
                own = list(agent_faults(self.declared[name], tiers, outputs)) if name in self.declared else []
                problems += [Problem(self._at(name) if f in own else self.where("agents", name), *f) for f in faults]
        self._check_parts()
        self.flows = self._flows()
        self.owner = self._owners()
        self.consults = self._consults()
        self.members = {name: self._member(self.agents[name]) for name in sorted(self.consults)}
        self._check_ids()

    def _at(self, name: str) -> str:
        if name not in self.declared:
            return self.where("agents", name)
        return f"pack {self.catalog.pack(Agent, name)}: Agent {name!r}"

    def _check_parts(self) -> None:
        """A node's name must mean one thing, and a tool's name that is nearly a pack's is no MCP tool's."""
        for kind, others in ((Gate, self.agents), (Action, {**self.agents, **self.parts.gates})):
            for name in sorted(self.catalog.of(kind).keys() & others.keys()):
                at = f"pack {self.catalog.pack(kind, name)}: {kind.__name__} {name!r}"
                what = f"{'an agent' if name in self.agents else 'a gate'} has this name too"
                self.problems.append(Problem(at, what, "Rename one."))
        for name, entry in self.settings.agents.items():
            for tool in entry.tools:
                from difflib import get_close_matches

                if tool not in self.tools and (near := get_close_matches(tool.lower(), self.tools, 1, 0.85)):
                    at = self.where("agents", name, "tools")
                    self.problems.append(Problem(at, f"no pack has the tool {tool!r}", f"Did you mean {near[0]!r}?"))

    def _guests(self, workflow: Workflow) -> str:
        """Names the packs that replace a workflow's parts, since a fault in its table may be theirs."""
        own = self.catalog.pack(Workflow, workflow.name)
        found = (self.parts.node(name, workflow.name, workflow.primary or workflow.name) for name in workflow.table)
        held = (self.catalog.values[kind].get(f[0].ref) for f in found if f for kind in (Agent, Gate, Action))
        guests = sorted({f"{value.name} from {pack}" for value, pack in filter(None, held) if pack != own})
        return f" (with {', '.join(guests)})" if guests else ""

    def _flows(self) -> dict[str, Flow]:
        result: dict[str, Flow] = {}
        waiting = {n: e for n, e in self.settings.agents.items() if e.after and n in self.agents.keys() - self.declared}
        placed: set[str] = set()
        for name, workflow in self.catalog.of(Workflow).items():
            at = f"pack {self.catalog.pack(Workflow, name)}: Workflow {name!r}{self._guests(workflow)}"
            primary = self.agents.get(workflow.primary or name)
            if primary is None or primary.role is not Role.PRIMARY:
                cure = f"Declare Agent({workflow.primary or name!r}, Role.PRIMARY, ...)."
                self.problems.append(Problem(at, "it has no primary", cure))
            elif flow := flows.resolve(workflow, self.parts, at, self.problems):
                self.problems += (faults := list(flows.check(flow, at)))
                tailored = self._tailor(flow, waiting, placed, sound=not faults)
                if primary.name not in self.off:
                    result[name] = tailored
        steps = [name for name, agent in self.agents.items() if agent.role is not Role.PRIMARY]
        for name in sorted(waiting.keys() - placed):
            after = waiting[name].after or ""
            cure = suggest(after, set(steps) - {name, after})
            self.problems.append(Problem(self.where("agents", name, "after"), f"{after!r} is no workflow's step", cure))
        return result

    def _tailor(self, flow: Flow, new: dict[str, AgentSettings], placed: set[str], *, sound: bool) -> Flow:
        """Insert and remove steps, checking after each so that a fault names the setting that caused it."""

        def keep(changed: Flow | None, *key: str) -> Flow:
            at = f"{self.where('agents', *key)}, in workflow {flow.name!r}"
            if changed is None:
                self.problems.append(Problem(at, "the workflow cannot do without this step", "Turn off its primary."))
                return flow
            self.problems += (faults := list(flows.check(changed, at)) if sound else [])
            return flow if faults else changed

        refs = [node.ref for node in flow.nodes.values()] if new or self.off else []
        for ref in refs:
            # In reverse, so that steps after the same agent run in the order of the file.
            for name, entry in reversed(new.items()):
                if entry.after == ref and name not in refs:
                    flow = keep(insert_step(flow, self.agents[name], entry, self.where, self.problems), name, "after")
                    placed.add(name)
                    refs.append(name)
        for ref in refs:
            if ref in self.off:
                flow = keep(remove_step(flow, ref), ref, "enabled")
        return flow

    def _owners(self) -> dict[str, Flow]:
        owner: dict[str, Flow] = {}
        for flow in self.flows.values():
            for node in flow.nodes.values():
                if node.kind == "agent" and owner.setdefault(node.ref, flow).primary != flow.primary:
                    what = f"it is a step of both {owner[node.ref].primary} and {flow.primary}"
                    self.problems.append(Problem(self._at(node.ref), what, "Give each primary its own subagent."))
                for choice in self.parts.gates[node.ref].choices.values() if node.kind == "gate" else ():
                    if choice.pick and choice.pick not in flow.nodes and not self.off:
                        at = f"pack {self.catalog.pack(Gate, node.ref)}: Gate {node.ref!r}"
                        self.problems.append(Problem(at, f"no step {choice.pick!r}", suggest(choice.pick, flow.nodes)))
        return owner

    def _consults(self) -> dict[str, list[str]]:
        """Every agent in use, with those that it may consult."""
        advisers = defaultdict(list)
        for name, agent in self.agents.items():
            for caller in dict.fromkeys(agent.callers) if name not in self.off else ():
                advisers[caller].append(name)
        primaries = [name for name, a in self.agents.items() if a.role is Role.PRIMARY and name not in self.off]
        return {name: advisers[name] for name in flows.reach([*primaries, *self.owner], advisers.__getitem__)}

    def _member(self, agent: Agent) -> Member:
        name, entry = agent.name, self.settings.agents.get(agent.name, UNSET)
        flow = self.owner.get(name) or self.flows.get(name)
        tools = {tool for tool, spec in self.tools.items() if tool in agent.tools or agent.role in spec.roles}
        if self.consults[name] and agent.role is not Role.PRIMARY:
            tools.add(CONSULT_TOOL)
        if skills := list(self.catalog.of(Skill).values()) if agent.skills else []:
            tools.add(SKILL_TOOL)
        mcp = [tool for tool in agent.tools if tool not in self.tools]
        if agent.role is not Role.WRITER:
            # The user's word is enough. A pack's or a project's is not, unless the server says that it only reads.
            allowed = self.users_own.get(name, {}).get("tools", ())
            safe = [f"{n}_{tool}" for n, server in self.catalog.of(McpServer).items() for tool in server.reads]
            mcp = [*(t for pattern in mcp for t in matching(safe, pattern)), *(t for t in mcp if t in allowed)]
        chosen = entry.model or self.settings.tiers.get(agent.tier or "", [])
        source = self.where("agents", name, "model") if entry.model else ""
        source = source or (self.tier_source(agent.tier or "") if chosen else "")
        advisers = [self.agents[adviser] for adviser in self.consults[name]]
        text = final_prompt(agent, flow, advisers, skills)
        return Member(
            evolve(agent, prompt=text, sees=self._sees(agent, flow), tools=tuple(sorted(tools))),
            pack=self.catalog.pack(Agent, name) if name in self.declared else self._at(name).rpartition(": ")[0],
            id=entry.rename or name,
            primary=self.owner[name].primary if name in self.owner else None,
            consults=tuple(self.consults[name]),
            mcp=tuple(dict.fromkeys(mcp)),
            models=tuple(as_list(chosen)),
            model_source=source,
        )

    def _sees(self, agent: Agent, flow: Flow | None) -> tuple[str, ...]:
        if flow is None:
            return ()
        sees = []
        if agent.name not in self.declared:  # A step from the settings is shown the plans, as their checkers are.
            outputs = self.catalog.of(OutputPath)
            steps = (self.agents[node.ref] for node in flow.nodes.values() if node.kind == "agent")
            sees = [step.name for step in steps if step.output in outputs and not outputs[step.output].evidence]
        for name in agent.sees:
            if name in (DIFF, CHECKS):
                sees.append(name)
            elif found := self.parts.node(name, flow.name, flow.primary):
                sees.append(found[0].ref)
            else:
                self.problems.append(
                    Problem(self._at(agent.name), f"it sees no step {name!r}", suggest(name, flow.nodes))
                )
        return tuple(dict.fromkeys(sees))

    def _check_ids(self) -> None:
        taken = set(self.members)
        for name, member in self.members.items():
            if member.id != name:
                faults = list(agent_name_faults(member.id))
                faults += [(f"another agent is called {member.id!r}", "Choose another name.")] * (member.id in taken)
                self.problems += [Problem(self.where("agents", name, "rename"), *fault) for fault in faults]
                taken.add(member.id)
        default = self.settings.default_agent
        primaries = {n for name, m in self.members.items() if m.agent.role is Role.PRIMARY for n in (name, m.id)}
        # A project may turn off the agent that the user has as their default.
        off = self.off | {self.settings.agents[name].rename for name in self.off}
        if default and default not in primaries | off:
            cure = suggest(default, primaries)
            self.problems.append(Problem(self.where("default_agent"), f"there is no primary {default!r}", cure))
