// What a finding must have before someone can act on it.
import { follow } from "../verifier/base/members.js";
import { SEVERITIES } from "../verifier/core/clause.js";

/** What a pointer leads to in an exchange's excerpt. */
export function shownAt({ exchanges }, { input, exchange }, pointer) {
  const excerpt = exchanges.find((each) => each.input === input && each.exchange === exchange);
  if (excerpt.document !== undefined) return pointer ? follow(excerpt.document, pointer) : excerpt.document;
  const { method, url, status } = excerpt;
  const request = { method, url, headers: excerpt.request_headers, body: excerpt.request };
  return follow(
    { request, response: { status, headers: excerpt.response_headers, body: excerpt.response } },
    pointer,
  );
}

export function obstaclesToAction(finding, report) {
  const { clause, level, severity, remedy, evidence, timeline = [] } = finding;
  const place = evidence.find(({ offending }) => offending);
  const pointers = [place.pointer, ...(place.beside ?? [])];
  const obstacles = [
    !SEVERITIES.includes(severity) && "no severity",
    !/^(?!Change the \w+ so that this holds)\S/.test(remedy ?? "") && "no remedy of its own",
    // An advisory has no excerpt.
    ...(level === "advisory"
      ? [!place.pointer && "no pointer"]
      : pointers.map(
          (each) => shownAt(report, place, each) === undefined && `"${each}" is not in the excerpt`,
        )),
    timeline.some((step) => !shownAt(report, step, "/request/url")) && "a step without its exchange",
  ];
  return obstacles.filter(Boolean).map((obstacle) => `${clause}: ${obstacle}`);
}
