// Kinds of missing evidence that both contracts meet, worded once so that reports can group by them.
import { lostByRecorder, undecided, type Undecided } from "../../contract.js";

export const HEADERS_LOST: Undecided = lostByRecorder(
  "The recorder may have removed or masked headers.",
  "Export the capture with its headers intact.",
);

export const STATE_UNSEEN: Undecided = undecided(
  "State from outside the capture could explain what was seen.",
  "Declare a capture that holds all of the service's traffic from an empty start.",
  "--complete",
);

export const SERVER_CLOCK_UNKNOWN: Undecided = lostByRecorder(
  "Nothing in the input gives the server's time.",
  "Keep the replies' Date headers, or give the time of a bare document with --at.",
);

export function unlocated(what: string): Undecided {
  return undecided(
    `${what} could not be located in the reply.`,
    "Compare the reply with the clause yourself; a profile's pointers can settle some members.",
  );
}
