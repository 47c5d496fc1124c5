"""Which files hold secrets, and keeping their values out of text."""

import os
import re
import threading
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from wevr_core.disk import read_start
from wevr_core.project.files import walk

MASK = "[redacted]"
_WALK_ENTRIES = 10_000
_WALK_EVERY = 5.0
_MAX_FILES = 200
_MAX_BYTES = 256 * 1024

_SECRET_PATH = r"""(?x)(?:^|/)(?:
      \.env(?:[._-][^/]*)? | [^/]*\.env(?:\.(?:local|bak|backup|old|dev|prod|production|staging))? | \.envrc
    | \.dev\.vars | \.npmrc | \.pypirc | [._]netrc | \.pgpass | \.my\.cnf | \.htpasswd | \.git-credentials
    | \.dockercfg | \.vault-token | \.s3cfg | \.boto | kubeconfig | \.credentials\.json
    | id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][^/.]*)?(?:\.bak|\.old)?
    | [^/]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfstate\.backup) | terraform\.tfvars
    | \.?(?:secrets?|credentials)\.(?:json|ya?ml|toml|ini|tfvars|properties)
    | (?:client_secret|service[_-]?account)[^/]*\.json | application_default_credentials\.json
    | \.(?:aws|cargo|gem)/credentials | \.docker/config\.json | \.kube/config | \.config/gh/hosts\.yml
    | \.(?:ssh|gnupg)(?:/.*)?
    )$"""
_HARMLESS_PATH = (
    r"[._-](?:example|sample|template|tmpl|dist)(?:\.[^/]*)?$|/(?:example|sample|template|process|import\.meta)\.env$"
    r"|\.(?:py|[cm]?[jt]sx?|go|rs|rb|md)$"
)

# Each starts with a literal, which the regex engine finds quickly. Group 1, if any, is the part to mask.
_SHAPES = (
    ("AWS access key", r"A(?<!\wA)[KS]IA[A-Z0-9]{16}\b"),
    ("GitHub token", r"g(?<!\wg)(?:h[pousr]_[A-Za-z0-9]{36,}|ithub_pat_\w{40,})"),
    ("GitLab token", r"glpat-[\w-]{20,}"),
    ("Slack token", r"xox[abeprs]-\d[A-Za-z0-9-]{10,}"),
    ("Slack webhook", r"hooks\.slack\.com/services/(T\w{6,20}/B\w{6,20}/\w{20,})"),
    ("API key", r"sk-(?<![\w-]sk-)(?=[\w-]{0,80}[A-Z0-9][A-Za-z0-9]{11})[\w-]{32,}"),
    ("Stripe key", r"k_live_(?<=[sr]k_live_)([A-Za-z0-9]{16,})"),
    ("Google API key", r"AIza[\w-]{35}"),
    ("npm token", r"npm_[A-Za-z0-9]{36}\b"),
    ("PyPI token", r"pypi-AgE[\w-]{50,}"),
    ("Hugging Face token", r"hf_(?<!\whf_)[A-Za-z0-9]{34,}"),
    ("SendGrid key", r"SG\.[\w-]{22}\.[\w-]{43}"),
    ("JSON web token", r"eyJ(?<![\w-]eyJ)[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{16,}"),
    ("password in a URL", r"://[^\s:/@]{0,100}+:(?![$<{%*\[])(?=[^\s/@]{0,200}?\d)([^\s/@]{8,200}+)@"),
    (
        "private key",
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?=(?:(?!-----)[\s\S]){0,200}?[A-Za-z0-9+/]{40})"
        r"(?:(?:[^-]|-(?!----)){1,16000}+-{5,6}END [A-Z ]{1,40}-----|(?:[^-]{0,40}?[A-Za-z0-9+/=]{40,}+)*+)",
    ),
)
_SETTING = r"""(?mx)(?<![\w.-])([\w.-]++)["']?[ \t]*+(?:[=:]|(?<=password)[ \t])[ \t]*+
    (?:"((?:[^"\\]|\\.){0,8000}+)" | '([^']{0,8000}+)' | ([^\s{\[][^\r\n]*))"""
