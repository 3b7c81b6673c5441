// Plays the steps of one sequence. It remembers only what it needs to build the next request, and judges nothing.
import { randomBytes } from "node:crypto";
import { getOrCreate } from "../../../base/collections.js";
import { asSaved } from "../../../base/members.js";
import { SECOND_MS } from "../../../base/time.js";
import { Skip, type ProbeRequest } from "../../common/probe.js";
import { makeUlid, ulidTime } from "../constructions/ulid.js";
import {
  CONSENT_FLAWS,
  ENVELOPE_FLAWS,
  FORGERIES,
  NAMES,
  SPELLINGS,
  WIPE_FLAWS,
  type Action,
} from "./actions.js";
import { Agent } from "./agent.js";
import { readWeek } from "./reads.js";
import { EXPORT, LIST, must, type Service } from "./service.js";
import { PROJECTIONS, type Envelope, type Sending } from "./signer.js";

/** Where a traversal stopped. */
interface Bookmark {
  readonly after: string;
  /** The last record that it was given. */
  readonly id: string | undefined;
}

class Identity extends Agent {
  /** By name, as first sealed. */
  readonly envelopes = new Map<string, Envelope>();
  /** Ids that were accepted since its last request to delete anything. */
  readonly surelyStored = new Set<string>();
  readonly ids: string[] = [];
  readonly bookmarks = new Map<string, Bookmark | undefined>();
  mayConsent = !this.isThrowaway;
}

/** A check-in's name. All identities know it by one id. */
interface Named {
  readonly first: Envelope;
  uses: number;
}

export class Player {
  private readonly identities = new Map<string, Identity>();
  private readonly checkins = new Map<string, Named>();
  private readonly requests = new Map<string, { signed?: ProbeRequest }>();

  constructor(
    private readonly service: Service,
    private readonly seeds: readonly Uint8Array[],
    private readonly allowAggregate: boolean,
  ) {}

  async play(step: Action): Promise<void> {
    if (step.do === "wait") return this.service.prober.pause((step.seconds ?? 1) * SECOND_MS);
    if (step.do === "aggregate") return void (await readWeek(this.service));
    const who = this.identity(step.as);
    if (step.do === "list" || step.do === "export") return this.read(who, step);
    await this[step.do](who, step);
  }

  private identity(name: (typeof NAMES)[number] = "ann"): Identity {
    return getOrCreate(
      this.identities,
      name,
      () => new Identity(this.service, this.seeds[NAMES.indexOf(name)]),
    );
  }

  /** Steps that name one `request` send the bytes that the first of them signed. `isOdd` is asked at each sending. */
  private sending({ do: action, as = "ann", request, forge }: Action, isOdd: () => boolean): Sending {
    const key = `${action} ${as} ${request ?? `${this.requests.size} unnamed`}`;
    const isFirst = !this.requests.has(key);
    const kept = getOrCreate(this.requests, key, (): { signed?: ProbeRequest } => ({}));
    const isAbuse = request !== undefined || forge !== undefined;
    let attempts = 0;
    const tamper = (signed: ProbeRequest): ProbeRequest => {
      // A retry is a new request, and takes the first one's place.
      if (isFirst && attempts++ > 0) kept.signed = signed;
      kept.signed ??= signed;
      const provoked = isAbuse || isOdd();
      return { ...(forge ? FORGERIES[forge](kept.signed) : kept.signed), provoked, optional: provoked };
    };
    return { tamper, provoked: isAbuse };
  }

  private newId(who: Identity, { age = 0, twin }: Action): string {
    const last = who.ids.at(-1);
    const id = twin && last ? makeUlid(ulidTime(last), randomBytes(10)) : who.newId(-age * SECOND_MS);
    who.ids.push(id);
    return id;
  }

