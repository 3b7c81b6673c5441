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
HARMLESS_NAME = re.compile(r"^access-control-|pag(e|ing|ination)|cursor|next|continuation|idempoten", re.I)
# Such as X-Auth-User: it says who or how, and replies may rightly hold the same value.
DESCRIPTIVE_NAME = re.compile(
    r"[-_](user(name)?|caller|subject|visitor|agent|account|address|app|scheme|type|method)([-_]?id)?$", re.I
)
ADDRESS = re.compile(r"agnt1[02-9ac-hj-np-z]{38}")
SECRET_MEMBER = re.compile(
    r'((?:"|^|&)([\w.-]{0,64}(?:token|credential|secret|api[-_]?key|password))(?:"\s*:\s*"|=))'
    r'((?<=")(?:[^"\\]|\\.)+|(?<==)[^&\s"]+)',
    re.I,
)
# A name that a client may give to its private key.
KEY_NAME = re.compile(r"(?<!client)(?<!client[-_])secret$", re.I)
# 32 or 64 bytes in hex or base64, or PEM.
KEY_SHAPE = re.compile(r"^([\da-f]{64}){1,2}$|^([\w+-]|\\?/){43}(=?|([\w+-]|\\?/){43}(==)?)$|PRIVATE KEY-", re.I)
SIGNATURE_NAME = re.compile(r"signature|(^|[-_])sig$", re.I)
# A shorter credential could be part of any text, so it is replaced only in a credential's place.
SHORTEST_SOUGHT = 12
MOST_SOUGHT = 4096
OWNER_ONLY = 0o600


def is_secret(name: str) -> bool:
    return bool(SECRET_NAME.search(name)) and not HARMLESS_NAME.search(name)


def is_credential(name: str, value: str, sent: str) -> bool:
    """What may be a private key that the client leaked in the body `sent` stays, for the rules to find."""
    is_harmless = name.lower().endswith("token") and HARMLESS_NAME.search(name)
    return not is_harmless and not (KEY_NAME.search(name) and KEY_SHAPE.search(value) and value in sent)


def is_covered(value: str, signed: str) -> bool:
    """`signed` may spell the value without the escapes that it travelled with."""
    if not signed:
        return False
    with suppress(ValueError):
        if json.dumps(json.loads(f'"{value}"'), ensure_ascii=False)[1:-1] in signed:
            return True
    return value in signed


def decompressed(message: http.Message) -> bytes | None:
    """Mislabelled text stays as it came. Bytes that stay compressed give None: they could hide a credential."""
    with suppress(ValueError):
        return message.get_content() or b""
    with suppress(UnicodeDecodeError):
        return message.raw_content.decode().encode()
    return None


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
            if credential in text and not is_covered(credential, spared):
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

    def learn(self, body: bytes, sent: str) -> None:
        for _, name, value in SECRET_MEMBER.findall(body.decode("latin-1")):
            if is_credential(name, value, sent):
                self.of(value)

    def in_body(self, body: bytes, sent: str, is_signed: bool) -> bytes:
        """Keeps the length, and whatever a signature covers."""
        text = body.decode("latin-1")

        def clean(spared: str) -> str:
            def swap(member: re.Match[str]) -> str:
                start, name, value = member.groups()
                if is_covered(value, spared) or not is_credential(name, value, sent):
                    return member[0]
                return start + self.of(value)[: len(value)]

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


def request_body(request: http.Request, readable: bytes | None, pseudonyms: Pseudonyms) -> bytes:
    """A compressed body cannot take a pseudonym and keep its length, so it is kept whole or left out."""
    body = request.raw_content or b""
    is_signed = any(map(SIGNATURE_NAME.search, request.headers))
    if readable is None:
        return body if is_signed else b""
    safe = pseudonyms.in_body(readable, readable.decode("latin-1"), is_signed)
    if readable == body:
        return safe
    return body if safe == readable else b""


def har_entry(request: http.Request, reply: http.Response | None, pseudonyms: Pseudonyms) -> dict[str, Any]:
    # URL and headers first: they show which credentials the bodies may echo.
    url = pseudonyms.in_url(request.pretty_url)
    sent = {"method": request.method, **har_message(request, pseudonyms)}
    readable = decompressed(request)
    sent_text = (readable or b"").decode("latin-1")
    pseudonyms.learn(readable or b"", sent_text)
    received: dict[str, Any] = {"status": 0, "headers": [], "content": {}, "_error": "no reply"}
    if reply:
        received = {"status": reply.status_code, **har_message(reply, pseudonyms), "content": {}}
        if (content := decompressed(reply)) is None:
            received["_error"] = "could not be decompressed"
        elif reply.raw_content is not None:
            safe = pseudonyms.in_body(content, sent_text, False)
            received["content"] = {"size": len(content), **har_text(reply, safe)}
            if safe != content:
                received["content"]["_pseudonyms"] = True
    if request.raw_content != b"":
        sent["postData"] = har_text(request, request_body(request, readable, pseudonyms))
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
