import t from "tap";
import { toExchange } from "../../verifier/formats/entry.js";
import { entry, headers } from "./support.js";

process.env.TZ = "Asia/Tokyo";
const convert = (overrides) => toExchange(entry(overrides), { input: 0, recording: 0, exchange: 1, line: 1 });
const TEN = Date.UTC(2026, 2, 1, 10);

t.test("the URL is cut, not rewritten", async (t) => {
  for (const [url, origin, path, query] of [
    ["HTTPS://u:p@Example.COM:443/./%2e%2e/it's?", "https://example.com", "/./%2e%2e/it's", "?"],
    ["http://[::1]:8080?a=%20#part", "http://[::1]:8080", "/", "?a=%20"],
    ["http://localhost/a#b?c", "http://localhost", "/a", ""],
  ]) {
    const exchange = convert({ request: { url } });
    t.strictSame([exchange.origin, exchange.path, exchange.query], [origin, path, query]);
  }
});

t.test("headers are folded and joined", async (t) => {
  const list = headers({ ":path": "/a", Accept: "a", accept: ["b", "c"], Age: 3, Odd: { toString: 1 } });
  const exchange = convert({ request: { method: "get", headers: [...list, null] } });
  t.strictSame(Object.fromEntries(exchange.headers), { accept: "a, b, c", age: "3", odd: "" });
  t.equal(exchange.method, "GET");
});

t.test("times are instants", async (t) => {
  for (const [startedDateTime, expected] of [
    ["2026-03-01T03:00:00-07:00", TEN],
    ["2026-03-01T15:30:00+0530", TEN],
    ["2026-03-01T10:00:00", TEN],
    ["2026-03-01T11:00:00+01:00[Europe/Paris]", TEN],
    ["2026-03-01 10:00:00,250", TEN + 250],
    ["2026-03-01T10:00:00.0015000Z", TEN + 1.5],
  ]) {
    t.equal(convert({ startedDateTime }).start, expected, startedDateTime);
  }
  t.equal(convert({}).end, TEN + 5);
  t.equal(convert({ time: "5", response: { status: "200" } }).end, TEN + 5);
  t.equal(convert({ time: -1 }).end, Infinity);
});

t.test("a request without a reply is kept", async (t) => {
  for (const status of [0, -1, undefined]) {
    const exchange = convert({ time: 0, response: { status, _transferSize: 0, httpVersion: "" } });
    t.strictSame([exchange.reply, exchange.end], [undefined, Infinity]);
  }
});

t.test("what a browser answered is marked", async (t) => {
  for (const overrides of [
    { _fromCache: "disk" },
    { _fetchType: "Memory Cache" },
    { time: 0, response: { httpVersion: "" } },
    { time: 0, _securityState: "secure", response: { headersSize: 0 } },
    { response: { _transferSize: 0, bodySize: -120 } },
    { response: { _fetchedViaServiceWorker: true } },
    { response: { status: 0, _fetchedViaServiceWorker: true } },
  ]) {
    t.same(convert(overrides).habits, ["browser-answered"], JSON.stringify(overrides));
  }
});

t.test("what reached no server is skipped", async (t) => {
  for (const overrides of [
    { request: { method: "OPTIONS", headers: headers({ "Access-Control-Request-Method": "POST" }) } },
    { request: { url: "data:text/plain,a" } },
    { request: { url: "blob:http://localhost/1" } },
  ]) {
    t.equal(convert(overrides), "skipped", JSON.stringify(overrides));
  }
});

t.test("look-alikes of cache hits are kept", async (t) => {
  for (const overrides of [
    { _fetchType: "Network Load" },
    { _fromCache: "false" },
    { time: 0, response: { headersSize: 0 } },
    { response: { httpVersion: "" } },
    { response: { _transferSize: -1, bodySize: -1 } },
    { response: { _transferSize: 0, _error: "net::ERR_ABORTED" } },
    { _serviceWorkerRef: "worker@1", response: { _transferSize: 0 } },
    { _fromCache: "disk", response: { status: 304 } },
  ]) {
    t.notOk(convert(overrides).habits.includes("browser-answered"), JSON.stringify(overrides));
  }
});

t.test("an entry needs a URL, a method and a start", async (t) => {
  for (const overrides of [
    { request: { url: "/a" } },
    { request: { url: "http://" } },
    { request: { method: 7 } },
    { startedDateTime: "1 March 2026" },
    { startedDateTime: "2026-13-01T10:00:00Z" },
  ]) {
    t.equal(convert(overrides), "unreadable", JSON.stringify(overrides));
  }
});

t.test("a probe's mark is read", async (t) => {
  t.strictSame([convert({ _wireproof: { provoked: true } }).provoked, convert({}).provoked], [true, false]);
});
