import { spawnSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { assertRefused, COMMAND, FAULTY, KEYS, LAWFUL, scratchFolder } from "./run.js";
import { wireproof } from "./warm.js";

const cwd = scratchFolder(t);
const run = (line: string, ...more: string[]) => wireproof([...line.split(" "), ...more], { cwd });

t.test(
  "the next step runs as printed, whatever the files are called",
  { skip: !existsSync("/bin/bash") },
  async (t) => {
    const names = ["it's $(touch ran) `a`*.har", "é\u202e\n'\\ ::a.har"];
    for (const name of names) copyFileSync(LAWFUL, join(cwd, name));
    copyFileSync(KEYS, join(cwd, "keys.yaml"));
    const printed = run("audit --party client --overwrite --out", "my report", ...names)
      .stdout.trim()
      .split("\n")
      .at(-1);
    t.notMatch(printed, "--overwrite");
    const script = `wireproof() { "${process.execPath}" "${COMMAND}" "$@"; }; ${printed}`;
    spawnSync("/bin/bash", ["-c", script], { cwd, env: {} });
    t.match(JSON.parse(readFileSync(join(cwd, "my report/report.json"), "utf8")), {
      options: { keys: true, party: "client" },
      inputs: names.map((name) => ({ name })),
    });
    t.notOk(existsSync(join(cwd, "ran")));
  },
);

t.test("diff, verify and a baseline read a bundle", async (t) => {
  run("keygen --out key.pem");
  run("audit --out good", LAWFUL);
  run("audit --out bad --sign key.pem", FAULTY);
  const bundle = "bad/report.sigstore.json";
  t.match(run(`diff good/report.json ${bundle}`), {
    status: 1,
    stdout: /^3 NEW VIOLATIONS.*VIOLATION {2}server/s,
  });
  t.match(run(`diff ${bundle} good/report.json --format markdown`), {
    status: 0,
    stdout: /^## .*NO NEW.*### Fixed/s,
  });
  t.equal(run(`audit --baseline ${bundle}`, FAULTY).status, 0);
  t.equal(run(`verify ${bundle} --key key.pub.pem --out bad`, FAULTY).status, 0);

  writeFileSync(join(cwd, "wide.json"), `\ufeff${readFileSync(join(cwd, bundle), "utf8")}`, "utf16le");
  assertRefused(
    t,
    run("verify wide.json --key key.pub.pem"),
    /wide.json: is not valid UTF-8; if it is the right file, save it as UTF-8/,
  );

  t.match(run("audit --out bad", FAULTY).stderr, `Removed bad/report.dsse.json and ${bundle}`);
  t.notOk(existsSync(join(cwd, bundle)), "no signature stays beside a report that it did not sign");
});

t.test("a seed that is not UTF-8 is named as such", async (t) => {
  const input = Buffer.from(`\ufeff${Buffer.alloc(32, 7).toString("base64")}\r\n`, "utf16le");
  assertRefused(t, wireproof(["keys", "derive"], { input }), /standard input: is not valid UTF-8/);
});
