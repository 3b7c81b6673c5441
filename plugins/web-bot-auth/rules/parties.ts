// The clauses about who signs, for which origin, and over what channel.
import {
  breach,
  ourReading,
  PASS,
  type ClauseDefinition,
  type Outcome,
  type Rule,
} from "../../../verifier/contract.js";
import { authorityOf, identityOf } from "../base.js";
import { attempt } from "../keys.js";
import { agentsIn, agentsOf, coverageOf, holdsMask, signaturesIn, type Signature } from "../signatures.js";
import {
  caution,
  clause,
  client,
  eachSignature,
  flaw,
  GENERATING,
  isPrivate,
  LOCAL,
  MASKED,
  OLDER_DRAFT,
  RECOMMENDED,
  type Signed,
} from "./shared.js";

const AGENT = "web-bot-auth#signature-agent";
const AT_AGENT = { pointer: "/request/headers/signature-agent" };

/** The members of Signature-Agent that can only be this signature's: under its label, or covered by none. */
function agentIsLeftOut(signed: Signed): boolean {
  const { headers } = signed.exchange;
  const taken = signaturesIn(headers).flatMap((each) => agentsOf(each, headers).map(({ label }) => label));
  const labels = signaturesIn(headers).map(({ label }) => label);
  return agentsIn(headers).some(
    ({ label }) => label === signed.label || ![...taken, ...labels].includes(label),
  );
}

function sendsAgent(signed: Signed): Outcome | undefined {
  const keys = coverageOf(signed, "signature-agent");
  const older = (message: string): Outcome => flaw(signed, message, { ...AT_AGENT, given: [OLDER_DRAFT] });
  if (keys.length === 0)
    return agentIsLeftOut(signed) ? undefined : older("The signer sends no Signature-Agent.");
  if ("problem" in signed.lines) return undefined;
  if (keys.includes(signed.label)) return PASS;
  if (keys.includes(undefined)) return older("Signature-Agent is a bare string, or is covered as a whole.");
  const given = [ourReading("A proxy may relabel a signature.")];
  return flaw(signed, "The covered member of Signature-Agent is not under the signature's label.", {
    ...AT_AGENT,
    given,
  });
}

function coversAgent(signed: Signed): Outcome | undefined {
  if (coverageOf(signed, "signature-agent").length === 0)
    return agentIsLeftOut(signed) ? flaw(signed, "Signature-Agent is sent and not covered.") : undefined;
  // Relabelling explains why it covers another member, but not why nobody covers the one under its label.
  const { headers } = signed.exchange;
  const keys = signaturesIn(headers).flatMap((each) => coverageOf(each, "signature-agent"));
  const isSent = agentsIn(headers).some(({ label }) => label === signed.label);
  if (!isSent || keys.includes(signed.label) || keys.includes(undefined)) return PASS;
  // A member that nothing covers is not borne out by the signature.
  return flaw(signed, "The member of Signature-Agent under the signature's label is not covered.", {
    isSurplus: false,
  });
}

function agentIsHttps(signed: Signed): Outcome | undefined {
  const agents = agentsOf(signed, signed.exchange.headers);
  const isHttps = (url: unknown): boolean =>
    typeof url === "string" && /^https:\/\/\S+$/i.test(url) && URL.canParse(url);
  const wrong = agents.find(({ value }) => !isHttps(value?.[0]));
  if (!wrong) return agents.length > 0 ? PASS : undefined;
  if (!signed.valid && holdsMask(wrong.label + wrong.text)) return MASKED;
  const url = wrong.value?.[0];
  const details = {
    ...AT_AGENT,
    isSurplus: !!signed.valid,
    given: [typeof url === "string" && isPrivate(url) && LOCAL],
  };
  return flaw(
    signed,
    `Signature-Agent holds no ${typeof url === "string" ? "https URL" : "quoted string"}.`,
    details,
  );
}

function coversWholeChain(signed: Signed): Outcome | undefined {
  const labels = coverageOf(signed, "signature");
  const inner = signaturesIn(signed.exchange.headers).filter(({ label }) => labels.includes(label));
  if (inner.length === 0) return undefined;
  if (inner.some(({ label }) => !coverageOf(signed, "signature-input").includes(label)))
    return flaw(signed, "Another signature is covered without its member of Signature-Input.");
  const own = new Set(signed.covered.map(identityOf));
  if (inner.every(({ covered }) => covered.every((item) => own.has(identityOf(item))))) return PASS;
  return flaw(signed, "Another signature is covered without all of its components.");
}

