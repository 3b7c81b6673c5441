// A signature that fails as recorded may be the recorder's doing, and only the rest of its recording can tell.
import { getOrCreate, lazy } from "../../../base/collections.js";
import { isObject } from "../../../base/members.js";
import {
  HABITS,
  recordingOf,
  Scope,
  type Audit,
  type Exchange,
  type Habit,
  type Handling,
  type Occasion,
} from "../../../contract.js";
import { Diagnoser } from "../../../crypto/search.js";
import { BareRequests } from "../../common/reading/bare-requests.js";
import { diagnoseSignature } from "../diagnosis/signature.js";
import { isRedirect } from "../events.js";
import type { Call } from "../wire/call.js";
import { isFeedbackRoute, needsSignature } from "../wire/routes.js";
import type { Authentication, Failed, Unusable } from "../wire/signature.js";

/** A 401 may be for a spent nonce or an unknown agent, with the signature in order. */
const OTHER_REASON = /nonce|replay|reuse|stale|expired|admit|admission|unknown|suspend/i;
/** A gateway adds these, or a recorder keeps them as a part of the URL. */
const NOT_THE_CLIENTS = /^(host|forwarded|via|x-request-id)$|^x-(forwarded|original|rewrite|envoy)-/;
/** Indentation with no line break or with Windows's, from a logger that reads a line at a time. */
const JOINED_LINES = /^\{(\t| {2}|\r\n)/;
/** So many accepted requests that all need one change undone are no client's slip. */
const SYSTEMATIC = 2;
/** Failures are the exception where this many good signatures stand against each but the first. */
const GOOD_PER_BAD = 3;

/** A protected request whose signature does not verify, with what its recording says of that. */
export interface Signing extends Occasion {
  /** `fits`: it verifies once the recorder's change is undone. `lost`: the recorder took what would tell. */
  readonly standing: "fits" | "lost" | "layout-unknown" | "fails";
  readonly authentication: Unusable | Failed;
  readonly status: number;
  readonly succeeded: boolean;
  /** Others like it verify as recorded, so the recorder did not cause this. */
  readonly isException: boolean;
  readonly diagnose: () => string | undefined;
}

export const eachSigning = new Scope<Signing>();

interface Pending extends Omit<Signing, "standing" | "isException" | "diagnose"> {
  readonly signature: string | undefined;
  /** Requests that a recorder would treat alike share it. Undefined where no other request can speak for this one. */
  readonly form: string | undefined;
  readonly undone: Habit | undefined;
  /** What was undone is what a recorder does: the URL changed, lines were joined, or the reply is laid out like the request. */
  readonly looksRecorded: boolean;
  readonly layout: string | undefined;
  readonly isAltered: boolean;
  readonly isDamaged: boolean;
  readonly headerCount: number;
  /** wireproof wrote it, byte for byte. */
  readonly isExact: boolean;
}

/** What one recording shows of its signatures. */
class Recording {
  readonly pending: Pending[] = [];
  /** By form: verified as recorded, and accepted although not. */
  readonly good = new Map<string, number>();
  readonly bad = new Map<string, number>();
  /** How many accepted requests verify once each habit is undone. */
  readonly undone = new Map<Habit, number>();
  /** Of the bodies that verify as recorded. */
  readonly layouts = new Set<string | undefined>();
  hasSignatures = false;
  mostHeaders = 0;
  keepsCursors = false;
  /** Then a cursor that was stripped from a query cannot be put back. */
  losesPages = false;
  /** By state: the server accepted a request whose signature nothing makes verify. */
  readonly served = new Set<Authentication["state"]>();
}

function countIn<Key>(counts: Map<Key, number>, key: Key | undefined): void {
  if (key !== undefined) counts.set(key, (counts.get(key) ?? 0) + 1);
}

function layoutOf(text: string): string | undefined {
  const match = /^\{(\s*)"[^"]*"(\s*:\s*)/.exec(text);
  return match ? `${match[1]},${match[2]}` : undefined;
}

/** A recorder that lays bodies out anew spares no others, so this one's layout is its sender's. */
function hasOwnLayout({ looksRecorded, layout }: Pending, { layouts }: Recording): boolean {
  return !looksRecorded && [...layouts].some((each) => each && each !== layout);
}

/** A new record, whose digest shows that the recorded values are those that the server got. A replay may be spelt in any way. */
function isIntact({ status, sent, records: [record] }: Call): boolean {
  return status === 201 && !!record?.digests.some(({ value }) => value === sent?.digest);
}

function formOf(call: Call, { method, query }: Exchange): string | undefined {
  const { route, caller, request } = call;
  // Feedback is free text, which a sanitiser may touch here and not there.
  if (
    route === "other" ||
    (isFeedbackRoute(route) && method !== "GET") ||
    (route === "create" && !isIntact(call))
  )
    return undefined;
  const names = query && [...new URLSearchParams(query).keys()].join();
  if (request.text === "") return `${route} ${names}`;
  // Each client spells its JSON in its own way, which a recorder may or may not share.
  const value = request.root?.value;
  return isObject(value)
    ? `${route} ${caller} ${Object.keys(value).length} ${!value["projection"]}`
    : undefined;
}

/**
 * One of two recorders may keep few headers, or one recorder may keep them for errors only. A client that does not sign
 * still sends other headers, and a server that lets it in still writes its Link.
 */
function isStripped({ links }: Call, { headers }: Exchange): boolean {
  const names = [...headers.keys()].filter((name) => !NOT_THE_CLIENTS.test(name));
  return !names.some((name) => name.startsWith("x-agent-")) && (names.length === 0 || !links?.marksHandler);
}

/** What the server made of the signature. The handler answers only what the platform has let through. */
function handlingOf({ status, succeeded, code = "", links }: Call): Handling {
  if (status === 401) return OTHER_REASON.test(code) && !/sig/i.test(code) ? "unclear" : "refused";
  return succeeded || (links?.marksHandler && status !== 403) ? "accepted" : "unclear";
}

export class Signings {
  private readonly recordings = new Map<number, Recording>();
  private readonly diagnoser = new Diagnoser();
  private readonly redirected = new Set<string | undefined>();
  /** The server accepted a signature that verifies, so it uses the layout that we know. */
  private layoutIsConfirmed = false;

  private readonly bare: BareRequests;

  constructor(private readonly audit: Audit) {
    this.bare = new BareRequests(audit);
  }

  /** `call` is read from what the signature proves, and `recorded` is as it came. */
  note(call: Call, recorded: Exchange, authentication: Authentication): void {
    const { at, caller, route, status, succeeded } = call;
    const recording = getOrCreate(this.recordings, recordingOf(at), () => new Recording());
    const signature = recorded.headers.get("x-agent-sig");
    recording.hasSignatures ||= authentication.state !== "unusable";
    recording.mostHeaders = Math.max(recording.mostHeaders, recorded.headers.size);
    recording.losesPages ||= succeeded && !call.page && (route === "list" || route === "export");
    if (signature && isRedirect(call)) this.redirected.add(signature);
    if (authentication.state === "verified") {
      this.layoutIsConfirmed ||= succeeded;
      if (call.request.text !== "") this.audit.noteSignedBody(at, call.request.text);
      if (recorded.query !== "")
        this.audit.count(
          `happiness_signatures_over_${authentication.coversQuery ? "path_and_query" : "path_alone"}`,
        );
      if (!authentication.undone) {
        recording.keepsCursors ||= authentication.coversQuery && !!call.parameter("after");
        recording.layouts.add(layoutOf(recorded.body.text));
        return countIn(recording.good, formOf(call, recorded));
      }
    } else if (!needsSignature(route, recorded)) return;

    const undone = authentication.state === "verified" ? authentication.undone : undefined;
    const failure = undone?.failure ?? (authentication as Unusable | Failed);
    const [form, handling, { body, reply }] = [formOf(call, recorded), handlingOf(call), recorded];
    if (handling === "accepted" && undone) countIn(recording.undone, undone.habit);
    if (handling === "accepted" && failure.state === "mismatch" && !undone) countIn(recording.bad, form);
    // No length showed the change, and the body still reads as if it were whole.
    if (handling === "accepted" && failure.state === "unchecked" && !undone && call.request.root)
      this.audit.noteHabit("rewritten-body", at);
    const hasNoHeaders = recorded.headers.size === 0 && !reply?.headers.size;
    if (
      (handling === "accepted" || hasNoHeaders) &&
      isStripped(call, recorded) &&
      !this.audit.isVouchedFor(at)
    )
      this.audit.noteHabit("stripped-headers", at);
    if (handling === "accepted" && failure.state === "unusable" && !recorded.headers.has(failure.header))
      this.bare.add(call);
    if (failure.state === "unusable" && failure.masked && !recorded.recordedBy)
      this.audit.noteHabit("masked-header", at);
    // A signature reads every parameter.
    if (!undone && recorded.habits.includes("masked-query")) this.audit.noteHabit("masked-query", at);
    if (succeeded && !undone) recording.served.add(failure.state);
    const layout = layoutOf(body.text);
    const pending: Pending = {
      ...{ at, caller, kind: route, handling, status, succeeded, signature, form },
      authentication: failure,
      undone: undone?.habit,
      looksRecorded: !layout || layout === layoutOf(reply?.body.text ?? "") || JOINED_LINES.test(body.text),
      layout,
      isAltered: recorded.habits.some(
        (habit) => HABITS[habit].effect === "altered" && HABITS[habit].part !== "time",
      ),
      isDamaged: body.state === "damaged",
      headerCount: recorded.headers.size,
      isExact: recorded.recordedBy !== undefined,
    };
    // Where every request needs it, waiting would keep every body.
    if (undone && this.isSystematic(pending, recording)) this.present(pending, recording);
    else recording.pending.push(pending);
  }

  finish(): void {
    this.bare.finish();
    for (const recording of this.recordings.values())
      for (const pending of recording.pending.splice(0)) this.present(pending, recording);
  }

  private isSystematic(pending: Pending, recording: Recording): boolean {
    const { undone, isExact, handling } = pending;
    if (hasOwnLayout(pending, recording)) return false;
    const others = (undone && recording.undone.get(undone)) ?? 0;
    return !isExact && others >= (handling === "accepted" ? SYSTEMATIC : 1);
  }

  private standingOf(pending: Pending, recording: Recording): Signing["standing"] {
    const { authentication, undone, handling, isAltered, isExact, looksRecorded, at } = pending;
    if (authentication.state === "unusable") {
      // A recorder that strips these headers strips them everywhere, and the server then seems to accept it all.
      const isRefusal = handling === "refused" && !recording.served.has("unusable");
      const mayBeStripped = !recording.hasSignatures && !isRefusal;
      return !isExact && (authentication.masked || mayBeStripped) ? "lost" : "fails";
    }
    if (isAltered) return undone ? "fits" : "lost";
    if (authentication.state === "unchecked") {
      if (undone) return hasOwnLayout(pending, recording) ? "fails" : "fits";
      // No length confirms the body, but the server could not verify the signature either.
      return handling === "refused" && !pending.isDamaged && !recording.served.has("unchecked")
        ? "fails"
        : "lost";
    }
    if (undone) {
      const isPlausible = looksRecorded && handling !== "refused" && !this.audit.isVouchedFor(at);
      return isPlausible || this.isSystematic(pending, recording) ? "fits" : "fails";
    }
    return this.layoutIsConfirmed || handling === "refused" ? "fails" : "layout-unknown";
  }

  private isException(pending: Pending, recording: Recording): boolean {
    const { authentication, form = "", kind, undone, looksRecorded, layout } = pending;
    if (authentication.state === "unchecked") return false;
    // A logger may keep only the first few headers.
    if (authentication.state === "unusable") return pending.headerCount < recording.mostHeaders;
    const changes = [...recording.undone.values()].reduce((sum, count) => sum + count, 0);
    // A recorder that changed other requests may have changed this one.
    if (undone ? looksRecorded || changes > 1 : changes > 0) return false;
    // One that changes white space spares the bodies that have none.
    if (!undone && layout && !recording.layouts.has(layout)) return false;
    // A first page looks like a later one whose cursor was stripped, with the rest of its query or alone.
    if ((kind === "list" || kind === "export") && (!recording.keepsCursors || recording.losesPages))
      return false;
    return (recording.good.get(form) ?? 0) > ((recording.bad.get(form) ?? 1) - 1) * GOOD_PER_BAD;
  }

  private present(pending: Pending, recording: Recording): void {
    const { at, authentication, undone, signature } = pending;
    // A redirect carries the signature of the first path to the next one.
    if (authentication.state === "mismatch" && this.redirected.has(signature)) return;
    const standing = this.standingOf(pending, recording);
    if (standing === "fits" && undone && authentication.state === "mismatch")
      this.audit.noteHabit(undone, at);
    const isException = this.isException(pending, recording);
    // Where the server takes other signatures that fail, a refusal is no sign that this one did.
    const isEchoed =
      pending.handling === "refused" &&
      recording.served.has("mismatch") &&
      authentication.state === "mismatch";
    this.audit.judge(eachSigning, {
      ...pending,
      standing,
      isException,
      diagnose: lazy(
        () => authentication.request && diagnoseSignature(authentication.request, this.diagnoser),
      ),
      ...(isEchoed && { handling: "unclear" }),
    });
  }
}
