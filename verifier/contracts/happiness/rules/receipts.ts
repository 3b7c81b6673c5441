import { isObject, pointerTo, type Member } from "../../../base/members.js";
import { parseDate, timeOf } from "../../../base/time.js";
import {
  amid,
  breach,
  DATE_LAG_MS,
  dateOf,
  EXACT_BYTES,
  isDone,
  PASS,
  passedAmid,
  RIGHT_ELSEWHERE,
  type Occasion,
  type Outcome,
} from "../../../contract.js";
import { REPLY_BODY } from "../../common/reading/content.js";
import { describe } from "../../common/reading/describe.js";
import type { Topic } from "../../common/topic.js";
import { SERVER_CLOCK_UNKNOWN, unlocated } from "../../common/undecided.js";
import { isUlid, ulidTime } from "../constructions/ulid.js";
import { WEEK_MS, weekStart } from "../constructions/week.js";
import { idOf, type DeleteEvent } from "../events.js";
import { eachCall, eachCaller } from "../scopes.js";
import { consent, privateData } from "../sources.js";
import type { Account } from "../state/account.js";
import {
  allAbsent,
  allStored,
  deletionsIn,
  HANDLER_CAP_MS,
  type Comparison,
  type Held,
} from "../state/records.js";
import type { Call } from "../wire/call.js";
import { anothersKey } from "../wire/receipt.js";
import { holdsAddress } from "../wire/record.js";
import { BY_WORDING, onSuccess } from "./shared.js";

const DELETES = ["delete", "delete-all"] as const;
const OLD_DATA = "of data from before the two weeks";
const SCHEMA_FORM = /[:./-]v?\d+$/;
/** A year, a time of day or an epoch, however it is spelt, and not among other words. */
const MAY_BE_TIME = /^(?!.*\b[a-z]{4,}\b)(\d{4}|.*(\b\d{4}\b|\d:\d\d|\d{10}))/;
const WEEK_IN_KEY = /(?:^|\/)projection(?:s|-observations)\/[^/]+\/(\d{4}-\d\d-\d\d)(?:\/|$)/;
const ERASURE = /backup|replica|cryptographic|physical/i;
const CLAIMED = /eras|delet|purg|destroy|wipe|remov|within \d/i;
const DENIED =
  /\b(not?|never|cannot|may|might|unknown|unspecified|only|outside|without|exclud\w+|unless|nor)\b|n't/i;

function judgeReceipt({ members, receipt }: Call): Outcome {
  const keys = new Set<Member>(receipt?.keys.map(({ member }) => member));
  const scalars = members.filter(
    (member) => !keys.has(member) && ["string", "number"].includes(typeof member.value),
  );
  const values = scalars.filter(({ value }) => !String(value).includes(" "));
  const schema = values.find(
    ({ name, value }) =>
      /^(v|version|type|kind)$|schema/i.test(name) ||
      (SCHEMA_FORM.test(String(value)) && /receipt|delet/.test(String(value))),
  );
  const caller = values.find(holdsAddress);
  const time = scalars.find(({ value }) => timeOf(value) !== undefined);
  const requestId = values.find((member) => member !== time && /req|receipt_?id/i.test(member.name));
  const spare = values.filter((member) => ![schema, caller, time, requestId].includes(member));
  // The contract names the parts and not their members, so one is missing only when nothing is left that could be it.
  const parts = [
    ["caller", caller, spare.some(({ value }) => String(value).includes("agnt1"))],
    [
      "completion time",
      time,
      scalars.some(
        (each) => ![schema, caller, requestId].includes(each) && MAY_BE_TIME.test(String(each.value)),
      ),
    ],
    [
      "list of keys",
      receipt?.hasList,
      members.some(({ name, value }) => /key/i.test(name) && typeof value === "object"),
    ],
    ["schema", schema, spare.length > 0],
    ["request id", requestId, spare.length > 0],
  ] as const;
  const absent = parts.filter(([, found]) => !found);
  const [name, , mayBeThere] = absent.find((part) => !part[2]) ?? absent[0] ?? [];
  if (name === undefined) return PASS;
  if (mayBeThere) return unlocated(`A receipt's ${name}`);
  // Some loggers leave out every empty list, and some sanitisers drop every address and id, or blank what they hide.
  return breach({
    message: `A delete receipt has no ${name}.`,
    pointer: REPLY_BODY,
    given: [
      name === "list of keys" && EXACT_BYTES,
      absent.every(([each]) => each === "caller" || each === "request id") && RIGHT_ELSEWHERE,
      members.some(({ value }) => isBlank(value)) && RIGHT_ELSEWHERE,
    ],
  });
}

