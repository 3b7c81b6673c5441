// Needs tshark, editcap and openssl.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:http2";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import t from "tap";
import { openInput } from "../../verifier/formats/input.js";
import { assertRefused, LAWFUL, scratchFolder, wireproof } from "../cli/run.js";
import { connection, pcap, underTls, wire } from "./pcap-writer.js";

const folder = scratchFolder(t);
const env = { PATH: process.env.PATH };
const saved = (name, content) => (writeFileSync(join(folder, name), content), join(folder, name));
const head = (line, headers) => [line, ...headers, "", ""].join("\r\n");
const get = (path, method = "GET", ...headers) =>
  head(`${method} ${path} HTTP/1.1`, ["Host: api.test", ...headers]);
const post = (path, body) => get(path, "POST", `Content-Length: ${Buffer.byteLength(body)}`) + body;
const status = (code, ...headers) => head(`HTTP/1.1 ${code} Fine`, headers);
const ok = (body) => status(200, `Content-Length: ${Buffer.byteLength(body)}`) + body;
const client = (content) => ["client", content];
const server = (content) => ["server", content];
const inPieces = ([side, content], size) => {
  const bytes = Buffer.from(content);
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) => [
    side,
    bytes.subarray(n * size, (n + 1) * size),
  ]);
};

async function read(content, options = {}) {
  const input = openInput({ name: "c.pcap", content }, 0, options);
  const exchanges = [];
  try {
    for (const batches = input.read(); ;) {
      const { done, value } = await batches.next();
      if (!done) exchanges.push(...value);
      else
        return {
          ...value,
          exchanges,
          brief: exchanges.map(({ path, reply }) => `${path} ${reply?.body.text}`),
        };
    }
  } finally {
    await input.close();
  }
}

t.test("a request that a gateway passes on is read once, and one that is sent again twice", async (t) => {
  const asked = get("/v1/a", "GET", "X-Sig: s");
  const passedOn = (path, ...headers) =>
    head(`GET ${path} HTTP/1.0`, ["Host: inner", "Via: 1.1 g", ...headers]);
  for (const [request, port, isWithin, reply, count] of [
    [passedOn("/v1/a", "x-sig: s"), 9000, true, ok("A"), 1],
    [passedOn("/a", "x-sig: s"), 9000, true, ok("A"), 1],
    [passedOn("/v1/b", "x-sig: s"), 9000, true, ok("A"), 2],
    [passedOn("/v1/a", "x-sig: t"), 9000, true, ok("A"), 2],
    [passedOn("/v1/a", "x-sig: s"), 9000, true, status(503, "Content-Length: 0"), 2],
    [passedOn("/v1/a?added", "x-sig: s", "X-Request-Id: 7"), 9000, true, ok("A"), 1],
    [passedOn("/v1/a", "x-sig: s"), 9000, true, ok("B"), 2],
    [asked, 9000, true, ok("A"), 2],
    [asked, 9000, false, ok("A"), 2],
    [asked, 8123, true, ok("A"), 2],
  ]) {
    const outer = connection([client(asked), server(ok("A"))]);
    const inner = connection([client(request), server(reply)], { port });
    const { exchanges, notes } = await read(pcap(outer.toSpliced(isWithin ? 4 : outer.length, 0, ...inner)));
    t.same([exchanges.length, exchanges[0].origin], [count, "http://api.test"], `${request} to ${port}`);
    t.equal(
      notes.some((note) => note.includes("passed them on")),
      count === 1,
    );
  }
});

