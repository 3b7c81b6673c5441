import { isUtf8 } from "node:buffer";
import { getOrCreate } from "../../../base/collections.js";
import { holdsText, membersOf, pointerTo } from "../../../base/members.js";
import {
  breach,
  DECRYPTED,
  isUndecided,
  KEY_MISSING,
  ourReading,
  PASS,
  REQUEST_BODY_LOST,
  type Outcome,
} from "../../../contract.js";
import { doubtAboutKeys, doubtAboutTexts, findInRequest } from "../../common/reading/needles.js";
import type { Topic } from "../../common/topic.js";
import {
  eachCall,
  eachPayload,
  eachRequestAgain,
  eachSeal,
  type RequestAgain,
  type Seal,
} from "../scopes.js";
import type { Send } from "../state/event-index.js";
import type { Relay } from "../state/relay.js";
import type { Call } from "../wire/call.js";
import { surplus } from "../wire/masks.js";
import { mayHoldStrayMember } from "../wire/schema-errors.js";
import { objectIn } from "./artifacts.js";
import { ENVELOPE, historyRule, sends } from "./shared.js";
import { RELAYED_TRULY } from "./signatures.js";

/** `private_key_fingerprint` and its like hold no key. */
const SECRET_KEY_NAME = /private_?(key$|jwk)|secret_?(key|jwk)|(^|_)(seed|sk)$/i;
/** A box starts with 48 random bytes, which are valid UTF-8 about once in 10^12. */
const BOX_HEAD_CHARACTERS = 64;

const STOCK_PHRASE = ourReading("The text is short, and may also have been said in an ordinary chat.");

function judgeOpening({ opening, isSenders, pointer }: Seal): Outcome {
  if (opening instanceof Uint8Array) return PASS;
  if (isUndecided(opening)) return opening;
  return breach({
    message: "An envelope's ciphertext does not open with its recipient's key.",
    expected:
      "a crypto_box_seal to the recipient's `encryption_public_key`, and to no key made from its signing key",
    pointer: `${pointer}/ciphertext`,
    diagnose: opening.diagnose,
    confirm: opening.confirm,
    given: [DECRYPTED, isSenders(), !opening.isFirstHand && RELAYED_TRULY],
  });
}

function judgeBinding({
  bindsHeader,
  isSenders,
  pointer,
  diagnose,
}: Seal & { bindsHeader: boolean | Outcome }): Outcome {
  if (bindsHeader !== false) return bindsHeader === true ? PASS : bindsHeader;
  const message = "A sealed payload does not hold the hash of its envelope's header.";
  return breach({ message, pointer: `${pointer}/ciphertext`, diagnose, given: [DECRYPTED, isSenders()] });
}

type Sealing = Pick<Send, "event" | "heading" | "message"> & { readonly first: Send };

function* sealings(relay: Relay): Generator<Sealing> {
  const firsts = new Map<string, Send>();
  for (const { event, heading, message } of sends(relay)) {
    const own = message.sends.find((send) => send.heading === heading) as Send;
    if (own.event !== event) continue;
    // The first box has no other to differ from.
    const isAlone = firsts.size === 0;
    const first = getOrCreate(firsts, heading.ephemeralKey, () => own);
    if (!isAlone) yield { event, heading, message, first };
  }
}

function judgeEphemeralKey({ event, heading, message, first }: Sealing): Outcome | undefined {
  if (first.event === event) return PASS;
  const isSameBox = first.heading.ciphertext === heading.ciphertext && message.sends.includes(first);
  if (isSameBox) return undefined;
  return breach({
    message: "Two messages share one ephemeral key.",
    pointer: `${ENVELOPE}/ciphertext`,
    alongside: [first.event],
  });
}

function judgeEncoded(call: Call): Outcome | undefined {
  const envelope = objectIn(call, "envelope");
  const ciphertext = envelope?.value["ciphertext"];
  if (!envelope || typeof ciphertext !== "string" || ciphertext.length < BOX_HEAD_CHARACTERS)
    return undefined;
  const bytes = Buffer.from(ciphertext, "base64url");
  // Filler, such as a run of zeros, is no message.
  if (!isUtf8(bytes) || new Set(bytes).size < 8) return undefined;
  const pointer = `${pointerTo(envelope)}/ciphertext`;
  return breach({
    message: "A message is encoded but not encrypted.",
    pointer,
    ...standIn(bytes.toString()),
  });
}

/** A sanitiser may put an encoded note of its own in place of a ciphertext. */
function standIn(text: string): ReturnType<typeof surplus> {
  return surplus(text.replace(/[^a-z]+/gi, " "));
}

