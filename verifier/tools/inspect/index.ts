// Finds the exchange or document to inspect, and the traffic around it.
import { recordedOptions, settingsOf, type AuditOptions } from "../../audit-options.js";
import { withHomes, type Placed, type SettingsByContract } from "../../core/contract.js";
import type { Derivation, Subject } from "../../core/inspector.js";
import { Router, type Match } from "../../core/router.js";
import { isBrowsers, type CaptureItem, type Input } from "../../formats/exchange.js";
import { inputError } from "../../formats/input-error.js";
import { withInputs } from "../../formats/input.js";
import { compare, readMine } from "./compare.js";
import { placeSteps, secretFinder, showStep, type Inspection } from "./inspection.js";

/** The input is sound, and holds nothing that these options can inspect. */
function misuse({ name }: Input, cause: string): Error {
  return inputError(name, cause, undefined, "usage");
}

/** Without a number, the input's only item. */
async function itemAt(input: Input, wanted: number | undefined): Promise<CaptureItem> {
  const batches = input.read();
  let found: CaptureItem | undefined;
  let next = await batches.next();
  for (; !next.done; next = await batches.next())
    found ??= next.value.find(({ at }) => at.exchange === (wanted ?? 1));

  const { entries, cutShort } = next.value;
  if (entries === 0) throw misuse(input, "holds no exchange");
  if (wanted === undefined && entries > 1)
    throw misuse(
      input,
      `holds ${entries} exchanges; choose one with --exchange N, as an audit's findings number them`,
    );
  if (found) return found;
  if (wanted !== undefined && wanted > entries)
    throw misuse(
      input,
      `has no exchange ${wanted}; ${cutShort ? "it is cut short after" : "its last is"} ${entries}`,
    );
  throw misuse(input, `exchange ${wanted ?? 1} is no HTTP request with a usable URL, method and time`);
}

function routeItem(
  router: Router<Placed>,
  item: CaptureItem,
  declaredKind: string | undefined,
  wanted?: Placed,
): { entry: Placed; subject: Subject } | undefined {
  if (item.type === "exchange") {
    // Whoever names a plug-in wants its steps, where a built-in contract has the exchange too.
    const matches = router.routeAll(item);
    const isWanted = ({ entry }: Match<Placed>): boolean =>
      wanted ? entry === wanted : !!(entry.contract.isPlugin && entry.contract.inspector);
    const match = matches.find(isWanted) ?? matches[0];
    return match && { entry: match.entry, subject: match.exchange };
  }
  const routed = router.routeDocument(item, declaredKind);
  return routed && { entry: routed.entry, subject: { ...item, kind: routed.kind } };
}

function whyUnmatched(item: CaptureItem, [familiar]: readonly string[]): string {
  if (item.type === "document")
    return "is one JSON document with no known marker; name its kind with --as KIND (--as help lists them)";
  const why = familiar ? `is at another origin; add --origin ${familiar}` : "belongs to no contract";
  return `exchange ${item.at.exchange} ${why}`;
}

/** State is kept per origin, as in an audit. A document names none, so it goes with any. */
function sharesOrigin(one: CaptureItem, other: CaptureItem): boolean {
  return one.type === "document" || other.type === "document" || one.origin === other.origin;
}

/** The first input holds what to inspect. Any others only lend it context. */
interface InspectOptions extends Pick<
  AuditOptions,
  "inputs" | "plugins" | "keys" | "seed" | "profile" | "origins" | "as" | "tlsKeys" | "map"
> {
  readonly exchange?: number | undefined;
  /** The path of the user's own bytes. */
  readonly mine?: string | undefined;
  readonly step?: string | undefined;
  readonly showSecrets?: boolean | undefined;
}

async function workOut(
  inputs: readonly Input[],
  router: Router<Placed>,
  settings: SettingsByContract,
  options: InspectOptions,
): Promise<Derivation & { contract: string; target: Subject }> {
  const first = inputs[0] as Input;
  const item = await itemAt(first, options.exchange);
  if (options.as !== undefined && item.type === "exchange")
    throw misuse(first, "is a capture, and --as is for a bare document");
  const routed = routeItem(router, item, options.as);
  if (!routed) throw misuse(first, whyUnmatched(item, router.familiar()));
  const { entry, subject } = routed;
  const { name, isPlugin } = entry.contract;
  const inspector = await entry.contract.inspector?.(settings[name]!.settings, settings[name]!.keys);
  if (!inspector)
    throw misuse(
      first,
      `exchange ${item.at.exchange} belongs to the plug-in ${name}, which has no inspector`,
    );
  for (const input of inspector.observe ? inputs : []) {
    for await (const items of input.read()) {
      for (const each of items) {
        if (each.type === "exchange" && isBrowsers(each)) continue;
        const other = routeItem(router, each, input === first ? options.as : undefined, entry);
        // A plug-in's keys may be served anywhere.
        if (other?.entry === entry && (isPlugin || sharesOrigin(each, item)))
          inspector.observe?.(other.subject);
      }
    }
  }
  return { ...(await inspector.workOut(subject)), contract: name, target: subject };
}

export async function inspect(options: InspectOptions): Promise<Inspection> {
  const { contracts, settings, secrets } = await settingsOf(options);
  const { origins } = recordedOptions(options, contracts);
  const readings = options.mine === undefined ? undefined : readMine(options.mine);
  const router = new Router(withHomes(contracts, settings, origins));
  return withInputs(options, async (inputs) => {
    const derivation = await workOut(inputs, router, settings, options);
    const { contract, subject, target } = derivation;
    const discretion = {
      showSecrets: options.showSecrets ?? false,
      holdsSecret: secretFinder(secrets, derivation, target),
    };
    const steps = placeSteps(derivation.sections, discretion);
    return {
      format: "wireproof.inspection/1",
      input: (inputs[0] as Input).name,
      ...(target.type === "exchange" && { exchange: target.at.exchange, status: target.reply?.status }),
      line: target.at.line,
      locator: target.at.locator,
      contract,
      subject,
      steps: steps.map((step) => showStep(step, discretion)),
      mine: readings && compare(steps, readings, options.step, discretion),
    };
  });
}
