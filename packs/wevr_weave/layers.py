"""Verification, layer by layer. A layer that did not run is SKIPPED, and with none run nothing has passed."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from wevr_core import Context, WevrError
from wevr_core.project import Check, Result
from wevr_weave import gdc
from wevr_weave.documents import bullets, join, table
from wevr_weave.plans import Job
from wevr_weave.team import Loop

CORE = {"types": "Types", "lint": "Lint", "build": "Build", "test": "Unit tests"}
NAMES = CORE | {"e2e": "End-to-end tests", "screenshot": "Screenshot", "api": "API health", "a11y": "Accessibility"}
TASKS, QUICK = "Task commands", ("types", "test")
Status = Literal["PASSED", "FAILED", "WARNING", "SKIPPED"]


class Row(NamedTuple):
    layer: str
    status: Status
    detail: str
    output: str = ""


class Report(NamedTuple):
    rows: list[Row]

    @property
    def verdict(self) -> Status:
        if any(row.status == "FAILED" for row in self.rows):
            return "FAILED"
        return "PASSED" if any(row.status == "PASSED" and row.layer != "GDC" for row in self.rows) else "SKIPPED"

    @property
    def failures(self) -> str:
        return "\n".join(row.output for row in self.rows if row.status == "FAILED")

    @property
    def summary(self) -> str:
        head = f"Verification {self.verdict}{': no check of the code ran' * (self.verdict == 'SKIPPED')}."
        return join(head, table(("Layer", "Result", "Detail"), *(row[:3] for row in self.rows)))

    def __str__(self) -> str:
        return join(self.summary, *(f"{row.layer}:\n````\n{row.output}\n````" for row in self.rows if row.output))


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2][:200]


def _row(name: str, result: Result) -> Row:
    own = "-m wevr_weave.web " in result.check.command
    label = "" if own else result.check.label
    if result.status in ("failed", "timeout"):
        return Row(name, "FAILED", label, result.output.strip())
    if result.status == "passed":
        told = result.output if own and result.check.kind != "e2e" else ""
        told = told or _last_line(result.output) * (result.check.kind in ("test", "e2e"))
        return Row(name, "PASSED", ": ".join(filter(None, (label, "; ".join(told.splitlines())[:400]))))
    why = "it ran no tests" if result.status == "empty" else _last_line(result.output)
    return Row(name, "SKIPPED", ": ".join(filter(None, (label, why))))


def design_gate(ctx: Context) -> Row:
    if not (tool := gdc.detect(ctx)):
        return Row("GDC", "SKIPPED", "not in use here")
    try:
        tool.sync()
        findings = tool.check()
    except WevrError as error:
        return Row("GDC", "FAILED" if tool.options.strict_verify else "SKIPPED", str(error))
    if not findings.failed:
        return Row("GDC", "PASSED", str(findings))
    return Row("GDC", "FAILED" if tool.options.strict_verify else "WARNING", str(findings), bullets(findings.issues))


def commands_of(jobs: Iterable[Job]) -> list[str]:
    return list(dict.fromkeys(command for job in jobs for command in job.verify))


def _tasks(ctx: Context, jobs: Sequence[Job]) -> Row:
    """Finished tasks are checked again, since a later one may have broken them. Each command must really pass."""
    if not (results := ctx.run_checks([Check("test", command) for command in commands_of(jobs)])):
        return Row(TASKS, "SKIPPED", "none, from finished tasks of an approved plan")
    red = [result for result in results if result.status != "passed"]
    return Row(TASKS, "FAILED" if red else "PASSED", f"{len(results) - len(red)} of {len(results)}", Loop.report(red))


def verify(
    ctx: Context, jobs: Sequence[Job] = (), *, quick: bool = False, keep_going: bool = False,
    known: Sequence[Result] | None = None,
) -> Report:  # fmt: skip
    """Run the layers in order, up to the first failure. `known` stands in for the project's checks if they have run."""
    checks = ctx.checks() if known is None else [result.check for result in known]
    results = {result.check: result for result in known or ()}
    rows = [design_gate(ctx)]

    def held(kind: str) -> str:
        if quick and kind not in QUICK:
            return "not part of a quick run"
        return next((f"{row.layer} failed first" for row in rows if row.status == "FAILED" and not keep_going), "")

    for kind in dict.fromkeys([*NAMES, *(check.kind for check in checks)]):
        name = NAMES.get(kind, kind)
        if not (own := [check for check in checks if check.kind == kind]):
            why = f"no command found; set checks.{kind}" if kind in CORE else f"off; add {kind} to the layers setting"
            rows.append(Row(name, "SKIPPED", why))
        for check in own:
            why = held(kind)
            rows.append(
                Row(name, "SKIPPED", why) if why else _row(name, results.get(check) or ctx.run_checks([check])[0])
            )
    rows.append(Row(TASKS, "SKIPPED", why) if (why := held(TASKS)) else _tasks(ctx, jobs))
    return Report(rows)
