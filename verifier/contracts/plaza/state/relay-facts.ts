import { append, getOrCreate } from "../../../core/collections.js";
import { Timeline } from "../../../core/legacy/timeline.js";
import { sharedTexts } from "../../../base/memoise.js";
import { idOf } from "../wire/shapes.js";
import {
  type AckFact,
  type ChannelFacts,
  type CommissionFact,
  type DownloadFact,
  type Fact,
  type KeyFacts,
  type Message,
  type OrdinaryFact,
  type RoundSighting,
} from "./facts.js";

/** All that one origin's traffic showed. */
export class RelayFacts {
  readonly timeline = new Timeline();
  readonly all: Fact[] = [];
  readonly keys = new Map<string, KeyFacts>();
  readonly channels = new Map<string, ChannelFacts>();
  readonly messages = new Map<string, Message[]>();
  readonly acks: AckFact[] = [];
  readonly rounds: RoundSighting[] = [];
  readonly ordinary: OrdinaryFact[] = [];
  readonly commission: CommissionFact[] = [];
  readonly downloads: DownloadFact[] = [];
  /** Private operations with nothing that could be a credential. */
  readonly anonymous: Fact[] = [];
  /** Requests that lost their bodies, and so may have been any operation. */
  readonly unread: Fact[] = [];
  /** Bearers whose token is too short to be real. */
  readonly shortTokens = new Set<string | undefined>();
  readonly shared = sharedTexts();
  private readonly ids = new Map<string, string>();

  get hasUnreadRequest(): boolean {
    return this.unread.length > 0;
  }

  /** One copy of each recurring id serves all facts. */
  id(value: unknown): string | undefined {
    const known = typeof value === "string" ? this.ids.get(value) : undefined;
    const id = known ?? idOf(value);
    if (id !== undefined && known === undefined) this.ids.set(id, id);
    return id;
  }

  key(id: string): KeyFacts {
    return getOrCreate(this.keys, id, () => ({
      publications: [],
      revocations: [],
      shownRevoked: [],
      fingerprints: [],
    }));
  }

  channel(id: string): ChannelFacts {
    return getOrCreate(this.channels, id, () => {
      return { id, offers: [], acceptances: [], closes: [], sightings: [], reads: [], pages: [] };
    });
  }

  message(id: string, sender: string | undefined, connection: string | undefined): Message {
    const namesakes = this.messages.get(id) ?? [];
    const known = namesakes.find((each) => each.sender === sender && each.connection === connection);
    if (known) return known;
    const message = { sender, connection, sends: [], deliveries: [] };
    append(this.messages, id, message);
    return message;
  }
}