t.test("HTTP/1.1 is framed rightly, however it is sent", async (t) => {
  const text = '{"note":"é\ufeff🙂"}\r\n';
  const packed = gzipSync('{"packed":true}');
  const chunks = Buffer.concat([
    Buffer.from(`${packed.length.toString(16)};x=1\r\n`),
    packed,
    Buffer.from("\r\n0\r\nA: b\r\n\r\n"),
  ]);
  const expecting = (path) => get(path, "POST", "Expect: 100-continue", "Content-Length: 2");
  // Empty settings, then status 200 and the data "U" on stream 1.
  const upgraded = Buffer.from("000000040000000000" + "00000101040000000188" + "00000100010000000155", "hex");
  const conversations = [
    [
      client(get("/a") + get("/head", "HEAD") + get("/b")),
      server(ok("A") + status(200, "Content-Length: 9") + ok("B")),
    ],
    [...inPieces(client(post("/bytes", text)), 1), ...inPieces(server(ok(text)), 3)],
    [client(expecting("/go")), server(status(100)), client("{}"), server(ok("went"))],
    [
      client(expecting("/stop")),
      server(status(401, "Content-Length: 0")),
      client(get("/next")),
      server(ok("N")),
    ],
    [
      client(get("/gzip")),
      server(status(200, "Content-Encoding: gzip", "Transfer-Encoding: chunked")),
      server(chunks),
    ],
    [client(`PROXY TCP4 10.0.0.1 10.0.0.2 1 2\r\n${get("/close")}`), server(`${status(200)}to the end`)],
    [client(get("http://far.test/proxied?q=%2f")), server(ok("P"))],
    [client(get("/unanswered"))],
    [client(get("/h2c")), server(status(101, "Upgrade: h2c")), server(upgraded)],
  ];
  const ports = [443, 80, 5432, 53, 8123, 22, 1, 65535];
  const found = await read(pcap(conversations.flatMap((turns, n) => connection(turns, { port: ports[n] }))));
  t.strictSame(found.brief, [
    ...["/a A", "/head ", "/b B", `/bytes ${text}`, "/go went", "/stop ", "/next N", '/gzip {"packed":true}'],
    ...["/close to the end", "/proxied P", "/unanswered undefined", "/h2c U"],
  ]);
  t.strictSame(found.exchanges[3].body, { state: "whole", text });
  t.has(found.exchanges[0], {
    at: { exchange: 1, locator: "frame 4" },
    start: 1_800_000_000_003,
    end: 1_800_000_000_004,
  });
  t.has(found.exchanges[8].reply.body, { state: "whole" });
  t.has(found.exchanges[9], { origin: "http://far.test", query: "?q=%2f" });
  t.strictSame([found.undecoded, found.counts], [[], { connections: 9 }]);
  t.match(found.notes, [/read by tshark \d+\.\d+/]);
});

t.test(
  "exchanges are numbered by request start, and repeated or reordered segments change nothing",
  async (t) => {
    const slow = connection([client(get("/slow")), server(ok("S"))]);
    const mixed = connection([client(get("/mixed")), ...inPieces(server(ok("0123456789".repeat(3))), 20)]);
    [mixed[5], mixed[6]] = [mixed[6], mixed[5]];
    mixed.splice(5, 0, mixed[3], mixed[4]);
    // The sender joins a segment that it repeats with the next.
    const joined = connection([client(get("/joined")), server(ok("abcdef"))]);
    const part = Buffer.from(joined[4].subarray(0, -3));
    part.writeUInt16BE(part.length, 2);
    joined.splice(4, 0, part);
    const found = await read(pcap([...slow.slice(0, 4), ...mixed, ...joined, ...slow.slice(4)]));
    t.strictSame(found.brief, ["/slow S", `/mixed ${"0123456789".repeat(3)}`, "/joined abcdef"]);
    t.strictSame(found.undecoded, []);
  },
);