function nothingFound({ body }: RequestAgain["exchange"]): Outcome {
  return body.state === "damaged" ? REQUEST_BODY_LOST : PASS;
}

function judgeText({ exchange, texts }: RequestAgain): Outcome | undefined {
  if (texts.isEmpty) return undefined;
  const leak = findInRequest(texts, exchange);
  if (!leak) return doubtAboutTexts(texts, exchange) ?? nothingFound(exchange);
  const given = [DECRYPTED, !leak.label && STOCK_PHRASE];
  return breach({ message: "A request holds the text of a private message.", pointer: leak.pointer, given });
}

function judgeKeyMember(call: Call): Outcome | undefined {
  if (!call.isPrivate || !call.body || !mayHoldStrayMember(call)) return undefined;
  const member = membersOf(call.body).find(
    (each) => SECRET_KEY_NAME.test(each.name) && (!holdsText(each) || each.value.length >= 43) && each.value,
  );
  return (
    member &&
    breach({ message: "A request has a member that holds a secret key.", pointer: pointerTo(member) })
  );
}

function judgeKeys({ exchange, keys }: RequestAgain): Outcome {
  const leak = findInRequest(keys, exchange);
  if (!leak) return doubtAboutKeys(exchange) ?? nothingFound(exchange);
  return breach({
    message: "A request holds a secret X25519 key.",
    pointer: leak.pointer,
    given: [DECRYPTED],
  });
}

const withoutKey = eachSeal.when(
  "client",
  ({ opening }) => opening === KEY_MISSING,
  () => KEY_MISSING,
);

export const seals: Topic = {
  name: "seals",
  clauses: [
    {
      id: "plaza.seal.opens",
      summary: "An envelope's ciphertext is a sealed box that its recipient's pinned key opens.",
      sources: ["/data/suite", "/data/security_boundaries/library", "/data/wire/envelope/signature"],
      needs: ["keys"],
      severity: "high",
      remedy: "Seal with `crypto_box_seal` to the X25519 key that the channel pins for the recipient.",
      rules: [eachSeal.always("client", judgeOpening)],
    },
    {
      id: "plaza.seal.header-binding",
      summary: "A sealed payload holds the hash of its own envelope's header.",
      sources: ["/data/wire/envelope/signature", "/data/wire/receive/local_history_validation"],
      needs: ["keys", "profile"],
      severity: "high",
      remedy:
        "Fix the header first, then put its transcript's hash in the payload, and change neither after sealing.",
      rules: [eachPayload.always("client", judgeBinding)],
    },
    {
      id: "plaza.seal.ephemeral-key",
      summary: "Each sealed box has an ephemeral key of its own.",
      sources: ["/data/suite", "/data/security_boundaries/library"],
      needs: ["history"],
      basis: "inferred",
      severity: "high",
      remedy: "Let `crypto_box_seal` draw a new key pair for every message, from the system's random source.",
      rules: [historyRule("client", sealings, judgeEphemeralKey)],
    },
    {
      id: "plaza.secrecy.plaintext",
      summary:
        "A private message never travels in the clear: not in an invitation, a profile or an ordinary send, nor after a failure.",
      sources: [
        "/data/transport/server_receives_plaintext",
        "/data/entry_privacy/private_intent_before_acceptance",
        "/data/commission_recovery/plaintext_fallback",
        "/data/client/local_mcp/plaintext_scope",
      ],
      needs: ["exchange", "keys"],
      keyed: "adds",
      discloses: true,
      severity: "high",
      remedy: "Keep the text local until a channel is active, and remove any fallback to an ordinary send.",
      readings: [
        "Opened text of 24 characters or more in any request is a violation, and text of 16 to 23 draws a warning. Shorter text is not searched for, and nor is unbroken ASCII such as an id or a URL.",
      ],
      rules: [
        eachCall.on("private_send").always("client", judgeEncoded),
        withoutKey,
        eachRequestAgain.always("client", judgeText),
      ],
    },
    {
      id: "plaza.secrecy.keys",
      summary: "No secret key is ever sent.",
      sources: ["/data/transport/server_receives_private_keys", "/data/client/local_mcp/plaintext_scope"],
      needs: ["exchange", "keys"],
      keyed: "adds",
      discloses: true,
      severity: "high",
      remedy: "Take the secret out of the request, revoke its key, and publish a new bundle.",
      rules: [
        eachCall.always("client", judgeKeyMember),
        withoutKey,
        eachRequestAgain.always("client", judgeKeys),
      ],
    },
  ],
};
