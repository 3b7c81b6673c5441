import { ourReading } from "./claim.js";
import {
  breach,
  GUARDED,
  isUndecided,
  PASS,
  type BreachDetails,
  type Outcome,
  type Undecided,
} from "./outcome.js";
import { isOne, type Emit, type Handling, type Occasion, type Rule, type Scope } from "./rule.js";
import { ANSWER_UNCLEAR } from "./undecided.js";

/** What is wrong with a request. */
export interface Flaw extends Omit<BreachDetails, "message"> {
  /** A noun phrase that follows "sent" or "accepted": "an id that is not a ULID". */
  readonly what: string;
  /** The contract only implies the rule: the client earns a warning, and the server need not refuse. */
  readonly inferred?: boolean;
  /** Whether acceptance breaks the server's duty. Unless this says otherwise it does, if the rule is stated. */
  readonly accepting?: "suspect" | "lawful";
}

export interface Submission extends Occasion {
  readonly handling: Handling | undefined;
}

const RULE_IMPLIED = ourReading("The contract implies this rule, and does not state it.");
const REFUSAL_IMPLIED = ourReading("The contract does not say that the server must refuse such a request.");

export type Inspection = Flaw | Undecided | undefined;

function judgeClient(found: Inspection): Outcome {
  if (found === undefined) return PASS;
  if (isUndecided(found)) return found;
  const given = [...(found.given ?? []), found.inferred && RULE_IMPLIED];
  return breach({ ...found, message: `The client sent ${found.what}.`, given });
}

function judgeServer(found: Inspection, handling: Handling | undefined): Outcome | undefined {
  if (found === undefined || handling === undefined) return undefined;
  if (isUndecided(found)) return handling === "accepted" ? found : undefined;
  if ((found.accepting ?? (found.inferred && "lawful")) === "lawful") return undefined;
  if (handling !== "accepted") return handling === "refused" ? GUARDED : ANSWER_UNCLEAR;
  const given = [...(found.given ?? []), found.accepting === "suspect" && REFUSAL_IMPLIED];
  return breach({ ...found, message: `The server accepted ${found.what}.`, given });
}

/** An input rule is two duties: the client must not send the flaw, and the server must not accept it. */
export function inputRule<Subject, T extends Submission>(
  scope: Scope<Subject>,
  submissionsOf: (subject: Subject) => Iterable<T> | T | undefined,
  inspect: (submission: T, subject: Subject) => Inspection,
): [client: Rule, server: Rule] {
  // The server's duty arises only from a flaw or a doubt, so it takes over those that the client's rule just found.
  let inspected: Subject | undefined;
  const found: [T, Inspection][] = [];
  const judge = (submission: T, subject: Subject, emit: Emit): void => {
    const inspection = inspect(submission, subject);
    if (inspection) found.push([submission, inspection]);
    emit(judgeClient(inspection), submission);
  };
  const runClient = (subject: Subject, emit: Emit): void => {
    inspected = subject;
    if (found.length > 0) found.length = 0;
    const submissions = submissionsOf(subject);
    if (submissions === undefined) return;
    if (isOne(submissions)) judge(submissions, subject, emit);
    else for (const submission of submissions) judge(submission, subject, emit);
  };
  const runServer = (subject: Subject, emit: Emit): void => {
    if (inspected !== subject) runClient(subject, () => {});
    inspected = undefined;
    if (found.length === 0) return;
    for (const [submission, inspection] of found.splice(0)) {
      const outcome = judgeServer(inspection, submission.handling);
      if (outcome) emit(outcome, submission);
    }
  };
  return [
    { scope, party: "client", run: runClient },
    { scope, party: "server", run: runServer },
  ];
}
