"""The section that ends each report. The runtime writes it from the store, so no model can shade it."""

import re

from wevr_core.disk import write_file
from wevr_core.errors import some
from wevr_core.runtime import changes, checking
from wevr_core.runtime.desk import Desk
from wevr_core.views import spend
from wevr_core.views.timeline import line

HEADING = "## Evidence recorded by Wevr"
_FORGED = re.compile(r"^#+ *Evidence recorded by Wevr.*", re.IGNORECASE | re.MULTILINE)
TOLD = ("answer", "verdict", "control", "lapsed")


def append(desk: Desk, path: str) -> None:
    """End a report with the evidence, in place of any that it has."""
    file = desk.world.root / path
    if not file.is_file() or file.is_symlink():
        return
    body = file.read_text("utf-8-sig", "replace").partition(f"\n{HEADING}\n\nRun `{desk.run.id}`")[0]
    body = _FORGED.sub("## Notes by the report's author", body).rstrip()
    # An open comment or code block would swallow what follows it.
    body += "\n```" * (len(re.findall(r"^```", body, re.MULTILINE)) % 2) + "\n-->" * (
        body.rfind("<!--") > body.rfind("-->")
    )
    write_file(file, f"{body}\n\n{desk.world.redact(render(desk))}\n")


def render(desk: Desk) -> str:
    world, run = desk.world, desk.run
    desk.checkpoint()
    steps = [f"{number}. {line(event)}" for number, event in enumerate(world.store.events(*TOLD, run=run.id), 1)]
    if run.base_tree is None:
        checks = "None were run, since no step could change source."
        files = "\n".join(f"- {path}" for path in run.touched)
    else:
        now = changes.snapshot(desk)
        documents = {path for paths in run.documents.values() for path in paths}
        later = [path for path in changes.since_checks(desk, now) if path not in documents]
        checks = checking.describe(run, output=False)
        checks += f"\n\nChanged since the checks ran: {some(later, 20)}" * bool(later)
        checks += f"\n\nWritten while the checks ran: {some(run.check_writes, 20)}" * bool(run.check_writes)
        files = "" if run.uncompared else changes.listing(changes.of_run(desk, now=now))
    sections = {
        "Gates and verdicts": "\n".join(steps),
        "Checks": checks,
        "Files changed": f"{changes.UNKNOWN}\n{run.uncompared}" if run.uncompared else files or "None.",
        "Cost": f"Up to this report: {spend.summary(spend.of_run(world.store, run.id))}.",
    }
    head = f"{HEADING}\n\nRun `{run.id}` of the {run.workflow} workflow."
    return "\n\n".join([head, *(f"### {title}\n\n{text}" for title, text in sections.items())])
