import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import t from "tap";
import { start } from "../tools/record/proxy-support.js";
import { assertRefused, COMMAND, FAULTY, LAWFUL, scratchFolder, wireproof } from "./run.js";

const POSIX = { skip: process.platform === "win32" };
const PLAZA = resolve("fixtures/captures/plaza");
const SEED = Buffer.alloc(32).toString("base64");

/** In the script, "$@" is the command. `ulimit -f` stands in for a disk that fills up. */
function inShell(script, args, cwd) {
  const env = { PATH: process.env.PATH, TMPDIR: cwd, AGENT_HAPPINESS_SEED_B64: SEED };
  // tap adds a hook to every child, which writes a file of its own at exit.
  return spawnSync(
    "sh",
    ["-c", `unset NODE_OPTIONS NODE_V8_COVERAGE; ${script}`, "sh", process.execPath, COMMAND, ...args],
    {
      cwd,
      env,
      encoding: "utf8",
    },
  );
}

function filesIn(folder) {
  const names = readdirSync(folder, { recursive: true });
  const files = names.filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}

t.test("a full disk leaves no file and no draft", POSIX, async (t) => {
  const learn = ["profile", "learn", `${PLAZA}-lawful.har`, "--preimages", `${PLAZA}-preimages.jsonl`];
  for (const [blocks, ...args] of [
    [0, "keygen"],
    [0, "keys", "derive"],
    [1, ...learn],
    [1, "extract", LAWFUL],
    [1, "audit", LAWFUL],
  ]) {
    const cwd = scratchFolder(t);
    const { status, stderr } = inShell(`ulimit -f ${blocks}; "$@"`, [...args, "--out", "out"], cwd);
    t.equal(status, 2, args[0]);
    t.match(stderr, /^wireproof: out\S*: file too large\n$/);
    t.strictSame(filesIn(cwd), {});
  }
});

t.test("a report that only partly fits leaves the earlier one as it was", POSIX, async (t) => {
  const cwd = scratchFolder(t);
  const signed = ["--out", "out", "--sign", "key.pem"];
  wireproof(["keygen", "--out", "key.pem"], { cwd });
  wireproof(["audit", FAULTY, ...signed], { cwd });
  const before = filesIn(cwd);
  // Room for report.json, which is written first, and not for a larger file.
  const blocks = Math.ceil(before["out/report.json"].length / 512) + 1;
  const result = inShell(`ulimit -f ${blocks}; "$@"`, ["audit", FAULTY, "--sampled", ...signed], cwd);
  assertRefused(t, result, /out\/(?!report\.json).*: file too large/);
  t.strictSame(filesIn(cwd), before);
});

t.test("standard output that is cut short is no verdict", POSIX, async (t) => {
  const result = inShell('ulimit -f 1; "$@" > out', ["audit", LAWFUL, "--format", "json"], scratchFolder(t));
  assertRefused(t, result, /standard output: file too large/);
});

t.test("piped input that finds no room names the folder", POSIX, async (t) => {
  const result = inShell(`ulimit -f 1; "$@" < '${LAWFUL}'`, ["audit", "-"], scratchFolder(t));
  assertRefused(t, result, /cannot hold a copy of an input; set TMPDIR/);
});

t.test("an endless pipe is refused for what it holds, before it fills the disk", POSIX, async (t) => {
  for (const [producer, message] of [
    ["yes", /no known format/],
    [`yes '{"a":'`, /limit of 512 levels/],
  ]) {
    for (const input of ["-", "/dev/stdin"]) {
      const script = `ulimit -f 8192; ${producer} 2> /dev/null | "$@"`;
      assertRefused(t, inShell(script, ["audit", input], scratchFolder(t)), message);
    }
  }
});

t.test("a pipe is not replaced by a file", POSIX, async (t) => {
  const script = 'mkfifo report.json; "$@"';
  assertRefused(t, inShell(script, ["audit", LAWFUL, "--out", "."], scratchFolder(t)), /is not a plain file/);
});

t.test("record and probe", POSIX, async (t) => {
  const { address } = await start(t, [process.execPath, "dist/wireproof-fixture.js", "happiness"]);
  const script = `for (let i = 0; i < 20; i++) await (await fetch("${address}/api/health")).text(); console.log("done")`;
  const record = [
    "record",
    "--out",
    "run.jsonl",
    "--",
    process.execPath,
    "--input-type=module",
    "-e",
    script,
  ];
  const probe = ["probe", "happiness", address, "--out", "."];

  t.test("a recording that fills the disk is absent or cut short, and the program runs on", async (t) => {
    const cwd = scratchFolder(t);
    t.has(inShell('ulimit -f 1; "$@"', record, cwd), {
      status: 2,
      stderr: "wireproof: run.jsonl: file too large\n",
    });
    t.strictSame(filesIn(cwd), {});
    t.match(inShell('ulimit -f 12; "$@"', record, cwd), {
      status: 2,
      stdout: "done\n",
      stderr: /^[^\n]*cut short\n$/,
    });
    t.match(wireproof(["audit", "run.jsonl"], { cwd }), { status: 3, stdout: /run.jsonl is cut short/ });
  });

  t.test("a recorder without room for its socket names the folder", async (t) => {
    const cwd = scratchFolder(t);
    assertRefused(t, inShell('TMPDIR=absent "$@"', record, cwd), /absent: .* set TMPDIR/);
    t.strictSame(filesIn(cwd), {});
  });

  t.test("a proxy that cannot print its URL ends", { skip: !existsSync("/dev/full") }, async (t) => {
    const result = inShell(
      '"$@" > /dev/full',
      ["record", "--out", "run.jsonl", "--proxy", address],
      scratchFolder(t),
    );
    t.match(result, { status: 2, stderr: /standard output: no space left/ });
  });

  t.test(
    "a probe keeps its verdict past a closed pipe, and its earlier files past a full disk",
    async (t) => {
      const cwd = scratchFolder(t);
      inShell('{ "$@" 2>&1; echo $? > status; } | true', probe, cwd);
      const before = filesIn(cwd);
      t.match(before, { status: "3\n", "capture.jsonl": /\n$/, "report.json": /insufficient/ });
      t.match(inShell('ulimit -f 1; "$@"', [...probe, "--overwrite"], cwd), {
        status: 2,
        stderr: /capture.jsonl: file too large\n$/,
      });
      t.strictSame(filesIn(cwd), before);
    },
  );
});
