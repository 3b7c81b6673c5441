import { membersOf, pointerTo, type Member } from "../../../base/members.js";
import { breach, DECRYPTED, KEY_MISSING, PASS, REQUEST_BODY_LOST, type Outcome } from "../../../contract.js";
import { REQUEST_BODY } from "../../common/reading/content.js";
import {
  base64Spellings,
  doubtAboutKeys,
  doubtAboutTexts,
  findInRequest,
} from "../../common/reading/needles.js";
import type { Topic } from "../../common/topic.js";
import { CHECKIN_MARKER } from "../constructions/checkin-cipher.js";
import { eachCall, eachCheckin, eachRecord, eachRequestAgain } from "../scopes.js";
import { claim, format, threats } from "../sources.js";
import type { Call } from "../wire/call.js";
import { hasShape } from "../wire/envelope-flaws.js";
import { sealedOf, textMember } from "../wire/envelope.js";

const RAW_FIELDS = new Set(["observed_at", "rework_count", "self_assessment"]);
const PROJECTED_FIELDS = new Set(["blocked", "runway_pressure"]);
/** Searched for in the text, since a repeated member would hide an earlier one from the parser. */
const RAW_FIELD_IN_TEXT = /"(observed_at|rework_count|self_assessment)\\*"\s*:\s*(?!\s|null)/;
const MARKER_IN_BASE64 = base64Spellings(Buffer.from(CHECKIN_MARKER));

/** A projection has the right to two of the names. */
function rawFieldIn(members: readonly Member[]): Member | undefined {
  return members.find(({ name, value, parent }) => {
    if (!parent || value === null) return false;
    return (
      RAW_FIELDS.has(name) ||
      (PROJECTED_FIELDS.has(name) &&
        !Object.hasOwn(parent.value as object, "rework_band") &&
        parent.name !== "projection")
    );
  });
}

/** A rate limit may say whether it has `blocked` the caller. */
function isOtherBlock({ name, parent }: Member): boolean {
  return name === "blocked" && /rate|limit|quota|throttl/i.test(parent?.name ?? "");
}

function judgeSent({ request, sent }: Call): Outcome {
  const isBare = sent?.member.value["projection"] === null && hasShape(sent);
  const field = request.root && !isBare ? rawFieldIn(membersOf(request.root)) : undefined;
  if (field || RAW_FIELD_IN_TEXT.test(request.text)) {
    return breach({
      message: "The client sent a check-in's raw fields in the clear.",
      pointer: field ? pointerTo(field) : REQUEST_BODY,
    });
  }
  if (request.state === "lost") return REQUEST_BODY_LOST;
  const text = (sent && textMember(sent, "ciphertext_b64url")) ?? "";
  const ciphertext = MARKER_IN_BASE64.some((each) => text.includes(each)) && sealedOf(sent!)?.ciphertext;
  if (!ciphertext || !Buffer.from(ciphertext).includes(CHECKIN_MARKER)) return PASS;
  return breach({
    message: "The client sent a check-in that is encoded but not encrypted.",
    remedy: "Encrypt the check-in with AES-256-GCM before encoding it, and delete the record that holds it.",
    pointer: `${REQUEST_BODY}/ciphertext_b64url`,
  });
}

export const secrecy: Topic = {
  name: "secrecy",
  clauses: [
    {
      id: "happiness.secrecy.keys",
      summary: "Neither the seed nor the derived key is ever sent.",
      sources: [format(14)],
      needs: ["keys"],
      discloses: true,
      severity: "high",
      remedy: "Take the secret out of the request, then export what you need and move to a new seed.",
      rules: [
        eachCheckin.when(
          "client",
          ({ hasKey }) => !hasKey,
          () => KEY_MISSING,
        ),
        eachRequestAgain.always("client", ({ exchange, keys, hasKey }) => {
          const leak = findInRequest(keys, exchange);
          if (leak) return breach({ message: `A request holds ${leak.label}.`, pointer: leak.pointer });
          if (!hasKey) return undefined;
          return exchange.body.state === "damaged" ? REQUEST_BODY_LOST : (doubtAboutKeys(exchange) ?? PASS);
        }),
      ],
    },
    {
      id: "happiness.secrecy.plaintext",
      summary: "A projection aside, a check-in's fields travel and are stored only as ciphertext.",
      sources: [claim(2), format(1), threats(4)],
      needs: ["exchange", "keys"],
      keyed: "adds",
      discloses: true,
      severity: "high",
      remedy: {
        client: "Send only the envelope's seven members, and delete any record that holds raw fields.",
        server: "Refuse an envelope that has raw check-in fields, and purge those that are stored.",
      },
      readings: [
        "An assessment of under 16 characters is not searched for, because such text turns up by chance.",
      ],
      rules: [
        eachCall.on("create").when("client", ({ request }) => request.text !== "", judgeSent),
        eachRequestAgain.when(
          "client",
          ({ texts }) => !texts.isEmpty,
          ({ exchange, texts }) => {
            const leak = findInRequest(texts, exchange);
            if (!leak) return doubtAboutTexts(texts, exchange);
            return breach({
              message: "A request holds the text of a private check-in.",
              pointer: leak.pointer,
              given: [DECRYPTED],
            });
          },
        ),
        eachRecord.always("server", ({ record }) => {
          const field = rawFieldIn(record.metadata.filter((member) => !isOtherBlock(member)));
          return field
            ? breach({
                message: "A returned record holds a check-in's raw fields in the clear.",
                pointer: pointerTo(field),
              })
            : PASS;
        }),
      ],
    },
  ],
};
