import { WireproofError } from "../../../base/errors.js";
import { fast } from "../../../crypto/fast.js";
import { readOwnSettings, type ProfileSource } from "../../../settings/index.js";
import type { PlazaProfile } from "../../../settings/profile.schema.js";
import type { Permit, Plan, Task } from "../../common/probe.js";
import { SIGNED_KINDS } from "../constructions/artifacts.js";
import { ENDPOINT } from "../constructions/constants.js";
import { Transcripts } from "../constructions/transcripts.js";
import { SETTINGS } from "../settings.js";
import { loadAccounts, type AccountsSource } from "./accounts.js";
import { Friends } from "./friends.js";
import { converse, expireKey, overfillPage, receiveBadly, renewChannel, sendBadly } from "./messages.js";
import {
  acceptBadly,
  closeInUse,
  intrude,
  offerBadly,
  publishBadly,
  publishKeys,
  revokeInUse,
  sendPlaintext,
  tamperWithKey,
} from "./negotiation.js";
import { demandFreeConnection, fetchDownloads, reachRelay, readBadly, readContract } from "./reads.js";
import { Relay } from "./relay.js";

interface PlazaProbeOptions {
  /** The relay's origin, or its endpoint. */
  readonly url: URL;
  readonly accounts: AccountsSource;
  readonly profile?: ProfileSource | undefined;
  readonly allowWrites?: boolean | undefined;
}

type Steps = readonly (readonly [title: string, run: (friends: Friends) => Promise<void>])[];

const READS: Steps = [
  ["Read capabilities, status and plan as each friend", reachRelay],
  ["Read the contract", readContract],
  ["Send malformed and anonymous reads", readBadly],
  ["Fetch the downloads and their checksums", fetchDownloads],
];

/** Each opens a channel of its own, so that one fault does not hide the next. */
const WRITES: Steps = [
  ["Make sure that the friendship has no channel", demandFreeConnection],
  ["Publish a key for each friend", publishKeys],
  ["Publish bad bundles", publishBadly],
  ["Replace and revoke a key wrongly", tamperWithKey],
  ["Send, retry, page through and acknowledge messages", converse],
  ["Make bad offers, and accept a closed one", offerBadly],
  ["Make bad acceptances, and offer over a live channel", acceptBadly],
  ["Send bad envelopes", sendBadly],
  ["Read and acknowledge wrongly", receiveBadly],
  ["Use the friendship as a stranger", intrude],
  ["Send plaintext after the lock", sendPlaintext],
  ["Close a channel, then use it", closeInUse],
  ["Revoke a key, then use it", revokeInUse],
  ["Wait for a channel to expire, then renew it", renewChannel],
  ["Wait for a key to expire, then use it", expireKey],
  // Last, since it may use up a message budget.
  ["Send more messages than a default page holds", overfillPage],
];

const WRITING =
  "publish keys, send messages whose ciphertext cannot be deleted, and make a first acceptance, " +
  "which locks the friendship to ciphertext for good";

function endpointOf({ origin, pathname }: URL): URL {
  const path = pathname.replace(/\/+$/, "");
  if (path === "" || path === ENDPOINT) return new URL(ENDPOINT, origin);
  throw new WireproofError("usage", `the URL must be the relay's origin, or that followed by ${ENDPOINT}`);
}

function transcriptsOf(profile: PlazaProfile): Transcripts {
  if (profile.client === "history-reader")
    throw new WireproofError(
      "usage",
      "the probe sends messages, so the profile must not say `client: history-reader`",
    );
  const transcripts = new Transcripts(fast, profile);
  const missing = SIGNED_KINDS.filter((kind) => !transcripts.has(kind));
  if (missing.length === 0) return transcripts;
  throw new WireproofError(
    "usage",
    `the probe signs with the relay's layouts, and --profile gives none for ${missing.join(", ")}; ` +
      "write them under plaza.layouts, or get them with `wireproof profile learn`",
  );
}

export async function plazaPlan(options: PlazaProbeOptions): Promise<Plan> {
  const { url, allowWrites = false } = options;
  const accounts = await loadAccounts(options.accounts);
  const { profile } = await readOwnSettings(SETTINGS, { profile: options.profile });
  const [endpoint, transcripts] = [endpointOf(url), transcriptsOf(profile)];
  const writes: Permit = { flag: "--allow-writes", effect: WRITING, given: allowWrites, essential: true };
  let friends: Friends | undefined;
  const stepsOf = (steps: Steps, needs: Permit[]): Task[] =>
    steps.map(([title, run]) => ({
      title,
      needs,
      run: (prober) =>
        run(
          (friends ??= new Friends(new Relay(prober, endpoint, transcripts.profile), transcripts, accounts)),
        ),
    }));
  const [one, other] = accounts.visitors;
  return {
    contract: "plaza",
    origins: [endpoint.origin],
    preamble: [`As the visitors ${one.visitor_id} and ${other.visitor_id}, with throwaway keys.`],
    steps: [...stepsOf(READS, []), ...stepsOf(WRITES, [writes])],
  };
}
