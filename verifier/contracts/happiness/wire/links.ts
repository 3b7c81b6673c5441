import { memoise, memoiseLatest } from "../../../base/memoise.js";
import { deploymentOf, type Exchange } from "../../../contract.js";
import { parseLinks } from "../../common/reading/link-header.js";
import { APEX_ORIGIN, DISCOVERY_PATH, FEEDBACK_PATH, isLive, TENANT_ORIGIN } from "./routes.js";

const FEEDBACK_TYPE = "application/vnd.ag3nt.feedback+json";

/** What a reply's Link header has of the two links that the handler owes. */
export interface Links {
  /** Only the handler would send this, right or wrong. */
  readonly marksHandler: boolean;
  readonly problem: string | undefined;
}

const judgeLinks = memoise((key: string): Links => {
  const [origin = "", ...lines] = key.split("\n");
  const links = parseLinks(lines.join(", "));
  const pointsTo = (target: string, home: string, path: string): boolean => {
    const url = URL.parse(target, origin);
    // A test deployment may well link to its own stand-ins, below any prefix.
    return origin === TENANT_ORIGIN
      ? url?.pathname === path && url.origin === home
      : !!url?.pathname.endsWith(path);
  };
  const discovery = links.filter(({ relations }) => relations.includes("service-desc"));
  const feedback = links.filter(({ relations }) => relations.includes("feedback"));
  const toApex = feedback.filter(({ target }) => pointsTo(target, APEX_ORIGIN, FEEDBACK_PATH));
  const checks: readonly (readonly [holds: boolean, problem: string])[] = [
    [links.length > 0, "no Link header"],
    [discovery.length > 0, "no `service-desc` link"],
    [
      discovery.some(({ target }) => pointsTo(target, origin, DISCOVERY_PATH)),
      "a `service-desc` link with another target",
    ],
    [feedback.length > 0, "no `feedback` link"],
    [toApex.length > 0, "a `feedback` link with another target"],
    [toApex.some(({ type }) => type === FEEDBACK_TYPE), "a `feedback` link without its media type"],
  ];
  return {
    marksHandler: toApex.length > 0 || links.some(({ target }) => target.endsWith(DISCOVERY_PATH)),
    problem: checks.find(([holds]) => !holds)?.[1],
  };
});

/** Replies mostly repeat one header, which is quicker to compare than to look up. */
const linksAt = memoiseLatest((origin: string) =>
  memoiseLatest((header: string) => judgeLinks(`${origin}\n${header}`)),
);

export function linksOf(exchange: Exchange): Links {
  // A gateway that mounts the service below a prefix may rewrite its links to match.
  const origin = isLive(exchange) && exchange.prefix === "" ? TENANT_ORIGIN : deploymentOf(exchange);
  return linksAt(origin)(exchange.reply?.headers.get("link") ?? "");
}
