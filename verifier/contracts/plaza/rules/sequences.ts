// A cursor can only find a new message whose sequence is above all earlier ones in its mailbox.
import { groupBy } from "../../../audit/collections.js";
import { warning } from "../../../audit/legacy/outcome.js";
import type { Rule } from "../../../audit/rule.js";
import { byStart } from "../../../audit/legacy/timeline.js";
import { REPLY_BODY } from "../../../kit/reading/content.js";
import type { Commit } from "../history/commit.js";
import type { Detail } from "../history/facts.js";
import type { Relay } from "../history/relay.js";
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
