import type { Exchange, Step } from "../../../contract.js";
import { explainBytes } from "../../../crypto/choices.js";
import { fromAnyBase64, fromBase64, toHex, utf8 } from "../../../crypto/encodings.js";
import { requestTranscript, SIGNATURE_LABEL, TRANSCRIPT_LINES } from "../constructions/request-signature.js";
import { diagnoseSignature, signing } from "../diagnosis/signature.js";
import type { Call } from "../wire/call.js";
import { requestOf, type Authentication } from "../wire/signature.js";
import { bodyLeak, transcriptLeak } from "./leaks.js";

const WHOLE_BODY = "the whole request body, which the recorder did not keep";
const HEADER_FORMS: Readonly<Record<string, string>> = {
  "x-agent-pub": " of 32 bytes in base64",
  "x-agent-sig": " of 64 bytes in base64",
};

function headerNeeded(header: string): string {
  return `an ${header} header${HEADER_FORMS[header] ?? ""}`;
}

function outcomeOf(authentication: Authentication): Pick<Step, "check" | "missing"> {
  switch (authentication.state) {
    case "verified": {
      const caveat = authentication.weak ? ", though libsodium would refuse it" : "";
      const isStandard = ["x-agent-pub", "x-agent-sig"].every((name) =>
        fromBase64(authentication.exchange.headers.get(name)?.trim() ?? ""),
      );
      const spelling = isStandard
        ? ""
        : ", but a header is not in padded standard base64, which a server may refuse";
      return { check: { holds: true, says: `the signature verifies${caveat}${spelling}` } };
    }
    case "mismatch":
      return {
        check: {
          holds: false,
          says: "the signature does not verify",
          cause: diagnoseSignature(authentication.request),
        },
      };
    case "unchecked":
      return { missing: WHOLE_BODY };
    case "unusable": {
      const { header, masked, request } = authentication;
      const cause = request && diagnoseSignature(request);
      if (cause) return { check: { holds: false, says: `${header} cannot be read`, cause } };
      return { missing: headerNeeded(header) + (masked ? "; this one looks masked" : "") };
    }
  }
}

export function signatureSteps(call: Call, exchange: Exchange, authentication: Authentication): Step[] {
  const { crypto } = call.reader;
  const { method, query, headers, body } = exchange;
  const { path } = authentication.state === "verified" ? authentication : exchange;
  const { caller } = authentication;
  const header = (name: string): string => headers.get(name)?.trim() ?? "";
  const nonce = header("x-agent-nonce");
  const publicKey = caller === undefined ? undefined : fromAnyBase64(header("x-agent-pub"));
  const signature = fromAnyBase64(header("x-agent-sig"));
  const sent = body.state === "damaged" ? undefined : (body.bytes ?? utf8(body.text));
  const bodyHash = sent && crypto.sha256(sent);
  const noBody = sent ? undefined : WHOLE_BODY;
  const noKey = publicKey ? undefined : headerNeeded("x-agent-pub");
  const construction = signing(requestOf(exchange));

  const transcript = (name: string, about: string, target: string): Step => ({
    name,
    about,
    bytes:
      bodyHash && nonce
        ? requestTranscript({ method, path: target, bodySha256: toHex(bodyHash), nonce })
        : undefined,
    isText: true,
    lines: TRANSCRIPT_LINES,
    explain: explainBytes(construction.messages),
    secret: transcriptLeak(call, exchange, nonce),
    missing: noBody ?? (nonce ? undefined : headerNeeded("x-agent-nonce")),
    wasUsed: publicKey && signature && ((bytes) => crypto.ed25519Verify(publicKey, bytes, signature)),
  });
  const whole = transcript("transcript", `the five lines that ${SIGNATURE_LABEL} signs`, path + query);
  const pathAlone = transcript("transcript-without-query", "the other form that clients sign", path);
  const omitsQuery = authentication.state === "verified" && !authentication.coversQuery;
  const outcome = whole.bytes && outcomeOf(authentication);
  const isKeyProven = authentication.state === "verified";

  return [
    {
      name: "public-key",
      about: "x-agent-pub, decoded",
      bytes: publicKey,
      missing: noKey,
      // Only a signature shows that a client did not send its seed instead.
      secret: isKeyProven ? undefined : "no signature shows that this is a public key",
    },
    {
      name: "address",
      about: "Bech32 of the first 20 bytes of the key's SHA-256",
      bytes: caller === undefined ? undefined : utf8(caller),
      isText: true,
      missing: noKey,
    },
    {
      name: "body",
      about: "as sent",
      bytes: sent,
      isText: true,
      secret: bodyLeak(call, exchange),
      missing: noBody,
    },
    {
      name: "body-hash",
      about: "SHA-256 of the body",
      bytes: bodyHash,
      missing: noBody,
      explain: explainBytes(construction.bodyHash),
    },
    omitsQuery ? whole : { ...whole, ...outcome },
    ...(query === "" ? [] : [omitsQuery ? { ...pathAlone, ...outcome } : pathAlone]),
  ];
}
