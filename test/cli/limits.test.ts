import { mkdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { MIB } from "../../verifier/capture/limits.js";
import { assertRefused, LAWFUL, scratchFolder, wireproof } from "./run.js";

const cwd = scratchFolder(t);
// Too little to hold what is refused.
const env = { NODE_OPTIONS: "--max-old-space-size=64" };
const FILE = "in/file.json";
mkdirSync(join(cwd, "in"));
wireproof(["keygen", "--out", "key.pem"], { cwd });

t.test("a file that is read whole is refused past its size", async (t) => {
  for (const [mebibytes, ...args] of [
    [1, "inspect", LAWFUL, "--exchange", "1", "--mine", FILE],
    [4, "audit", LAWFUL, "--policy", FILE],
    [4, "audit", LAWFUL, "--out", "out", "--sign", FILE],
    [4, "verify", LAWFUL, "--key", FILE],
    [4, "contract", "check", FILE],
    [32, "profile", "learn", LAWFUL, "--out", "profile.yaml", "--preimages", FILE],
    [128, "vectors", "diff", FILE, FILE],
    [128, "vectors", "diff", "in", "in"],
    [500, "audit", LAWFUL, "--baseline", FILE],
    [500, "verify", FILE, "--key", "key.pub.pem"],
  ]) {
    writeFileSync(join(cwd, FILE), "");
    truncateSync(join(cwd, FILE), mebibytes * MIB + 1);
    assertRefused(t, wireproof(args, { cwd, env }), RegExp(`file.json: .* limit of ${mebibytes} MiB`));
  }
});

t.test("and past its depth", async (t) => {
  writeFileSync(join(cwd, FILE), `{"a":${"[".repeat(MIB)}${"]".repeat(MIB)}}`);
  for (const [levels, ...args] of [
    [128, "audit", LAWFUL, "--profile", FILE],
    [1024, "audit", LAWFUL, "--baseline", FILE],
    [1024, "verify", FILE, "--key", "key.pub.pem"],
    [1024, "vectors", "diff", "in", "in"],
  ]) {
    assertRefused(t, wireproof(args, { cwd, env }), RegExp(`file.json.* limit of ${levels} levels`));
  }
});

t.test("a list past a document's size is refused before it is parsed", async (t) => {
  writeFileSync(join(cwd, FILE), `[${"0,".repeat(32 * MIB)}0]`);
  assertRefused(t, wireproof(["audit", FILE], { cwd, env }), /the document .* limit of 64 MiB/);
});

t.test("a limit that a schema sets is named like the others", async (t) => {
  const layouts = Object.fromEntries(Array.from({ length: 65 }, (_, index) => [`l${index}`, "text"]));
  writeFileSync(join(cwd, FILE), JSON.stringify({ plaza: { layouts } }));
  assertRefused(
    t,
    wireproof(["audit", LAWFUL, "--profile", FILE], { cwd }),
    /layouts is past the limit of 64 members/,
  );
});
