// An identity that keeps account of what it may have stored, and removes it at the end.
import { asSaved } from "../../../base/members.js";
import type { Call } from "../wire/call.js";
import { ALL_DATA, CHECKINS, CONSENT, describeReply, EXPORT, LIST, type Service } from "./service.js";
import { Signer, type Envelope, type Sending } from "./signer.js";

const CONSENT_MARKER = "agenthappiness.aggregate-consent:v0";
export const DELETE_ALL = { v: "agenthappiness.delete-all:v0", confirm: "delete my Agent Happiness data" };
const MOST_PAGES = 8;

export class Agent extends Signer {
  revision = 0;
  /** Every id that it ever submitted: a faulty service may keep what it refused or said it deleted. */
  private readonly submitted = new Set<string>();
  /** Those that were accepted or got no clear answer, and are not yet deleted. */
  private readonly live = new Set<string>();
  /** Writes that may have stored something. */
  private writes = 0;
  private withdraw: (() => void) | undefined;

  async submit(envelope: Envelope, sending: Sending = {}): Promise<Call> {
    const { id } = envelope;
    const isNew = !this.submitted.has(id);
    this.submitted.add(id);
    this.live.add(id);
    const call = await this.write(CHECKINS, { body: envelope, ...sending });
    if (call.succeeded) this.live.add(id);
    else if (isNew && call.status >= 400 && call.status < 500) this.live.delete(id);
    return call;
  }

  async setConsent(enabled: boolean, change: object = {}, sending: Sending = {}): Promise<Call> {
    this.assertThrowaway();
    const [expected, provoked] = [this.revision, sending.provoked || Object.keys(change).length > 0];
    const send = (): Promise<Call> => {
      const body = { v: CONSENT_MARKER, enabled, expected_revision: this.revision, ...change };
      return this.write(CONSENT, { ...sending, body: asSaved(body), provoked });
    };
    let call = await send();
    if (call.status === 409 && !provoked) {
      // An attempt that met a 503 may have taken effect, and then its retry is stale.
      await this.takeStock();
      if (this.revision > expected) call = await send();
    }
    if (call.succeeded) this.revision = call.consent?.revision?.value ?? this.revision + 1;
    return call;
  }

  async delete(id: string, sending?: Sending): Promise<Call> {
    const call = await this.send("DELETE", `${LIST}/${encodeURIComponent(id)}`, sending);
    if (call.succeeded && !(sending?.provoked ?? sending?.tamper)) this.live.delete(id);
    return call;
  }

  async deleteAll(wrongBody?: object | string, sending: Sending = {}): Promise<Call> {
    this.assertThrowaway();
    const provoked = sending.provoked || wrongBody !== undefined;
    const call = await this.send("DELETE", ALL_DATA, { ...sending, body: wrongBody ?? DELETE_ALL, provoked });
    if (call.succeeded && !provoked) this.live.clear();
    if (call.succeeded) this.revision = 0;
    return call;
  }

  /** Follows the cursor, though not through a long history. Returns the first page. */
  async traverse(path: string, limit = 100): Promise<Call> {
    const first = await this.send("GET", `${path}?limit=${limit}`);
    let { page } = first;
    for (let pages = 1; page?.hasMore && page.next !== undefined && pages < MOST_PAGES; pages++) {
      const query = `limit=${limit}&after=${encodeURIComponent(page.next)}`;
      ({ page } = await this.send("GET", `${path}?${query}`));
    }
    return first;
  }

  private assertThrowaway(): void {
    if (!this.isThrowaway) throw new Error("the probe tried to change data that it did not create");
  }

  private async write(path: string, sending: Sending): Promise<Call> {
    const what = `what it stored as ${this.address}`;
    if (this.writes++ === 0) this.withdraw = this.service.prober.undo(what, () => this.tidy());
    const call = await this.send("POST", path, sending);
    if ((call.status === 401 || call.status === 403) && --this.writes === 0) this.withdraw?.();
    return call;
  }

  /** Believes a reading over a receipt. Throws with what remains, so that the user can have it removed. */
  private async tidy(): Promise<true> {
    let remains: string[];
    try {
      remains = await this.removeOwn();
    } catch (error) {
      const ids = this.live.size > 0 ? `; check-ins: ${[...this.live].join(", ")}` : "";
      throw new Error(`${(error as Error).message}${ids}`, { cause: error });
    }
    if (remains.length > 0) throw new Error(`what remains: ${remains.join(", ")}`);
    return true;
  }

  private async removeOwn(): Promise<string[]> {
    const wipe = this.isThrowaway ? await this.deleteAll() : undefined;
    let consents = await this.takeStock();
    if (consents) await this.setConsent(false);
    // What a faulty delete-all left shows a page at a time.
    const tried = new Set<string>();
    const untried = (): string[] => [...this.live].filter((id) => !tried.has(id));
    for (let isStale = consents; isStale || untried().length > 0; isStale = false) {
      for (const id of untried()) {
        tried.add(id);
        await this.delete(id);
      }
      consents = await this.takeStock();
    }
    const keepsConsent = consents !== undefined || (wipe?.succeeded === false && this.revision > 0);
    const refusal = wipe?.succeeded === false ? `, since a delete-all got ${describeReply(wipe)}` : "";
    return [...this.live, ...(keepsConsent ? [`its consent record${refusal}`] : [])];
  }

  /** Adds its own served records to `live`. Returns the state of a consent record that the probe made. */
  private async takeStock(): Promise<boolean | undefined> {
    const exported = await this.send("GET", EXPORT);
    const { records, page } = exported.succeeded ? exported : await this.send("GET", LIST);
    for (const { id = "" } of records) if (this.submitted.has(id)) this.live.add(id);
    if (!this.isThrowaway || typeof page?.consent !== "object") return undefined;
    const { enabled, revision } = page.consent;
    this.revision = revision?.value ?? this.revision;
    // A service may show a default in place of no record.
    return enabled?.value || revision?.value ? enabled?.value : undefined;
  }
}

/** Who takes part in the steps. */
export interface Callers {
  readonly service: Service;
  /** The first two seeds of --keys, or else throwaway identities. */
  readonly first: Agent;
  readonly second: Agent;
}
