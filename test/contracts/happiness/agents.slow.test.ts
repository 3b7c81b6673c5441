// How an agent's export and deletion stand, on each side of each edge.
import t from "tap";
import { DAY } from "../../../fixtures/clock.js";
import { recordedWith } from "../../../fixtures/habits/index.js";
import { CUSTOM_DOMAIN, Stage } from "../../../fixtures/happiness/stage.js";
import { harFile } from "../../../fixtures/har.js";
import { audit } from "../../../verifier/index.js";
import { answered, edited, refused, startOf, timed, unanswered } from "../edges.js";
import { replyOf } from "../edits.js";

const last = (s) => s.entries.at(-1);
const listIn = (body) => Object.values(body).find(Array.isArray) as unknown[];
/** Keeps the latest reply, to serve it again. */
const remember = (s) => (s.memory = replyOf(last(s)));

/** A scene is a line of these words. Ada does them all. */
const STEPS = {
  store: async (s) => s.stored.push(await s.ada.checkIn()),
  restore: (s) => s.ada.submit(s.stored.at(-1)),
  consent: (s) => s.ada.setConsent(true),
  list: (s) => s.ada.list(),
  export: (s) => s.ada.export(),
  paged: (s) => s.ada.export(1),
  peek: (s) => s.ada.send("GET", "/api/me/export?limit=1"),
  delete: (s) => s.ada.delete(s.stored.at(-1).id),
  "delete-first": (s) => s.ada.delete(s.stored[0].id),
  wipe: (s) => s.ada.deleteAll(),
  "wipe-503": (s) => (s.mishapOnce("deleteInterrupted"), s.ada.deleteAll()),
  "wipe-400": (s) => s.ada.send("DELETE", "/api/me/data", { body: {} }),
  "wipe-unsent": (s) => s.loseRequest(() => s.ada.deleteAll()),
  // What the server or the recorder makes of the latest exchange.
  remember,
  "to-ben": async (s) => (await s.ben.list(), answered(last(s), s.memory)),
  "name-owner": (s) =>
    edited(last(s), (body) => listIn(body).forEach((each) => (each.owner = s.ada.identity.address))),
  stale: (s) => answered(last(s), s.memory),
  short: (s) => edited(last(s), (body) => listIn(body).pop()),
  altered: (s) => answered(last(s), last(s).response.content.text.replace(/(tag_b64url":")./, "$1-")),
  "keys-left": (s) =>
    edited(last(s), (body) => (body.remaining_keys = [`projections/${s.ada.identity.address}/2026-10-05`])),
  "503": (s) => refused(last(s), 503),
  unanswered: (s) => unanswered(last(s)),
  cut: (s) => (last(s).response.content.text = last(s).response.content.text.slice(0, 40)),
  slow: (s) => timed(last(s), startOf(last(s)), 4000),
  unrecorded: (s) => s.entries.pop(),
  "but-one-unrecorded": (s) => s.entries.splice(-2, 1),
  "next-file": (s) => (s.files.push(s.entries.splice(0)), s.clock.advance(DAY)),
};

async function statement(scene: string, { habit = undefined, ...options } = {}) {
  const stage = Object.assign(new Stage("agents"), { stored: [], files: [] });
  for (const word of scene.split(" ")) await STEPS[word](stage);
  const files = habit
    ? recordedWith([habit], stage.entries, "agents").files
    : [...stage.files, stage.entries];
  const inputs = files.map((entries, index) => ({ name: `${index}.har`, content: harFile(entries) }));
  const report = await audit({ inputs, ...options });
  const agent = report.agents.find(({ caller }) => caller === stage.ada.identity.address) ?? report.agents[0];
  const isContradicted = [agent.export, agent.deletion].includes("contradicted");
  if (isContradicted && report.outcome !== "violations") t.fail(`${scene}: contradicted without a violation`);
  return agent;
}

const FAITHFUL = { coverage: "callers" };
const SAMPLED = { coverage: "sampled" };