  private async create(who: Identity, step: Action): Promise<void> {
    const {
      id: name = `${this.checkins.size} unnamed`,
      size,
      copy,
      change,
      projection,
      spelling,
      flaw,
    } = step;
    const named = getOrCreate(this.checkins, name, () => {
      const first = who.seal({ id: this.newId(who, step), ...(size && { size }) });
      who.envelopes.set(name, first);
      return { first, uses: 0 };
    });
    const { id } = named.first;
    const own = getOrCreate(who.envelopes, name, () => (copy ? named.first : who.seal({ id })));
    const other = change && who.seal({ id, troubled: true });
    const part = `${change}_b64url`;
    const envelope: Envelope = asSaved({
      ...(other && change === "all" ? other : { ...own, ...(other && { [part]: other[part] }) }),
      ...(projection && { projection: PROJECTIONS[projection] }),
      ...(flaw && ENVELOPE_FLAWS[flaw as keyof typeof ENVELOPE_FLAWS](own)),
    });
    named.uses++;
    // By then the other steps of a burst have said what they will do.
    await Promise.resolve();
    if (projection && !this.allowAggregate && who.mayConsent && !who.surelyStored.has(id))
      throw new Skip("a projection that may count needs --allow-aggregate", true);
    const isUnusual = [size, step.age, change, flaw, projection].some((each) => each !== undefined);
    const isOdd = (): boolean => isUnusual || named.uses > 1;
    const sending = this.sending(step, isOdd);
    const call = await who.submit(envelope, {
      ...sending,
      ...(spelling && { body: SPELLINGS[spelling](envelope) }),
    });
    if (call.succeeded && !flaw && !sending.provoked) who.surelyStored.add(id);
    if (!isOdd() && !sending.provoked && !spelling) must(call, "a lawful check-in");
  }

  private async delete(who: Identity, step: Action): Promise<void> {
    const { id: name = "", which } = step;
    const marked = [...who.bookmarks.values()].findLast(Boolean)?.id;
    const picked = {
      // Under --keys a page may end with a record that the probe did not make.
      cursor: marked && who.ids.includes(marked) ? marked : undefined,
      prefix: who.isThrowaway ? who.ids[0]?.slice(0, 10) : undefined,
    };
    const id = (which ? picked[which] : this.checkins.get(name)?.first.id) ?? who.newId();
    who.surelyStored.clear();
    await who.delete(
      id,
      this.sending(step, () => which === "prefix"),
    );
  }

  /** From the first page, or from where the traversal of `cursor` stopped, to the last page or for some `pages`. */
  private async read(who: Identity, step: Action): Promise<void> {
    const { do: route, limit, cursor, request, forge, pages = who.ids.length + 8 } = step;
    const holder = cursor === undefined || cursor === "made-up" ? undefined : this.identity(cursor);
    let mark = cursor === "made-up" ? { after: who.newId(), id: undefined } : holder?.bookmarks.get(route);
    if (holder && !mark) return;
    const isOdd = (cursor !== undefined && holder !== who) || limit === 0 || (limit ?? 0) > 100;
    const followed = new Set<string | undefined>();
    for (let left = request || forge ? 1 : pages; left > 0 && !followed.has(mark?.after); left--) {
      followed.add(mark?.after);
      const query = new URLSearchParams(
        asSaved({ limit: limit?.toString(), after: mark?.after }) as Record<string, string>,
      );
      const target = (route === "list" ? LIST : EXPORT) + (query.size > 0 ? `?${query}` : "");
      const { page, records } = await who.send(
        "GET",
        target,
        this.sending(step, () => isOdd),
      );
      const after = page?.hasMore ? page.next : undefined;
      mark = after === undefined ? undefined : { after, id: records.at(-1)?.id };
      if (!mark) break;
    }
    if (!isOdd) who.bookmarks.set(route, mark);
  }

  private async consent(who: Identity, step: Action): Promise<void> {
    const { enabled = true, behind, flaw } = step;
    who.mayConsent ||= enabled || flaw !== undefined;
    const change = {
      ...(behind && { expected_revision: Math.max(0, who.revision - behind) }),
      ...(flaw && CONSENT_FLAWS[flaw as keyof typeof CONSENT_FLAWS](who.revision)),
    };
    await who.setConsent(
      enabled,
      change,
      this.sending(step, () => Boolean(behind || flaw)),
    );
  }

  private async wipe(who: Identity, step: Action): Promise<void> {
    const body = step.flaw === undefined ? undefined : WIPE_FLAWS[step.flaw as keyof typeof WIPE_FLAWS];
    who.surelyStored.clear();
    await who.deleteAll(
      body,
      this.sending(step, () => body !== undefined),
    );
  }
}
