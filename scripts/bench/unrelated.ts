// What a browser's capture holds besides the contracts' traffic.
import type { HarEntry } from "../../fixtures/har.js";
import { seededRandom } from "../../fixtures/random.js";

type Kind = readonly [perThousand: number, file: string, mimeType: string, text: string];

const random = seededRandom("unrelated traffic");
const image = (bytes: number): string => random(bytes).toString("base64");
const SCRIPT_LINE = 'export const greet = (name) => `<p class="greeting">Grüße, ${name}\\n</p>`;\n';

const KINDS: readonly Kind[] = [
  [700, "items.json", "application/json", JSON.stringify(Array(20).fill({ title: "An item", tags: ["a"] }))],
  [200, "icon.png", "image/png", image(15_000)],
  [80, "app.js", "text/javascript", SCRIPT_LINE.repeat(2_000)],
  [19, "photo.jpg", "image/jpeg", image(600_000)],
  [1, "clip.mp4", "video/mp4", image(8_000_000)],
];

const DECK = KINDS.flatMap((kind) => Array<Kind>(kind[0]).fill(kind));
/** Prime to the deck's size, so that every card is dealt and the kinds mingle. */
const STEP = 387;

/** The `index`th unrelated entry, at the time of a real one. */
export function unrelatedEntry(index: number, { request, response, ...rest }: HarEntry): object {
  const [, file, mimeType, text] = DECK[(index * STEP) % DECK.length]!;
  const url = `https://static.example/${index}/${file}`;
  const encoding = /^(image|video)/.test(mimeType) ? "base64" : undefined;
  return {
    ...rest,
    request: {
      ...request,
      method: "GET",
      url,
      headers: [],
      queryString: [],
      postData: undefined,
      bodySize: 0,
    },
    response: {
      ...response,
      headers: [{ name: "content-type", value: mimeType }],
      content: { size: Buffer.byteLength(text, encoding), mimeType, text, encoding },
      bodySize: -1,
    },
  };
}
