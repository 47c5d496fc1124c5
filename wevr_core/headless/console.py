"""What a headless run shows, and how it asks the person at the terminal."""

import json
import re
import sys
import time

import click

from wevr_core.assembly import Assembly
from wevr_core.context import Event
from wevr_core.headless.outcome import Halt, Outcome
from wevr_core.model import DONE, Json
from wevr_core.replies import summary
from wevr_core.runtime.run import Run
from wevr_core.views import timeline

FORMAT = 1
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str, *, err: bool = False) -> None:
    """Much of the text is a model's, and must not steer the terminal."""
    click.echo(_CONTROLS.sub("", text), err=err)


def describe(event: Event) -> str:
    """A line of progress, or nothing for an event that is not worth one."""
    data = event.data
    match event.kind:
        case "started":
            return f"Run {event.run}. {timeline.line(event)}"
        case "verdict" if data["outcome"] == DONE:
            return ""
        case "notice":
            return str(data["text"])
        case "step" | "verdict" | "failure" | "answer" | "checking" | "checks" | "lapsed":
            return timeline.line(event)
    return ""


class Console:
    """Progress goes to standard output, as text or as JSON lines. Questions go to standard error."""

    def __init__(self, assembly: Assembly, *, as_json: bool) -> None:
        self.actions, self.as_json, self.began = assembly.actions, as_json, time.time()
        self._sound = assembly.settings.sound
        self._asked = False
        """Whether a question has shown the latest result."""
        self.attended = all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))

    def show(self, event: Event) -> None:
        self._asked = self._asked and event.kind != "step"
        if self.as_json:
            click.echo(json.dumps({"version": FORMAT, **event._asdict()}))
        elif not self._is_routine(event) and (line := describe(event)):
            minutes, seconds = divmod(int(max(0, event.at - self.began)), 60)
            say(f"[{minutes:02}:{seconds:02}] {line}")

    def _is_routine(self, event: Event) -> bool:
        """An action is worth a line only when it does not go its best way."""
        action = self.actions.get(event.data["step"]) if event.kind in ("step", "verdict") else None
        return action is not None and event.data.get("outcome") in (None, action.outcomes[0])

    def _ring(self) -> None:
        if self._sound and self.attended:
            click.echo("\a", err=True, nl=False)

    def finish(self, outcome: Outcome, run: Run | None) -> None:
        if outcome.status in ("done", "failed"):
            self._ring()
        documents = [path for paths in run.documents.values() for path in paths] if run else []
        if self.as_json:
            data: Json = {"status": outcome.status, "code": outcome.code, "message": outcome.message}
            data |= {"gate": outcome.gate, "outcomes": run.outcomes if run else {}, "documents": documents}
            self.show(Event("result", data, run.session if run else "", outcome.run, time.time()))
            return
        if run and not (run.active or self._asked or run.last in run.documents) and run.last in run.results:
            say(summary(run.results[run.last], 4000))
        if documents:
            say(f"Written: {', '.join(documents)}")
        say(outcome.message, err=outcome.status != "done")

    def ask(self, question: Json) -> list[str]:
        """The labels that were chosen, or the words that were typed."""
        labels, self._asked = [option["label"] for option in question["options"]], True
        self._ring()
        say(f"\n{question['question']}", err=True)
        for number, option in enumerate(question["options"], 1):
            say(f"  {number}. {option['label']}: {option.get('description', '')}".rstrip(": "), err=True)
        several = bool(question.get("multiple"))
        hint = f"{'Numbers' if several else 'A number'}, or your own words" if labels else "Your answer"
        while (answer := read_answer(self._read(f"{hint}: "), labels, several)) is None:
            pass
        return answer

    def permits(self, what: str) -> bool:
        self._ring()
        return self._read(f"\nOpenCode asks for permission: {what}\nAllow it once? [y/N] ").lower() in ("y", "yes")

    def _read(self, prompt: str) -> str:
        click.echo(_CONTROLS.sub("", prompt), err=True, nl=False)
        if not (line := sys.stdin.readline()):
            raise Halt("waiting", "\nThe question got no answer.")
        return line.strip()


def read_answer(text: str, labels: list[str], several: bool) -> list[str] | None:
    """None means to ask again: a mistyped number must not pass for feedback."""
    if not labels or not re.fullmatch(r"[0-9,.\s]*", text):
        return [next((label for label in labels if label.casefold() == text.casefold()), text)] if text else None
    by_number = {str(number): label for number, label in enumerate(labels, 1)}
    numbers = list(dict.fromkeys(re.findall(r"[0-9]+", text)))
    if not numbers or not by_number.keys() >= set(numbers) or (len(numbers) > 1 and not several):
        return None
    return [by_number[number] for number in numbers]
