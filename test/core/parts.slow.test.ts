// A long history is packed and judged in parts. Given no room, a short one is too, and its report must not change.
import t from "tap";
import { MINUTE } from "../../fixtures/clock.js";
import { Dice } from "../../fixtures/dice.js";
import { FAULTS } from "../../fixtures/faults.js";
import { harFile } from "../../fixtures/har.js";
import { NO_ROOM } from "../../fixtures/soak/trial.js";
import { auditWithoutCauses } from "../../verifier/audit.js";
import { CONTRACTS } from "../../verifier/contracts/index.js";
import { recorded, relayCrowd, serviceCrowd, threeFriends } from "./crowds.js";

const ON_HISTORY = new Set(
  CONTRACTS.flatMap(({ clauses }) => clauses).flatMap(({ id, needs }) =>
    needs?.includes("history") ? id : [],
  ),
);

async function compare(t, name, options) {
  const [whole, parted] = [
    await auditWithoutCauses(options),
    await auditWithoutCauses({ ...options, room: NO_ROOM }),
  ];
  t.equal(JSON.stringify(parted, null, 1), JSON.stringify(whole, null, 1), name);
  return whole;
}

function rowOf({ clauses }, id) {
  return clauses.find((row) => row.id === id && row.party === "server");
}

t.test("faults that only a history shows", async (t) => {
  const faults = FAULTS.filter(({ trips }) => trips.some(({ clause }) => ON_HISTORY.has(clause)));
  for (const fault of new Dice("parts").shuffled(faults).slice(0, 8)) {
    const { content, options } = await fault.faulty();
    await compare(t, fault.name, { coverage: "callers", ...options, inputs: [{ name: "capture", content }] });
  }
});

t.test("crowds, as recorders may leave them", async (t) => {
  for (const crowd of [relayCrowd, serviceCrowd]) {
    const dice = new Dice(crowd.name);
    const played = await crowd(crowd.name, dice);
    for (let count = 0; count < 2; count++) await compare(t, crowd.name, recorded(played, dice));
  }
});

/** `scene` may return more options, and `check` shows that it reached what it is about. */
function withThreeFriends(name, defects, scene, check) {
  t.test(name, async (t) => {
    const { stage, pairs } = await threeFriends(name, { defects: new Set(defects) });
    stage.clock.advance(MINUTE);
    const more = await scene(stage, ...pairs);
    const inputs = [{ name: "capture", content: harFile(stage.entries) }];
    const options = { inputs, profile: { plaza: stage.profile }, coverage: "callers", ...more };
    check(t, await compare(t, "the same report", options), ...pairs);
  });
}

withThreeFriends(
  "the earliest unpadded message is cited, though an earlier part has one too",
  [],
  async (_, first, second) => {
    for (const text of ["One.", "Three."]) await second.ada.say(text);
    await first.ada.say("Seven.");
  },
  (t, { findings }) => t.ok(findings.some(({ clause }) => clause === "plaza.advisory.message-length")),
);

withThreeFriends(
  "a bound is passed by the caller who reached it first",
  [],
  async (_, first, second) => {
    for (const { ben } of [second, first]) await ben.receive({ limit: 1 });
    return { callers: [second.ben.seat.account.visitor_id] };
  },
  (t, report) => t.equal(rowOf(report, "plaza.request.bounds").counts.passed, 1),
);

withThreeFriends(
  "reads with a friend's key, however many, do not make a token the friend's",
  ["key-owner-unchecked"],
  async (_, { ada, ben }) => {
    for (let count = 0; count < 9; count++) await ben.receive({ key_id: ada.device.bundle.key_id });
  },
  (t, { findings }, { ben }) =>
    t.same(
      findings
        .filter(({ clause }) => clause === "plaza.authority.own-keys")
        .map(({ caller, count }) => [caller, count]),
      Array(2).fill([ben.device.bundle.visitor_id, 9]),
    ),
);

withThreeFriends(
  "receipts that count otherwise than one connection's pages are not trusted on another",
  ["message-dropped"],
  async (stage, first, second) => {
    for (const { ada, ben } of [first, second]) {
      for (let count = 0; count < 2; count++) await ada.say();
      await ben.receive();
    }
    await second.ada.say();
    await second.ben.receive();
    const { content } = stage.entries.at(-1).response;
    content.text = content.text.replace('"seq":"5"', '"Seq":"9"');
  },
  (t, report) => t.equal(rowOf(report, "plaza.receive.no-loss").counts.violated, 0),
);

withThreeFriends(
  "each change of plan counts, though it names a connection",
  [],
  async (stage, first, { ben }) => {
    stage.endPlan(first.ben);
    for (let count = 0; count < 2; count++) {
      stage.interfereOnce(async () => Response.json({ ok: true }));
      await ben.call({ operation: "plan", connection_id: ben.seat.connectionId, goal: "Trade notes." });
      await first.ben.planStatus();
    }
  },
  (t, report) => t.equal(rowOf(report, "plaza.commission.renewal-preserves").counts.passed, 1),
);

withThreeFriends(
  "an agent's first acknowledgement is cited, though one that names no message came before",
  [],
  async (stage, _, { ada, ben }) => {
    const envelope = await ada.say();
    await ben.ack(envelope);
    const { postData } = stage.entries.at(-1).request;
    postData.text = postData.text.replace(envelope.message_id, "x".repeat(36));
    await ben.ack(await ada.say());
  },
  (t, { agents }) => t.ok(agents.some(({ evidence }) => evidence.some(({ shows }) => /acknowl/.test(shows)))),
);

withThreeFriends(
  "a habit that only breaches show has one count, whichever part comes first",
  ["message-dropped"],
  async (stage, first, second, third) => {
    await second.ada.say();
    await third.ada.say();
    stage.entries.at(-1).request.postData.text = "";
    await first.ben.ack(first.ada.seal());
    for (let count = 0; count < 2; count++) await second.ben.receive();
  },
  (t, report) => t.match(JSON.stringify(report), "unread-writes"),
);
