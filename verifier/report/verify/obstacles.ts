// What must be the same before a second audit can say anything about the first.
import { VERSION } from "../../base/version.js";
import { CONTRACTS } from "../../contracts/index.js";
import type { Terms } from "../gate.js";
import type { Attestation } from "../signing/index.js";
import type { InputCheck } from "./inputs.js";

export interface Obstacle {
  readonly what: "input" | "version" | "contract" | "profile" | "policy" | "baseline";
  readonly message: string;
}

export interface AtHand extends Terms {
  readonly inputs: readonly InputCheck[];
  readonly profile: { readonly sha256: string } | undefined;
}

function short(sha256: string | undefined): string {
  return sha256 === undefined ? "none" : `sha256 ${sha256.slice(0, 12)}`;
}

function compareFile(what: Obstacle["what"], used?: string, given?: string): Obstacle[] {
  if (used === given) return [];
  if (used === undefined)
    return [{ what, message: `The report was made without a ${what}: leave out --${what}.` }];
  const remedy =
    given === undefined ? `give it with --${what}` : `the one given is another (${short(given)})`;
  return [{ what, message: `The report was made with a ${what} (${short(used)}): ${remedy}.` }];
}

function compareTool({ tool, contracts }: Attestation["report"]): Obstacle[] {
  const obstacles: Obstacle[] = [];
  if (tool.version !== VERSION) {
    const message = `The report was made by wireproof ${tool.version}, and this is version ${VERSION}.`;
    obstacles.push({ what: "version", message });
  }
  for (const name of new Set([...contracts, ...CONTRACTS].map((contract) => contract.name))) {
    const [used, own] = [contracts, CONTRACTS].map((list) => list.find((each) => each.name === name)?.sha256);
    const message = `The report used another ${name} contract (${short(used)}) than this wireproof has (${short(own)}).`;
    if (used !== own) obstacles.push({ what: "contract", message });
  }
  return obstacles;
}

export function obstaclesTo(
  { report, gate }: Attestation,
  { inputs, profile, policy, baseline }: AtHand,
): Obstacle[] {
  return [
    ...compareTool(report),
    ...inputs
      .filter(({ status }) => status === "not-given")
      .map(({ name }): Obstacle => ({ what: "input", message: `The input ${name} was not given.` })),
    ...compareFile("profile", report.options.profile_sha256, profile?.sha256),
    ...compareFile("policy", gate.policy?.sha256, policy?.sha256),
    ...compareFile("baseline", gate.baseline?.sha256, baseline?.sha256),
  ];
}
