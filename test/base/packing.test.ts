import { readdirSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import t from "tap";
import { ByteByHash, hashOf } from "../../verifier/base/hashes.js";
import { PackedMap } from "../../verifier/base/packed-map.js";
import { Block, Packer } from "../../verifier/base/packer.js";
import { Piles } from "../../verifier/base/piles.js";
import { Scratch } from "../../verifier/base/scratch.js";
import { SEEDED } from "../core/support.js";

const upTo = (count) => Array.from({ length: count }, (_, index) => index);

function scratchFor(t, room = {}) {
  const scratch = new Scratch({ loose: 0, part: 1, bytes: 0, ...room });
  t.teardown(() => scratch.close());
  return scratch;
}

function withTemporaryFolder(t, folder) {
  const before = process.env.TMPDIR;
  process.env.TMPDIR = folder;
  t.teardown(() => (before === undefined ? delete process.env.TMPDIR : (process.env.TMPDIR = before)));
}

function packedAndUnpacked(items) {
  const [packer, block] = [new Packer(), new Block()];
  for (const item of items) packer.pack(item, block);
  return { size: block.length, items: packer.unpack(block.take()) };
}

t.test("any value comes back equal", async (t) => {
  const anything = fc.anything({
    withBigInt: true,
    withTypedArray: true,
    withMap: true,
    stringUnit: "binary",
  });
  const holds = (items) => isDeepStrictEqual(packedAndUnpacked(items).items, items);
  t.equal(fc.check(fc.property(fc.array(anything), holds), SEEDED).counterexample, null);
  t.ok(holds([-0, NaN, Infinity, 2 ** 31, 2n ** 63n, -(2n ** 63n), JSON.parse('{"__proto__":{"a":1}}')]));
});

t.test("texts come back equal once there are too many to learn", async (t) => {
  const odd = ["é", "€", "\ud800", "", "x".repeat(5000)];
  const items = upTo(3000).map((index) => {
    const id = `${index}${odd[index % odd.length]}`;
    return { id, inner: { id, other: `${index}` }, [`name ${index}`]: [id] };
  });
  t.strictSame(packedAndUnpacked(items).items, items);
  const alike = items.map(({ id, inner }) => ({ id, inner }));
  t.strictSame(packedAndUnpacked(alike).items, alike);
});

t.test("what recurs takes two bytes", async (t) => {
  const items = upTo(100).map(() => ({
    deployment: "https://service.example",
    kind: "create",
    code: undefined,
  }));
  t.equal(packedAndUnpacked(items).size, 100 * 4 * 2);
});

t.test("piles keep each shard whole and in order, and tied shards together", async (t) => {
  const piles = new Piles(scratchFor(t));
  const items = upTo(9000).map((index) => ({ shard: `${index % 300}`, index, text: `${index}`.repeat(200) }));
  for (const item of items) piles.add(item.shard, item);
  for (const [shard, id] of [
    ["1", "a"],
    ["2", "b"],
    ["3", "a"],
    ["3", "b"],
    ["4", "c"],
  ])
    piles.tie(shard, id);
  const parts = [...piles.parts()];
  const partOf = (shard) => parts.find((part) => part.some((item) => item.shard === shard));
  const inShard = (list, shard) => list.filter((item) => item.shard === shard);
  t.equal(parts.flat().length, items.length);
  for (const shard of ["0", "2", "299"]) t.strictSame(inShard(partOf(shard), shard), inShard(items, shard));
  t.ok(partOf("1") === partOf("2") && partOf("2") === partOf("3"), "ties chain");
  t.ok(partOf("4") !== partOf("1"), "and reach no further");
});

t.test("a packed map answers as a map does", async (t) => {
  const steps = fc.array(fc.tuple(fc.constantFrom("set", "get", "change"), fc.nat(20), fc.string()), {
    size: "large",
  });
  const scratch = scratchFor(t, { loose: 8 });
  const holds = (list) => {
    const stores = [new PackedMap(scratch), new Map()];
    const answers = stores.map((store) => {
      const got = list.map(([step, key, text]) => {
        if (step === "set") return void store.set(`${key}`, { key, text });
        const value = store.get(`${key}`);
        if (value && step === "change") value.text = text;
        return value?.text;
      });
      return [got, [...store.values()].sort((a, b) => a.key - b.key)];
    });
    return isDeepStrictEqual(...answers);
  };
  t.equal(fc.check(fc.property(steps, holds), { ...SEEDED, numRuns: 200 }).counterexample, null);
});

t.test("scratch space leaves no file to be found, and does without one", async (t) => {
  const folder = t.testdir();
  withTemporaryFolder(t, folder);
  for (const place of [folder, `${folder}/missing`]) {
    process.env.TMPDIR = place;
    const scratch = scratchFor(t, { bytes: 4 });
    const texts = ["first", "second", "third"];
    const tickets = texts.map((text) => scratch.put(Buffer.from(text)));
    t.same(
      tickets.map((ticket) => Buffer.from(scratch.get(ticket)).toString()),
      texts,
    );
    t.equal(Buffer.from(scratch.get(tickets[2], 1, 3)).toString(), "hi");
    t.same(readdirSync(folder), []);
  }
});

t.test("a table by hash tells many similar things apart", async (t) => {
  const table = new ByteByHash();
  const hashes = upTo(50_000).flatMap((index) => [hashOf(1, `id ${index}`), hashOf(1.7e12 + index, "id")]);
  hashes.forEach((hash, index) => table.set(hash, index % 256));
  t.ok(hashes.every((hash, index) => table.get(hash) === index % 256));
  t.equal(table.get(hashOf(2, "id 0")), undefined);
  t.not(hashOf("ab", "c"), hashOf("a", "bc"));
});
