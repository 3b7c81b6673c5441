import {
  breach,
  defineContract,
  eventOf,
  parseJsonBody,
  PASS,
  REPLY_BODY_LOST,
  Scope,
} from "wireproof/contract";

const eachRedemption = new Scope();
const eachHistory = new Scope();

const ROUTE = /^\/vouchers\/([\w-]+)\/redeem$/;

const clauses = [
  {
    id: "vouchers.request.till",
    summary: "A request names its till in X-Till, as T and four digits.",
    sources: ["section 2"],
    rules: [
      eachRedemption.always("client", ({ exchange }) =>
        /^T\d{4}$/.test(exchange.headers.get("x-till") ?? "")
          ? PASS
          : breach({ message: "X-Till is missing or malformed.", pointer: "/request/headers/x-till" }),
      ),
    ],
  },
  {
    id: "vouchers.reply.cents",
    summary: "A redemption answers with the voucher's worth, in whole cents.",
    sources: ["section 3"],
    rules: [
      eachRedemption.when(
        "server",
        ({ effect }) => effect === "done",
        ({ exchange: { reply } }) => {
          if (reply.body.state === "damaged") return REPLY_BODY_LOST;
          if (Number.isInteger(parseJsonBody(reply.body)?.value?.cents)) return PASS;
          return breach({ message: "cents is no whole number.", pointer: "/response/body/cents" });
        },
      ),
    ],
  },
  {
    id: "vouchers.redeem.once",
    summary: "A voucher that has been redeemed is refused from then on, with 409.",
    sources: ["section 4"],
    needs: ["history"],
    rules: [
      eachHistory.each("server", repeatsIn, ({ status, effect, after }) => {
        if (status === 409) return PASS;
        if (effect === "done") return breach({ message: "A voucher was redeemed twice.", given: [after] });
      }),
    ],
  },
];

/** The requests that began after their voucher had been redeemed, each with the claim that shows it. */
function* repeatsIn(history) {
  const redeemed = new Map();
  for (const event of history.events) {
    const first = redeemed.get(event.voucher);
    const after = first && history.before(first, event);
    if (after) yield { ...event, after };
    if (!first && event.effect === "done") redeemed.set(event.voucher, event);
  }
}

export default defineContract({
  name: "vouchers",
  clauses,
  recognise: ({ method, path }) => method === "POST" && ROUTE.test(path),
  decode(exchange, audit) {
    const [, voucher] = ROUTE.exec(exchange.path);
    const event = eventOf(exchange, { kind: "redeem", voucher, status: exchange.reply?.status });
    audit.emit(event);
    audit.judge(eachRedemption, { ...event, exchange });
    audit.noteSubstance(event.effect === "done" ? "accepted" : "attempted", event.at);
  },
  judgeHistory: (history, audit) => audit.judge(eachHistory, history),
  allowList: { headers: [/^x-till$/i] },
});
