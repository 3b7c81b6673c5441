// What the repository records of each contract's content, without the contract's file.
import { EDITIONS } from "../verifier/contracts/editions.js";
import { contractMembers, type Remainder } from "../verifier/core/accounting.js";

export function recordOf(contract: string): { sources: string[]; members: string[]; remainder: Remainder } {
  const { digests, remainder } = EDITIONS.find(({ name }) => name === contract)!;
  const sources = Object.keys(digests);
  return { sources, members: contractMembers(sources), remainder };
}
