import { Readable } from "node:stream";
import t from "tap";
import { MIB } from "../../verifier/base/limits.js";
import { Spool } from "../../verifier/formats/stored-bytes.js";

async function spoolOf(t, pieces, mostBytes?) {
  const spool = await Spool.of(
    "-",
    () => Readable.from(pieces).map((piece) => Buffer.from(piece)),
    mostBytes,
  );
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

t.test("a pipe is copied up to its limit and no further", async (t) => {
  const full = "a".repeat(MIB);
  t.equal((await textsOf(await spoolOf(t, [full], MIB), MIB)).length, 1);
  await t.rejects(textsOf(await spoolOf(t, [full, "a"], MIB), MIB), {
    code: "limit-exceeded",
    message: "standard input: is larger than the limit of 1 MiB for piped input; give it as a file",
  });
});
