"""Scores in words, for the chat, the terminal and the page."""

import time

from wevr_core import Context
from wevr_squeeze.history import Row
from wevr_squeeze.signals import EFFICIENCY, RESOURCE, grade

HEAD = ("Updated", "Agent", "Fill", "ResourceHealth", "SessionEfficiency", "Session")
MEANINGS = {
    "fill": "room in the context",
    "compactions": "few compactions",
    "waste": "few tokens wasted",
    "stale": "few reads of files just written",
    "bloat": "few large results left unused",
    "density": "messages of more than ten words",
    "delegation": "results that outweigh their briefs",
}


def graded(score: int | None) -> str:
    return "unknown" if score is None else f"{score} ({grade(score)})"


def _fill(scores: Row) -> str:
    return "unknown" if scores["fill"] is None else f"{scores['fill']:.0f}%"


def cells(row: Row) -> tuple[str, ...]:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(row["updated"]))
    scores = graded(row["resource_health"]), graded(row["session_efficiency"])
    return when, row["agent"], _fill(row), *scores, row["session"]


def status(ctx: Context, detail: bool) -> str:
    from wevr_squeeze import sessions

    with sessions.LOCK:
        scores = sessions.recall(ctx, ctx.session).signals.scores()
    if not scores["tokens"]:
        if scores["compactions"]:
            return "The session was just compacted. New scores come with the next reply."
        return "No scores yet: they come with the first reply of one of Wevr's agents, if its model reports tokens."
    size = f"{scores['tokens']:,}{f' of {window:,}' if (window := scores['window']) else ''} tokens"
    lines = [
        f"Context {_fill(scores)} ({size}), ResourceHealth {graded(scores['resource_health'])}, "
        f"SessionEfficiency {graded(scores['session_efficiency'])}"
    ]
    if not window:
        lines.append(
            f"OpenCode knows no context window for {scores['model']}. Give it a context limit in OpenCode's config."
        )
    if detail:
        for title, weights in (("ResourceHealth", RESOURCE), ("SessionEfficiency", EFFICIENCY)):
            lines.append(title)
            lines += [
                f"  {scores['signals'].get(name, '?'):>3} x {weight} {MEANINGS[name]}"
                for name, weight in weights.items()
            ]
        lines.append(f"Compactions: {scores['compactions']}. Wasted tokens: about {scores['wasted_tokens']:,}.")
    return "\n".join(lines)