function isBlank(value: unknown): boolean {
  return value === null || value === "" || (isObject(value) && Object.keys(value).length === 0);
}

function judgeOwners({ receipt, caller }: Call): Outcome | undefined {
  const foreign = receipt && caller !== undefined ? anothersKey(receipt, caller) : undefined;
  const message = "A delete receipt lists another caller's key.";
  return (
    foreign &&
    breach({
      message,
      remedy: "List and delete only the keys under the verified caller's prefixes.",
      pointer: pointerTo(foreign.member),
      isSurplus: true,
    })
  );
}

function omitted(id: string, stored: Held, deletion: DeleteEvent, { records, service }: Account): Outcome {
  return breach({
    message: "A delete receipt leaves out a check-in that was live.",
    expected: `the key of ${describe(id)}`,
    pointer: deletion.keysPointer,
    given: [records.throughout(stored, deletion), service.notWiped(deletion)],
  });
}

function judgeListedKeys(deletion: DeleteEvent, account: Account): Outcome | undefined {
  const { id, listedIds, liveIds } = deletion;
  if (!listedIds) return unlocated("A receipt's keys, in the form that the contract gives them,");
  for (const listed of liveIds) {
    const before = account.records.during(listed, deletion);
    if (!allAbsent(before)) continue;
    const why = deletionsIn(before).length > 0 ? "an earlier deletion had reported gone" : "was not live";
    const message = `A delete receipt lists a check-in that ${why}.`;
    return breach({
      message,
      observed: describe(listed),
      pointer: deletion.keysPointer,
      isSurplus: true,
      given: [before],
    });
  }
  if (id === undefined) return undefined;
  const before = account.records.during(id, deletion);
  if (allStored(before)) return listedIds.includes(id) ? PASS : omitted(id, before, deletion, account);
  return allAbsent(before) ? PASS : undefined;
}

function deletesLiveRecord(deletion: DeleteEvent, { records }: Account): boolean {
  return deletion.id !== undefined && allStored(records.during(deletion.id, deletion));
}

function wipesCompared({
  wipes,
  records,
}: Account): Iterable<Occasion & Comparison & { readonly span: DeleteEvent }> {
  return records.compare(
    wipes.flatMap((span) => (span.listedIds ? { ...span, span, ids: span.listedIds } : [])),
  );
}

/** A receipt lists live keys, and the key of an observation or a summary holds its week. */
function judgeWeeksKept({ receipt, members, exchange }: Call): Outcome | undefined {
  const dated = (receipt?.keys ?? [])
    .filter(({ wasLive }) => wasLive)
    .map(({ member }) => ({ member, week: WEEK_IN_KEY.exec(member.value)?.[1] ?? "" }))
    .filter(({ week }) => parseDate(week) !== undefined);
  if (dated.length === 0) return undefined;
  const times = members.filter(({ value }) => String(value).length > 10).map(({ value }) => timeOf(value));
  const now = Math.min(
    ...[exchange && dateOf(exchange), ...times.filter((time) => time).slice(0, 8)].map(
      (time) => time ?? Infinity,
    ),
  );
  if (now === Infinity) return SERVER_CLOCK_UNKNOWN;
  // The handler may have begun before the week turned.
  const oldest = weekStart(now - HANDLER_CAP_MS - DATE_LAG_MS - WEEK_MS);
  const expired = dated.find(({ week }) => week < oldest);
  if (!expired) return PASS;
  return breach({
    message: "A delete receipt lists a plaintext projection from before the two weeks that are retained.",
    expected: `the week of ${oldest}, or a later one`,
    observed: `the week of ${expired.week}`,
    pointer: pointerTo(expired.member),
    circumstances: [OLD_DATA],
    isSurplus: true,
  });
}