const CASES = {
  export: [
    ["store list", "none"],
    ["store store paged", "confirmed"],
    ["store export wipe export", "confirmed"],
    ["store export store", "confirmed: Further records"],
    ["store store export peek", "confirmed"],
    ["store store peek export", "confirmed"],
    ["store export 503 export", "confirmed"],
    ["store store delete export", "confirmed"],
    ["store store delete unanswered export", "confirmed"],
    ["store next-file export", "confirmed"],
    ["store unrecorded list export", "confirmed"],
    ["store unrecorded export", "unconfirmed: nothing to compare"],
    ["export", "unconfirmed: nothing to compare"],
    ["store store export short", "contradicted: happiness.reads.complete", FAITHFUL],
    ["store store export short export", "contradicted", FAITHFUL],
    ["store store export export short", "contradicted", FAITHFUL],
    ["store store list short export short", "contradicted", FAITHFUL],
    ["store store export short", "unconfirmed: do not prove"],
    ["store store delete unrecorded export", "unconfirmed: do not prove"],
    ["store store next-file delete unrecorded export", "unconfirmed: lacks a record", FAITHFUL],
    ["wipe-unsent store store export short", "unconfirmed: lacks a record"],
    ["store export altered", "unconfirmed: another form"],
    ["store altered export altered", "unconfirmed: another form"],
    ["store export cut", "unconfirmed: made out"],
    ["store export store export cut", "unconfirmed: made out"],
    ["store store store paged but-one-unrecorded", "unconfirmed: made out"],
    ["store store peek", "incomplete: there was more"],
    ["store export store peek", "incomplete"],
    ["store store peek wipe export", "incomplete"],
    ["store export 503", "incomplete: HTTP 503"],
    ["store store peek", "unconfirmed: may lack", SAMPLED],
  ],
  deletion: [
    ["store export", "none"],
    ["store wipe list", "confirmed"],
    ["store store store delete paged", "confirmed: still stored"],
    ["store store delete delete-first list", "confirmed"],
    ["store wipe list wipe", "confirmed"],
    ["store delete list delete", "confirmed"],
    ["store wipe store list", "confirmed: still stored"],
    ["store delete list restore list", "confirmed: still stored"],
    ["store wipe-503 wipe list", "confirmed"],
    ["store wipe-400 wipe list", "confirmed"],
    ["store wipe unanswered list", "confirmed"],
    ["store unrecorded wipe list", "confirmed"],
    ["store wipe next-file list", "confirmed"],
    ["consent wipe export", "confirmed"],
    ["consent wipe list", "unconfirmed"],
    ["store wipe", "unconfirmed: No later whole read"],
    ["store list wipe", "unconfirmed: No later whole read"],
    ["store store delete list wipe", "unconfirmed"],
    ["store store delete list delete-first", "unconfirmed"],
    ["store wipe list store wipe", "unconfirmed"],
    ["store store store delete-first peek", "unconfirmed"],
    ["store delete restore list", "unconfirmed"],
    ["store wipe slow list", "unconfirmed"],
    ["store slow wipe list", "unconfirmed"],
    ["store wipe list cut", "unconfirmed"],
    ["store store delete-first list short", "unconfirmed"],
    ["store delete restore unrecorded list", "unconfirmed"],
    ["store wipe keys-left list", "unconfirmed: some keys remain"],
    ["store wipe keys-left wipe list", "confirmed"],
    ["wipe list", "unconfirmed: no read could test it"],
    ["store list remember wipe list stale", "contradicted: happiness.delete.removed"],
    ["store list remember delete list stale wipe list", "contradicted"],
    ["store list remember wipe list list stale", "contradicted", FAITHFUL],
    ["store list remember wipe list list stale", "unconfirmed"],
    ["consent export remember store wipe export stale", "contradicted: Consent"],
    ["consent export remember store wipe next-file export stale", "contradicted|unconfirmed"],
    ["store list remember wipe list to-ben", "contradicted: to another caller"],
    ["store list remember delete list to-ben name-owner", "contradicted: to another caller"],
    ["store unrecorded list remember wipe list to-ben name-owner", "unconfirmed: do not prove"],
    ["store list remember to-ben wipe list", "confirmed"],
    ["store list remember store delete list to-ben", "confirmed"],
    ["store list remember delete list restore to-ben name-owner", "confirmed"],
    ["store wipe-503", "incomplete: HTTP 503"],
    ["store wipe-503 wipe-503 list", "incomplete"],
    ["store store delete list wipe-503", "incomplete"],
    ["store store delete 503 delete-first list", "incomplete"],
    ["store wipe-400", "incomplete: refused"],
    ["store wipe-unsent list", "incomplete: no reply"],
    ["consent store delete wipe-unsent export", "incomplete: no reply"],
    ["consent store delete wipe unanswered export", "confirmed"],
    ["store wipe-503", "unconfirmed: may lack", SAMPLED],
  ],
};

for (const [subject, cases] of Object.entries(CASES)) {
  t.test(subject, async (t) => {
    for (const [scene, wanted, options] of cases as [string, string, object?][]) {
      const [state, words = ""] = wanted.split(": ");
      const agent = await statement(scene, options);
      t.match(`${agent[subject]}: ${agent.reasons?.[subject]}`, new RegExp(`^(${state}): .*${words}`), scene);
    }
  });
}

t.test("a recorder that keeps no replies or no durations leaves both unconfirmed", async (t) => {
  for (const habit of ["no-replies", "every-reply-502", "durations-zero", "durations-unknown"]) {
    const agent = await statement("store store paged wipe list", { habit });
    t.has(agent, { export: "unconfirmed", deletion: "unconfirmed" }, habit);
  }
});

t.test("a statement counts records once, and cites the receipt and the exchanges", async (t) => {
  const agent = await statement("store restore store store paged delete wipe store list");
  t.same(agent.counts, { records_stored: 4, records_exported: 3, records_deleted: 3, records_remaining: 1 });
  t.same(
    agent.evidence.map(({ exchange }) => exchange),
    [1, 5, 7, 9, 11],
  );
  t.match(agent.evidence[3], { shows: "the delete-all", receipt: /^req-\w{16}$/ });
});

t.test("a record that is served again does not count as deleted", async (t) => {
  const { counts } = await statement("store list remember store wipe list stale");
  t.has(counts, { records_stored: 2, records_deleted: 1, records_remaining: 1 });
});

t.test("an agent of two deployments has one entry, and the worse one decides", async (t) => {
  const play = async (scene: string, label: string) => {
    const stage = Object.assign(new Stage(label), { stored: [] });
    for (const word of scene.split(" ")) await STEPS[word](stage);
    return harFile(stage.entries);
  };
  const staging = (await play("store wipe", "staging")).replace(
    /https:\/\/agenthappiness[\w.]+/g,
    CUSTOM_DOMAIN,
  );
  const inputs = [await play("store export wipe list", "live"), staging].map((content, index) => ({
    name: `${index}.har`,
    content,
  }));
  const { agents } = await audit({ inputs });
  t.match(agents, [{ export: "confirmed", deletion: "unconfirmed", counts: { records_deleted: 2 } }]);
  t.equal(agents.length, 1);
});