t.test("what cannot be decoded is counted, and no reply goes to the wrong request", async (t) => {
  const two = (name) => [
    client(get(`/${name}1`)),
    server(ok("1")),
    client(get(`/${name}2`)),
    server(ok("2")),
  ];
  const late = connection(two("late"));
  [late[3], late[4]] = [late[4], late[3]];
  const found = await read(
    pcap(
      [
        ...connection(two("reply")).toSpliced(4, 1),
        ...connection(two("request")).toSpliced(3, 1),
        ...late,
        ...connection(two("joined")).slice(4),
        ...connection([client(get("/long")), server(ok(`{"a":"${"x".repeat(300)}"}`))]),
        ...connection([client(get("/junk")), server("no reply at all\r\n")]),
        ...connection([server("SSH-2.0-x\r\n"), client("SSH-2.0-y\r\n")]),
        ...connection([
          client(get("/ws")),
          server(status(101, "Upgrade: websocket")),
          client(get("/inside")),
        ]),
        ...connection([]),
      ],
      200,
    ),
  );
  const answered = found.exchanges
    .filter(({ reply }) => reply)
    .map(({ path, reply }) => `${path} ${reply.body.state}`);
  t.strictSame(answered, ["/joined2 whole", "/long damaged", "/ws whole"]);
  t.strictSame(found.exchanges.find(({ path }) => path === "/long").habits, ["cut-body"]);
  t.strictSame(found.counts, {
    connections: 9,
    connections_undecoded_snapped: 1,
    connections_undecoded_lost: 2,
    connections_undecoded_underway: 1,
    connections_undecoded_malformed: 2,
    connections_undecoded_other: 2,
  });
  t.equal(found.undecoded.length, 3);
  t.match(found.undecoded[1], /lost segments of, .* first loss: 2 of 9\. The first starts at frame 1\./);
});

t.test("a capture may begin inside one exchange, and no more may go unread", async (t) => {
  const next = [client(get("/next")), server(ok("N"))];
  const from = (turns) => connection(turns).slice(3);
  const found = await read(
    pcap([
      ...from([server('"end of a reply"}'), ...next]),
      ...from([client('"end of a request"}'), server(ok("1")), ...next]),
      ...from([client(`}${get("/hidden")}`), server(ok("1") + ok("2")), ...next]),
      ...from([client("\x01\x02 never HTTP"), server("\x03\x04")]),
    ]),
  );
  t.strictSame(found.brief, ["/next N", "/next N", "/next N"]);
  t.strictSame(found.counts, {
    connections: 4,
    connections_undecoded_joined: 2,
    connections_undecoded_underway: 2,
  });
  t.match(found.undecoded, [/began before the capture did: 2 of 4/]);
  t.equal(found.undecoded.length, 1);
});

t.test(
  "requests are read where one direction is missing or the connection is reset, and QUIC is counted",
  async (t) => {
    const turns = Array.from({ length: 1100 }, (_, n) => [client(get(`/${n}`)), server(ok("R"))]).flat();
    const oneSided = connection(turns).filter((packet) => packet.readUInt16BE(22) === 8123);
    const reset = connection([client(get("/reset")), server(`${status(200)}{"a":`), server("")], {
      closes: false,
    });
    reset.at(-1)[33] = 4;
    const quic = Buffer.alloc(1228);
    quic.write("450004cc00004000401100007f0000017f000001" + "9c4001bb04b80000" + "c000000001", "hex");
    const { exchanges, counts } = await read(pcap([...oneSided, ...reset, quic, quic]));
    t.strictSame([exchanges.length, exchanges[1099].path, exchanges[1099].reply], [1101, "/1099", undefined]);
    t.has(exchanges[1100].reply.body, { state: "damaged" });
    t.strictSame(counts, { connections: 3, connections_undecoded_lost: 1, connections_undecoded_quic: 1 });
  },
);

t.test("HTTP/2 streams interleave, with padding, trailers, continuations and resets", async (t) => {
  const ends = wire();
  createServer({ paddingStrategy: 1 }, (request, response) => {
    if (request.url === "/reset") return request.stream.close(8);
    response.addTrailers({ done: "yes" });
    request.pipe(response);
  }).emit("connection", ends.server);
  const session = connect("http://api.test", { createConnection: () => ends.client, paddingStrategy: 1 });
  const bodies = { "/big": "é".repeat(50_000), "/small": "{}", "/reset": "x" };
  const long = "~".repeat(20_000);
  const send = ([path, body]) =>
    session.request({ ":method": "POST", ":path": path, long }).end(body).resume();
  await Promise.all(Object.entries(bodies).map((each) => once(send(each), "close")));
  const found = await read(pcap(connection(ends.turns.flatMap((turn) => inPieces(turn, 1001)))));
  session.destroy();
  t.ok(found.brief[0] === `/big ${bodies["/big"]}` && found.exchanges[0].body.text === bodies["/big"]);
  t.strictSame(found.brief.slice(1), ["/small {}", "/reset undefined"]);
  t.ok(
    found.exchanges.every(
      ({ headers, origin }) => headers.get("long") === long && origin === "http://api.test",
    ),
  );
  t.strictSame(found.undecoded, []);
});