function overTls(party: "client" | "server", message: string): Rule {
  return eachSignature.always(party, (signed) => {
    const { exchange, valid, handling } = signed;
    if ([valid, exchange].some((each) => each?.origin.startsWith("https:")))
      return party === "client" ? PASS : undefined;
    if (isPrivate(exchange.origin)) return undefined;
    const status = exchange.reply?.status ?? 0;
    if (party === "server" && (handling !== "accepted" || status >= 300))
      return status >= 300 && status < 500 ? PASS : undefined;
    return flaw(signed, message, { pointer: "/request/url", given: [RECOMMENDED] });
  });
}

function coversOrigin(covered: Signature["covered"]): boolean {
  return covered.some(([name]) => name === "@authority" || name === "@target-uri");
}

function keepsAuthority({ exchange: { headers, origin }, valid, covered }: Signed): Outcome | undefined {
  const isProxied = ["via", "forwarded", "x-forwarded-host"].some((name) => headers.has(name));
  if (!valid || !isProxied || !coversOrigin(covered)) return undefined;
  const received = attempt(
    () => new URL(valid.origin.replace(/(?<=\/\/).*/, () => headers.get("host") ?? authorityOf(origin))),
  );
  if (!received || received.origin === valid.origin) return PASS;
  return breach({
    message: "The signature verifies only for the host that a proxy forwarded, and not for Host.",
    pointer: "/request/headers/host",
    isSurplus: true,
    given: [ourReading("The proxy may verify signatures itself, or the origin may read the forwarded host.")],
  });
}

export const PARTIES: ClauseDefinition[] = [
  clause(
    "signature.authority",
    {
      summary: "The signature covers @authority or @target-uri.",
      sources: [GENERATING],
      severity: "high",
      remedy: "Add `@authority` to the covered components.",
    },
    client((signed) =>
      coversOrigin(signed.covered) ? PASS : flaw(signed, "Neither @authority nor @target-uri is covered."),
    ),
  ),
  clause(
    "signature.chain",
    {
      summary: "Whoever covers another signature also covers its input and all of its components.",
      sources: ["web-bot-auth#multiple-signatures"],
      severity: "medium",
      remedy:
        "Add the other signature's Signature-Input member, and each component that it covers, to your own list.",
    },
    client(coversWholeChain),
  ),
  caution(
    "agent.sent",
    {
      summary: "Signature-Agent is a dictionary with a member under the signature's label.",
      sources: [AGENT],
      severity: "low",
      remedy: 'Send the header as `LABEL="https://your.host"`, with the label of the signature.',
    },
    client(sendsAgent),
  ),
  clause(
    "agent.covered",
    {
      summary: "A signer covers the Signature-Agent that it sends.",
      sources: [AGENT],
      severity: "medium",
      remedy: "Add the Signature-Agent member to the covered components.",
    },
    client(coversAgent),
  ),
  clause(
    "agent.https",
    {
      summary: "A member of Signature-Agent is a string that holds an https URL.",
      sources: [AGENT],
      severity: "medium",
      remedy: "Write the member as a quoted URL that begins with https://.",
    },
    client(agentIsHttps),
  ),
  caution(
    "transport.tls",
    {
      summary: "Signatures should be sent, and accepted, only over TLS.",
      sources: ["web-bot-auth#use-of-tls"],
      severity: "medium",
      remedy: {
        client: "Sign only requests to https URLs.",
        server: "Refuse signed requests that arrive without TLS.",
      },
    },
    overTls("client", "A signature was sent without TLS."),
    overTls("server", "A signed request was served without TLS."),
  ),
  caution(
    "transport.proxy",
    {
      summary: "A proxy in front of the verifier keeps the authority that was signed.",
      sources: ["web-bot-auth#proxies-and-intermediaries"],
      severity: "medium",
      remedy: "Have the proxy pass the original Host on, or verify before it is rewritten.",
    },
    eachSignature.always("server", keepsAuthority),
  ),
];
