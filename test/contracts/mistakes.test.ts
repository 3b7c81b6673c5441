// What an audit tells the author of a mistaken client.
import t from "tap";
import { Stage as Happiness } from "../../fixtures/happiness/stage.js";
import { harFile } from "../../fixtures/har.js";
import { FIXTURE_PROFILE } from "../../fixtures/plaza/profile.js";
import { Stage as Plaza } from "../../fixtures/plaza/stage.js";
import { Transcripts } from "../../verifier/contracts/plaza/constructions/transcripts.js";
import { fast } from "../../verifier/crypto/fast.js";
import { audit } from "../../verifier/index.js";

async function findingsOn({ entries }, clause, options = {}) {
  const { findings } = await audit({ inputs: [{ name: "capture", content: harFile(entries) }], ...options });
  return findings.filter((finding) => finding.clause === clause);
}

t.test("six callers' different mistakes are each named", async (t) => {
  const stage = new Happiness("mistakes");
  const mistakes = [
    [(text) => `${text}\n`, /^the transcript ends with a newline$/],
    [(text) => text.replaceAll("\n", "\r\n"), /^[^;]*CRLF[^;]*$/],
    [(text) => fast.sha256(text.replace("GET", "get")), /lower case; .*SHA-256 of the transcript/],
    [(text) => text.replace("/api", ""), /without its \/api prefix$/],
    [(text) => text.replace(":v1", ":v0"), /^the transcript has another label$/],
    [(text) => text.replace(/.*$/, "b'$&'"), /nonce as Python's repr/],
  ] as const;
  for (const [index, [spoil]] of mistakes.entries()) {
    const agent = stage.agent(`caller ${index}`);
    const request = agent.sign("GET", "/api/me/export");
    const lines = [
      "ag3nt-req:v1",
      "GET",
      "/api/me/export",
      fast.sha256Hex(""),
      request.headers["x-agent-nonce"],
    ];
    const signature = fast.ed25519Sign(agent.identity.seed, Buffer.from(spoil(lines.join("\n"))));
    await agent.deliver({
      ...request,
      headers: { ...request.headers, "x-agent-sig": Buffer.from(signature).toString("base64") },
    });
  }
  const findings = await findingsOn(stage, "happiness.auth.signature");
  for (const [index, { identity }] of stage.cast.entries())
    t.match(findings.find(({ callers }) => callers.includes(identity.address)).diagnosis, mistakes[index][1]);
});

t.test(
  "a Plaza client that errs in every proof is told why, unless the relay takes such proofs",
  async (t) => {
    const key_proof = { join: "\r\n", parts: ["wireproof-fixture/key-proof", "$public_bundle"] };
    const erring = { ...FIXTURE_PROFILE, layouts: { ...FIXTURE_PROFILE.layouts, key_proof } };
    const judged = (stage) =>
      findingsOn(stage, "plaza.bundle.proof", { profile: { plaza: FIXTURE_PROFILE } });

    const strict = new Plaza("mistakes");
    Object.assign(strict.workshop, { transcripts: new Transcripts(fast, erring) });
    await strict.ada.publish();
    const [finding, ...others] = await judged(strict);
    t.match(finding, { party: "client", level: "warning", unproven: true, diagnosis: /joined by CRLF/ });
    t.same(others, []);

    const other = new Plaza("mistakes", { profile: erring });
    await other.ada.publish();
    await other.ben.publish({ proof_signature: other.ada.device.bundle.proof_signature });
    t.same(await judged(other), [], "the profile may be the mistake");
  },
);

t.test("a Plaza signature in the wrong form", async (t) => {
  const signature = Buffer.alloc(64, 0xfb);
  for (const [proof_signature, cause] of [
    [
      Buffer.concat([signature, Buffer.from("a label\nand the rest")]).toString("base64url"),
      /followed by the message/,
    ],
    [signature.toString("hex"), /in hex$/],
    [signature.toString("base64"), /standard base64/],
    [`${signature.toString("base64url")}==`, /padded/],
    [Buffer.alloc(90, 0xfb).toString("base64url"), /^undefined$/],
  ] as const) {
    const stage = new Plaza("mistakes");
    await stage.ada.publish({ proof_signature });
    t.match(String((await findingsOn(stage, "plaza.schema.publish"))[0].diagnosis), cause);
  }
});
