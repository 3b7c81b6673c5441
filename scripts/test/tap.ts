// Stands in for "tap" in test files: to each, the root test is a subtest of its own.
import root, { type Test } from "tap";

let current: Test = root;
export { current as default, root };

/** One file at a time, since all of them see the same `current`. */
export async function asRoot(name: string, timeout: number, load: () => Promise<unknown>): Promise<void> {
  await root.test(name, { timeout }, async (t) => {
    current = t;
    await load();
  });
}
