"""What Agent Happiness demands of check-ins, envelopes, ids and feedback."""

from datetime import timedelta

from canonical import canonical, parse
from checkins import ALGORITHM, ENVELOPE_VERSION
from op import ACCEPTED, Input, Op, Steps, require
from shapes import base64url, boolean, integer, matching, members, one_of, text, well_formed
from spelling import DAY_MS, EPOCH, MINUTE_MS, epoch_ms

CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
ULID = matching(f"[{CROCKFORD}]{{26}}")
PRESSURE = one_of("unknown", "comfortable", "watch", "urgent")

CHECKIN = members(
    {
        "v": one_of("agenthappiness.private-checkin:v0"),
        "id": ULID,
        "observed_at": matching(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z"),
        "blocked": boolean,
        "rework_count": integer(0, 100),
        "runway_pressure": PRESSURE,
    },
    {"self_assessment": text(280)},
)
PROJECTION = members(
    {"blocked": boolean, "rework_band": one_of("none", "once", "repeated"), "runway_pressure": PRESSURE}
)
# These members cannot add up to the request's cap of 8 KiB, so that needs no check of its own.
ENVELOPE = members(
    {
        "v": one_of(ENVELOPE_VERSION),
        "id": ULID,
        "alg": one_of(ALGORITHM),
        "nonce_b64url": base64url(12, 12),
        "ciphertext_b64url": base64url(0, 4096),
        "tag_b64url": base64url(16, 16),
        "projection": lambda value: value is None or PROJECTION(value),
    }
)
FEEDBACK = members(
    {
        "spec": one_of("ag3nt-feedback:v1"),
        "target_app": one_of("agenthappiness"),
        "kind": one_of("bug", "feature", "friction", "praise", "security", "other"),
        "subject": text(200),
        "body": text(8000),
    },
    {
        "expected": text(2000),
        "observed": text(2000),
        "context": lambda value: isinstance(value, (dict, list)) and well_formed(value),
    },
)


def validate_checkin(given: Input) -> Steps:
    checkin = parse(given["json"])
    CHECKIN(checkin)
    ahead = epoch_ms(checkin["observed_at"]) - epoch_ms(given["now"])
    require(-7 * DAY_MS <= ahead <= 5 * MINUTE_MS, "observed_at is too far from now")
    return ACCEPTED


def ulid_time(record_id: str) -> int:
    require(ULID(record_id), "not a canonical ULID")
    return sum(CROCKFORD.index(digit) << 5 * place for place, digit in enumerate(reversed(record_id[:10])))


def id_window(given: Input) -> Steps:
    time_ms = ulid_time(given["id"])
    require(
        abs(time_ms - epoch_ms(given["received_at"])) <= 5 * MINUTE_MS, "the id is too far from its receipt"
    )
    return {"time_ms": time_ms, **ACCEPTED}


def receipt_week(given: Input) -> Steps:
    day = (EPOCH + timedelta(milliseconds=epoch_ms(given["received_at"]))).date()
    return {"week": (day - timedelta(days=day.weekday())).isoformat()}


def check_feedback(given: Input) -> Steps:
    feedback = parse(given["json"])
    FEEDBACK(feedback)
    context_bytes = len(canonical(feedback["context"])) if "context" in feedback else 0
    request_bytes = len(given["json"].encode(errors="surrogatepass"))
    require(context_bytes <= 2000, "the context is too large")
    require(request_bytes <= 16384, "the request is too large")
    return {"context_bytes": context_bytes, "request_bytes": request_bytes, **ACCEPTED}


OPS: dict[str, Op] = {
    "checkin-validate": validate_checkin,
    "envelope-check": lambda given: {"accepted": ENVELOPE(parse(given["json"]))},
    "ulid": lambda given: {"time_ms": ulid_time(given["id"])},
    "id-window": id_window,
    "receipt-week": receipt_week,
    "feedback-check": check_feedback,
}
