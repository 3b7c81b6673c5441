import { writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { checkedKeyLog } from "../../verifier/formats/packets/key-log.js";
import { assertRefused, scratchFolder, wireproof } from "../cli/run.js";

const folder = scratchFolder(t);
const saved = (name, content) => (writeFileSync(join(folder, name), content), join(folder, name));
const LINE = `CLIENT_RANDOM ${"ab".repeat(32)} ${"cd".repeat(48)}`;

t.test("a key log may have comments, CRLF and half a last line", async (t) => {
  const path = saved("good", `\ufeff# keys\r\n\r\n${LINE}\r\nCLIENT_RA`);
  t.equal(await checkedKeyLog(path), path);
});

t.test("what tshark would pass over is named by its line, and never quoted", async (t) => {
  for (const [content, message] of [
    [`\ufeff${LINE}\n`, /:1: starts with a byte order mark/],
    [Buffer.from(`${LINE}\n`, "utf16le"), /:1: .*save it as UTF-8/],
    [`${LINE}\n  ${LINE}\n`, /:2: is not a line of an SSLKEYLOGFILE/],
    ["-----BEGIN PRIVATE KEY-----\n", /:1: is a PEM file/],
    ["# nothing\n", /holds no TLS secrets/],
  ]) {
    const error = await checkedKeyLog(saved("bad", content)).catch((error) => error);
    t.match(error.message, message);
    t.notMatch(error.message, /cdcd/);
  }
  await t.rejects(checkedKeyLog(folder), /is a folder or a pipe/);
});

t.test("without tshark, a packet capture gets the way to install it", async (t) => {
  const capture = saved("c.pcap", Buffer.from("d4c3b2a102000400".padEnd(48, "0"), "hex"));
  assertRefused(
    t,
    wireproof(["audit", capture], { env: { PATH: folder } }),
    /c\.pcap: is a packet capture.*apt install tshark/,
  );
});