_SECRET_NAME = r"(?i)secret|token|pass|pwd|key(?![a-z])|credential|auth(?!or)|salt|private|dsn|webhook"
_PUBLIC_NAME = r"(?i)public|(?:url|uri|host|path|file|dir|name|user|type|provider|method|ttl|expiry|domain|header)$"
_PLAIN_VALUE = (
    r"(?i)true|false|none|null|localhost|development|production|password|postgres|secret|changeme|example|default"
    r"|required|disabled|enabled|[\d.:]{1,7}|\$\{.*\}|\$[A-Z_]+|<.*>|your[_ -].*"
)


def is_secret(path: str) -> bool:
    """Whether a file's name says that it holds secrets."""
    name = "/" + path.replace("\\", "/").lower().rstrip("/. ~")
    return bool(re.search(_SECRET_PATH, name)) and not re.search(_HARMLESS_PATH, name)


def _spans(text: str) -> list[tuple[int, int, str]]:
    return sorted(
        (*match.span(match.lastindex or 0), kind) for kind, shape in _SHAPES for match in re.finditer(shape, text, re.A)
    )


def find_secrets(text: str) -> list[tuple[int, str]]:
    """The line, counted from 1, and the kind of each well-known token or private key in `text`."""
    found, line, seen = [], 1, 0
    for start, _, kind in _spans(text):
        line += text.count("\n", seen, start)
        seen = start
        found.append((line, kind))
    return found


def _looks_random(value: str) -> bool:
    return any(re.search(r"\d", run) and re.search("[A-Za-z]", run) for run in re.findall("[A-Za-z0-9+]{20,}", value))


def _values(text: str) -> Iterator[str]:
    """The values in a secret file that are worth hiding."""
    for name, double, single, bare in re.findall(_SETTING, text):
        value = (double or single or re.split(r"\s#", bare)[0]).strip()
        named = re.search(_SECRET_NAME, name) and not re.search(_PUBLIC_NAME, name)
        if _looks_random(value) or (named and len(value) >= 6 and not re.fullmatch(_PLAIN_VALUE, value)):
            yield value
            yield from filter(_looks_random, re.split(r"\\n|\s", value))
    for password in re.findall(r"://[^\s:/@]{0,100}:([^\s/]{6,200})@", text):
        if not re.fullmatch(_PLAIN_VALUE, password):
            yield password
    yield from filter(_looks_random, re.findall(r"(?m)^[\w+/-]{20,}=*(?=\r?$)", text))
    yield from re.findall(r"(?m)(?:^|\slogin\s+\S+)[ \t]+password[ \t]+([^\s=:]{6,})", text)


def _stamp(path: Path | str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


class Redactor:
    """Masks a project's secrets in text.

    Secret files are sought among the 10,000 entries nearest the root. An edit, or a new file in the root, counts at
    once; a new file further down, within five seconds. A value stays masked after it leaves its file.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._walked: tuple[tuple[int, ...], float] = ((), float("-inf"))
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._known: list[str] = []

    def redact(self, text: str) -> str:
        """`text` with each secret replaced by `[redacted]`. Every line keeps its number."""
        with self._lock:
            self._refresh()
            known = self._known
        parts, done = [], 0
        spans = [span[:2] for span in _spans(text)]
        for value in known:
            start = text.find(value)
            while start >= 0:
                spans.append((start, start + len(value)))
                start = text.find(value, start + len(value))
        for start, end in sorted(spans):
            if start >= done:
                parts += [text[done:start], MASK, "\n" * text.count("\n", start, end)]
            done = max(done, end)
        return "".join([*parts, text[done:]])

    def _refresh(self) -> None:
        stamp, now = _stamp(self._root), time.monotonic()
        if stamp != self._walked[0] or now - self._walked[1] > _WALK_EVERY:
            self._walked = stamp, now
            nearby = islice(walk(self._root), _WALK_ENTRIES)
            paths = (entry.path for entry in nearby if is_secret(entry.path[len(str(self._root)) :]))
            self._stamps = {path: self._stamps.get(path, ()) for path in islice(paths, _MAX_FILES)}
        for path, old in self._stamps.items():
            if (new := _stamp(path)) != old and (text := read_start(Path(path), _MAX_BYTES)):
                self._known = list({*self._known, *_values(text)})
                self._stamps[path] = new
