// What the repository records of each contract's content, without the contract's file.
import { readFileSync } from "node:fs";
import { contractMembers, type Remainder } from "../verifier/contracts/accounting.js";
import { REMAINDER as happiness } from "../verifier/contracts/happiness/informative.js";
import { REMAINDER as plaza } from "../verifier/contracts/plaza/informative.js";

const REMAINDERS: Readonly<Record<string, Remainder>> = { happiness, plaza };

export function recordOf(contract: string): { sources: string[]; members: string[]; remainder: Remainder } {
  const digests = readFileSync(`verifier/contracts/${contract}/source-digests.json`, "utf8");
  const sources = Object.keys(JSON.parse(digests) as object);
  const remainder = REMAINDERS[contract] ?? { further: {}, informative: {} };
  return { sources, members: contractMembers(sources), remainder };
}
