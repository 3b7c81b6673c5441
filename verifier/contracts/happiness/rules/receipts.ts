import type { Topic } from "../../../core/clause.js";
import { unlocated } from "../../../core/gaps.js";
import { breach, violation, warning } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import { timeOf } from "../../../base/time.js";
import { REPLY_BODY } from "../../../core/reading/content.js";
import { describe } from "../../../core/reading/describe.js";
import { pointerTo, type Member } from "../../../core/reading/members.js";
import type { CallerHistory } from "../state/caller-history.js";
import type { DeleteFact } from "../state/facts.js";
import { allAbsent, allStored, type Missing } from "../state/record-states.js";
import { eachCall, eachCaller } from "../scopes.js";
import { privateData } from "../sources.js";
import type { Call } from "../wire/call.js";
import { holdsAddress } from "../wire/record.js";
import { onSuccess } from "./shared.js";

const DELETES = ["delete", "delete-all"] as const;
const SCHEMA_FORM = /[:./-]v?\d+$/;
const ERASURE = /backup|replica|cryptographic|physical/i;
const CLAIMED = /eras|delet|purg|destroy|wipe|remov|within \d/i;
const DENIED =
  /\b(not?|never|cannot|may|might|unknown|unspecified|only|outside|without|exclud\w+|unless|nor)\b|n't/i;

function judgeReceipt({ members, receipt }: Call): Outcome {
  const keys = new Set<Member>(receipt?.keys.map(({ member }) => member));
  const values = members.filter(
    (member) =>
      !keys.has(member) &&
      ["string", "number"].includes(typeof member.value) &&
      !String(member.value).includes(" "),
  );
  const schema = values.find(
    ({ name, value }) =>
      /^(v|version|type|kind)$|schema/i.test(name) ||
      (SCHEMA_FORM.test(String(value)) && /receipt|delet/.test(String(value))),
  );
  const caller = values.find(holdsAddress);
  const time = values.find(({ value }) => timeOf(value) !== undefined);
  const requestId = values.find((member) => member !== time && /req|receipt_?id/i.test(member.name));
  const spare = values.filter((member) => ![schema, caller, time, requestId].includes(member));
  // The contract names the parts and not their members, so one is missing only when nothing is left that could be it.
  const parts = [
    ["caller", caller, spare.some(({ value }) => String(value).includes("agnt1"))],
    [
      "completion time",
      time,
      spare.some(({ value }) => /^\d{4}|GMT/.test(String(value))) ||
        members.some(({ value }) => / \d{4} /.test(typeof value === "string" ? value : "")),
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
  return mayBeThere
    ? unlocated(`A receipt's ${name}`)
    : violation({ message: `A delete receipt has no ${name}.`, pointer: REPLY_BODY });
}

function judgePartial({ receipt, error, succeeded, code }: Call): Outcome | undefined {
  const left = receipt?.keys.find(({ isLeftOver }) => isLeftOver);
  if (succeeded)
    return (
      left &&
      violation({
        message: "A delete-all reported success while keys remained.",
        pointer: pointerTo(left.member),
      })
    );
  if (!receipt?.keys.length) {
    if (!/partial|incomplete/i.test(code ?? "")) return undefined;
    return receipt?.hasList
      ? unlocated("The keys that a partial deletion left")
      : violation({
          message: "A partial deletion has no receipt of the keys that remain.",
          pointer: REPLY_BODY,
        });
  }
  if (error?.["retryable"] !== false) return PASS;
  return violation({
    message: "A partial deletion is not marked retryable.",
    expected: "true",
    observed: "false",
    pointer: `${REPLY_BODY}/error/retryable`,
  });
}

function omitted({ id, proof }: Missing, deletion: DeleteFact, history: CallerHistory): Outcome {
  return breach(!history.service.mayBeTornDown(deletion) && !history.mayBeOvertaken(proof, id), {
    message: "A delete receipt leaves out a check-in that was live.",
    expected: `the key of ${describe(id)}`,
    pointer: REPLY_BODY,
    alongside: [proof],
    assumes: true,
  });
}

function judgeListedKeys(deletion: DeleteFact, history: CallerHistory): Outcome {
  const { id, listedIds, liveIds } = deletion;
  if (!listedIds) return unlocated("A receipt's keys, in the form that the contract gives them,");
  for (const listed of liveIds) {
    const before = history.records.during(listed, deletion);
    if (!allAbsent(before)) continue;
    const alongside = before.map(({ event }) => event);
    return breach(history.isSettled(before, listed), {
      message: "A delete receipt lists a check-in that was not live.",
      observed: describe(listed),
      pointer: REPLY_BODY,
      alongside,
      assumes: true,
    });
  }
  if (id === undefined || listedIds.includes(id)) return PASS;
  const before = history.records.during(id, deletion);
  return allStored(before) ? omitted({ id, proof: before[0]?.event }, deletion, history) : PASS;
}

function wipesWithMissing({
  facts,
  records,
}: CallerHistory): Iterable<DeleteFact & { readonly missing: Missing | undefined }> {
  const wipes = facts.deletes.filter(({ id, listedIds }) => id === undefined && listedIds);
  return records.missingFrom(wipes.map((wipe) => ({ ...wipe, span: wipe, ids: wipe.listedIds ?? [] })));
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
      rules: [onSuccess(DELETES, judgeReceipt)],
    },
    {
      id: "happiness.delete.receipt-keys",
      summary:
        "A receipt lists keys that were the caller's and live just before, among them every check-in that the request deletes.",
      sources: [privateData(5), privateData(3), "/deletion_caveat"],
      needs: ["history"],
      rules: [
        onSuccess(DELETES, ({ receipt, caller }) => {
          const foreign = receipt?.keys.find(({ owner }) => caller !== undefined && owner !== caller);
          return (
            foreign &&
            violation({
              message: "A delete receipt lists another caller's key.",
              pointer: pointerTo(foreign.member),
            })
          );
        }),
        eachCaller.each(
          "server",
          ({ facts }) => facts.deletes.filter(({ effect }) => effect === "done"),
          judgeListedKeys,
        ),
        eachCaller.each(
          "server",
          wipesWithMissing,
          (wipe, history) => wipe.missing && omitted(wipe.missing, wipe, history),
        ),
      ],
    },
    {
      id: "happiness.delete.partial",
      summary: "A delete-all that fails midway is a retryable error, with a receipt of the keys that remain.",
      sources: [privateData(4)],
      needs: ["exchange"],
      rules: [
        eachCall.when("server", ({ route, receipt }) => route === "delete-all" && !!receipt, judgePartial),
      ],
    },
    {
      id: "happiness.delete.claims",
      summary:
        "The service claims neither erasure from backups nor a limit on physical retention. This is judged by wording.",
      sources: [privateData(7), privateData(5), "/backup_caveat"],
      needs: ["exchange"],
      basis: "inferred",
      rules: [
        onSuccess([...DELETES, "privacy", "discovery"], ({ members }) => {
          const claim = members.find(claimsErasure);
          return claim
            ? warning({ message: "A reply seems to claim erasure from backups.", pointer: pointerTo(claim) })
            : PASS;
        }),
      ],
    },
  ],
};
