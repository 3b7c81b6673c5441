import { Readable } from "node:stream";
import t from "tap";
import { Spool } from "../../verifier/capture/spool.js";

async function spoolOf(t, pieces) {
  const spool = await Spool.of(() => Readable.from(pieces).map((piece) => Buffer.from(piece)));
  t.teardown(() => spool.close());
  return spool;
}

const textsOf = (spool, length) => Readable.from(spool.chunks(length)).map(String).toArray();

t.test("chunks do not depend on how the pipe delivers its bytes", async (t) => {
  const spool = await spoolOf(t, ["a", "b", "cdefgh", "i", "j"]);
  t.strictSame(await textsOf(spool, 4), ["abcd", "efgh", "ij"]);
});

t.test("every reader gets every byte, after one that stopped early or beside another", async (t) => {
  const spool = await spoolOf(t, [..."abcdefg"]);
  const early = spool.chunks(2);
  t.equal(String((await early.next()).value), "ab");
  await early.return(undefined);
  t.strictSame(await Promise.all([textsOf(spool, 3), textsOf(spool, 5)]), [
    ["abc", "def", "g"],
    ["abcde", "fg"],
  ]);
});

t.test("a pipe that broke is never taken for one that ended", async (t) => {
  function* breaking() {
    yield "abc";
    throw new Error("broken");
  }
  const spool = await spoolOf(t, breaking());
  await t.rejects(textsOf(spool, 2), { message: "broken" });
  await t.rejects(textsOf(spool, 2), { message: "broken" });
});
