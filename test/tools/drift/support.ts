import { digestSources } from "../../../verifier/contracts/common/drift/compare.js";
import { readCopy, type Copy } from "../../../verifier/contracts/common/drift/copy.js";

export const LIBRARY = {
  kind: "library",
  text: "# Loans\n\nA loan lasts a week.\n\nIt renews once.\n\n- Books\n- Maps\n\n# Fines\n\nA late day costs a coin.\n",
  limits: { loans: 3, home: "https://library.example/desk" },
  forms: [
    { name: "borrow", fields: ["card", "item"] },
    { name: "return", fields: ["item"] },
  ],
};

const clause = (id, ...sources) => ({ id, sources, summary: id, party: "server" as const, unobservable: id });

export const EDITION = {
  name: "library",
  title: "Library",
  origin: "https://library.example",
  digests: digestSources(LIBRARY),
  isMarked: (document) => document.kind === "library",
  clauses: [
    clause("length", "/text#loans/1"),
    clause("renewal", "/text#loans/2"),
    clause("fine", "/text#fines/1"),
    clause("limits", "/limits"),
    clause("return", "/forms/1"),
  ],
  otherSources: { further: { length: ["/text#loans/4"] }, informative: { "It is a label.": ["/kind"] } },
};

export function edited(edit: (contract) => unknown, original: object = LIBRARY): string {
  const contract = structuredClone(original);
  edit(contract);
  return JSON.stringify(contract);
}

export const reworded = (from, to) => (contract) => (contract.text = contract.text.replace(from, to));

export const copyWith = (edit) => readCopy(edited(edit), [EDITION]) as Copy;
