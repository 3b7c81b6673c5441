// What the probe explores. Ann offers and sends, and Ben accepts, receives and acknowledges, unless a step says otherwise.
import type { Dice, Sequence } from "../../common/probe.js";
import { ACTIONS, CURSORS, type Act, type Members } from "./actions.js";
import { BUNDLE_FLAWS, ENVELOPE_FLAWS, FORMS, OFFER_FLAWS, RECEIVE_FLAWS, SIGNED_FLAWS } from "./twists.js";

type Steps = readonly (Act | readonly Act[])[];
type Row = readonly [name: string, title: string, steps: Steps];

const { publish, revoke, offer, accept, close, status, send, receive, ack, chat, wait } = Object.fromEntries(
  Object.keys(ACTIONS).map((name) => [name, (members: Members = {}) => ({ do: name, ...members })]),
) as Record<Act["do"], (members?: Members) => Act>;

const flawed = (action: (members: Members) => Act, flaws: object, only = /./): Act[] =>
  Object.keys(flaws).flatMap((flaw) => (only.test(flaw) ? action({ flaw }) : []));
const walk = (members: Members = {}): Act => receive({ after: "0", through: true, limit: 50, ...members });
const next = (members: Members = {}): Act => receive({ after: "next", ...members });

const [ANN, BEN, CYD, NOBODY] = [{ as: "ann" }, { as: "ben" }, { as: "cyd" }, { as: "nobody" }] as const;
const [ONE, TWO] = [{ message: "one" }, { message: "two" }];
const [OLD, NEW] = [{ channel: "old" }, { channel: "new" }];
const SPARE = { key: "ann-spare" };
const TOO_LONG = /^too-long/;

/** Each names, or signs with, a published key that is not the right one. */
function withSpares(action: (members: Members) => Act, own: string, other: string): Act[] {
  return [{ signer: `${own}-spare` }, { key: `${own}-spare` }, { peer: `${other}-spare` }].map(action);
}