t.test("TLS opens with a key log or embedded secrets, and never with the user's preferences", async (t) => {
  const modern = await underTls(folder, get("/modern"), ok("M".repeat(20_000)));
  const older = await underTls(folder, get("/older"), ok("O"), { maxVersion: "TLSv1.2" });
  const tunnel = [client(get("api.test:443", "CONNECT")), server(status(200))];
  const capture = pcap([
    ...connection(modern.turns.flatMap((turn) => inPieces(turn, 1400))),
    ...connection([...tunnel, ...older.turns]),
  ]);
  const [path, tlsKeys] = [
    saved("tls.pcap", capture),
    saved("keys.txt", `# keys\n${modern.keyLog}${older.keyLog}`.replaceAll("\n", "\r\n")),
  ];
  execFileSync("editcap", ["--inject-secrets", `tls,${tlsKeys}`, path, `${path}ng`]);
  for (const found of [await read(capture, { tlsKeys }), await read(gzipSync(readFileSync(`${path}ng`)))]) {
    t.ok(found.brief.join() === `/modern ${"M".repeat(20_000)},/older O`);
    t.strictSame([found.undecoded, found.exchanges[1].origin], [[], "https://api.test"]);
  }

  mkdirSync(join(folder, ".config/wireshark"), { recursive: true });
  saved(".config/wireshark/preferences", `tls.keylog_file: ${tlsKeys}\n`);
  const sealed = wireproof(["audit", path, LAWFUL, "--format", "json"], { env: { ...env, HOME: folder } });
  t.equal(sealed.status, 3, "lawful traffic beside it earns no pass");
  t.match(JSON.parse(sealed.stdout).shortfalls, [
    { name: "undecoded-traffic", reason: /no secret opens: 2 of 2.*--tls-keys .* They go to test\./ },
  ]);

  wireproof(["keygen", "--out", join(folder, "signer.pem")]);
  const out = join(folder, "out");
  const signing = ["--out", out, "--sign", join(folder, "signer.pem")];
  const audited = wireproof(["audit", path, LAWFUL, "--tls-keys", tlsKeys, ...signing], { env });
  t.equal(audited.status, 0, audited.stderr);
  const written = audited.stdout + audited.stderr + readFileSync(join(out, "report.json"), "utf8");
  for (const secret of (modern.keyLog + older.keyLog).match(/\w{64,}/g)) t.notOk(written.includes(secret));
  const verify = [
    "verify",
    join(out, "report.dsse.json"),
    path,
    LAWFUL,
    "--key",
    join(folder, "signer.pub.pem"),
    "--reproduce",
  ];
  t.match(wireproof(verify, { env }).stdout, /give it with\s+--tls-keys/);
  const newer = `#!/bin/sh\n[ "$1" = --version ] && echo TShark 99.0.0 && exit\nPATH='${env.PATH}' exec tshark "$@"\n`;
  writeFileSync(join(folder, "tshark"), newer, { mode: 0o755 });
  t.equal(
    wireproof([...verify, "--tls-keys", tlsKeys], { env: { PATH: folder } }).status,
    0,
    "under another version",
  );
});

t.test("a cut or corrupt file gives exit 3 or a clear message", async (t) => {
  const capture = pcap(connection([client(get("/a")), server(ok("A"))]));
  t.has(await read(capture.subarray(0, -5)), { cutShort: true, brief: ["/a A"] });
  const corrupt = Buffer.from(capture).fill(0x7f, 24 + 56 * 3 + 8, 24 + 56 * 3 + 16);
  assertRefused(
    t,
    wireproof(["audit", saved("bad.pcap", corrupt)], { env }),
    /bad\.pcap: tshark cannot read it.*damaged or corrupt/,
  );
  t.match(
    String(wireproof(["audit", saved("stub.pcap", capture.subarray(0, 10))], { env }).status),
    /^[23]$/,
  );
});
