import type { Plan } from "../../../tools/probe/plan.js";
import { loadAccounts, type AccountsSource } from "../../../settings/accounts.js";
import { loadProfile, type ProfileSource } from "../../../settings/profile.js";
import { planOf } from "./plan.js";

export interface PlazaProbeOptions {
  /** The relay's origin, or its endpoint. */
  readonly url: URL;
  readonly accounts: AccountsSource;
  readonly profile?: ProfileSource | undefined;
  readonly allowWrites?: boolean | undefined;
}

export async function plazaPlan({ url, accounts, profile, allowWrites }: PlazaProbeOptions): Promise<Plan> {
  return planOf({
    url,
    accounts: await loadAccounts(accounts),
    profile: profile === undefined ? undefined : (await loadProfile(profile)).profile.plaza,
    allowWrites: allowWrites ?? false,
  });
}