// prettier-ignore
const FIXED: readonly Row[] = [
  // First, so that a new relay's sequences go from 9 to 10 within one mailbox.
  ["paging", "Page through both directions while messages arrive", [
    receive(), next(), send(ONE), receive(), receive(ANN), next(), send({ times: 11 }), send(BEN), receive(ANN), receive(),
    receive({ limit: 1 }), receive({ limit: 50 }), next({ limit: 3 }), send(), next({ limit: 3 }), send(BEN),
    next({ limit: 3, through: true }), send(), next(), ack(), send(), next(), ack(ONE), receive(), walk({ limit: 7 }),
    ...CURSORS.map((after) => receive({ after })), receive({ after: "4294967296" }), walk(ANN),
  ]],
  ["retries", "Repeat sends and acknowledgements: at once, later, respelt and changed", [
    send(ONE), send(ONE), send({ ...ONE, spelt: "reordered" }), send({ ...ONE, spelt: "escaped" }), send({ ...ONE, ...BEN }),
    send({ ...ONE, ...NOBODY }), send(TWO), send(BEN), send(ONE), ack(ONE), ack(ONE), send(ONE), ack({ ...ONE, flaw: "forged" }),
    ack({ ...ONE, ...ANN }), ...["swapped", "resealed", "legacy", "plaintext"].flatMap((flaw) => [send({ ...ONE, flaw }), send({ ...TWO, flaw })]),
    send({ message: "three", flaw: "forged", times: 2 }), send({ message: "three" }), walk(),
  ]],
  ["roles", "Let each friend try the other's part", [
    offer({ ...BEN, key: "ann" }), offer({ ...BEN, key: "ann", signer: "ben" }), offer({ signer: "ben" }), offer(NEW), accept(ANN), accept({ signer: "ann" }),
    accept(), send({ signer: "ben" }), send({ ...BEN, key: "ann" }), send({ ...BEN, key: "ann", signer: "ben" }), send(ONE), send({ ...TWO, ...BEN }),
    receive(), receive({ ...ANN, key: "ben" }), receive(ANN), receive({ ...BEN, key: "ann" }),
    ack({ ...ONE, ...ANN }), ack({ ...TWO, ...BEN }), ack({ ...ONE, signer: "ann" }), walk(),
  ]],
  ["other-keys", "Name, and sign with, keys that the channel does not pin", [
    offer({ signer: "ann-spare" }), offer({ peer: "ann-spare" }), offer(NEW), ...withSpares(accept, "ben", "ann"), accept(), ...withSpares(send, "ann", "ben"),
    send(), receive(), receive({ key: "ben-spare" }), ack({ signer: "ben-spare" }), ack({ key: "ben-spare" }), walk(),
  ]],
  ["anonymous", "Use the friendship with no credential", [
    offer(NOBODY), offer(NEW), accept(NOBODY), accept(), send(), send(NOBODY), receive(), receive(NOBODY), ack(NOBODY), close(NOBODY), revoke({ ...SPARE, ...NOBODY }),
  ]],
  ["stranger", "Use the friendship as a stranger", [
    status(), status(CYD), offer(CYD), offer({ ...CYD, key: "ann" }), offer({ peer: "cyd" }), offer(NEW), offer({ ...NEW, ...CYD }), accept(CYD),
    accept({ ...CYD, key: "ben" }), accept(), accept(CYD), send(ONE), send({ ...ONE, ...CYD }), send(CYD), send({ peer: "cyd" }), receive(), receive(CYD),
    receive({ ...CYD, key: "ben" }), ack(CYD), ack({ ...CYD, key: "ben" }), [receive(), status(CYD), receive({ ...CYD, key: "ben" }), status(), receive(ANN)],
    close(CYD), revoke({ ...SPARE, ...CYD }), status(),
    // What is done already may be answered before the caller is looked at.
    ack(), ack(CYD), ack({ ...CYD, key: "ben" }), close(), close(CYD),
  ]],
  ["races", "Send, retry and read at once", [
    send(), [send({ ...ONE, times: 6 })], [send({ ...TWO, flaw: "resealed", times: 6 })], [send({ times: 6 })], next({ limit: 50 }),
    [send({ times: 3 }), send({ ...BEN, times: 2 }), ack()], [receive({ times: 3 }), receive({ ...ANN, times: 3 })],
    [send({ times: 4 }), next({ limit: 50, through: true })], [send({ times: 4 }), next({ limit: 50, through: true, times: 2 })],
    next({ through: true }), [send({ message: "three", times: 2 })], [send({ message: "four", flaw: "resealed", times: 2 })], walk(), walk(ANN),
  ]],
  ["channel-races", "Offer, accept, close and publish at once", [
    offer(NEW), [accept(), close()], status(), send(), close(), offer({ channel: "next" }), [accept({ times: 3 }), close(BEN)], status(), send(), close(),
    [offer({ times: 4 })], status(), [publish({ ...SPARE, flaw: "rekeyed", times: 4 })],
  ]],
  ["bundles", "Publish bad bundles, and replace or revoke a key wrongly", [
    publish(SPARE), ...flawed(publish, BUNDLE_FLAWS), publish({ key: "ann-other", ...BEN }), publish(SPARE), publish({ ...SPARE, ...BEN }),
    publish({ ...SPARE, flaw: "extended" }), publish({ ...SPARE, flaw: "rekeyed" }), revoke({ ...SPARE, ...BEN }), status(), revoke({ ...SPARE, flaw: "stray" }),
  ]],
  ["offers", "Make bad offers and acceptances", [
    send(OLD), close(), ...flawed(offer, OFFER_FLAWS), offer(NEW), offer(NEW), send(), send(BEN), status(),
    ...flawed(accept, SIGNED_FLAWS), accept(), offer(), offer(BEN), status(),
  ]],
  ["envelopes", "Send bad envelopes, reads and acknowledgements", [
    send(), ...flawed(send, ENVELOPE_FLAWS), status(), walk(), ...flawed(receive, RECEIVE_FLAWS), ack(), send(), ...flawed(ack, SIGNED_FLAWS),
  ]],
  ["bounds", "Go to each bound of size and life, and past it", [
    // A relay may refuse what outlives its key or its channel, and that would hide a missing bound.
    publish({ key: "ann", form: "long" }), publish({ key: "ben", form: "long" }), publish({ form: "longest" }), publish({ flaw: "forged" }), publish(),
    ...flawed(offer, OFFER_FLAWS, TOO_LONG), offer({ form: "longest" }), offer({ ...NEW, form: "long" }), accept(), send(),
    ...Object.keys(FORMS.send).map((form) => send({ form })), send(), ...flawed(send, ENVELOPE_FLAWS, TOO_LONG), walk(),
  ]],
  ["closing", "Close channels, use them, and replay what opened them", [
    send({ ...OLD, ...ONE }), send(BEN), receive(), status(), close({ flaw: "stray" }), close(BEN), status(), send(), send(BEN), receive(), receive(ANN),
    offer(OLD), status(), accept(), status(), close(), offer(NEW), close(), accept(), status(), close(),
    send({ channel: "third" }), offer(OLD), accept(OLD), status(), send(OLD), receive(), receive(OLD), ack(ONE),
  ]],
  ["plaintext", "Send plaintext after the lock", [
    send(), chat(), chat(BEN), close(), chat(), offer(NEW), chat(), close(), offer({ ...OLD, ...SPARE }), accept(), revoke(SPARE), chat(), chat(BEN),
  ]],
  ["revocation", "Revoke keys, then use them", [
    publish({ key: "ann" }), publish({ key: "ben" }),
    send(ONE), send({ ...TWO, ...BEN }), receive(ANN), receive(), revoke(), send(), send(BEN), send(ONE), receive(ANN), publish({ key: "ann" }), receive(ANN),
    revoke({ key: "ben" }), receive(), send(TWO), close(), receive(), offer({ peer: "ben-spare" }), offer(SPARE),
    offer({ ...NEW, ...SPARE, peer: "ben-spare" }), revoke({ key: "ben-spare" }), accept(), close(),
    offer({ ...OLD, ...SPARE, peer: "ben-other" }), revoke(SPARE), accept(),
  ]],
  ["renewal", "Wait for a channel to expire, then renew it", [
    offer({ ...OLD, form: "short" }), accept(), send(ONE), send(BEN), ack(ONE),
    wait(), send(), send(ONE), send({ ...ONE, spelt: "reordered" }), receive(), receive(ANN), chat(), status(),
    offer(SPARE), offer({ peer: "ben-spare" }), offer({ key: "ben-spare" }), offer({ flaw: "forged" }), offer({ ...NEW, ...BEN }), send(), status(),
    accept(BEN), accept({ flaw: "forged" }), accept(), offer(OLD), status(), accept(OLD), status(), send(OLD), send(ONE), send(), receive(OLD),
    receive(), receive(ANN), send({ ...ONE, flaw: "resealed" }),
  ]],
  ["expiry", "Wait for a key and an offer to expire, then use them", [
    publish({ ...SPARE, form: "short" }), offer({ ...OLD, ...SPARE }), accept(), send(ONE), send(BEN),
    // Nothing can renew a channel whose key has expired, and a relay need not close an expired one.
    close(), offer({ channel: "unaccepted", form: "short" }), wait(), receive({ ...OLD, ...ANN }), receive(OLD), send(ONE), accept(), send(),
    offer(NEW), accept({ flaw: "old-signature" }), accept(), close(), offer(SPARE), revoke(SPARE), receive({ ...OLD, ...ANN }),
  ]],
];

