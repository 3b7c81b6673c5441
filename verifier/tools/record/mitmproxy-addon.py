"""Writes mitmproxy's traffic as HAR Lines for `wireproof audit`, with every signed body byte for byte.

mitmdump -s THIS_FILE --set wireproof_out=capture.jsonl
mitmdump -s THIS_FILE --set wireproof_out=capture.jsonl -n -r saved.flows
"""

import base64
import hashlib
import json
import logging
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from mitmproxy import addonmanager, ctx, http


def compiled(member: dict[str, Any]) -> Any:
    if "source" not in member:
        return member
    return re.compile(member["source"], re.A | (re.I if "i" in member["flags"] else 0))


# The build fills in the contracts' origins, and the allow-list that `wireproof record` uses.
RULES: dict[str, Any] = json.loads("RULES_AS_JSON", object_hook=compiled)

LOOPBACK = re.compile(r"localhost|.+\.localhost|127(\.\d+){3}|::1")
WORD = re.compile(r"[\w+/-]{16,8192}=*", re.A)
SCHEME = re.compile(r"(\s*(?:bearer|basic|token|digest|dpop)(?:\s+|$))?(.*)", re.I | re.S)
LINK_PART = re.compile(r'<([^<>]*)>|(;\s*([^\s;,=]+)\s*=\s*)("(?:[^"\\]|\\.)*"|[^\s;,]*)|[^\s;,<]+')
JSON_TOKEN = re.compile(
    r'"([^"\\]*(?:\\.[^"\\]*)*)"?(\s*:)?|(\[(?:\s*\d{1,3}\s*,){15,4096}\s*\d{1,3}\s*\])|(\d[\d.eE+-]*)|[{}\[\]]',
    re.S | re.A,
)
FORM_PART = re.compile(r'(; name="([^"\r\n]*)"[^\r\n]{0,1024}\r\n(?:[^\r\n]+\r\n){0,16}\r\n)(.*?)(?=\r\n--|\Z)', re.S)
MEMBER = re.compile(r'("([\w.-]{1,64})"\s*:\s*")([^"\\]*(?:\\.[^"\\]*)*)', re.A)
ENCODED = re.compile(r"(?:\d{1,3}\s*,\s*){31,4096}\d{1,3}|[\w+/-]{32,}", re.A)
ORIGIN_AND_TARGET = re.compile(r"([^/]*//[^/?#]*|)(.*)", re.S)
# A shorter credential could be part of any text, so it is replaced only in a credential's place.
SHORTEST_SOUGHT = 12
MOST_SOUGHT = 4096
MOST_SIGNED_DEPTH = 64
KEY_BYTES, KEY_IN_BASE64 = 32, 43
SALT_DIGITS, TAG_DIGITS, MOST_TAGS = 8, 12, 16
OWNER_ONLY = 0o600

# Takes a value, whether it is a credential, and how many characters to give for it.
Swap = Callable[[str, bool, int], str]


def matches(rule: str, text: str) -> bool:
    patterns = RULES[rule]
    return any(each.search(text) for each in (patterns if isinstance(patterns, list) else [patterns]))


def is_public(value: str) -> bool:
    return matches("pseudonym", value) or matches("forms", value)


def is_token(word: str) -> bool:
    return matches("random", word[:256]) and not is_public(word)


def holds_token(text: str) -> bool:
    return any(map(is_token, WORD.findall(text)))


def treatment_of(place: str, name: str, value: str) -> str:
    def is_in(rule: str) -> bool:
        return any(names.search(name) and values.search(value) for names, values in RULES[rule])

    if not value or is_public(value):
        return "keep"
    is_credential = matches("credential", name) or (place == "query" and matches("key", name))
    if place == "document":
        return "credential" if is_credential and " " not in value else "keep"
    if is_credential:
        return "credential"
    if matches("harmless", value):
        return "keep"
    if place == "query":
        return "keep" if is_in("parameters") else "replace"
    if is_in("members") or (place == "reply" and is_in("replyMembers")):
        return "keep"
    return "prose" if is_in("prose") or (place == "reply" and is_in("replyProse")) else "replace"