/** The deletions of a check-in that had contributed before the two weeks, whose receipts list only other check-ins' projections. */
function purgedDeletions({ creates, deletes, service }: Account): DeleteEvent[] {
  const telling = deletes.filter(({ projectedIds }) => projectedIds.length > 0);
  const contributed = new Set(
    telling.length > 0 ? creates.filter(({ sent }) => sent?.hasProjection).map(idOf) : [],
  );
  return telling.filter((deletion) => {
    const oldest = weekStart(Math.max(0, service.timeOf(deletion).value.earliest) - WEEK_MS);
    const old = deletion.liveIds.filter(
      (id) => contributed.has(id) && isUlid(id) && weekStart(ulidTime(id)) < oldest,
    );
    return old.length > 0 && !old.some((id) => deletion.projectedIds.includes(id));
  });
}

function claimsErasure({ name, value, parent }: Member): boolean {
  if (!parent) return false;
  if (typeof value !== "string")
    return (
      (value === true || typeof value === "number") &&
      ERASURE.test(name) &&
      /eras|delet|purg|retention/i.test(name) &&
      !/not|no_|may|unknown/i.test(name)
    );
  return value
    .split(/(?<=[.;])\s/)
    .some(
      (sentence) =>
        sentence.includes(" ") && ERASURE.test(sentence) && CLAIMED.test(sentence) && !DENIED.test(sentence),
    );
}

export const receipts: Topic = {
  name: "receipts",
  clauses: [
    {
      id: "happiness.delete.receipt",
      summary:
        "A delete receipt has a schema, the caller, a request id, the completion time and a list of keys.",
      sources: [privateData(5), "/deletion_caveat"],
      needs: ["exchange"],
      severity: "low",
      remedy: "Add the missing member to the receipt, for single deletions and delete-alls alike.",
      rules: [onSuccess(DELETES, judgeReceipt)],
    },
    {
      id: "happiness.delete.receipt-keys",
      summary:
        "A receipt lists keys that were the caller's and live just before, among them every check-in that the request deletes.",
      sources: [privateData(5), privateData(3), "/deletion_caveat"],
      needs: ["history"],
      severity: "medium",
      remedy: "List the caller's live keys under the lease just before deleting, and return that list.",
      rules: [
        onSuccess(DELETES, judgeOwners),
        eachCaller.each(
          "server",
          ({ deletes }) => deletes.filter(isDone),
          amid(judgeListedKeys, { "of a live record": deletesLiveRecord }),
        ),
        eachCaller.each("server", wipesCompared, ({ missing, listsKnown, span }, account) =>
          missing ? omitted(missing.id, missing.stored, span, account) : listsKnown ? PASS : undefined,
        ),
      ],
    },
    {
      id: "happiness.storage.two-weeks",
      summary:
        "Observations and summaries are kept for this UTC week and the last only, as far as delete receipts show.",
      sources: [consent(6), privateData(6), privateData(5)],
      needs: ["exchange"],
      severity: "high",
      remedy: "Purge observations and summaries from before last week as each UTC week begins.",
      readings: [
        "A delete receipt lists live keys, and a projection's key holds its week. A key from before last week is a violation once the new week is 6 seconds old.",
      ],
      rules: [
        eachCall.on(...DELETES).when("server", ({ receipt }) => !!receipt, judgeWeeksKept),
        eachCaller.each("server", purgedDeletions, () => passedAmid(OLD_DATA)),
      ],
    },
    {
      id: "happiness.delete.claims",
      summary:
        "The service claims neither erasure from backups nor a limit on physical retention. This is judged by wording.",
      sources: [privateData(7), privateData(5), "/backup_caveat"],
      needs: ["exchange"],
      basis: "inferred",
      severity: "medium",
      remedy: "Say only that the data was deleted from the live store.",
      rules: [
        onSuccess([...DELETES, "privacy", "discovery"], ({ members }) => {
          const claim = members.find(claimsErasure);
          return claim
            ? breach({
                message: "A reply seems to claim erasure from backups.",
                pointer: pointerTo(claim),
                given: [BY_WORDING],
              })
            : PASS;
        }),
      ],
    },
  ],
};
