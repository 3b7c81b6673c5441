import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { bech32 } from "@scure/base";
import t from "tap";
import { loadProfile, settingsOf } from "../../verifier/audit-options.js";
import { parseSeed } from "../../verifier/contracts/happiness/settings.js";

const KEY = Buffer.alloc(32, 0xfb);
const BASE64 = KEY.toString("base64");
const ADDRESS = bech32.encode("agnt", bech32.toWords(Buffer.alloc(20, 1)));
const JWK = { kty: "OKP", crv: "X25519", x: "", d: KEY.toString("base64url") };
const path = join(t.testdir(), "settings.yaml");

function saved(content) {
  writeFileSync(path, content);
  return path;
}

async function loadKeys(keys, seed = undefined) {
  const { happiness, plaza } = (await settingsOf({ keys, seed })).settings;
  return { ...Object(happiness.keys), ...Object(plaza.keys) };
}

async function refuses(t, load, cases) {
  for (const [content, message] of cases) {
    t.equal((await load(saved(content)).catch((error) => error)).message, path + message);
  }
}

t.test("a key is read however it is typed", async (t) => {
  const hex = KEY.toString("hex");
  for (const text of [BASE64, JWK.d, `${JWK.d}=`, ` ${BASE64}\r\n`, hex, `0x${hex.toUpperCase()}`]) {
    t.strictSame(parseSeed(text, "here"), KEY);
  }
  t.strictSame((await loadKeys(saved(`seeds: ${"01".repeat(32)}`))).seeds, [Buffer.alloc(32, 1)]);
});

t.test("YAML, JSON and an object give the same keys", async (t) => {
  const object = { seeds: [BASE64], checkin_keys: { [ADDRESS]: BASE64 }, x25519: [JWK] };
  const expected = { seeds: [KEY], checkinKeys: new Map([[ADDRESS, KEY]]), x25519: [KEY] };
  const yaml = `\ufeffseeds: ${BASE64} # one\r\ncheckin_keys:\r\n  ${ADDRESS}: ${BASE64}\r\nx25519: ${JSON.stringify(JWK)}`;
  t.strictSame(await loadKeys(object), expected);
  t.strictSame(await loadKeys(saved(JSON.stringify(object, null, "\t"))), expected);
  t.strictSame(await loadKeys(saved(yaml)), expected);
  t.strictSame((await loadKeys(saved(`seeds:\rx25519: [${JWK.d}]`))).x25519, [KEY]);
});

t.test("the environment adds a seed unless it is blank", async (t) => {
  t.strictSame((await loadKeys(undefined, BASE64)).seeds, [KEY]);
  t.strictSame((await loadKeys(undefined, " ")).seeds, []);
  await t.rejects(loadKeys(undefined, "c2hvcnQ="), {
    message: "AGENT_HAPPINESS_SEED_B64: the seed is 5 bytes long, not 32",
  });
});