class Holder:
    """A JSON object or list. A list's items go by the list's name."""

    def __init__(self, name: str, parent: "Holder | None") -> None:
        self.name = self.member = name
        self.parent = parent
        self.has_signature = self.is_known = False

    def signs(self, name: str) -> bool:
        """A signature that no contract describes may cover all of the object that holds it."""
        each, depth = self, 0
        while each and depth < MOST_SIGNED_DEPTH:
            if each.has_signature and (not each.is_known or matches("signedMembers", name)):
                return True
            each, depth = each.parent, depth + 1
        return False


def values_in(text: str) -> Iterator[tuple[str, int, str, str, Holder]]:
    """The kind, start, text, name and holder of each value. A parser would lose repeated members."""
    holder = Holder("", None)
    for token in JSON_TOKEN.finditer(text):
        string, colon, byte_list, number = token.groups()
        is_nameless = matches("nameless", holder.member) and matches("credential", holder.name)
        name = holder.name if is_nameless else holder.member
        if string is not None:
            yield "name" if colon else "string", token.start(1), string, name, holder
            if colon:
                holder.member = string
                if matches("signature", string):
                    holder.has_signature = True
                elif matches("signedMembers", string):
                    holder.is_known = True
        elif byte_list or number:
            yield "bytes" if byte_list else "number", token.start(), token[0], name, holder
        else:
            holder = Holder(name, holder) if token[0] in "{[" else holder.parent or holder


