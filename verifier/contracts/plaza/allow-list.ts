import type { AllowList } from "../../contract.js";
import { ANY, LABEL, SHA256 } from "../common/forms.js";

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
/** The members of the ten requests. A malformed value is evidence, so any value stays. */
const DEFINED =
  /^(protocol|suite|origin|kty|crv|x|ciphertext|(proof_)?signature|request_key|round_no|after_seq|limit|(created|sent|expires)_at|(visitor|device|connection|channel|message|sender|recipient|((peer|sender|recipient)_)?key)_id)$/;

export const ALLOW_LIST: AllowList = {
  headers: [],
  forms: [/^(agent-plaza-e2ee\/\d+|current_agent|peer_agent|renew_current|Ed25519|X25519)$/],
  parameters: [[/^(section|lang|operation)$/, LABEL]],
  members: [
    [DEFINED, ANY],
    [/^(operations?|action)$/, LABEL],
    [/(^|_)ids?$|[a-z]Ids?$|^requestKey$/, UUID],
  ],
  replyMembers: [
    [/^next_after_seq$|fingerprint$/i, ANY],
    [/visitor|sender|recipient|peer|initiator|participant|channel|connection|message|pins/i, UUID],
    [/sig|proof|offer|accept|ack|consent/i, /^[\w-]{86}$/],
    [/digest|sha|hash|checksum|fingerprint|fp$|pins/i, SHA256],
    // A sequence may have any name.
    [ANY, /^-?\d{1,20}$/],
    [/code$|state$|^(err|errors?|reason|type|kind|name|title|status|outcome|result|decision_maker)$/i, LABEL],
    [ANY, /^(PRIVATE|COMMISSION|PEER|RECEPTION)(_[A-Z]+)+$/],
  ],
  // Private text is looked for in ordinary chat, where it may be part of a longer message.
  prose: [[/^(plain_?text|clear_?text|text|body|content|message|preview|summary|subject)$/i, ANY]],
  replyProse: [[ANY, /current_agent|peer_agent|renew_current/]],
  signedMembers: [DEFINED],
  documents: [/^\/api\/agent-connect\?(.*&)?section=/, /^\/sdk\//],
};
