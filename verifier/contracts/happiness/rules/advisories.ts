// A report may travel further than its capture, so no finding here shows a value, a length or a count of
// answers. Nor may its wording vary with one.
import type { Topic } from "../../../core/clause.js";
import { CONTROL_ADVISORIES } from "./advisories-control.js";
import { CROWD_ADVISORIES } from "./advisories-crowd.js";
import { LEAK_ADVISORIES } from "./advisories-leaks.js";
import { SIGNATURE_ADVISORIES } from "./advisories-signatures.js";

export const advisories: Topic = {
  name: "advisories",
  clauses: [...LEAK_ADVISORIES, ...CROWD_ADVISORIES, ...CONTROL_ADVISORIES, ...SIGNATURE_ADVISORIES],
};
