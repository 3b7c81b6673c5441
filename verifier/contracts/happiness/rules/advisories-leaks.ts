// What one check-in gives away without its key.
import type { CheckedClause } from "../../../core/clause.js";
import { breach } from "../../../core/outcome.js";
import type { Occasion } from "../../../core/rule.js";
import { REPLY_BODY, REQUEST_BODY } from "../../../core/reading/content.js";
import type { Envelopes } from "../state/envelopes.js";
import { eachCall, eachCheckin, eachOwner } from "../scopes.js";
import { consent, format, threats } from "../sources.js";
import type { Call } from "../wire/call.js";

/** A canonical check-in with no assessment is this long, and only its three answers decide where in the range. */
const BARE_CHECKIN_BYTES = { least: 174, most: 183 };

function hasTellingLength(bytes: number): boolean {
  return bytes >= BARE_CHECKIN_BYTES.least && bytes <= BARE_CHECKIN_BYTES.most;
}

/** An assessment, or a run of white space that may be padding, blurs the size. */
function hasTellingSize({ exchange, sent, request }: Call): boolean {
  if (!exchange || !sent?.sealed || !sent.member.value["projection"]) return false;
  return hasTellingLength(sent.sealed.ciphertext.length) && !/\s\s/.test(request.text);
}

function* tellingDigests({ versions, caller }: Envelopes): Generator<Occasion> {
  for (const forms of versions.values()) {
    const telling = forms.find(({ digestShowsProjection }) => digestShowsProjection);
    if (telling) yield { at: telling.at, caller };
  }
}

export const LEAK_ADVISORIES: readonly CheckedClause[] = [
  {
    id: "happiness.advisory.length-shows-answers",
    summary: "With no assessment in it, a ciphertext's length narrows down or fixes the private answers.",
    remedy:
      "Pad every plaintext to one size. Under this contract, a client can do so by filling out `self_assessment`.",
    sources: [format(12), threats(4), threats(17)],
    needs: ["exchange"],
    basis: "advisory",
    rules: [
      eachCheckin.each(
        "client",
        ({ at, owner, pointer, ciphertextBytes }) =>
          hasTellingLength(ciphertextBytes) ? { at, caller: owner, pointer } : undefined,
        ({ pointer }) =>
          breach({
            message: "A ciphertext's length tells anyone who holds it something of the answers inside.",
            pointer,
          }),
      ),
    ],
  },
  {
    id: "happiness.advisory.digest-shows-projection",
    summary:
      "A record's digest covers its redacted projection, so 25 guesses recover that, even after revocation or expiry.",
    remedy: "Key the digest with a server secret, or salt it with a value that expires with the projection.",
    sources: [format(17), consent(7), threats(13)],
    needs: ["exchange"],
    basis: "advisory",
    rules: [
      eachOwner.each("server", tellingDigests, () =>
        breach({
          message: "A record's redacted projection can be worked out from the record's own digest.",
          pointer: REPLY_BODY,
        }),
      ),
    ],
  },
  {
    id: "happiness.advisory.size-shows-projection",
    summary:
      "With no assessment or padding, a request's size shows that it has a projection and narrows it down, even through TLS.",
    remedy: "Pad every check-in request to one size with white space, which the digest ignores.",
    sources: [consent(4), format(17), threats(11)],
    needs: ["exchange"],
    basis: "advisory",
    rules: [
      eachCall.when("client", hasTellingSize, () =>
        breach({
          message: "A request's size tells an onlooker something of the projection in it.",
          pointer: REQUEST_BODY,
        }),
      ),
    ],
  },
];
