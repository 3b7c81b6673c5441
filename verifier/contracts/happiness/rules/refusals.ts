// A lawful request may be refused for reasons that no capture shows. Only a reason that the contract rules out is a breach.
import { groupBy } from "../../../base/collections.js";
import { SECOND_MS } from "../../../base/time.js";
import {
  amid,
  breach,
  EXACT_BYTES,
  isDone,
  PASS,
  shownBy,
  type Claim,
  type Outcome,
} from "../../../contract.js";
import { STATUS } from "../../common/reading/content.js";
import { describeStatus } from "../../common/reading/describe.js";
import type { Topic } from "../../common/topic.js";
import { ulidTime } from "../constructions/ulid.js";
import type { ConsentEvent, HappinessEvent, PageEvent } from "../events.js";
import { eachCall, eachCaller } from "../scopes.js";
import { claim, consent, format, privateData, status } from "../sources.js";
import type { Account, Attempt } from "../state/account.js";
import { revisionsOf, surely } from "../state/consents.js";
import { deletionsIn, mayBeStored } from "../state/records.js";
import type { Call } from "../wire/call.js";
import { ID_WINDOW_MS } from "./id-time.js";

/** The contract gives a cursor no lifetime, so only a prompt use proves anything. */
const PROMPT_MS = 30 * SECOND_MS;
const CALLS_IT_FLAWED =
  /invalid|malformed|(^|_)bad_|too_(large|long|big|old)|oversize|size|time(?!out)|skew|stale|future|ulid/i;
const LACKS_A_MEMBER = /validat|missing|required/i;
const BLAMES_THE_QUERY = /invalid|malformed|(^|_)bad_|cursor|after|(^|_)limit_out/i;
const WANTS_CONSENT =
  /consent_(required|missing|disabled|not_)|(no|missing)_consent|not_consented|consent_revoked|opt_?in_required/i;
const OTHER_REASON = /sign|auth|nonce|quota|rate|consent|caller|account|header|content_type|storage|sunset/i;

export function isBlamedOn(reason: RegExp, { linksDiscovery, auth, code = "" }: HappinessEvent): boolean {
  return linksDiscovery && auth === "verified" && reason.test(code) && !OTHER_REASON.test(code);
}

/** The handler refused a request, whose body its signature proves, with a code that gives this reason. */
export function refusesSignedBodyFor(reason: RegExp, call: Call): boolean {
  const { isSigned, links, error, code = "" } = call;
  if (error?.["retryable"] === true) return false;
  return isSigned && !!links?.marksHandler && [400, 403, 409, 422].includes(call.status) && reason.test(code);
}

function judgePrivateCheckin(call: Call): Outcome | undefined {
  if (call.sent?.member.value["projection"] !== null || !refusesSignedBodyFor(WANTS_CONSENT, call))
    return undefined;
  const message = "A check-in without a projection was refused for want of consent.";
  return { ...refused(call, message), remedy: "Ask for consent only when the envelope has a projection." };
}

export function refused(
  event: Pick<HappinessEvent, "status" | "code">,
  message: string,
  ...given: (Claim | undefined)[]
): ReturnType<typeof breach> {
  const observed = describeStatus(event.status, event.code);
  return breach({ message, expected: "success", observed, pointer: STATUS, given });
}

/** Another envelope of this caller was taken, so nothing in how it sends them is to blame. */
function judgeRefusedEnvelope(attempt: Attempt, account: Account): Outcome | undefined {
  const { create, sent, before, earlier } = attempt;
  const { history, creates, service } = account;
  if (
    !isBlamedOn(CALLS_IT_FLAWED, create) ||
    earlier ||
    mayBeStored(before) ||
    deletionsIn(before).some(({ listedIds }) => listedIds?.includes(sent.id) !== false)
  )
    return undefined;
  const time = history.serverTime(create);
  const drifts = [time.value.earliest, time.value.latest].map((now) => Math.abs(ulidTime(sent.id) - now));
  const taken = creates.find((other) => isDone(other) && history.inOneRecording(other, create));
  const isFirst = account.isFirstAttempt(attempt);
  if (Math.max(...drifts) > ID_WINDOW_MS || !taken || !isFirst) return undefined;
  const message = "A new check-in within every limit was refused as flawed.";
  return refused(create, message, time, isFirst, shownBy(true, taken), service.notWiped(create));
}

