"""A private, password-protected OpenCode server on loopback, and one way to drive either line through its API."""

import base64
import json
import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from http.client import HTTPException
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode

from wevr_core.errors import Problem, WevrError
from wevr_core.host.keeper import free_locks
from wevr_core.model import Json

START_SECONDS = 90
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class ApiError(WevrError):
    """OpenCode refused a request, or did not answer it."""


class Server:
    """Use it in a `with` block, which leaves no process behind. `at` gives the same server for another folder.

    With `kept`, `process` is a keeper, which ends the server and its strays even if this process is killed.
    """

    def __init__(
        self, binary: Path | str, directory: Path, env: Mapping[str, str] | None = None, *, kept: bool = False
    ) -> None:
        self.binary, self.directory, self.kept = binary, directory, kept
        self._password = secrets.token_urlsafe(24)
        self.env = dict(os.environ if env is None else env)
        self.env |= {"OPENCODE_PASSWORD": self._password, "OPENCODE_SERVER_PASSWORD": self._password}
        self.env["WEVR_PRIVATE_SERVER"] = "1"  # The bridge then keeps the password from all that the server starts.
        self.env.pop("OPENCODE_SERVER_USERNAME", None)
        self.line = 0

    def __enter__(self) -> Self:
        self.port = _free_port()
        handle, name = tempfile.mkstemp(prefix="wevr-opencode-", suffix=".log")
        self._log = Path(name)
        command = [str(self.binary), "serve", "--print-logs", "--hostname", "127.0.0.1", "--port", str(self.port)]
        with open(handle, "wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "wevr_core.host.keeper"] if self.kept else command,
                cwd=self.directory, env=None if self.kept else self.env,
                stdin=subprocess.PIPE if self.kept else subprocess.DEVNULL, stdout=log, stderr=log,
                start_new_session=True,
            )  # fmt: skip
        try:
            self._tell_keeper({"command": command, "env": self.env, "log": name})
            deadline = time.monotonic() + START_SECONDS
            while not (found := re.search(r"(opencode )?server listening", self.log())):
                if time.monotonic() > deadline or self.process.poll() is not None:
                    what = f"its server did not start: {self.log()[-600:].strip() or 'it printed nothing'}"
                    raise WevrError(Problem(str(self.binary), what, "Start OpenCode by itself to see why."))
                time.sleep(0.005)
        except BaseException:
            self.__exit__()
            raise
        self.line = 1 if found[1] else 2
        return self

    def __exit__(self, *_: object) -> None:
        if self.process.stdin:
            with suppress(OSError):
                self.process.stdin.close()
        elif sys.platform == "win32":
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(self.process.pid)], capture_output=True, check=False)
        else:
            # OpenCode is asked first, so that it can end the commands that it has started in groups of their own.
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(3)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        if not self.kept:
            free_locks(self.env, [self.process.pid])
        with suppress(OSError):
            self._log.unlink()

    def _tell_keeper(self, message: object) -> None:
        if self.process.stdin:
            with suppress(OSError):  # The next call finds that the server is gone.
                self.process.stdin.write(json.dumps(message).encode() + b"\n")
                self.process.stdin.flush()

    def hold(self, lock: Path) -> None:
        """Have the keeper hold a file lock until the server and all that it started are gone."""
        self._tell_keeper(str(lock))

    def log(self) -> str:
        return self._log.read_text("utf-8", "replace")

    def at(self, directory: Path) -> Self:
        other = copy(self)
        other.directory = directory
        return other

    def api(self, path: str, body: Any = None, *, method: str | None = None, seconds: float | None = 120) -> Any:
        """Call the API for this folder. On line 2, `/api` is put in front, and the reply's `data` is returned."""
        prefix = "/api" if self.line == 2 and not path.endswith(".json") else ""
        query = urlencode({"location[directory]" if self.line == 2 else "directory": str(self.directory)})
        login = base64.b64encode(f"opencode:{self._password}".encode()).decode()
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.port}{prefix}{path}{'&' if '?' in path else '?'}{query}",
            None if body is None else json.dumps(body).encode(),
            {"content-type": "application/json", "authorization": f"Basic {login}"},
            method=method,
        )
        try:
            with _DIRECT.open(request, timeout=seconds) as response:
                reply = json.loads(response.read() or "null")
        except urllib.error.HTTPError as error:
            raise ApiError(
                f"OpenCode answered {path} with {error.code}: {error.read(600).decode(errors='replace')}"
            ) from None
        except (OSError, HTTPException) as error:
            raise ApiError(f"OpenCode did not answer {path}: {error}") from None
        return reply.get("data", reply) if self.line == 2 and isinstance(reply, dict) else reply

    def _loaded(self) -> None:
        """Line 2 answers before its plugins and config have loaded, and lists its plugins only once they have."""
        deadline = time.monotonic() + 30
        while self.line == 2 and not self.api("/plugin") and time.monotonic() < deadline:
            time.sleep(0.005)

    def agents(self) -> list[Json]:
        """Each with `name`, `mode`, `prompt` and `model` (`provider/model` or None), beside its line's own fields."""
        self._loaded()
        return [
            agent
            | {
                "name": agent.get("id", agent["name"]),
                "prompt": agent.get("system", agent.get("prompt")),
                "model": _model_id(agent.get("model")),
            }
            for agent in self.api("/agent")
        ]

    def models(self) -> list[str]:
        """The `provider/model` ids of the user's own providers."""
        self._loaded()
        if self.line == 2:
            return sorted(f"{model['providerID']}/{model['id']}" for model in self.api("/model"))
        providers = self.api("/config/providers")["providers"]
        return sorted(f"{provider['id']}/{model}" for provider in providers for model in provider["models"])

    def session(self, title: str = "Wevr") -> str:
        place = {"location": {"directory": str(self.directory)}} if self.line == 2 else {}
        return str(self.api("/session", {"title": title} | place)["id"])

    def agent_of(self, session: str) -> str:
        return str(self.api(f"/session/{session}").get("agent"))

    def send(self, session: str, text: str, agent: str | None = None) -> None:
        """Send a message as the user, without waiting for the reply."""
        if self.line == 1:
            body = {"parts": [{"type": "text", "text": text}]} | ({"agent": agent} if agent else {})
            self.api(f"/session/{session}/prompt_async", body)
            return
        if agent and agent != self.agent_of(session):
            self.api(f"/session/{session}/agent", {"agent": agent})
        self.api(f"/session/{session}/prompt", {"text": text})

    def directory_of(self, session: str) -> Path:
        info = self.api(f"/session/{session}")
        return Path(info.get("location", info)["directory"])

    def commands(self) -> list[str]:
        self._loaded()
        return [command["name"] for command in self.api("/command")]

    def command(self, session: str, name: str, text: str = "", seconds: float | None = 600) -> None:
        """Run one of Wevr's slash commands."""
        if self.line == 2:
            self._loaded()
            self.api(f"/session/{session}/command", {"name": name, "text": text}, seconds=seconds)
            return
        if name not in self.commands():
            raise ApiError(f"OpenCode has no command /{name}.")
        with suppress(ApiError):  # On line 1, the bridge ends each command with an error to spare a model call.
            self.api(f"/session/{session}/command", {"command": name, "arguments": text}, seconds=seconds)

    def shown(self, session: str) -> list[str]:
        """What Wevr's commands have shown the user in a session."""
        if self.line == 1:
            return [p["text"] for m in self.api(f"/session/{session}/message") for p in m["parts"] if p.get("ignored")]
        items = [*self.api(f"/session/{session}/context"), *self.api(f"/session/{session}/inbox")]
        return [text for item in items if (text := item.get("payload", item).get("description"))]

    def error(self, session: str) -> str:
        """Why the model's latest turn in a session failed, if it did."""
        if self.line == 1:
            messages = [m["info"] for m in self.api(f"/session/{session}/message") if m["info"]["role"] == "assistant"]
        else:
            messages = [m for m in self.api(f"/session/{session}/context") if m["type"] == "assistant"]
        error = (messages[-1].get("error") if messages else None) or {}
        return str(error.get("data", error).get("message", ""))

    def busy(self, seconds: float = 120) -> list[str]:
        if self.line == 2:
            return list(self.api("/session/active", seconds=seconds))
        statuses = self.api("/session/status", seconds=seconds)
        return [session for session, status in statuses.items() if status["type"] != "idle"]

    def input_tokens(self, session: str, seconds: float = 120) -> int:
        """By OpenCode's own count."""
        return int(self.api(f"/session/{session}", seconds=seconds).get("tokens", {}).get("input", 0))

    def questions(self) -> list[Json]:
        """Open requests, each with `id`, `session` and `questions` (`header`, `question`, `options`, `multiple`)."""
        if self.line == 1:
            return [request | {"session": request["sessionID"]} for request in self.api("/question")]
        return [
            form | {"session": form["sessionID"], "questions": [
                {"header": f.get("title", ""), "question": f.get("description", ""), "options": f.get("options", []),
                 "multiple": f["type"] == "multiselect"}
                for f in form["fields"]
            ]}
            for form in self.api("/form")
        ]  # fmt: skip

    def answer(self, request: Json, answers: Sequence[Sequence[str]] | None) -> None:
        """Give each question of a request its labels or typed text, or dismiss it with None."""
        if self.line == 1:
            self.api(
                f"/question/{request['id']}/{'reject' if answers is None else 'reply'}",
                {"answers": answers} if answers else {},
            )
            return
        path = f"/session/{request['sessionID']}/form/{request['id']}"
        if answers is None:
            self.api(path, method="DELETE")
        else:
            pairs = zip(request["fields"], answers, strict=True)
            self.api(
                f"{path}/reply", {"answer": {f["key"]: a if f["type"] == "multiselect" else a[0] for f, a in pairs}}
            )

    def permissions(self) -> list[Json]:
        """Open requests, each with `id`, `sessionID`, `action` and `resources`."""
        if self.line == 2:
            return list(self.api("/permission/request"))
        return [ask | {"action": ask["permission"], "resources": ask["patterns"]} for ask in self.api("/permission")]

    def permit(self, request: Json, decision: str) -> None:
        """`once`, `always` or `reject`."""
        if self.line == 2:
            self.api(f"/session/{request['sessionID']}/permission/{request['id']}/reply", {"decision": decision})
        else:
            self.api(f"/permission/{request['id']}/reply", {"reply": decision})

    def abort(self, session: str, seconds: float = 120) -> None:
        self.api(f"/session/{session}/{'interrupt' if self.line == 2 else 'abort'}", method="POST", seconds=seconds)

    def compact(self, session: str, model: str) -> None:
        provider, _, id = model.partition("/")
        if self.line == 2:
            self.api(f"/session/{session}/compact", {})
        else:
            self.api(f"/session/{session}/summarize", {"providerID": provider, "modelID": id})

    def reload(self) -> None:
        """Load this folder's config and plugins again."""
        self.api("/location/reload" if self.line == 2 else "/instance/dispose", method="POST")

    def release(self) -> None:
        """Let go of this folder, and of the Python process that serves it."""
        self.api(
            *(("/debug/location",) if self.line == 2 else ("/instance/dispose",)),
            method="DELETE" if self.line == 2 else "POST",
        )


def _free_port() -> int:
    """One below those that the system hands out, or a connection could take it while the server starts.

    Given port 0, line 1 would take the one that the user's own server expects.
    """
    for _ in range(100):
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port := 20_000 + secrets.randbelow(12_000)))
            return port
    raise WevrError("No port on 127.0.0.1 can be opened for OpenCode's server. Check your firewall or sandbox.")


def _model_id(model: Json | None) -> str | None:
    return f"{model['providerID']}/{model.get('id') or model['modelID']}" if model else None
