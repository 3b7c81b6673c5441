import { usageError } from "../../../base/errors.js";
import { fast } from "../../../crypto/fast.js";
import { readOwnSettings, type ProfileSource } from "../../../settings/index.js";
import type { Permit, Plan, Prober, Step, Task } from "../../common/probe.js";
import { SIGNED_KINDS } from "../constructions/artifacts.js";
import { ENDPOINT } from "../constructions/constants.js";
import { Transcripts } from "../constructions/transcripts.js";
import { SETTINGS } from "../settings.js";
import type { Call } from "../wire/call.js";
import { loadAccounts, type AccountsSource } from "./accounts.js";
import { ACTIONS, type Act } from "./actions.js";
import { Friends, type Memory } from "./friends.js";
import { Player } from "./player.js";
import { demandFreeConnection, fetchDownloads, reachRelay, readBadly, readContract } from "./reads.js";
import { Relay, required, vital, type Timing } from "./relay.js";
import { sequencesOf } from "./sequences.js";

interface PlazaProbeOptions {
  /** The relay's origin, or its endpoint. */
  readonly url: URL;
  readonly accounts: AccountsSource;
  readonly profile?: ProfileSource | undefined;
  readonly allowWrites?: boolean | undefined;
}

type Steps = readonly (readonly [
  name: string,
  title: string,
  run: (friends: Friends) => Promise<void>,
  always?: true,
])[];

const OPENING_SUSPECTS = "that both plans are live, and the profile's offer, acceptance and digest layouts";
const KEPT_PINS =
  "whether the relay keeps the pins of an earlier channel: the probe's keys are new, so such a relay needs " +
  "a fresh friendship for each run";

/** One good signature of each kind confirms the layouts, and shows the audit whose each token is. */
async function converse(friends: Friends): Promise<void> {
  const { keys, channels, messages } = new Player(friends);
  for (const key of ["ann", "ben"])
    await vital(keys.device(key), "each visitor_id, and the profile's origin and key_proof layout");
  await vital(
    channels.accept({}),
    friends.wasUsedBefore ? `${KEPT_PINS}. If it does not, check ${OPENING_SUSPECTS}` : OPENING_SUSPECTS,
  );
  for (const as of ["ann", "ben"] as const) {
    await vital(messages.send({ as }), "that the round is open, and the profile's envelope layouts");
    await messages.receive({ as: as === "ann" ? "ben" : "ann" });
    required((await messages.ack({})) as Call);
  }
  await channels.close({});
}

const READS: Steps = [
  ["status", "Read capabilities, status and plan as each friend", reachRelay, true],
  ["contract", "Read the contract", readContract],
  ["bad-reads", "Send malformed and anonymous reads", readBadly],
  ["downloads", "Fetch the downloads and their checksums", fetchDownloads],
];

const WRITES: Steps = [
  ["vacancy", "Make sure that the friendship has no channel", demandFreeConnection, true],
  ["conversation", "Publish keys, open a channel, and send a message each way", converse, true],
];

const WRITING =
  "publish keys, send messages whose ciphertext cannot be deleted, and make a first acceptance, " +
  "which locks the friendship to ciphertext for good";

function endpointOf({ origin, pathname }: URL): URL {
  const path = pathname.replace(/\/+$/, "");
  if (path === "" || path === ENDPOINT) return new URL(ENDPOINT, origin);
  throw usageError(`the URL must be the relay's origin, or that followed by ${ENDPOINT}`);
}

function demandLayouts(transcripts: Transcripts): void {
  if (transcripts.profile.client === "history-reader")
    throw usageError("the probe sends messages, so the profile must not say `client: history-reader`");
  const missing = SIGNED_KINDS.filter((kind) => !transcripts.has(kind));
  if (missing.length === 0) return;
  throw usageError(
    `the probe signs with the relay's layouts, and --profile gives none for ${missing.join(", ")}; ` +
      "write them under plaza.layouts, or get them with `wireproof profile learn`",
  );
}

export async function plazaPlan(options: PlazaProbeOptions): Promise<Plan> {
  const { url, allowWrites = false } = options;
  const accounts = await loadAccounts(options.accounts);
  const { profile } = await readOwnSettings(SETTINGS, { profile: options.profile });
  const [endpoint, transcripts] = [endpointOf(url), new Transcripts(fast, profile)];
  if (allowWrites) demandLayouts(transcripts);
  const writes: Permit = { flag: "--allow-writes", effect: WRITING, given: allowWrites, essential: true };
  const timing: Timing = { latenciesMs: [] };
  const memory: Memory = { usualKeys: new Map(), revoked: new Set() };
  const friendsOf = (prober: Prober): Friends =>
    new Friends(new Relay(prober, endpoint, profile, timing), transcripts, memory, accounts);
  let friends: Friends | undefined;
  const stepsOf = (steps: Steps, needs: Permit[]): Task[] =>
    steps.map(([name, title, run, always = false]) => ({
      name,
      title,
      always,
      needs,
      run: (prober) => run((friends ??= friendsOf(prober))),
    }));
  const knowsPlaintext = !!profile.plaintext_operations?.length;

  function forbids(step: Step): string | undefined {
    if (step.do === "chat" && !knowsPlaintext) return "the profile names no plaintext_operations";
    const needsStranger = [step["as"], step["key"], step["peer"], step["signer"]].some((name) =>
      String(name).startsWith("cyd"),
    );
    return needsStranger && !accounts.stranger ? "the accounts file has no stranger" : undefined;
  }

  const [one, other] = accounts.visitors;
  return {
    contract: "plaza",
    origins: [endpoint.origin],
    preamble: [`As the visitors ${one.visitor_id} and ${other.visitor_id}, with throwaway keys.`],
    steps: [...stepsOf(READS, []), ...stepsOf(WRITES, [writes])],
    model: {
      needs: [writes],
      actions: ACTIONS,
      sequences: (dice) => sequencesOf(dice, knowsPlaintext),
      forbids,
      player(prober) {
        const player = new Player(friendsOf(prober));
        return (step) => player.play(step as Act);
      },
    },
  };
}