/** With a stale revision, a wrong refusal is the compare-and-swap's finding. */
function judgeRevocation(write: ConsentEvent, account: Account): Outcome | undefined {
  const { isWellFormed, result, status, expected, code = "" } = write;
  if (!isWellFormed || result?.enabled !== false) return undefined;
  const inForce = account.consent.during(write);
  if (!surely(true, inForce) || !revisionsOf(inForce)?.every((each) => each === expected)) return undefined;
  if (isDone(write)) return PASS;
  // Here "consent" is the route's own noun, and no other reason.
  const reason = { ...write, code: code.replace(/consent/i, "") };
  const isFlawed = isBlamedOn(CALLS_IT_FLAWED, reason) || isBlamedOn(LACKS_A_MEMBER, reason);
  return isFlawed && [400, 422].includes(status)
    ? refused(
        write,
        "A well-formed revocation was refused as flawed.",
        account.consent.throughout(inForce, write),
      )
    : undefined;
}

function* judgedPages({
  pages,
  wipes,
  history,
}: Account): Generator<PageEvent & { readonly source?: PageEvent }> {
  const turnedDown = pages.filter(
    (page) =>
      page.isPlainQuery &&
      [400, 404, 409, 410, 422].includes(page.status) &&
      isBlamedOn(BLAMES_THE_QUERY, page),
  );
  if (turnedDown.length === 0) return;
  const [byNext, byAfter] = [groupBy(pages, ({ next }) => next), groupBy(pages, ({ after }) => after)];
  const overlapsWipe = history.overlapping(wipes);
  for (const page of turnedDown) {
    if (page.after === undefined) {
      yield page;
      continue;
    }
    // A cursor may serve once, for the route and limit that it came with, and need not outlive a delete-all.
    const source = byNext.get(page.after)?.findLast((each) => history.before(each, page));
    const previous = source && byAfter.get(page.after)?.find((each) => history.mayPrecede(source, each));
    if (previous !== page || source?.kind !== page.kind || source.limit !== page.limit) continue;
    const isPrompt = history.inOneRecording(source, page) && history.elapsed(source, page).value <= PROMPT_MS;
    if (isPrompt && !overlapsWipe(history.spanning([source, page]))) yield { ...page, source };
  }
}

function judgeRefusedPage(page: PageEvent & { readonly source?: PageEvent }, account: Account): Outcome {
  const { source } = page;
  // A signature need not cover the query.
  if (!source) return refused(page, "A first page with a lawful query was refused as flawed.", EXACT_BYTES);
  const message = "The cursor that a page had just given was refused.";
  return refused(
    page,
    message,
    EXACT_BYTES,
    account.history.before(source, page),
    account.noneSince(source, page),
  );
}

function fromCursor(
  check: typeof judgeRefusedPage,
): (page: PageEvent, account: Account) => Outcome | undefined {
  return amid(check, { "from a cursor": ({ after }) => after !== undefined });
}

export const refusals: Topic = {
  name: "refusals",
  clauses: [
    {
      id: "happiness.create.accepted",
      summary:
        "A new envelope within every limit, or exactly on one, is not refused as malformed, too large or mistimed, and a private one needs no consent.",
      sources: [format(17), format(4), status(1)],
      needs: ["exchange", "history"],
      severity: "medium",
      remedy:
        "Let each limit include its bound, and measure the decoded ciphertext and the canonical request.",
      rules: [
        eachCaller.each(
          "server",
          ({ creates }) => creates.find(isDone),
          () => PASS,
        ),
        eachCaller.each(
          "server",
          ({ attempts }) => attempts.filter(({ create }) => create.isRefusedFlawless),
          judgeRefusedEnvelope,
        ),
        eachCall.on("create").always("server", judgePrivateCheckin),
      ],
    },
    {
      id: "happiness.revocation.accepted",
      summary: "A well-formed revocation of the consent in force is not refused as malformed.",
      sources: [claim(2), consent(7)],
      needs: ["history"],
      severity: "high",
      remedy: "Accept `enabled` false, and do not take it for a missing member.",
      rules: [eachCaller.each("server", ({ consents }) => consents, judgeRevocation)],
    },
    {
      id: "happiness.reads.served",
      summary:
        "A `limit` from 1 to 100, or a cursor that the server has just given, is not refused as malformed.",
      sources: [privateData(1), privateData(2)],
      needs: ["history"],
      severity: "medium",
      remedy:
        "Compare `limit` as a number, and let a cursor mark a place in the order, not a record that must exist.",
      rules: [
        eachCaller.each(
          "server",
          ({ pages }) =>
            pages.find((page) => isDone(page) && page.after !== undefined) ??
            pages.find((page) => isDone(page) && page.hasQuery),
          fromCursor(() => PASS),
        ),
        eachCaller.each("server", judgedPages, fromCursor(judgeRefusedPage)),
      ],
    },
  ],
};
