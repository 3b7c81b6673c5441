import t from "tap";
import { specimenOf } from "../../../fixtures/happiness/faults/define.js";
import { Stage } from "../../../fixtures/happiness/stage.js";
import { audit } from "../../../verifier/index.js";

/** The level and message of each finding under one clause. */
async function findings(clause, play, staging = {}) {
  const stage = new Stage("rare breaches");
  await play(stage);
  const { content, options } = specimenOf(stage, staging);
  const report = await audit({ inputs: [{ name: "scene", content }], coverage: "callers", ...options });
  return report.findings
    .filter((finding) => finding.clause === `happiness.${clause}`)
    .map(({ level, message }) => `${level}: ${message}`);
}

t.test("a reporter's own seed is found in feedback with no keys, where it stands alone", async (t) => {
  const reporting = (write) =>
    findings("feedback.no-secrets", ({ ada, ben }) =>
      ada.sendFeedback({
        kind: "bug",
        subject: "Signing",
        body: write(ada.identity.seed, ben.identity.seed),
      }),
    );
  const FOUND = ["violation: A feedback report holds its reporter's own seed."];
  for (const encoding of ["hex", "base64", "base64url"])
    t.same(await reporting((seed) => `With ${seed.toString(encoding)} it fails.`), FOUND, encoding);
  t.same(await reporting((seed) => seed.toString("hex").toUpperCase()), FOUND);
  t.same(await reporting((seed, other) => `${other.toString("hex")} ${seed.toString("hex")}`), FOUND);
  t.same(await reporting((_, other) => other.toString("hex")), []);
});

t.test("the example stops at a shut gate, and cleans up", async (t) => {
  const example = (play, coverage = "callers") =>
    findings("client.example", play, { profile: { client: "example" }, coverage });
  const start = async ({ ada }) => {
    await ada.send("GET", "/api/health");
    return ada.checkIn();
  };
  const shut = (stage) => ((stage.settings.intake = false), start(stage));
  t.same(await example(shut), ["violation: The example wrote although health said that intake is off."]);
  t.same(await example(start), ["warning: The example did not delete its record."], "the run may go on");
  const KEPT = ["violation: The example did not delete its record."];
  t.same(await example(start, "complete"), KEPT);
  t.same(
    await example(async (stage) => [await start(stage), await stage.ada.send("GET", "/api/health")]),
    KEPT,
  );
  t.same(await example(async (stage) => stage.ada.delete((await start(stage)).id)), [
    "violation: The example did not export what it had stored.",
  ]);
});

t.test("a refused delete is a breach when it tells that another caller holds the id", async (t) => {
  const refusing = (status, isHeld) =>
    findings("delete.repeatable", async (stage) => {
      const { id } = await stage.ada.checkIn();
      if (!isHeld) stage.entries.pop();
      stage.interfereOnce(async (forward) => {
        const error = { code: "not_permitted", message: "No.", retryable: false };
        return new Response(JSON.stringify({ error }), { status, headers: (await forward()).headers });
      });
      await stage.ben.delete(id);
    });
  t.same(await refusing(403, true), [
    "violation: Deleting an id that another caller holds was refused, which reveals that it exists.",
  ]);
  t.same(await refusing(403, false), []);
  t.same(await refusing(404, true), ["violation: Deleting an id did not succeed."]);
});

t.test("a preview list may change its order within a release, and nothing else", async (t) => {
  const listing = (change, nextRelease = "ab") =>
    findings("preview.list", async (stage) => {
      const preview = [stage.ada, stage.ben].map(({ identity }) => identity.address);
      for (const [list, release] of [
        [preview, "ab"],
        [change(preview), nextRelease],
      ]) {
        stage.settings.preview = list;
        stage.interfereOnce(async (forward) => {
          const reply = await forward();
          const headers = [...reply.headers].filter(([name]) => name !== "content-length");
          return Response.json({ ...(await reply.json()), release: release.repeat(32) }, { headers });
        });
        await stage.ada.discovery();
      }
    });
  const shortened = (preview) => preview.slice(1);
  t.same(await listing((preview) => preview.toReversed()), []);
  t.same(await listing(shortened, "cd"), []);
  t.same(await listing(shortened), ["warning: The preview list changed while the release's digest did not."]);
});

t.test("a long list of addresses is proven to be the preview list only by its name", async (t) => {
  const listing = (name) =>
    findings("preview.list", async (stage) => {
      await stage.ada.discovery();
      const { response } = stage.entries.at(-1);
      const addresses = [..."123456789"].map((each) => stage.agent(each).identity.address);
      const { v } = JSON.parse(response.content.text);
      response.content.text = JSON.stringify({ v, [name]: addresses });
      response.content.size = response.bodySize = response.content.text.length;
      response.headers = response.headers.filter((header) => header.name !== "content-length");
    });
  t.same(await listing("preview_addresses"), ["violation: The preview list is too long."]);
  t.same(await listing("contributors"), ["warning: The preview list is too long."]);
});
