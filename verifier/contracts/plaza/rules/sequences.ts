// A cursor can only find a new message whose sequence is above all earlier ones in its mailbox.
import { groupBy } from "../../../core/collections.js";
import { warning } from "../../../core/legacy/outcome.js";
import type { Rule } from "../../../core/rule.js";
import { byStart } from "../../../core/legacy/timeline.js";
import { REPLY_BODY } from "../../../core/reading/content.js";
import type { Commit } from "../state/commit.js";
import type { Detail } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import { historyRule } from "./shared.js";

type Setback = Detail & Readonly<Record<"commit" | "highest", Commit>>;

function* setbacks({ commits }: Relay): Generator<Setback> {
  const mailboxes = groupBy(
    commits.filter(({ success }) => success.sequence !== undefined),
    ({ heading, success }) => `${heading.channel} ${heading.recipientKey} ${success.sequenceName}`,
  );
  for (const own of mailboxes.values()) {
    let highest: Commit | undefined;
    for (const commit of own.sort((a, b) => byStart(a.fact, b.fact))) {
      if (!highest || commit.success.sequence! > highest.success.sequence!) highest = commit;
      else if (commit.follows(highest.fact)) yield { fact: commit.fact, commit, highest };
    }
  }
}

/** That a receipt's number is the page's sequence is our inference. */
export const risingReceipts: Rule = historyRule("server", setbacks, ({ commit, highest }) =>
  warning({
    message: "A new message got a sequence no higher than an earlier message's.",
    expected: `more than ${highest.success.sequence}`,
    observed: `${commit.success.sequence}`,
    pointer: REPLY_BODY,
    alongside: [highest.fact],
  }),
);
