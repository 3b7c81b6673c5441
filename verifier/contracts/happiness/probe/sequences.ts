// One round of exploring. Each sequence aims at a way in which storage pages, caches, retries or awaits go wrong.
import { MOST_AT_ONCE, type Dice, type Move, type Sequence, type Step } from "../../common/probe.js";
import { CONSENT_FLAWS, ENVELOPE_FLAWS, SPELLINGS, WIPE_FLAWS, type Action } from "./actions.js";

type Members = Omit<Action, "do"> & { readonly times?: number };

function action(name: Action["do"]): (members?: Members) => Step {
  return (members) => ({ do: name, ...members });
}

const create = action("create");
const remove = action("delete");
const list = action("list");
const exported = action("export");
const consent = action("consent");
const wipe = action("wipe");
const aggregate = action("aggregate");
const wait = action("wait");

const BOB = { as: "bob" } as const;
const spellings = Object.keys(SPELLINGS) as (keyof typeof SPELLINGS)[];
const A = { id: "a" };
const OFF = { enabled: false };
const ALL = { times: MOST_AT_ONCE };
const HALF = { times: MOST_AT_ONCE / 2 };
const READS = [list(), exported()];

/** Each route in turn, as a request that can be sent again. */
function onEveryRoute(more: Members): Step[] {
  return [
    create({ ...A, ...more }),
    consent(more),
    list(more),
    exported(more),
    remove({ ...A, ...more }),
    wipe(more),
  ];
}

function walk({ pick, below }: Dice): Move[] {
  const step = (): Step => {
    const [as, id, limit] = [pick(["ann", "ann", "bob"] as const), pick(["a", "b", "c", "d"]), 1 + below(3)];
    return pick([
      create({ as }),
      create({ as, id }),
      create({ as, id }),
      create({ as, id, spelling: pick(spellings) }),
      create({ as, id, change: "all" }),
      create({ as, age: below(480) - 240 }),
      create({ as, id, request: id }),
      remove({ as, id }),
      remove({ as, id }),
      list({ as }),
      exported({ as }),
      pick([list, exported])({ as, limit }),
      consent({ as, enabled: below(2) === 0 }),
      consent({ as, enabled: below(2) === 0, behind: 1 + below(2) }),
      pick([wipe, exported, list])({ as }),
    ]);
  };
  const steps = (length: number): Step[] => Array.from({ length }, step);
  const look = [exported(), exported(BOB)];
  return [...look, ...steps(30), ...look, steps(MOST_AT_ONCE), ...look];
}

/** Five minutes less and more a margin, which covers the second that a Date header drops. */
const [WITHIN, BEYOND] = [296, 304];

