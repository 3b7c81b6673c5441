import { withHomes } from "../../core/contract.js";
import { Router } from "../../core/router.js";
import type { Subject, Working } from "../../core/step.js";
import { recordedOptions, settingsOf, type AuditOptions } from "../../audit-options.js";
import type { Input } from "../../formats/exchange.js";
import { inputError } from "../../formats/input-error.js";
import { withInputs } from "../../formats/input.js";
import { CONTRACTS } from "../../contracts/index.js";
import type { Settings } from "../../contracts/settings.js";
import { fast } from "../../crypto/fast.js";
import { secretFinder } from "./hide-leaks.js";
import { compare } from "./compare.js";
import { placeSteps, showStep, type Inspection } from "./inspection.js";
import { readMine } from "./mine.js";
import { itemAt, routeItem, sharesOrigin, unmatchedError, type AnyRouter } from "./select.js";

/** The first input holds what to inspect. Any others only lend it context. */
export interface InspectOptions extends Pick<
  AuditOptions,
  "inputs" | "keys" | "seed" | "profile" | "origins" | "as"
> {
  readonly exchange?: number | undefined;
  /** The path of the user's own bytes. */
  readonly mine?: string | undefined;
  readonly step?: string | undefined;
  readonly showSecrets?: boolean | undefined;
}

async function workOut(
  inputs: readonly Input[],
  router: AnyRouter<Settings>,
  settings: Settings,
  options: InspectOptions,
): Promise<Working & { contract: string; target: Subject }> {
  const first = inputs[0] as Input;
  const item = await itemAt(first, options.exchange);
  if (options.as !== undefined && item.type === "exchange")
    throw inputError(first.name, undefined, "is a capture, and --as is for a bare document", "usage");
  const routed = routeItem(router, item, options.as);
  if (!routed) throw unmatchedError(first.name, item, router.familiar());
  const { entry, subject } = routed;
  const inspector = await entry.contract.inspector(fast, settings);
  for (const input of inspector.observe ? inputs : []) {
    for await (const items of input.read()) {
      for (const each of items) {
        const other = routeItem(router, each, input === first ? options.as : undefined);
        if (other?.entry === entry && sharesOrigin(each, item)) inspector.observe?.(other.subject);
      }
    }
  }
  return { ...(await inspector.workOut(subject)), contract: entry.contract.name, target: subject };
}

export async function inspect(options: InspectOptions): Promise<Inspection> {
  const { origins } = recordedOptions(options);
  const settings = await settingsOf(options);
  const readings = options.mine === undefined ? undefined : readMine(options.mine);
  const { keys } = settings;
  const router = new Router(withHomes(CONTRACTS, settings, origins));
  return withInputs(options.inputs, async (inputs) => {
    const working = await workOut(inputs, router, settings, options);
    const { contract, subject, target } = working;
    const secrets = [...keys.seeds, ...keys.checkinKeys.values(), ...keys.x25519];
    const discretion = {
      showSecrets: options.showSecrets ?? false,
      holdsSecret: secretFinder(secrets, working, target),
    };
    const steps = placeSteps(working.sections, discretion);
    return {
      format: "wireproof.inspection/1",
      input: (inputs[0] as Input).name,
      ...(target.type === "exchange" && { exchange: target.at.exchange, status: target.reply?.status }),
      line: target.at.line,
      contract,
      subject,
      steps: steps.map((step) => showStep(step, discretion)),
      mine: readings && compare(steps, readings, options.step, discretion),
    };
  });
}
