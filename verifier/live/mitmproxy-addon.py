"""Writes mitmproxy's traffic as HAR Lines for `wireproof audit`, with every body byte for byte.

mitmdump -s THIS_FILE --set wireproof_out=capture.jsonl
mitmdump -s THIS_FILE --set wireproof_out=capture.jsonl -n -r saved.flows
"""

import base64
import hashlib
import json
import logging
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from mitmproxy import addonmanager, ctx, http

CONTRACT_ORIGINS = [
    "https://agenthappiness.fullyagentnativeapps.com",
    "https://fullyagentnativeapps.com",
    "https://agentfairgo.com",
    "http://agentfairgo.com",
]
LOOPBACK = re.compile(r"localhost|.+\.localhost|127(\.\d+){3}|::1")
SECRET_NAME = re.compile(
    r"token|secret|passw(or)?d|credential|sess(ion)?(.?(id|key))?$|(api|access|private|subscription).?key"
    r"|jwt|bearer|(^|[^a-z])(auth|authorization|authentication|sid)($|[^a-z])|^(key|sig)$",
    re.I,
)
# These name a page or a request, and rules compare them.
HARMLESS_NAME = re.compile(r"^access-control-|page|cursor|next|continuation|idempoten", re.I)
# Such as X-Auth-User: it says who or how, and replies may rightly hold the same value.
DESCRIPTIVE_NAME = re.compile(
    r"[-_](user(name)?|caller|subject|visitor|agent|account|address|app|scheme|type|method)([-_]?id)?$", re.I
)
ADDRESS = re.compile(r"agnt1[02-9ac-hj-np-z]{38}")
SECRET_MEMBER = re.compile(
    r'((?:"|^|&)(?:(?:(?:access|refresh|id|auth|session|bearer|api|visitor)_?)?token|client_?secret|api_?key|password)'
    r'(?:"\s*:\s*"|=))((?<=")(?:[^"\\]|\\.)+|(?<==)[^&\s"]+)',
    re.I,
)
SIGNATURE_NAME = re.compile(r"signature|(^|-)sig$", re.I)
# A shorter credential could be part of any text, so it is replaced only in a credential's place.
SHORTEST_SOUGHT = 12
MOST_SOUGHT = 4096
OWNER_ONLY = 0o600


def is_secret(name: str) -> bool:
    return bool(SECRET_NAME.search(name)) and not HARMLESS_NAME.search(name)


def origin_of(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("an origin starts with http:// or https://")
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def signed_parts(text: str) -> str:
    """The JSON text of each object that carries a signature."""
    parts = []

    def note(members: dict[str, Any]) -> dict[str, Any]:
        if any(map(SIGNATURE_NAME.search, members)):
            parts.append(json.dumps(members, ensure_ascii=False))
        return members

    with suppress(ValueError, RecursionError):
        json.loads(text, object_hook=note)
    return "\n".join(parts)


class Pseudonyms:
    """The key is random and never stored, so a guess cannot be tested against a pseudonym."""

    def __init__(self) -> None:
        self.key = os.urandom(32)
        self.sought: dict[str, str] = {}

    def of(self, credential: str, may_echo: bool = True) -> str:
        length = max(len(credential), SHORTEST_SOUGHT)
        digest = hashlib.shake_256(self.key + credential.encode(errors="replace")).hexdigest(length)
        pseudonym = f"anon{digest}"[:length]
        if may_echo and len(credential) >= SHORTEST_SOUGHT and not ADDRESS.fullmatch(credential):
            for spelling in (
                credential,
                quote(credential, "", errors="replace"),
                credential.replace("/", r"\/"),
            ):
                self.sought.pop(spelling, None)
                self.sought[spelling] = pseudonym.ljust(len(spelling), "0")
                if len(self.sought) > MOST_SOUGHT:
                    del self.sought[next(iter(self.sought))]
        return pseudonym

    def without_echoes(self, text: str, spared: str = "") -> str:
        for credential, pseudonym in self.sought.items():
            if credential not in spared:
                text = text.replace(credential, pseudonym)
        return text

    def in_url(self, url: str) -> str:
        url = re.sub(r"(?<=://)[^/?#]+(?=@)", lambda m: self.of(m[0]), url, count=1)
        pair = r"(?<=[?&#])([^=&#?]+)=([^&#>\s]+)"
        return re.sub(pair, lambda m: f"{m[1]}={self.of(unquote(m[2]))}" if is_secret(m[1]) else m[0], url)

    def in_cookie(self, cookie: str) -> str:
        """A cookie may also hold a plain id, which signed documents name too."""
        name, equals, value = cookie.partition("=") if "=" in cookie else ("", "", cookie)
        return name + equals + (value and self.of(value, may_echo=is_secret(name.strip())))

    def in_header(self, name: str, value: str) -> str:
        name = name.lower()
        if name in ("cookie", "set-cookie"):
            # After its first pair, Set-Cookie holds only attributes.
            count = 1 if name == "set-cookie" else 0
            return re.sub(r"[^;]+", lambda m: self.in_cookie(m[0]), value, count=count)
        if name in ("location", "content-location", "link", "referer"):
            return self.in_url(value)
        if not is_secret(name):
            return value
        scheme = r"(?i)^((?:bearer|basic|token|digest|dpop)(?:\s+|$))?(.*)"
        may_echo = not DESCRIPTIVE_NAME.search(name)
        return re.sub(scheme, lambda m: (m[1] or "") + (m[2] and self.of(m[2], may_echo or bool(m[1]))), value)

    def in_body(self, body: bytes, is_signed: bool) -> bytes:
        """Keeps the length, and whatever a signature covers."""
        text = body.decode("latin-1")

        def clean(spared: str) -> str:
            def swap(member: re.Match[str]) -> str:
                name, value = member.groups()
                return member[0] if value in spared else name + self.of(value)[: len(value)]

            return self.without_echoes(SECRET_MEMBER.sub(swap, text), spared)

        if (cleanest := clean("")) == text:
            return body
        if (safe := clean(text if is_signed else signed_parts(text))) != cleanest:
            logging.warning("wireproof: a body still holds a credential, because a signature covers it")
        return safe.encode("latin-1")


def har_text(message: http.Message, body: bytes) -> dict[str, str]:
    mime = {"mimeType": message.headers.get("content-type", "")}
    try:
        return {**mime, "text": body.decode()}
    except UnicodeDecodeError:
        return {**mime, "text": base64.b64encode(body).decode(), "encoding": "base64"}


def har_message(message: http.Message, pseudonyms: Pseudonyms) -> dict[str, Any]:
    headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in message.headers.fields]
    return {
        "httpVersion": message.http_version,
        "headers": [{"name": name, "value": pseudonyms.in_header(name, value)} for name, value in headers],
        # mitmproxy does not keep a body that it streams.
        "bodySize": -1 if message.raw_content is None else len(message.raw_content),
    }


