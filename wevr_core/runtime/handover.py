"""What a subagent is told: everything that it needs from the run, so that the primary retypes nothing."""

import re
import time
from collections.abc import Iterator

from wevr_core.model import CHECKS, DIFF, DONE, Agent, Role
from wevr_core.runtime import changes, checking, packs
from wevr_core.runtime.desk import Desk
from wevr_core.runtime.run import Flight, Run

Sections = Iterator[tuple[str, str]]


def render(desk: Desk, flight: Flight, session: str, *, resumed: bool) -> str:
    agent = desk.world.assembly.members[flight.agent].agent
    sections = [] if resumed else list(packs.briefings(desk.world, desk, session, agent.name, brief=flight.brief))
    if flight.ticket in desk.consults:
        sections += [("The user's request", desk.run.request)] if desk.active else []
        sections.append(("The question for you", flight.brief))
    else:
        sections += _resumed(desk.run, flight) if resumed else _fresh(desk, agent, flight)
    return desk.world.redact("\n\n".join(_section(title, text) for title, text in sections if text.strip()))


def _section(title: str, text: str) -> str:
    """Tags keep a reply's own headings from passing for the hand-over's, and no text can close its tag."""
    body = re.sub(r"<(?=/?handover\b)", "&lt;", text.strip(), flags=re.IGNORECASE)
    return f'<handover of="{title}">\n{body}\n</handover>'


def _resumed(run: Run, flight: Flight) -> Sections:
    yield "why you are called again", flight.why
    yield "the user's later words", "\n".join(run.notes)
    yield "your brief", flight.brief


def _fresh(desk: Desk, agent: Agent, flight: Flight) -> Sections:
    run, world = desk.run, desk.world
    yield "the user's request", run.request
    yield "the user's later words, which take precedence", "\n".join(run.notes)
    yield "the run before this one", run.earlier
    for name in dict.fromkeys((*agent.sees, run.sent_back)):
        back = ", which sent the work to you" * (name == run.sent_back and run.attempt > 1)
        if name == DIFF:
            # That nothing has changed is news only to one who judges a writer's work.
            nothing = "This run has changed no source." * bool(agent.verdicts and run.base_tree)
            yield "the changes so far", changes.diff(desk, agent.name) or nothing
        elif name == CHECKS:
            yield from _checks(desk, agent, back)
        elif name in run.results:
            paths = run.documents.get(name, ())
            text = "\n\n".join(changes.document(world, agent.name, path) for path in paths) or run.results[name]
            outcome = "" if run.outcomes[name] == DONE else f": {run.outcomes[name]}"
            yield f"{name}{', your earlier result' * (name == agent.name)}{outcome}{back}", text
    yield "the only findings that the user picked", "\n".join(run.picks)
    yield "your brief", "\n".join(filter(None, (flight.brief, *_terms(desk, agent))))


def _checks(desk: Desk, agent: Agent, back: str) -> Sections:
    if desk.run.base_tree is not None:
        again = " before and after your step" * (agent.role is Role.WRITER)
        results = checking.describe(desk.run, output=agent.role is not Role.FORMATTER)
        yield f"the project's checks, run by Wevr{again}{back}", results
    elif agent.role is Role.RUNNER:
        found = checking.find(desk.world, desk)
        yield "the project's checks, not yet run", "\n".join(f"- {check.label}" for check in found)


def _terms(desk: Desk, agent: Agent) -> Iterator[str]:
    run = desk.run
    if agent.output:
        yield f"Write it to {desk.world.root / target(desk, agent)}"
    if agent.small_patch:
        yield f"More than {desk.world.limits.patch_lines} changed lines in all need the user's consent."
    if len(run.flights) + len(run.parts) > 1:
        yield "Others work on other parts at the same time. Keep to yours."
    if run.attempt > 1 and not (agent.output and desk.world.assembly.outputs[agent.output].evidence):
        yield f"This is attempt {run.attempt}."


def target(desk: Desk, agent: Agent) -> str:
    """The document that a formatter wrote before, or else a name that is free."""
    if written := desk.run.documents.get(agent.name):
        return written[0]
    output = desk.world.assembly.outputs[agent.output or ""]
    slug = "-".join(re.findall(r"[^\W_]+", desk.run.goal.lower())[:8])[:50].strip("-") or desk.run.workflow
    stem = f"{output.folder}/{time.strftime('%Y-%m-%d')}-{slug}"
    return f"{stem}-{desk.run.id}.md" if (desk.world.root / f"{stem}.md").exists() else f"{stem}.md"
