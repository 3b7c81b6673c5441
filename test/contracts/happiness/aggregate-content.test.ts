import { contribute } from "../../../fixtures/happiness/faults/scenes.js";
import { edited } from "../edges.js";
import { edge } from "./edge.js";

const TAG = "FtALVy0b9acJioKrhrh7sQ";

async function publishing(s, members) {
  for (const agent of [s.ada, s.ben, s.cyd]) await contribute(agent);
  edited(await s.entry(s.ada.aggregate()), (body) => Object.assign(body, members));
  s.inputs = [s.entries.slice(-1)];
}

const content = (title, ...cases) => edge(title, "aggregate.content server", publishing, ...cases);

content(
  "handles are told from the word",
  [{ handles: ["ada"] }, "violation: handles"],
  [{ top: { userName: "ada" } }, "violation: handles"],
  [{ participants: ["ada", "ben"] }, "violation: handles"],
  [{ thanks: ["@ada"] }, "violation: handles"],
  [{ crew: ["ada", "ben"] }, "warning"],
  [{ handles: [] }, "pass"],
  [{ handles: "omitted" }, "pass"],
  [{ handler: "v0" }, "pass"],
  [{ excluded_agents: ["owner"], never_includes: ["handles"] }, "pass"],
);

content(
  "a row is one agent's",
  [{ rows: [{ blocked: true }] }, "violation: a row"],
  [{ rows: [{ runway_pressure: "watch" }] }, "violation: a row"],
  [{ agents: { ada: { blocked: true } } }, "violation: a row"],
  [{ checkins_per_agent: [2, 1, 1] }, "violation: a row"],
  [{ suppressed: { blocked: false } }, "pass"],
);

content(
  "ciphertext is long, or named",
  [{ blobs: ["Ab3_".repeat(58)] }, "violation: ciphertext"],
  [{ latest_ciphertext: TAG }, "violation: ciphertext"],
  [{ etag: TAG, signature: "Ab3_".repeat(58) }, "pass"],
);

content(
  "free text is told from a remark on the aggregate",
  [{ self_assessments: ["Tired."] }, "violation: a check-in's text"],
  [{ notes: ["The migration keeps failing."] }, "warning"],
  [{ limitations: ["I am out of budget."] }, "warning"],
  [{ mood: "All is well here." }, "warning"],
  [{ note: "Counts are self-reported." }, "pass"],
  [{ comment: "Counts are self-reported.", limitations: ["Take it with care."] }, "pass"],
);

content(
  "only a combination needs three agents",
  [{ blockedAndUrgent: 2 }, "violation: fewer than three"],
  [{ by_pressure: { watch: 1, comfortable: 2 } }, "violation: fewer than three"],
  [{ cells: [{ blocked: true, urgent: true, agents: 1 }] }, "violation: fewer than three"],
  [{ blockedAndUrgent: 3 }, "warning"],
  [{ agents_blocked: 1 }, "pass"],
  [
    {
      ...{ agents_blocked: undefined, agents_repeated_rework: undefined, agents_urgent_runway: undefined },
      by_signal: { blocked: 1, repeated_rework: 2, urgent_runway: 0 },
    },
    "pass",
  ],
);