// prettier-ignore
const VOLUME: Row = ["volume", "Send more messages than the largest page holds", [
  send(ONE), send({ times: 65 }), send(BEN), receive(ANN), receive(), receive({ limit: 50 }),
  ...["limit-0", "limit-negative", "limit-51", "limit-100"].map((flaw) => receive({ flaw })),
  walk(), receive({ after: "0", through: true }), send(ONE), send({ ...ONE, flaw: "resealed" }), ack(ONE), walk(),
]];

const MEDLEY_MOVES = 30;

function medley({ below, pick }: Dice): Row {
  const friend = (): Members => pick([ANN, BEN]);
  const message = (): Members => ({ message: `m${below(4)}` });
  const steps: readonly (() => Act)[] = [
    () => send(friend()),
    () => send(message()),
    () => send({ ...message(), spelt: pick(ACTIONS.send.spelt) }),
    () => send({ ...friend(), flaw: pick(Object.keys(ENVELOPE_FLAWS)) }),
    () => next({ ...friend(), limit: 1 + below(3) }),
    () => next({ ...friend(), limit: 1 + below(3) }),
    () => receive({ ...friend(), after: pick(CURSORS) }),
    () => ack(message()),
    () => status(friend()),
  ];
  const step = (): Act => pick(steps)();
  const move = (): Act | Act[] => (below(5) === 0 ? Array.from({ length: 2 + below(4) }, step) : step());
  const moves = Array.from({ length: MEDLEY_MOVES }, move);
  return [
    "medley",
    "Mix sends, retries, reads and acknowledgements at random",
    [send(), ...moves, status(), walk(), walk(ANN)],
  ];
}

/** The volume comes last, since it may use up a message budget. */
export function sequencesOf(dice: Dice, knowsPlaintext: boolean): Sequence[] {
  return [...FIXED, medley(dice), VOLUME].map(([name, title, steps]) => ({
    name,
    title,
    steps: steps.filter(
      (step) => knowsPlaintext || name === "plaintext" || !("do" in step && step.do === "chat"),
    ),
  }));
}
