// The usual kinds of missing evidence, worded once so that reports can group by them.
import { lostByRecorder, undecided, type Undecided } from "./outcome.js";

function bodyLost(reason: string, remedy: string): Undecided {
  return { ...lostByRecorder(reason, remedy), lacksBody: true };
}

export const REQUEST_BODY_LOST: Undecided = bodyLost(
  "The recorder dropped or changed a request body.",
  "Record again with a tool that keeps every body byte for byte.",
);

export const REPLY_BODY_LOST: Undecided = bodyLost(
  "The recorder dropped or changed a reply body.",
  "Record again with response content included.",
);

/** In place of those two, where recording again would not help. */
export const BODY_UNREAD: Undecided = undecided(
  "A body is past the limits on size, so it was left unread.",
  "Read that body yourself, or record the request again with a smaller page or payload.",
);

export const ANSWER_UNCLEAR: Undecided = undecided(
  "A bad request got no answer, or was refused for some other reason.",
  "Send it again, with nothing else wrong, and record the reply.",
);

export const KEY_MISSING: Undecided = undecided(
  "No key was given for the encrypted content.",
  "Give the agents' keys.",
  "--keys FILE",
);

/** In place of `KEY_MISSING`, where no keys file could help. */
export const PROBE_KEY_GONE: Undecided = undecided(
  "The probe encrypted this itself, and keeps no throwaway key.",
  "To check a client's encryption, record that client and audit it with its keys.",
);
