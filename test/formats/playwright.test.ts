import { createHash } from "node:crypto";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import t from "tap";
import { openInput } from "../../verifier/formats/input.js";
import { LIMITS } from "../../verifier/base/limits.js";
import { BODY, bodyOf, drain, entry, har, read, refusalOf, reply } from "./support.js";
import { detached, network, zip } from "./writers.js";

const SENT = `\ufeff${BODY}\r\n`;
const POST = entry({
  request: { method: "POST", bodySize: Buffer.byteLength(SENT), postData: { text: SENT } },
  response: reply({ size: Buffer.byteLength(BODY), text: BODY }),
});
const WHOLE = { body: { state: "whole", text: SENT }, reply: { body: { state: "whole", text: BODY } } };
const LOST = ["damaged", "", "absent-file"];
const naming = (file) => entry({ response: reply({ size: 2, _file: file }) });

t.test("a zip holds a HAR with its bodies", async (t) => {
  const { entries, files } = detached([POST]);
  const members = [["har.har", har(entries)], ...files];
  const inFolder = [
    ...members.map(([name, content]) => [`run/${name}`, content]),
    ["__MACOSX/run/._har.har", "\0"],
  ];
  for (const content of [zip(members), zip(inFolder), gzipSync(zip(members))])
    t.has(await read(content), { format: "zipped HAR", items: [{ ...WHOLE, at: { locator: "har.har:1" } }] });
});

t.test("a trace names its bodies by _file or _sha1, and has a file for each context", async (t) => {
  for (const member of ["_file", "_sha1"]) {
    const { entries, files } = detached([POST], member, "resources/");
    const { items, format } = await read(
      zip([
        [
          "10-trace.network",
          network([entry({ _wasFulfilled: true }), entry({ request: { url: "ws://localhost/" } })]),
        ],
        ["2-trace.network", network(entries)],
        ["1-trace.network", ""],
        ["resources/download.har", har([entry()])],
        ...files,
      ]),
    );
    t.strictSame(
      [format, ...items.map(({ at }) => at.locator)],
      ["Playwright trace", "2-trace.network:1", "10-trace.network:1"],
    );
    t.has(items, [WHOLE, { habits: ["mocked-reply"] }]);
  }
});

t.test("a body that is missing, changed or corrupt is the recorder's damage", async (t) => {
  const { entries, files } = detached([entry()]);
  const [main, name] = [["har.har", har(entries)], files[0][0]];
  for (const content of [
    zip([main]),
    zip([main, [name, "[]"]]),
    zip([main, ...files], (each) => each === name && { crc: 1 }),
    main[1],
  ])
    t.strictSame(bodyOf((await read(content)).items[0]), LOST);
  const huge = zip([main, ...files], (each) => each === name && { size: LIMITS.textBytes + 1 });
  t.ok((await read(huge)).items[0].reply.body.tooLong);
});

t.test("an archive that cannot be audited says why", async (t) => {
  const main = ["har.har", har([entry()])];
  for (const [content, message] of [
    [zip([main]).subarray(0, -9), "in.har: is a zip archive that is cut short or damaged"],
    [zip([main], () => ({ crc: 1 })), "in.har, har.har: is damaged in the zip archive"],
    [zip([main], () => ({ size: 9 })), "in.har, har.har: is damaged in the zip archive"],
    [zip([main], () => ({ size: 2 ** 30 })), "expands past 256 MiB and 500 times its size"],
    [zip([main], () => ({ flags: 1 })), "with a password"],
    [zip([main], () => ({ method: 12 })), "another method than deflate"],
    [zip([main, ["har.har", har([])]]), "two different files under one name"],
    [zip([main, ["b.har", main[1]]]), "several captures"],
    [zip([["har.har", "{}"]]), "holds no HAR entries"],
    [
      zip([
        ["trace.trace", "{}"],
        ["trace.network", ""],
      ]),
      "trace again with snapshots: true",
    ],
    [zip([["raw/1_c.txt", "GET"]]), "Fiddler"],
    [zip([]), "no HAR or Playwright trace"],
  ])
    t.match(await refusalOf(content), message);
  t.has(await read(zip([["trace.network", network([entry(), entry()]).slice(0, -30)]])), {
    entries: 1,
    cutShort: true,
  });
});

t.test("only files in the HAR's own folder are opened", async (t) => {
  const root = t.testdir({ outside: "{}", run: { ".env": "{}", bodies: { "a.json": "{}" } } });
  const inRun = (name) => join(root, "run", name);
  symlinkSync(join(root, "outside"), inRun("link"));
  symlinkSync(root, inRun("up"));
  symlinkSync("bodies/a.json", inRun("near"));
  const refused = [
    "../outside",
    "..\\outside",
    join(root, "outside"),
    "link",
    "up/outside",
    ".env",
    "bodies",
    "gone",
    "a\0",
  ];
  const allowed = ["bodies/a.json", "./near"];
  writeFileSync(inRun("in.har"), har([...refused, ...allowed].map(naming)));
  const { items, attachments } = await drain(openInput(inRun("in.har")));
  t.strictSame(items.map(bodyOf), [...refused.map(() => LOST), ...allowed.map(() => ["whole", "{}"])]);
  const sha256 = createHash("sha256").update("{}").digest("hex");
  t.strictSame(
    attachments,
    allowed.map((name) => ({ name, sha256 })),
  );
});

t.test("an unpacked trace's .network file finds its resources", async (t) => {
  const { entries, files } = detached([POST, POST], "_sha1");
  const root = t.testdir({ "trace.network": network(entries), resources: Object.fromEntries(files) });
  t.has((await drain(openInput(join(root, "trace.network")))).items, [WHOLE, WHOLE]);
});