class Places:
    """Hands `swap` each value that the allow-list does not keep. A body is given one character a byte."""

    def __init__(self, swap: Swap, spare: Callable[[str, Callable[["Places"], str]], None] | None = None) -> None:
        self.swap = swap
        self.spare = spare or (lambda raw, replace: None)

    def tokens(self, text: str) -> str:
        return WORD.sub(lambda m: self.swap(m[0], False, len(m[0])) if is_token(m[0]) else m[0], text)

    def pairs(self, text: str, place: str) -> str:
        def in_pair(pair: str) -> str:
            name, _, raw = pair.partition("=")
            if not raw.strip("="):
                return self.swap(unquote(pair), False, len(pair)) if holds_token(unquote(pair)) else pair
            value = unquote(raw)
            treatment = treatment_of(place, unquote(name), value)
            stays = treatment == "keep" or (treatment == "prose" and not holds_token(value.replace("+", " ")))
            return f"{self.tokens(name)}={raw if stays else self.swap(value, treatment == 'credential', len(raw))}"

        return "&".join(map(in_pair, text.split("&")))

    def userinfo(self, text: str) -> str:
        pattern = r"(?<=//)[^/?#\s]+(?=@)"
        return re.sub(pattern, lambda m: m[0] if is_public(m[0]) else self.swap(m[0], True, len(m[0])), text)

    def url(self, url: str) -> str:
        return re.sub(r"(?<=[?#])[^#]+|(?<=;)[^;/?#]+", lambda m: self.pairs(m[0], "query"), self.userinfo(url))

    def prose(self, text: str) -> str:
        query = r'(?<=[?#])[^\s"<>#]+|(?<=;)[^\s"<>#;/?]+'
        return self.tokens(
            re.sub(query, lambda m: self.pairs(m[0], "query") if "=" in m[0] else m[0], self.userinfo(text))
        )

    def target(self, url: str) -> str:
        """The path of a link may be a secret too."""
        origin, path, rest = re.match(r"([^/?#]*//[^/?#]*|)([^?#]*)(.*)", self.url(url), re.S).groups()
        return origin + "/".join(map(self.tokens, path.split("/"))) + rest

    def value(self, value: str, is_credential: bool) -> str:
        if not (bare := value.strip()) or matches("pseudonym", bare):
            return value
        return self.swap(bare, is_credential and not is_public(bare), max(len(bare), SHORTEST_SOUGHT))

    def cookie(self, cookie: str) -> str:
        name, value = re.match(r"(\s*(?:[^=]*=(?!=*$))?)(.*)", cookie, re.S).groups()
        if re.fullmatch(r"[^=]{0,32}=", value):
            return cookie
        return name + self.value(value, matches("credential", name.strip(" =")))

    def link(self, part: re.Match[str]) -> str:
        target, start, name, value = part.groups()
        if target is not None:
            return f"<{self.target(target)}>"
        if start is None:
            return self.target(part[0])
        return part[0] if name.lower() in ("rel", "type") else start + self.value(value, False)

    def header(self, name: str, value: str) -> str:
        name = name.lower()
        if matches("headers", name):
            return value
        if name in ("cookie", "set-cookie"):
            return ";".join(
                part if index and name == "set-cookie" and matches("cookieAttribute", part) else self.cookie(part)
                for index, part in enumerate(value.split(";"))
            )
        if name in ("location", "content-location"):
            return self.target(value)
        if name == "link":
            return LINK_PART.sub(self.link, value)
        scheme, rest = SCHEME.match(value).groups("")
        # One mask stands for every caller, and a pseudonym for it would merge them into one.
        if name == "authorization" and matches("masked", rest.strip()):
            return scheme + "*" * SHORTEST_SOUGHT
        return scheme + self.value(rest, bool(scheme) or matches("credential", name) or matches("key", name))

    def string(self, place: str, name: str, raw: str) -> str:
        value = raw.encode("latin-1").decode(errors="replace")
        with suppress(ValueError):
            value = json.loads(f'"{value}"')
        treatment = treatment_of(place, name, value)
        if treatment == "keep":
            return raw
        if treatment == "prose":
            if (safe := self.prose(value)) == value:
                return raw
            written = json.dumps(safe, ensure_ascii=False)[1:-1].encode(errors="replace").decode("latin-1")
            if len(written) <= len(raw):
                return written.ljust(len(raw))
        # Rules tell a sentence from an id by its spaces.
        end = " " if " " in value else ""
        return self.swap(value, treatment == "credential", len(raw) - len(end)) + end

    def json_value(self, place: str, kind: str, name: str, raw: str) -> str:
        if kind == "string":
            return self.string(place, name, raw)
        if place == "document":
            return raw
        if kind == "name":
            return raw if matches("plainName", raw) else self.tokens(raw)
        if kind == "bytes":
            return f'"{self.swap(raw, False, len(raw) - 2)}"'
        return "9" * len(raw) if matches("credential", name) else raw

    def json_text(self, text: str, place: str) -> str:
        pieces, end = [], 0
        # All values first, because a signature may follow what it covers.
        for kind, start, raw, name, holder in list(values_in(text)):
            if place != "document" and holder.signs(name):
                self.spare(raw, lambda places: places.json_value(place, kind, name, raw))
            else:
                pieces += [text[end:start], self.json_value(place, kind, name, raw)]
                end = start + len(raw)
        return "".join(pieces) + text[end:]

    def body(self, text: str, place: str) -> str:
        if re.match(r"(\xef\xbb\xbf)?\s*[{\[]", text, re.A):
            return self.json_text(text, place)
        if re.fullmatch(r"[\w.%\[\]-]+=\S*\s*", text, re.A):
            return self.pairs(text, place)
        is_multipart = text.startswith("--")
        safe = (FORM_PART if is_multipart else MEMBER).sub(lambda m: m[1] + self.string(place, m[2], m[3]), text)
        return safe if is_multipart or place == "document" else self.prose(safe)