t.test("a mistake in a keys file is placed and never quoted", async (t) => {
  await refuses(t, loadKeys, [
    ["# nothing yet\n", ": holds no keys; give seeds, checkin_keys or x25519"],
    [`\nseed: ${BASE64}`, ":2: seed is not a known member; did you mean seeds?"],
    [`${JWK.d}: 1`, ":1: (name not shown) is not a known member; expected seeds, checkin_keys, x25519"],
    [BASE64, ": the top level must be a set of `name: value` members"],
    ["seeds: true", ":1: seeds must be a list or text"],
    [`seeds:\n  - ${BASE64}\n  - ${BASE64.slice(4)}`, ":3: seeds item 2 is 29 bytes long, not 32"],
    ["seeds: not!a!key", ":1: seeds is not 32 bytes in base64, base64url or hex"],
    ["seeds: a\nseeds: b", ":2: this member is given twice"],
    [`seeds:\n\t- ${BASE64}`, ":2: YAML is indented with spaces, not tabs"],
    [
      "seeds: *secret",
      ": a YAML alias (*name) is undefined or expands too far; text that starts with * needs quotes",
    ],
    ["seeds: ssh-ed25519 AAAA", ":1: seeds is a PEM or OpenSSH key; give its raw 32 bytes in base64"],
    ["-----BEGIN PRIVATE KEY-----\nAAAA", ": is a PEM or OpenSSH key, not YAML or JSON"],
    [
      `checkin_keys:\n  ${BASE64}: ${ADDRESS}`,
      ":2: checkin_keys.(name not shown) is not a valid agnt1 address; write `ADDRESS: KEY`",
    ],
    ["x25519: {kty: OKP, crv: X25519}", ":1: x25519 is a public JWK; the private one has the member d"],
    ["x25519: {kty: OKP, crv: Ed25519}", ":1: x25519 is not an X25519 JWK (kty OKP, crv X25519)"],
    [
      Buffer.from("\ufeffseeds: a", "utf16le"),
      ": is not valid UTF-8; if it is the right file, save it as UTF-8",
    ],
    [`seeds: [${"a,".repeat(200_000)}]`, ": is past the limit of 500000 YAML tokens"],
    ["- ".repeat(200), ": is past the limit of 128 levels of nesting"],
    [
      [..."abcdefghijkl"]
        .map((name, index, all) => `${name}: &${name} [${index ? `*${all[index - 1]},`.repeat(9) : ""}]`)
        .join("\n"),
      ": is past the limit of 1000 YAML aliases (*name), with those that they repeat",
    ],
    [`\n${"]".repeat(1_000_000)}`, ":2: is not valid YAML or JSON"],
    ["```yaml\nseeds: a\n```", ":1: this is a Markdown fence; remove it"],
    ["seeds:\u00a0a\nx25519: b", ":1: this line has a no-break space; type a plain one"],
    [Buffer.alloc(5 * 1024 * 1024), ": is larger than the limit of 4 MiB"],
  ]);
  await t.rejects(loadKeys(`${path}.gone`), /gone: no such file or directory$/);
});

t.test("a profile's digest follows its meaning alone", async (t) => {
  const happiness = { origins: ["https://a.example"], owner: ADDRESS, graduated: undefined };
  const loaded = await loadProfile({ happiness });
  const yaml = `# ours\r\nhappiness:\r\n  owner: ${ADDRESS}\r\n  origins: ["HTTPS://A.example:443/"]\r\n`;
  t.strictSame(await loadProfile(saved(yaml)), loaded);
  t.not((await loadProfile({ happiness: { ...happiness, graduated: true } })).sha256, loaded.sha256);
});

t.test("each contract is handed its own settings alone", async (t) => {
  const { settings, secrets } = await settingsOf({
    keys: { x25519: JWK },
    profile: { happiness: { origins: ["https://a.example/stage/"] } },
  });
  t.strictSame(settings, {
    happiness: {
      keys: { seeds: [], checkinKeys: new Map() },
      settings: { origins: ["https://a.example/stage"] },
    },
    plaza: { keys: { x25519: [KEY] }, settings: {} },
  });
  t.strictSame(secrets, [KEY]);
});

t.test("a mistake in a profile is placed", async (t) => {
  await refuses(t, loadProfile, [
    ["", ": is empty"],
    ["format: other", ":1: format must be wireproof.profile/1"],
    ["happiness:\n  graduated: maybe", ":2: happiness.graduated must be true or false"],
    ["happiness:\n  client: mine", ":2: happiness.client must be one of reference, example, canary, other"],
    ["happiness:\n  owner: agnt1x", ":2: happiness.owner is not a valid agnt1 address"],
    [
      `happiness:\n  maintainers:\n  - ${ADDRESS}\n  - b`,
      ":4: happiness.maintainers item 2 is not a valid agnt1 address",
    ],
    [
      "happiness:\n  origins: [a.example]",
      ":2: happiness.origins item 1 must be a URL that starts with http:// or https://",
    ],
    [
      "happiness:\n  pointers:\n    blocked: a.b",
      ":3: happiness.pointers.blocked must be a JSON Pointer, such as /data/count",
    ],
  ]);
});