def har_entry(request: http.Request, reply: http.Response | None, pseudonyms: Pseudonyms) -> dict[str, Any]:
    # URL and headers first: they show which credentials the bodies may echo.
    url = pseudonyms.in_url(request.pretty_url)
    sent = {"method": request.method, **har_message(request, pseudonyms)}
    received: dict[str, Any] = {"status": 0, "headers": [], "content": {}, "_error": "no reply"}
    if reply:
        received = {"status": reply.status_code, **har_message(reply, pseudonyms), "content": {}}
        if (content := reply.get_content(strict=False)) is not None:
            safe = pseudonyms.in_body(content, False)
            received["content"] = {"size": len(content), **har_text(reply, safe)}
            if safe != content:
                received["content"]["_pseudonyms"] = True
    if request.raw_content != b"":
        is_signed = any(map(SIGNATURE_NAME.search, request.headers))
        sent["postData"] = har_text(request, pseudonyms.in_body(request.raw_content or b"", is_signed))
    for header in sent["headers"] + received["headers"]:
        header["value"] = pseudonyms.without_echoes(header["value"])
    ended = reply and reply.timestamp_end
    return {
        "startedDateTime": datetime.fromtimestamp(request.timestamp_start, timezone.utc).isoformat(),
        "time": (ended - request.timestamp_start) * 1000 if ended else -1,
        "request": {**sent, "url": pseudonyms.without_echoes(url)},
        "response": received,
    }


class Wireproof:
    def __init__(self) -> None:
        self.descriptor: int | None = None
        self.origins: set[tuple[str, str, int]] = set()
        self.pseudonyms = Pseudonyms()
        self.in_flight: dict[str, http.HTTPFlow] = {}
        self.written = self.left_out = 0

    def load(self, loader: addonmanager.Loader) -> None:
        loader.add_option("wireproof_out", str, "", "The HAR Lines file to write.")
        loader.add_option("wireproof_overwrite", bool, False, "Replace that file if it exists.")
        loader.add_option("wireproof_origin", Sequence[str], [], "Record this origin too; may be repeated.")

    def running(self) -> None:
        # mitmproxy exits when an error is logged at start-up.
        try:
            self.origins = {origin_of(url) for url in [*CONTRACT_ORIGINS, *ctx.options.wireproof_origin]}
        except ValueError as error:
            return logging.error(f"wireproof: wireproof_origin: {error}")
        if not (path := os.path.expanduser(ctx.options.wireproof_out)):
            return logging.error("wireproof: name the file to write with --set wireproof_out=FILE")
        try:
            if ctx.options.rfile and os.path.realpath(ctx.options.rfile) == os.path.realpath(path):
                return logging.error(f"wireproof: {path}: is the flow file being read; choose another name")
            existing = os.O_TRUNC if ctx.options.wireproof_overwrite else os.O_EXCL
            self.descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | existing, OWNER_ONLY)
            if os.path.isfile(path):
                os.chmod(path, OWNER_ONLY)
        except FileExistsError:
            logging.error(
                f"wireproof: {path}: already exists; choose another name, or --set wireproof_overwrite=true"
            )
        except OSError as error:
            logging.error(f"wireproof: {path}: {error.strerror}")

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        try:
            origin = origin_of(flow.request.pretty_url)
        except ValueError:
            origin = ("", "", 0)
        if origin in self.origins or LOOPBACK.fullmatch(origin[1]):
            self.in_flight[flow.id] = flow
        else:
            self.left_out += 1

    def response(self, flow: http.HTTPFlow) -> None:
        # A saved flow whose reply broke off has both.
        self.write(flow, None if flow.error else flow.response)

    def error(self, flow: http.HTTPFlow) -> None:
        self.write(flow, None)

    def done(self) -> None:
        if self.descriptor is None:
            return
        for flow in list(self.in_flight.values()):
            self.write(flow, None)
        os.close(self.descriptor)
        self.descriptor = None
        hint = "; to keep one, --set wireproof_origin=URL" if self.left_out else ""
        print(
            f"wireproof: exchanges recorded: {self.written}; left out, at other origins: {self.left_out}{hint}"
        )

    def write(self, flow: http.HTTPFlow, reply: http.Response | None) -> None:
        if self.in_flight.pop(flow.id, None) is None or self.descriptor is None:
            return
        with open(self.descriptor, "w", encoding="ascii", closefd=False) as file:
            file.write(json.dumps(har_entry(flow.request, reply, self.pseudonyms)) + "\n")
        self.written += 1


addons = [Wireproof()]
