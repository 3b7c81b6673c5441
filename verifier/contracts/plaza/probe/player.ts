// Plays the model's steps. Each marks its request as provoked if that is unlawful by then.
import type { Act } from "./actions.js";
import { Channels } from "./channels.js";
import type { Friends } from "./friends.js";
import { Keys } from "./keys.js";
import { Messages } from "./messages.js";
import { PROVOKED } from "./relay.js";
import { NOTE } from "./twists.js";

export class Player {
  readonly keys: Keys;
  readonly channels: Channels;
  readonly messages: Messages;
  private playing = 0;

  constructor(private readonly friends: Friends) {
    this.keys = new Keys(friends);
    this.channels = new Channels(friends, this.keys);
    this.messages = new Messages(friends, this.keys, this.channels);
  }

  async play(act: Act): Promise<void> {
    this.friends.isBursting = ++this.playing > 1;
    try {
      await this.perform(act);
    } finally {
      if (--this.playing === 0) this.friends.isBursting = false;
    }
  }

  private async perform(act: Act): Promise<unknown> {
    const { friends, keys, channels, messages } = this;
    const { as = "ann" } = act;
    switch (act.do) {
      case "publish":
      case "revoke":
        return keys[act.do](act);
      case "offer":
      case "accept":
      case "close":
        return channels[act.do](act);
      case "send":
      case "receive":
      case "ack":
        return messages[act.do](act);
      case "status":
        return friends.status(await keys.caller(as), as !== "ann" && as !== "ben");
      case "wait":
        await friends.relay.outliveSoon();
        return friends.status();
      case "chat":
        // The contract gives the ordinary sends no form, so the profile's names are all that is known of them.
        for (const name of friends.transcripts.profile.plaintext_operations ?? []) {
          const [operation, action] = name.split(" ");
          const request = { operation, action, connection_id: friends.connectionId, text: NOTE };
          await friends.leaving("a plaintext test message", () =>
            friends.agentOf(as).call(request, PROVOKED),
          );
        }
        return undefined;
    }
  }
}
