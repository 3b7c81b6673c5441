// A refusal is a breach only where its code names a reason that the contract rules out.
import t from "tap";
import { HOUR, WEEK } from "../../../fixtures/clock.js";
import { harFile } from "../../../fixtures/har.js";
import { openChannel } from "../../../fixtures/plaza/faults/scenes.js";
import { Stage } from "../../../fixtures/plaza/stage.js";
import { audit } from "../../../verifier/index.js";

const outliveChannel = async ({ clock }) => clock.advance(WEEK + HOUR);

/** `play` returns the request that is then refused. Gives the server's verdict, or the level of its finding. */
async function refused(t, clause, code, play) {
  const stage = new Stage("refusals");
  await openChannel(stage);
  const request = await play(stage);
  stage.interfereOnce(async () => Response.json({ error: { code } }, { status: 409 }));
  await request();
  const report = await audit({
    inputs: [{ name: "scene", content: harFile(stage.entries) }],
    coverage: "complete",
  });
  const finding = report.findings.find((each) => each.clause === clause);
  if (finding) t.match(finding, { party: "server", observed: code, message: /refused/ });
  return finding?.level ?? report.clauses.find(({ id }) => id === clause).verdict;
}

t.test("a renewal with the same keys", async (t) => {
  const renewing = (code, change = () => ({})) =>
    refused(t, "plaza.renewal.allowed", code, async (stage) => {
      await outliveChannel(stage);
      await stage.ben.sync();
      return () => stage.ben.offer(change(stage));
    });
  for (const code of ["CHANNEL_PAIR_EXISTS", "RENEWAL_IS_UNSUPPORTED", "APPROVAL_IS_REQUIRED"])
    t.equal(await renewing(code), "violation", code);
  t.equal(await renewing("NOT_FRIENDS"), "inconclusive");
  const stale = (stage) => ({ expires_at: stage.timeIn(-WEEK) });
  t.equal(await renewing("CHANNEL_EXPIRED", stale), "unexercised", "an offer that has expired is no renewal");
});

t.test("an exact retry of a committed send", async (t) => {
  const retrying = (code, meanwhile) =>
    refused(t, "plaza.receipt.replay", code, async (stage) => {
      const envelope = await stage.ada.say();
      await meanwhile?.(stage);
      return () => stage.ada.send(envelope);
    });
  for (const code of ["THE_CHANNEL_HAS_EXPIRED", "MESSAGE_ID_CONFLICT"])
    t.equal(await retrying(code), "violation", code);
  for (const code of ["THE_TOKEN_HAS_EXPIRED", "CHANNEL_NOT_ACTIVE"])
    t.equal(await retrying(code), "inconclusive", code);
  t.equal(await retrying("CHANNEL_NOT_ACTIVE", outliveChannel), "violation", "only the expiry can be meant");
  for (const ending of ["close", "revoke"]) {
    const ended = async (stage) => [await stage.ben[ending](), await outliveChannel(stage)];
    t.equal(await retrying("CHANNEL_NOT_ACTIVE", ended), "inconclusive", `the ${ending} may be meant`);
  }
});