def decodings_of(run: str) -> list[bytes]:
    if "," in run:
        return [bytes(int(each) % 256 for each in run.split(","))]
    if found := re.findall(r"(?i)[0-9a-f]{64,}|^[0-9a-f]+$", run):
        return [bytes.fromhex(digits[: len(digits) // 2 * 2]) for digits in found]
    # A prefix such as `key_` shifts the digits after it.
    spellings = [each[:-1] if len(each) % 4 == 1 else each for each in (run, run[-KEY_IN_BASE64:])]
    return [base64.urlsafe_b64decode(each + "==") for each in spellings]


def recognisable_in(value: str, is_credential: bool) -> list[str]:
    """A tag lets anyone test a guess, so only what is too long to guess gets one: a key, or a sentence."""
    decoded, encoded = unquote(value), []
    for data in (each for run in ENCODED.findall(decoded) for each in decodings_of(run)):
        with suppress(UnicodeDecodeError):
            encoded += recognisable_in(data.decode(), is_credential)
        ends = (data[:KEY_BYTES], data[-KEY_BYTES:])
        encoded += [end.hex() for end in ends if len(end) == KEY_BYTES and not re.fullmatch(rb"[ -~\s]*", end)]
    texts = [] if is_credential else [value, decoded, decoded.replace("+", " ")]
    return list(dict.fromkeys(encoded[:1] + [text for text in texts if re.search(r"[^!-~]", text)] + encoded))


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


class Pseudonyms:
    """The key is random and never stored, so only a tag can be tested against a guess."""

    def __init__(self) -> None:
        self.key = os.urandom(32)
        self.salt = os.urandom(SALT_DIGITS // 2).hex()
        self.sought: dict[str, str] = {}
        self.learning = Places(self.note)
        self.hiding = Places(self.swap, self.spare)
        # What stays under a signature in the exchange at hand.
        self.spared: list[str] = []
        self.spares_credential = False
        self.signed = self.kept_under_signature = 0

    def swap(self, value: str, is_credential: bool, length: int) -> str:
        if length <= len("anon"):
            return "~" * length
        room = min((length - len("anonk") - SALT_DIGITS) // TAG_DIGITS, MOST_TAGS)
        secrets = recognisable_in(value, is_credential or value in self.sought)[:room] if room > 0 else []
        tags = [hashlib.sha256((self.salt + each).encode(errors="replace")).hexdigest() for each in secrets]
        start = "anonk" + self.salt + "".join(tag[:TAG_DIGITS] for tag in tags) if tags else "anon"
        return (start + hashlib.shake_256(self.key + value.encode(errors="replace")).hexdigest(length))[:length]

    def note(self, value: str, is_credential: bool, length: int) -> str:
        if is_credential and len(value) >= SHORTEST_SOUGHT:
            data = value.encode(errors="replace")
            for spelling in (value, data.decode("latin-1"), quote(data, ""), value.replace("/", r"\/")):
                self.sought[spelling] = self.sought.pop(spelling, None) or self.swap(value, True, len(spelling))
                if len(self.sought) > MOST_SOUGHT:
                    del self.sought[next(iter(self.sought))]
        return value

    def spare(self, raw: str, replace: Callable[[Places], str]) -> None:
        def notice(value: str, is_credential: bool, length: int) -> str:
            self.spares_credential |= is_credential or holds_token(value)
            return value

        self.spared.append(raw)
        replace(Places(notice, self.spare))

    def count_spared(self) -> None:
        signed = "\n".join(self.spared)
        self.signed += bool(self.spared)
        self.kept_under_signature += self.spares_credential or self.without_echoes(signed) != signed
        self.spared, self.spares_credential = [], False

    def without_echoes(self, text: str, spared: Sequence[str] = ()) -> str:
        for credential, pseudonym in self.sought.items():
            if credential in text and not any(credential in part for part in spared):
                text = text.replace(credential, pseudonym)
        return text

    def in_url(self, url: str, is_signed: bool) -> str:
        origin, target = ORIGIN_AND_TARGET.match(url).groups() if is_signed else (url, "")
        if is_signed:
            self.spare(target, lambda places: places.url(target))
        return self.without_echoes(self.hiding.url(origin)) + target

    def in_body(self, body: bytes, place: str) -> bytes:
        return self.without_echoes(self.hiding.body(body.decode("latin-1"), place), self.spared).encode("latin-1")


def headers_of(message: http.Message) -> list[tuple[str, str]]:
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, value in message.headers.fields]


def har_text(message: http.Message, body: bytes) -> dict[str, str]:
    mime = {"mimeType": message.headers.get("content-type", "")}
    try:
        return {**mime, "text": body.decode()}
    except UnicodeDecodeError:
        return {**mime, "text": base64.b64encode(body).decode(), "encoding": "base64"}


def har_message(message: http.Message, pseudonyms: Pseudonyms) -> dict[str, Any]:
    return {
        "httpVersion": message.http_version,
        "headers": [
            {"name": name, "value": pseudonyms.without_echoes(pseudonyms.hiding.header(name, value))}
            for name, value in headers_of(message)
        ],
        # mitmproxy does not keep a body that it streams.
        "bodySize": -1 if message.raw_content is None else len(message.raw_content),
    }


def request_body(body: bytes, readable: bytes | None, is_signed: bool, pseudonyms: Pseudonyms) -> bytes:
    """A compressed body cannot take a pseudonym and keep its length, so it is kept whole or left out."""
    if is_signed:
        text = (readable or b"").decode("latin-1")
        pseudonyms.spare(text, lambda places: places.body(text, "request"))
        return body
    if readable is None:
        return b""
    safe = pseudonyms.in_body(readable, "request")
    if readable == body:
        return safe
    return body if safe == readable else b""


def har_entry(request: http.Request, reply: http.Response | None, pseudonyms: Pseudonyms) -> dict[str, Any]:
    readable, content = decompressed(request), reply and decompressed(reply)
    is_fetched = request.method == "GET" and reply and reply.status_code == 200
    place = "document" if is_fetched and matches("documents", request.path) else "reply"
    # First, because a credential may be echoed before the place that shows it to be one.
    pseudonyms.learning.url(request.pretty_url)
    for name, value in headers_of(request) + (headers_of(reply) if reply else []):
        pseudonyms.learning.header(name, value)
    pseudonyms.learning.body((readable or b"").decode("latin-1"), "request")
    pseudonyms.learning.body((content or b"").decode("latin-1"), place)

    is_signed = any(matches("signature", name) for name in request.headers)
    url = pseudonyms.in_url(request.pretty_url, is_signed)
    sent = {"method": request.method, "url": url, **har_message(request, pseudonyms)}
    if request.raw_content != b"":
        body = request_body(request.raw_content or b"", readable, is_signed, pseudonyms)
        sent["postData"] = har_text(request, body)
    received: dict[str, Any] = {"status": 0, "headers": [], "content": {}, "_error": "no reply"}
    if reply:
        received = {"status": reply.status_code, **har_message(reply, pseudonyms), "content": {}}
        if content is None:
            received["_error"] = "could not be decompressed"
        elif reply.raw_content is not None:
            safe = pseudonyms.in_body(content, place)
            received["content"] = {"size": len(content), **har_text(reply, safe)}
            if safe != content:
                received["content"]["_pseudonyms"] = True
    pseudonyms.count_spared()
    ended = reply and reply.timestamp_end
    return {
        "startedDateTime": datetime.fromtimestamp(request.timestamp_start, timezone.utc).isoformat(),
        "time": (ended - request.timestamp_start) * 1000 if ended else -1,
        "request": sent,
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
            self.origins = {origin_of(url) for url in [*RULES["origins"], *ctx.options.wireproof_origin]}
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
        if signed := self.pseudonyms.signed:
            print(f"wireproof: bytes under a signature stay as they travelled; exchanges that have some: {signed}")
        if kept := self.pseudonyms.kept_under_signature:
            print(f"wireproof: take care with the file; exchanges with what looks like a credential there: {kept}")

    def write(self, flow: http.HTTPFlow, reply: http.Response | None) -> None:
        if self.in_flight.pop(flow.id, None) is None or self.descriptor is None:
            return
        # It vouches for nothing: other addons may change flows, and a saved file may be filtered.
        entry = har_entry(flow.request, reply, self.pseudonyms)
        if reply and (flow.is_replay == "response" or (flow.live and flow.server_conn.timestamp_start is None)):
            entry["_mocked"] = True
        with open(self.descriptor, "w", encoding="ascii", closefd=False) as file:
            file.write(json.dumps(entry) + "\n")
        self.written += 1


addons = [Wireproof()]