// A first read shows the account empty, which lets the audit prove more. A burst comes late in its sequence,
// since a write that it makes a lawful service answer with 503 leaves the state unknown from then on.
// Within a sequence, a list is a burst.
// prettier-ignore
const SEQUENCES: Readonly<Record<string, [title: string, moves: (dice: Dice) => Move[]]>> = {
  "late-replays": [
    "Send a signed request of each kind again, after others and after a delete-all",
    () => [
      ...onEveryRoute({ request: "r" }),
      create({ id: "b" }),
      ...onEveryRoute({ request: "r", forge: "nonce" }),
      ...onEveryRoute({ request: "r" }),
      exported(),
    ],
  ],
  "refused-replays": [
    "Send a request that met a conflict again, once the conflict is gone",
    () => {
      const refused = [create({ ...A, change: "all", request: "r" }), consent({ behind: -1, request: "r" })];
      return [create(A), ...refused, remove(A), consent(), ...refused, exported()];
    },
  ],
  forgeries: [
    "Forge a signature on each route, and on a retry",
    () => [create(A), ...onEveryRoute({ forge: "signature" }), exported()],
  ],
  retries: [
    "Retry a check-in in other spellings, with one part changed, and after its deletion",
    () => [
      list(),
      ...spellings.map((spelling) => create({ id: spelling, spelling })),
      ...spellings.map((id) => create({ id })),
      create(A),
      ...spellings.map((spelling) => create({ ...A, spelling })),
      ...(["nonce", "ciphertext", "tag", "all"] as const).map((change) => create({ ...A, change })),
      ...["marker", "algorithm", "projection-band"].map((flaw) => create({ ...A, flaw })),
      create(A),
      list(),
      remove(A), create(A), list(), remove(A), create({ ...A, change: "all" }), create(A), list(),
      wipe(), create(A), list(),
    ],
  ],
  projections: [
    "Send projections that cannot count: without consent, and under a stored id",
    () => [
      exported(),
      create({ id: "b", projection: "troubled", spelling: "reordered" }),
      create({ id: "b", projection: "troubled" }),
      ...READS,
      create(A),
      consent(),
      create({ ...A, projection: "calm" }),
      create(A),
      ...Object.keys(ENVELOPE_FLAWS).flatMap((flaw) =>
        flaw.startsWith("projection") ? create({ flaw }) : [],
      ),
      consent(OFF),
      create(A),
      exported(),
    ],
  ],
  boundaries: [
    "Try both sides of each limit on size, time and form",
    () => [
      list(),
      ...[4094, 4095, 4096, 4097, 4098].map((size) => create({ size })),
      ...[WITHIN, -WITHIN, BEYOND, -BEYOND].map((age) => create({ age })),
      ...Object.keys(ENVELOPE_FLAWS).flatMap((flaw) =>
        flaw.startsWith("projection") ? [] : create({ ...A, flaw }),
      ),
      list(),
      create(A),
      ...[0, 1, 9, 99, 100, 101].flatMap((limit) => [
        list({ limit, pages: 1 }),
        exported({ limit, pages: 1 }),
      ]),
      list({ cursor: "made-up" }),
    ],
  ],
  ageing: [
    "Wait until a stored id is too old to be new, then retry it and a spent nonce",
    () => [
      create({ ...A, age: WITHIN - 2 }),
      list({ request: "r" }),
      wait({ seconds: 7 }),
      list({ request: "r" }), create(A), remove(A), create(A),
    ],
  ],
  caches: [
    "Read the same pages again after each kind of write",
    () =>
      [
        [],
        create(A),
        create({ twin: true }),
        consent(),
        remove(A),
        remove(A),
        remove({ which: "prefix" }),
        consent(OFF),
        create(),
        wipe(),
        create(),
        wipe(),
        consent(),
        wipe(),
      ].flatMap((write) => [write, READS].flat()),
  ],
  refusals: [
    "Send malformed consents and delete-alls, and see that they change nothing",
    () => [
      create(), wipe(), create(), consent(), consent(),
      ...Object.keys(WIPE_FLAWS).map((flaw) => wipe({ flaw })),
      exported(),
      ...Object.keys(CONSENT_FLAWS).map((flaw) => consent({ ...OFF, flaw })),
      exported(),
    ],
  ],
  revisions: [
    "Change consent past revision 10, with stale and early revisions on the way",
    () => {
      const stale = [1, 2, 9, 99, -1].flatMap((behind) => [consent({ behind }), consent({ ...OFF, behind })]);
      const toggles = (pairs: number): Step[] =>
        Array.from({ length: pairs }, () => [consent(), consent(OFF)]).flat();
      return [
        consent({ behind: -7 }), ...toggles(1), create(), consent(), ...stale, create(), consent(OFF),
        ...toggles(3), ...stale, exported(), consent(), create(), exported(),
        wipe(), consent({ behind: -11 }), exported(),
      ];
    },
  ],
  neighbours: [
    "Use one caller's ids, envelopes and cursors as another",
    () => [
      exported(), exported(BOB), create({ times: 3 }), create(A), create({ id: "b" }), consent(),
      list({ limit: 1, pages: 1 }), list({ ...BOB, limit: 1, cursor: "ann" }),
      exported({ limit: 1, pages: 1 }), exported({ ...BOB, limit: 1, cursor: "ann" }),
      exported(), exported(BOB), list(), list(BOB),
      create({ ...BOB, ...A, copy: true }), create({ ...BOB, id: "b" }), create({ id: "b" }), list(BOB),
      consent({ ...BOB, ...OFF }), consent(), remove({ ...BOB, ...A }), exported(), wipe(BOB), exported(),
    ],
  ],
  "mixed-ids": [
    "Page through ids that are out of step with their receipt, or share a millisecond",
    ({ below }) => [
      list(),
      ...[0, 1, 2, 3].map((index) => create({ age: (index % 2 ? 1 : -1) * (70 + below(170)) })),
      create({ twin: true, times: 3 }),
      list({ limit: 1 }), exported({ limit: 2 }), list({ limit: 6 }), exported({ limit: 7 }),
    ],
  ],
  "live-pages": [
    "Create and delete between the pages of a traversal",
    () => [
      create({ times: 12 }),
      ...[list, exported].flatMap((read) =>
        [remove({ which: "cursor" }), create()].flatMap((write) => [
          read({ limit: 3, pages: 1 }),
          write,
          read({ limit: 3, cursor: "ann" }),
        ]),
      ),
    ],
  ],
  "two-dozen": [
    "Store more than a small storage page holds, then read and delete it all",
    ({ below }) => [
      create(A), create({ times: 25 + below(5) }), consent(), create(A), create({ ...A, change: "all" }),
      list({ limit: 9 }), exported({ limit: 10 }), exported({ limit: 100 }),
      remove(A), list({ limit: 100 }), wipe(), ...READS,
    ],
  ],
  volume: [
    "Store more than the largest page holds, then read and delete it all",
    ({ below }) => [
      create(A), list({ request: "r" }), create({ times: 130 + below(10) }),
      list({ request: "r" }), create(A),
      list({ limit: 100 }), exported({ limit: 100 }), ...READS, list({ limit: 1000, pages: 1 }),
      remove(A), exported({ limit: 50 }), wipe(), ...READS,
    ],
  ],
  "nonce-race": [
    "Send one signed request several times at once",
    () => [[list({ request: "r", ...ALL })], [create({ ...A, request: "r", ...ALL })]],
  ],
  "revision-race": [
    "Change consent several times at once, from one revision",
    () => [
      [consent({ ...BOB, ...ALL })],
      consent(),
      [consent(HALF), consent({ ...OFF, ...HALF })],
      exported(),
    ],
  ],
  "id-race": [
    "Create one id several times at once, with equal and with other content",
    () => [list(), [create({ ...A, ...ALL })], [create({ id: "b", change: "all", ...ALL })], list()],
  ],
  "write-race": [
    "Create, delete and read different records at once",
    () => [
      ...["a", "b", "c"].map((id) => create({ id })),
      [create(ALL)],
      list({ limit: 2 }),
      [list(), ...["a", "b", "c"].map((id) => remove({ id })), create(), exported()],
      ...READS,
    ],
  ],
  "caller-race": [
    "Read and write as two callers at once",
    () => [
      exported(), exported(BOB), create(), create(BOB),
      [list(), list(BOB), create(), create(BOB), exported(), exported(BOB)],
      exported(), exported(BOB),
    ],
  ],
  "walk-1": ["Take random steps as two callers", walk],
  "walk-2": ["Take other random steps as two callers", walk],
  contributions: [
    "Contribute more than a storage page holds, at once too, then delete and retry some",
    () => {
      const [calm, troubled] = [{ projection: "calm" }, { projection: "troubled" }] as const;
      const others = (["bob", "cyd"] as const).flatMap((as) => [consent({ as }), create({ as, ...calm })]);
      return [
        ...others, aggregate(),
        consent(), create({ ...A, ...troubled }), create({ id: "b", ...calm }), aggregate(),
        create({ ...A, ...calm }), create(A), create({ ...A, ...troubled, spelling: "reordered" }), ...READS,
        create({ ...calm, times: 12 }), aggregate(), remove({ id: "b" }), aggregate(), remove(A), aggregate(),
        create({ id: "c", ...calm }), consent(OFF), create({ id: "c", ...calm }), aggregate(),
        consent(), aggregate(), create(calm), aggregate(),
        [create({ ...troubled, ...ALL })],
        aggregate(), wipe(), aggregate(),
      ];
    },
  ],
};

/** Under --keys a sequence goes on without the steps that are not allowed, unless they are its point. */
export function sequencesOf(dice: Dice, isAllowed: (step: Step) => boolean): Sequence[] {
  return Object.entries(SEQUENCES).map(([name, [title, movesOf]]) => {
    const all = movesOf(dice);
    const allowed = all.flatMap((move): Move[] =>
      "do" in move ? [move].filter(isAllowed) : [move.filter(isAllowed)].filter(({ length }) => length > 0),
    );
    return { name, title, steps: 2 * allowed.flat().length > all.flat().length ? allowed : all };
  });
}
