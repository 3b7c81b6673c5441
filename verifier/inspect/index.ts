import type { ReportOptions } from "../../reports/report.schema.js";
import { declaredOrigins } from "../audit/engine.js";
import { Router } from "../audit/router.js";
import type { Subject, Working } from "../audit/step.js";
import { recordedOptions, type AuditOptions } from "../audit-options.js";
import type { Input } from "../capture/exchange.js";
import { inputError } from "../capture/input-error.js";
import { openInput } from "../capture/input.js";
import { CONTRACTS } from "../contracts/index.js";
import type { Settings } from "../contracts/settings.js";
import { fast } from "../crypto/fast.js";
import { secretFinder } from "../kit/hide-leaks.js";
import { loadKeys } from "../settings/keys.js";
import { loadProfile } from "../settings/profile.js";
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

function routerFor(settings: Settings, recorded: Pick<ReportOptions, "origins">): AnyRouter<Settings> {
  return new Router(
    CONTRACTS.map((contract) => {
      const declared = declaredOrigins(contract.name, recorded);
      return { contract, origins: new Set([...contract.origins(settings), ...declared]) };
    }),
  );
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
  if (!routed) throw unmatchedError(first.name, item, router.hints());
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
  const recorded = recordedOptions(options);
  const keys = await loadKeys(options.keys, options.seed);
  const profile = options.profile === undefined ? {} : (await loadProfile(options.profile)).profile;
  const readings = options.mine === undefined ? undefined : readMine(options.mine);
  const settings = { keys, profile };
  const inputs = options.inputs.map((source, index) => openInput(source, index));
  try {
    const working = await workOut(inputs, routerFor(settings, recorded), settings, options);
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
  } finally {
    await Promise.all(inputs.map((input) => input.close()));
  }
}
