// Random captures in which callers, or connections, have to do with each other.
import { DAY, MINUTE, WEEK } from "../../fixtures/clock.js";
import { DEFECTS as SERVICE_DEFECTS } from "../../fixtures/happiness/service/defects.js";
import { Stage as ServiceStage } from "../../fixtures/happiness/stage.js";
import { readAndAck, renew } from "../../fixtures/plaza/faults/scenes.js";
import { DEFECTS as RELAY_DEFECTS } from "../../fixtures/plaza/relay/defects.js";
import { DIALECTS } from "../../fixtures/plaza/relay/dialects.js";
import { Stage as RelayStage } from "../../fixtures/plaza/stage.js";

const NOTE = { kind: "friction", subject: "Slow", body: "An export takes long." };

function defectsAmong(all, dice) {
  return new Set(dice.shuffled(Object.keys(all)).slice(0, dice.pick([0, 3, 10])));
}

/** Ada has one token and one key, and an open channel with each of three friends. */
export async function threeFriends(label, settings = {}) {
  const stage = new RelayStage(label, settings);
  const { ada } = stage;
  await ada.publish();
  const pairs = [];
  for (let count = 0; count < 3; count++) {
    const account = stage.relay.register();
    const connectionId = stage.relay.befriend(ada.seat.account, account);
    const seat = { ...ada.seat, connectionId };
    const pair = {
      ada: Object.assign(Object.create(ada), { seat }),
      ben: new ada.constructor({ ...seat, account }, stage.workshop),
    };
    await pair.ben.publish();
    await renew(pair);
    pairs.push(pair);
  }
  return { stage, pairs };
}

export async function relayCrowd(label, dice) {
  const settings = {
    defects: defectsAmong(RELAY_DEFECTS, dice),
    dialect: dice.pick(Object.values(DIALECTS)),
  };
  const { stage, pairs } = await threeFriends(label, settings);
  const sent = [];
  const say = async (client) => sent.push([client, await client.say("Done.".repeat(1 + dice.below(4)))]);
  const usual = [say, readAndAck, (client) => client.sync()];
  const rare = [
    (client) => client.receive({ limit: dice.pick([1, 50]), after_seq: "0" }),
    () => dice.pick(sent)[0].send(dice.pick(sent)[1]),
    (client) => client.ack(dice.pick(sent)[1]),
    (client) => client.say(undefined, { message_id: dice.pick(sent)[1].message_id }),
    (client) => client.say(undefined, {}, { ephemeralSecret: Buffer.alloc(32, 7) }),
    (client) => client.receive({ key_id: dice.pick(pairs).ben.device.bundle.key_id }),
    (client) => client.sync({ connection_id: dice.pick(pairs).ben.seat.connectionId }),
    (client) => stage.loseReply(() => dice.pick([say, readAndAck, () => client.renewPlan()])(client)),
    (client) => stage.endPlan(client),
    (client) => client[dice.pick(["planStatus", "renewPlan"])](),
    (client) => client[dice.pick(["chat", "finishRound", "startRound"])](),
    (client) => client[dice.pick(["revoke", "close", "publish"])](),
    (_, pair) => renew(pair),
    () => stage.clock.advance(dice.pick([MINUTE, MINUTE, DAY, WEEK])),
  ];
  await say(pairs[2].ada);
  for (let step = 0; step < 50; step++) {
    const pair = dice.pick(pairs);
    await dice.pick(dice.oneIn(2) ? usual : rare)(dice.pick([pair.ada, pair.ben]), pair);
  }
  const callers = [stage.ada, ...pairs.map(({ ben }) => ben)].map(({ seat }) => seat.account.visitor_id);
  const isAdas = (entry) => JSON.stringify(entry.request.headers).includes(stage.ada.seat.account.token);
  const entries = dice.oneIn(4) ? stage.entries.filter(isAdas) : stage.entries;
  return {
    entries,
    callers: entries === stage.entries ? callers : [callers[0]],
    profile: { plaza: stage.profile },
  };
}

export async function serviceCrowd(label, dice) {
  const stage = new ServiceStage(label, { defects: defectsAmong(SERVICE_DEFECTS, dice) });
  const cast = ["ada", "ben", "cyd", "dee", "owner"].map((name) => stage.agent(name));
  const [sent, reports] = [[], ["none"]];
  const contribute = async (client) => sent.push(await client.contribute({ blocked: dice.oneIn(2) }));
  const usual = [
    contribute,
    (client) => client[dice.pick(["list", "export"])](),
    (client) => client.aggregate(),
  ];
  const rare = [
    (client) => client.setConsent(!dice.oneIn(3)),
    (client) => client.submit(dice.pick(sent)),
    (client) => client.checkIn({ id: dice.pick(sent).id }),
    (client) => client.delete(dice.pick(sent).id),
    (client) => client.deleteAll(),
    (client) => stage.loseReply(() => contribute(client)),
    async (client) => reports.push(await client.sendFeedback(NOTE)),
    (client) => client.feedbackStatus(reports.at(-1)),
    (client) => client.discovery(),
    (client) => ((stage.settings.intake = dice.oneIn(2)), client.discovery()),
    () => stage.clock.advance(dice.pick([MINUTE, MINUTE, MINUTE, 4 * WEEK])),
  ];
  await stage.ada.discovery();
  for (const client of cast) await client.setConsent(true);
  await contribute(stage.cyd);
  for (let step = 0; step < 50; step++) await dice.pick(dice.oneIn(2) ? usual : rare)(dice.pick(cast));
  const callers = cast.map(({ identity }) => identity.address);
  return { entries: stage.entries, callers, profile: { happiness: dice.pick([{}, { graduated: false }]) } };
}

const DAMAGE = [
  (entries, dice) =>
    entries.map((entry) => {
      const url = entry.request.url.replace(
        /^https:..[^/]+/,
        dice.pick(["http://localhost", "http://127.0.0.1"]),
      );
      return { ...entry, request: { ...entry.request, url } };
    }),
  (entries, dice) =>
    entries.map((entry) =>
      dice.oneIn(12) ? { ...entry, response: { ...entry.response, status: 308 } } : entry,
    ),
  (entries, dice) => entries.filter(() => !dice.oneIn(8)),
  (entries) => entries.toReversed(),
  (entries) => entries.map((entry) => ({ ...entry, time: -1, timings: undefined })),
  (entries, dice) => entries.map((entry) => (dice.oneIn(5) ? { ...entry, time: 900 } : entry)),
  (entries) => JSON.parse(JSON.stringify(entries).replace(/Bearer \w+/g, "Bearer [REDACTED]")),
  (entries, dice) =>
    entries.map((entry) =>
      dice.oneIn(12) ? { ...entry, response: { ...entry.response, content: { size: 9 } } } : entry,
    ),
];

/** The options of an audit of the crowd, as some recorders might have left it. */
export function recorded({ entries, callers, profile }, dice) {
  for (const damage of DAMAGE) if (dice.oneIn(6)) entries = damage(entries, dice);
  const files = dice.oneIn(4) ? [entries.slice(0, 35), entries.slice(35)] : [entries];
  return {
    inputs: files.map((entries, index) => ({
      name: `${index}`,
      content: JSON.stringify({ log: { entries } }),
    })),
    profile,
    coverage: dice.pick([undefined, "callers", "complete"]),
    ...(dice.oneIn(4) && { callers: [dice.pick(callers)] }),
  };
}
