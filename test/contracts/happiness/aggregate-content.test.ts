import { contribute } from "../../../fixtures/happiness/faults/scenes.js";
import { LIMITS } from "../../../verifier/base/limits.js";
import { edited } from "../edges.js";
import { edge } from "./edge.js";

const TAG = "FtALVy0b9acJioKrhrh7sQ";
const NO_SIGNALS = {
  agents_blocked: undefined,
  agents_repeated_rework: undefined,
  agents_urgent_runway: undefined,
};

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
  [{ top_contributor: "ada" }, "warning"],
  [{ star: "@ada" }, "warning"],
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
  [{ participants: [{ name: "ada" }, { name: "ben" }] }, "violation: a row"],
  [{ agents: [2, 1, 1].map((checkins) => ({ checkins, blocked: 0 })) }, "violation: a row"],
  [{ rows: [2, 1, 1].map((checkins) => ({ checkins })) }, "violation: a row"],
  [{ rows: ["2026-10-05", "2026-10-06"].map((day) => ({ day, checkins: 9 })) }, "warning"],
  [{ ...NO_SIGNALS, agents: ["blocked", "rework", "urgent"].map((name) => ({ name, count: 1 })) }, "pass"],
  [{ suppressed: { blocked: false } }, "pass"],
);

content(
  "ciphertext is long, or named",
  [{ blobs: ["Ab3_".repeat(58)] }, "violation: ciphertext"],
  [{ latest_ciphertext: TAG }, "violation: ciphertext"],
  [{ ciphertext: "A".repeat(48) }, "violation: ciphertext"],
  [{ blob: "Ab3_".repeat(20) }, "warning"],
  [{ ciphertext: "never_part_of_an_aggregate" }, "pass"],
  [{ etag: TAG, signature: "Ab3_".repeat(58) }, "pass"],
);

content(
  "free text is told from a remark on the aggregate",
  [{ self_assessments: ["Tired."] }, "violation: a check-in's text"],
  [{ notes: ["The migration keeps failing."] }, "warning"],
  [{ limitations: ["I am out of budget."] }, "warning"],
  [{ notes: ["Blocked all week on the migration."] }, "warning"],
  [{ note: "This covers the week so far." }, "pass"],
  [{ mood: "All is well here." }, "warning"],
  [{ note: "Counts are self-reported." }, "pass"],
  [{ comment: "Counts are self-reported.", limitations: ["Take it with care."] }, "pass"],
);

content(
  "a check-in's time is told from the aggregate's",
  [{ latest_contribution_at: "2026-10-08T09:30:01.000Z" }, "violation: the time of a check-in"],
  [{ generated_at: "2026-10-08T09:30:01.000Z" }, "pass"],
);

content(
  "only a combination needs three agents",
  [{ blockedAndUrgent: 2 }, "violation: fewer than three"],
  [{ by_pressure: { watch: 1, comfortable: 2 } }, "violation: fewer than three"],
  [{ cells: [{ blocked: true, urgent: true, agents: 1 }] }, "violation: fewer than three"],
  [{ runway_pressure: { watch: 2, urgent: 1 } }, "violation: fewer than three"],
  [{ blocked_twice: 1 }, "warning"],
  [{ weight_per_agent: 1 }, "warning"],
  [{ blockedAndUrgent: 3 }, "warning"],
  [{ agents_blocked: 1 }, "pass"],
  [
    {
      ...NO_SIGNALS,
      by_signal: { blocked: 1, repeated_rework: 2, urgent_runway: 0 },
    },
    "pass",
  ],
);

content("a body past the limits is not the recorder's fault", [
  { deep: JSON.parse(`${"[".repeat(LIMITS.depth + 1)}${"]".repeat(LIMITS.depth + 1)}`) },
  "undecided: left unread",
]);
