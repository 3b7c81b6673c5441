import { usageError } from "../../../base/errors.js";
import { fast } from "../../../crypto/fast.js";
import { readOwnSettings, type KeysSource, type ProfileSource } from "../../../settings/index.js";
import type { Model, Permit, Plan, Prober, Step, Task } from "../../common/probe.js";
import { addressOf } from "../constructions/address.js";
import { SETTINGS, type Keys } from "../settings.js";
import { DISCOVERY_PATH, FEEDBACK_PATH } from "../wire/routes.js";
import * as account from "./account.js";
import { ACTIONS, NAMES, type Action } from "./actions.js";
import { Agent, type Callers } from "./agent.js";
import * as checkins from "./checkins.js";
import { sendFeedback } from "./feedback.js";
import { Player } from "./player.js";
import * as reads from "./reads.js";
import { sequencesOf } from "./sequences.js";
import { Service } from "./service.js";

interface HappinessProbeOptions {
  readonly url: URL;
  readonly keys?: KeysSource | undefined;
  readonly profile?: ProfileSource | undefined;
  readonly allowWrites?: boolean | undefined;
  readonly allowAggregate?: boolean | undefined;
  /** Where feedback may be sent. */
  readonly apex?: URL | undefined;
}

/** Signatures cover the contract's own paths, so a service cannot lie under a prefix. */
function originOf(url: URL, what: string, knownPath: string): string {
  if (url.pathname === "/" || url.pathname === knownPath) return url.origin;
  throw usageError(`${what} must be an origin with no path, such as ${url.origin}`);
}

function seedsOf({ seeds }: Keys, { keys, allowAggregate }: HappinessProbeOptions): Uint8Array[] {
  if (keys === undefined) return [];
  if (allowAggregate) throw usageError("--allow-aggregate needs consent changes, which --keys rules out");
  if (seeds.length === 0) throw usageError("--keys holds no seeds, and a probe must sign");
  return [...new Map(seeds.map((seed) => [fast.sha256Hex(seed), seed])).values()].slice(0, 2);
}

function permitsOf(
  { allowWrites, allowAggregate, apex }: HappinessProbeOptions,
  ownsAccounts: boolean,
): [Permit, Permit, Permit] {
  const writes = ownsAccounts
    ? "create private check-ins and consent records as throwaway identities, and delete them"
    : "create private check-ins, and delete those alone";
  return [
    { flag: "--allow-writes", effect: writes, given: allowWrites === true, essential: true },
    {
      flag: "--allow-aggregate",
      effect:
        "add three made-up agents to this week's public aggregate for a moment; a copy fetched meanwhile cannot be recalled",
      given: allowAggregate === true,
    },
    {
      flag: "--allow-feedback APEX_URL",
      effect: "file a test report that the app's owner can read, and withdraw it; it cannot be deleted",
      given: apex !== undefined,
    },
  ];
}

const WITH_KEYS = "with --keys, no consent is changed and no account emptied";

function forbids(step: Step, seeds: number, allowAggregate: boolean): string | undefined {
  const { do: action, as = "ann", projection, flaw } = step as Action;
  if (seeds === 0) return action === "aggregate" && !allowAggregate ? "needs --allow-aggregate" : undefined;
  if (["consent", "wipe", "aggregate"].includes(action)) return WITH_KEYS;
  if (projection || flaw?.startsWith("projection")) return "with --keys, no projection is sent";
  return NAMES.indexOf(as) < seeds ? undefined : "it needs more seeds than --keys gives";
}

export async function happinessPlan(options: HappinessProbeOptions): Promise<Plan> {
  const tenant = originOf(options.url, "URL", DISCOVERY_PATH);
  const apex = options.apex && originOf(options.apex, "--allow-feedback", FEEDBACK_PATH);
  const { keys, profile } = await readOwnSettings(SETTINGS, options);
  const seeds = seedsOf(keys, options);
  const [writes, aggregate, feedback] = permitsOf(options, seeds.length === 0);
  const unlessKeys = seeds.length > 0 ? WITH_KEYS : undefined;
  const unlessShared = apex === tenant ? "this origin is the apex too" : undefined;

  let callers: Callers | undefined;
  function callersFor(prober: Prober): Callers {
    const service = new Service(prober, tenant, { crypto: fast, profile, at: undefined });
    return { service, first: new Agent(service, seeds[0]), second: new Agent(service, seeds[1]) };
  }
  function step(
    [name, title]: [string, string],
    run: (callers: Callers) => Promise<void>,
    needs: Permit[] = [],
    omitted?: string,
  ): Task {
    return { name, title, needs, omitted, run: (prober) => run((callers ??= callersFor(prober))) };
  }

  const allowAggregate = aggregate.given;
  const isAllowed = (each: Step): boolean => seeds.length === 0 || !forbids(each, seeds.length, false);
  const model: Model = {
    needs: [writes],
    actions: ACTIONS,
    sequences: (dice) => sequencesOf(dice, isAllowed),
    forbids: (each) => forbids(each, seeds.length, allowAggregate),
    player(prober) {
      const player = new Player((callers ??= callersFor(prober)).service, seeds, allowAggregate);
      return (each) => player.play(each as Action);
    },
  };

  const addresses = seeds.map((seed) => addressOf(fast, fast.ed25519PublicKey(seed)));
  return {
    contract: "happiness",
    origins: [...new Set([tenant, apex ?? tenant])],
    roles: unlessShared ? {} : { [tenant]: "tenant", ...(apex && { [apex]: "apex" }) },
    preamble: [`It signs as ${[...addresses, "throwaway identities"].join(" and ")}.`],
    model,
    steps: [
      { ...step(["discovery", "Read discovery and the public files"], reads.readPublicPages), always: true },
      step(["weeks", "Read four weeks' aggregates"], reads.readAggregates),
      { ...step(["signed-reads", "List and export, signed"], reads.readSigned), always: true },
      step(["forged-reads", "Read with missing, forged and replayed signatures"], reads.readBadlySigned),
      step(["gate", "Try the intake gate as strangers"], checkins.tryTheGate, [writes]),
      step(["check-in", "Check in, replay, and reuse the id"], checkins.createAndReplay, [writes]),
      step(
        ["bad-envelopes", "Submit malformed, oversize and mistimed envelopes"],
        checkins.submitBadEnvelopes,
        [writes],
      ),
      step(["forged-writes", "Write with missing and broken signatures"], checkins.writeBadlySigned, [
        writes,
      ]),
      step(["pages", "Page through the list and the export"], checkins.pageThrough, [writes]),
      step(["delete", "Delete a check-in, as another caller and twice"], checkins.deleteOne, [writes]),
      step(
        ["tenant-feedback", "Post an empty body to the tenant's feedback route"],
        checkins.postFeedbackToTenant,
        [writes],
        unlessShared,
      ),
      step(
        ["consent", "Give and revoke consent, with no projection"],
        account.changeConsent,
        [writes],
        unlessKeys,
      ),
      step(
        ["delete-all", "Delete everything, with wrong and right confirmations"],
        account.deleteEverything,
        [writes],
        unlessKeys,
      ),
      step(
        ["cohort", "Contribute to the public aggregate"],
        account.buildCohort,
        [writes, aggregate],
        unlessKeys,
      ),
      step(
        ["feedback", "Send, read and withdraw feedback"],
        (callers) => sendFeedback(callers, apex as string),
        [writes, feedback],
      ),
      step(["discovery-again", "Read discovery again"], reads.readDiscoveryAgain),
    ],
  };
}
