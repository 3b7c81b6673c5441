// What the repository records of each contract's content, without the contract's file.
import { contractMembers, type OtherSources } from "../verifier/contracts/common/drift/accounting.js";
import { EDITIONS } from "../verifier/contracts/editions.js";

export function recordOf(contract: string): {
  sources: string[];
  members: string[];
  otherSources: OtherSources;
} {
  const { digests, otherSources } = EDITIONS.find(({ name }) => name === contract)!;
  const sources = Object.keys(digests);
  return { sources, members: contractMembers(sources), otherSources };
}
