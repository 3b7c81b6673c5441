// What an advisory says, and the forms of each weakness that its named fault leaves out.
import t from "tap";
import { Stage } from "../../fixtures/happiness/stage.js";
import { harFile } from "../../fixtures/har.js";
import { fromBase64, toBase64 } from "../../verifier/crypto/encodings.js";
import { GROUP_ORDER, scalarOf, toLittleEndian } from "../../verifier/crypto/ed25519-checks.js";
import { audit } from "../../verifier/index.js";

/** The findings of one advisory, in what the scene left recorded. */
async function advised(name, scene, settings = {}) {
  const stage = new Stage("advisories", settings);
  await scene(stage);
  const { findings } = await audit({ inputs: [{ name: "scene", content: harFile(stage.entries) }] });
  return findings.filter(({ clause }) => clause === `happiness.advisory.${name}`);
}

async function contributeAll(stage, names, fields = {}) {
  for (const name of names) {
    await stage.agent(name).setConsent(true);
    await stage.agent(name).contribute(fields);
  }
}

const SHORTEST = { blocked: true, rework_count: 0, runway_pressure: "watch" };
const LONGEST = { blocked: false, rework_count: 100, runway_pressure: "comfortable" };

const bareCheckIn =
  (answers) =>
  async ({ ada }) => {
    const { self_assessment, ...checkin } = ada.draft(answers);
    await ada.setConsent(true);
    await ada.submit(ada.seal(checkin, { project: true }));
  };

for (const name of ["length-shows-answers", "size-shows-projection", "digest-shows-projection"]) {
  t.test(`${name} reads the same whatever the answers were`, async (t) => {
    const shortest = await advised(name, bareCheckIn(SHORTEST));
    t.match(shortest, [{ level: "advisory", remedy: /./ }]);
    t.strictSame(await advised(name, bareCheckIn(LONGEST)), shortest);
  });
}

t.test("the shortest check-in with an assessment has no telling length", async (t) => {
  t.same(
    await advised("length-shows-answers", ({ ada }) => ada.checkIn({ ...SHORTEST, self_assessment: "" })),
    [],
  );
});

t.test("thin-crowd reads the same for a count of none and of all", async (t) => {
  const unanimous = (answers) => async (stage) => {
    await contributeAll(stage, [..."abcd"], answers);
    await stage.ada.aggregate();
  };
  const none = await advised("thin-crowd", unanimous({}));
  t.equal(none.length, 1);
  const all = unanimous({ blocked: true, rework_count: 9, runway_pressure: "urgent" });
  t.strictSame(await advised("thin-crowd", all), none);
});

t.test("an export alone shows a projection that was since revoked", async (t) => {
  const found = await advised("digest-shows-projection", async (stage) => {
    await contributeAll(stage, ["ada"]);
    await stage.ada.checkIn();
    await stage.ada.setConsent(false);
    stage.entries.length = 0;
    await stage.ada.export();
  });
  t.match(found, [{ count: 1 }]);
});

t.test("a revocation singles out the agent who left, and a repeated reading no one", async (t) => {
  const found = await advised("aggregates-single-out", async (stage) => {
    await contributeAll(stage, ["ada", "ben", "cyd", "dee"]);
    await stage.ada.contribute();
    await stage.ben.aggregate();
    await stage.ben.aggregate();
    await stage.ada.setConsent(false);
    await stage.ben.aggregate();
  });
  t.match(found, [{ count: 1 }]);
});

t.test("a preview list keeps a former user from their data", async (t) => {
  const found = await advised("gate-blocks-opt-out", async ({ ada, ben, settings }) => {
    await ada.checkIn();
    Object.assign(settings, { intake: false, preview: [ben.identity.address] });
    await ada.checkIn();
    await ada.export();
    await ada.deleteAll();
  });
  t.match(found, [{ message: /preview list/, count: 2 }]);
});

t.test("a signature with an unreduced scalar is weak only if it was accepted", async (t) => {
  const scene = ({ ada }) => {
    const request = ada.sign("GET", "/api/me/checkins");
    const signature = Buffer.from(fromBase64(request.headers["x-agent-sig"]));
    signature.set(toLittleEndian(scalarOf(signature) + GROUP_ORDER), 32);
    return ada.deliver({ ...request, headers: { ...request.headers, "x-agent-sig": toBase64(signature) } });
  };
  const lax = { defects: new Set(["signature-unchecked"]) };
  t.match(await advised("weak-signature", scene, lax), [{ message: /strict verifier/ }]);
  t.same(await advised("weak-signature", scene), []);
});
