// Stands in for "tap" in test files: the same object, but it runs only the subtests ordered, and logs each.
import t, { type Test } from "tap";
import { log, orders } from "./switch.js";

const test = t.test.bind(t) as (...args: unknown[]) => Promise<unknown>;
let isLoaded = false;

function orderedTest(name: string, ...rest: unknown[]): Promise<unknown> {
  if (orders.only && !orders.only.includes(name)) return Promise.resolve();
  const body = rest.pop() as (subtest: Test) => unknown;
  // One at a time, or the log could not tell who reached what.
  t.jobs = 1;
  return test(name, ...rest, async (subtest: Test) => {
    // The rest of the file's top level runs first.
    await new Promise(setImmediate);
    if (!isLoaded) log("loaded");
    isLoaded = true;
    log("started", name);
    subtest.teardown(() => log(subtest.passing() ? "passed" : "failed", name));
    await body(subtest);
  });
}

export default new Proxy(t, {
  get(target, key) {
    const member: unknown = key === "test" ? orderedTest : Reflect.get(target, key);
    return typeof member === "function" ? member.bind(target) : member;
  },
  set: (target, key, value) => Reflect.set(target, key, value),
});
