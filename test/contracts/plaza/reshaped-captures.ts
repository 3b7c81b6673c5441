// Rewrites a capture as another recorder would have left it.
import { undated, withReply } from "../../../fixtures/plaza/reshaping/rewrite.js";

const isToken = ({ name }) => /^authorization$/i.test(name);
const tokenOf = (entry) => entry.request.headers.find(isToken)?.value;
const withHeaders = (entry, headers) => ({ ...entry, request: { ...entry.request, headers } });
const withToken = (entry, token) =>
  withHeaders(
    entry,
    entry.request.headers.map((each) => (isToken(each) ? { ...each, value: `Bearer ${token}` } : each)),
  );
const sidesOf = (entries) =>
  [...new Set(entries.map(tokenOf))].map((token) => entries.filter((entry) => tokenOf(entry) === token));
const shifted = (entries, ms) =>
  entries.map((entry) => ({
    ...entry,
    startedDateTime: new Date(Date.parse(entry.startedDateTime) + ms).toISOString(),
  }));
const thirds = (entries, change) =>
  [0, 1, 2].map((turn) => [entries.map((entry, index) => (index % 3 === turn ? change(entry) : entry))]);
const skewed = (entries) =>
  sidesOf(entries).map((side, index) => shifted(side, (index % 2 ? 1 : -1) * 600_000));

/** Each gives several audits, and each audit several inputs. */
export const RECORDERS = {
  "one side": (entries) => sidesOf(entries).map((side) => [side]),
  "a recorder for each side, with skewed clocks": (entries) => [skewed(entries), skewed(entries).reverse()],
  "the same without dates": (entries) => [skewed(undated(entries)), skewed(undated(entries)).reverse()],
  "two recorders that overlap": (entries) => [[entries.slice(0, -5), shifted(entries.slice(5), 3)]],
  "rotated tokens": (entries) => [
    [entries.map((entry, index) => withToken(entry, `${tokenOf(entry)?.slice(7)}${index >> 2}`))],
  ],
  "recorders that each number their tokens": (entries) => [
    sidesOf(entries).map((side) =>
      side.map((entry, index) => withToken(entry, `caller-${index < 4 ? 1 : 2}`)),
    ),
  ],
  "one word for every token": (entries) =>
    [
      ["TOKEN", 9],
      ["abc", 30],
    ].map(([word, cut]) => [
      entries.slice(0, cut).map((entry) => withToken(entry, word)),
      entries.slice(cut),
    ]),
  "dropped request headers": (entries) => thirds(entries, (entry) => withHeaders(entry, [])),
  "dropped reply bodies": (entries) =>
    thirds(entries, (entry) => ({
      ...entry,
      response: { ...entry.response, content: { ...entry.response.content, text: undefined } },
    })),
  "dropped request bodies": (entries) =>
    thirds(entries, (entry) => ({ ...entry, request: { ...entry.request, postData: undefined } })),
  "requests that overlap": (entries) =>
    thirds(entries, (entry) => ({ ...shifted([entry], -8000)[0], time: entry.time + 8000 })),
  "lost replies": (entries) => thirds(entries, (entry) => withReply(entry, "", 0)),
};
