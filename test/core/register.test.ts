import fc from "fast-check";
import t from "tap";
import { Clocks } from "../../verifier/core/clocks.js";
import { EventStore } from "../../verifier/core/event-store.js";
import { History } from "../../verifier/core/history.js";
import { Recorders } from "../../verifier/core/recorders.js";
import { SEEDED, smallSpan, timed } from "./support.js";

const LAST_INSTANT = 10;

function registerOf(changes, clocks = new Clocks(), coverage = "callers") {
  const model = {
    owner: "one",
    empty: "initial",
    unknown: "initial",
    isRead: () => false,
    longestWriteMs: 0,
  };
  return new History("", new EventStore(), clocks, new Recorders(coverage)).register({ ...model, changes });
}

const statesDuring = (register, event) =>
  [...new Set(register.during(event).value.map(({ state }) => state))].sort();
const write = (state, start, end, input = 0) => ({
  state,
  event: timed(start, end, input),
  certain: end < Infinity,
});

function instantsOf({ start, end }) {
  return Array.from({ length: Math.min(end, LAST_INSTANT) - start + 1 }, (_, index) => start + index);
}

/** Every way in which the writes may have landed. An uncertain one may not have landed at all. */
function* schedules([first, ...rest]) {
  if (!first) return yield [];
  for (const others of schedules(rest)) {
    if (!first.certain) yield others;
    for (const time of instantsOf(first.event)) yield [{ state: first.state, time }, ...others];
  }
}

/** Plays out every schedule. Events at one instant may come in any order. */
function bruteForce(changes, read) {
  const states = new Set();
  for (const landed of schedules(changes.filter(({ event }) => event !== read))) {
    for (const now of instantsOf(read)) {
      const latest = Math.max(...landed.map(({ time }) => time).filter((time) => time < now));
      if (latest === -Infinity) states.add("initial");
      for (const { state, time } of landed) if (time === latest || time === now) states.add(state);
    }
  }
  return [...states].sort();
}

const change = fc
  .tuple(fc.constantFrom("a", "b", "c"), smallSpan, fc.constantFrom("done", "done", "doubtful", "lost"))
  .map(([state, { start, end }, fate]) => ({
    ...write(state, start, fate === "lost" ? Infinity : end),
    certain: fate === "done",
  }));

t.test("reads and writes see exactly the states that some order of events gives", async (t) => {
  const property = fc.property(
    fc.array(change, { maxLength: 4 }),
    smallSpan,
    fc.nat(4),
    (changes, span, split) => {
      const flat = registerOf(changes);
      const nested = registerOf(changes.slice(0, split)).child(changes.slice(split));
      return [timed(span.start, span.end), ...changes.map(({ event }) => event)].every((event) => {
        const expected = bruteForce(changes, event).join();
        return [flat, nested].every((register) => statesDuring(register, event).join() === expected);
      });
    },
  );
  t.equal(fc.check(property, SEEDED).counterexample, null);
});

t.test("a write whose reply was lost may land after any later write", async (t) => {
  const register = registerOf([write("lost", 0, Infinity), write("later", 5, 6)]);
  t.same(statesDuring(register, timed(100, 101)), ["later", "lost"]);
});

t.test("a lost write may have met its own lost retry", async (t) => {
  const changes = [write("a", 0, Infinity), write("a", 5, Infinity)];
  t.same(statesDuring(registerOf(changes), changes[0].event), ["a", "initial"]);
});

t.test("a child's changes reach neither its parent nor its siblings", async (t) => {
  const parent = registerOf([write("wiped", 0, 1)]);
  const read = timed(9, 9);
  t.same(statesDuring(parent.child([write("stored", 2, 3)]), read), ["stored"]);
  t.same(statesDuring(parent.child([]), read), ["wiped"]);
  t.same(statesDuring(parent, read), ["wiped"]);
});

t.test("another input's change rules nothing out, unless the inputs are complete", async (t) => {
  const clocks = new Clocks();
  const reply = { headers: new Map([["date", new Date(0).toUTCString()]]) };
  for (const input of [0, 1]) clocks.observe({ ...timed(0, 10, input), reply });
  const states = (complete) =>
    statesDuring(
      registerOf([write("a", 0, 10)], clocks, complete ? "complete" : "callers"),
      timed(60_000, 60_010, 1),
    );
  t.same(states(false), ["a", "initial"]);
  t.same(states(true), ["a"]);
});
