import { finding, recorder, report, row } from "./sample.js";

export const HOSTILE = `"'></pre></title></script><img src=//127.0.0.1/x onerror=alert(1)><!--&lt;\x1b[2J\0\u202e\ud800`;

const strings = (names: string) => Object.fromEntries(names.split(" ").map((name) => [name, HOSTILE]));

/** A report and a gate with that text in every string that their schemas leave free. */
export function hostileRun() {
  const place = { input: HOSTILE, exchange: 1, line: 1 };
  const clause = `${HOSTILE}.a.b`;
  const subject = report({
    outcome: "violations",
    notes: [HOSTILE],
    recorders: [recorder(strings("input summary"))],
    tool: { name: "wireproof", version: HOSTILE },
    options: { ...report().options, origins: [HOSTILE], ...strings("as at") },
    contracts: [{ ...report().contracts[0], ...strings("name title") }],
    inputs: [{ ...report().inputs[0], name: HOSTILE }],
    statistics: { [HOSTILE]: 1 },
    clauses: [row({ id: clause, verdict: "inconclusive", ...strings("summary reason remedy flag") })],
    exchanges: [
      {
        ...place,
        ...strings("label caller started method url did"),
        request_headers: { [HOSTILE]: HOSTILE },
        request: { [HOSTILE]: [HOSTILE, `‹${HOSTILE}›`] },
      },
    ],
    findings: [
      finding({
        clause,
        sources: [HOSTILE],
        ...strings("message caller expected observed diagnosis remedy assumption doubt"),
        premises: [strings("name statement otherwise remedy")],
        evidence: [
          {
            ...place,
            pointer: `/request/body/${HOSTILE}`,
            beside: [`/request/headers/${HOSTILE}`],
            offending: true,
          },
        ],
        timeline: [place],
      }),
    ],
  });
  const gate = {
    passed: false,
    exit_code: 1,
    reasons: [HOSTILE],
    shortfalls: [HOSTILE],
    findings: [{ index: 0, status: "waived", ...strings("reason expires") }],
    policy: {
      sha256: "2".repeat(64),
      complaints: [HOSTILE],
      waived_shortfalls: [strings("shortfall clause reason expires")],
      waived_signatures: [strings("clause reason expires")],
    },
    baseline: {
      sha256: "3".repeat(64),
      fixed: [{ party: "client", level: "warning", ...strings("clause message") }],
      not_tried_again: [
        { party: "client", level: "warning", ...strings("clause message"), occasions: [HOSTILE] },
      ],
    },
  };
  return [subject, gate] as const;
}
