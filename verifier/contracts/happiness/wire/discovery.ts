import {
  holdsArray,
  holdsBoolean,
  holdsObject,
  holdsText,
  membersOf,
  pathOf,
  type Member,
} from "../../../base/members.js";
import type { Exchange } from "../../../contract.js";
import { contentOf, REPLY_BODY } from "../../common/reading/content.js";
import { digestOf } from "../../common/reading/digests.js";
import { ADDRESS_PATTERN } from "../constructions/address.js";
import { holdsAddress } from "./record.js";
import { DISCOVERY_PATH } from "./routes.js";

export interface ListedFile {
  readonly path: string;
  readonly sha256: string;
}

export interface PreviewList extends Member<readonly unknown[]> {
  /** Its name says what it is. Any other may be a list of something else. */
  readonly isLabelled: boolean;
}

export interface Discovery {
  readonly previewList: PreviewList | undefined;
  readonly hasPreviewList: boolean;
  readonly previewAddresses: readonly string[];
  readonly files: readonly ListedFile[];
  /** Whatever names the release, if anything does. */
  readonly release: string | undefined;
  /** Every URL and path that it gives. */
  readonly locations: readonly string[];
}

const LIST_OF_CALLERS = /(address(es)?|callers?|agents?|identit(y|ies)|preview|list|allow(ed)?)(_?ids)?$/i;
const LOCATION = /^(https?:\/\/|\/)\S*$/;

/** Discovery and health both say whether intake is on. */
export function intakeIn(members: readonly Member[]): Member<boolean> | undefined {
  return members.filter(holdsBoolean).find(({ name }) => name === "third_party_intake");
}

function addressesIn(list: readonly unknown[]): string[] {
  return JSON.stringify(list).match(new RegExp(ADDRESS_PATTERN, "g")) ?? [];
}

function previewListIn(members: readonly Member[]): PreviewList | undefined {
  // PowerShell and XML converters write a list of one as its item.
  const lone = members.filter((each) => holdsAddress(each) && /preview/i.test(each.name));
  const lists = [...members, ...lone.map((each) => ({ ...each, value: [each.value] }))]
    .filter(holdsArray)
    .filter((list) => !/owner|maintain/i.test(list.name));
  const labelled = lists.filter(
    (list) => /preview/i.test(pathOf(list)) && !/route|path|note|step/i.test(list.name),
  );
  const holdsAddresses = ({ value }: Member<readonly unknown[]>): boolean => addressesIn(value).length > 0;
  const known = labelled.find(holdsAddresses) ?? labelled.find(({ name }) => LIST_OF_CALLERS.test(name));
  if (known) return { ...known, isLabelled: true };
  const guess = labelled.find(({ value }) => value.length === 0) ?? lists.find(holdsAddresses) ?? labelled[0];
  return guess && { ...guess, isLabelled: false };
}

/** A file is an object with one location and one digest, or a digest under a path's name. */
function filesIn(members: readonly Member[]): ListedFile[] {
  return members.filter(holdsObject).flatMap(({ value }) => {
    const digests = Object.entries(value).flatMap(([name, member]) => {
      // The digest of a release, or a key, is not that of a file beside it.
      const sha256 = /^(?!\/).*(release|build|key)/i.test(name) ? undefined : digestOf(member);
      return sha256 === undefined ? [] : [{ path: name, sha256 }];
    });
    const paths = new Set(
      Object.values(value).flatMap((each) =>
        typeof each === "string" && LOCATION.test(each) && !digestOf(each) ? [pathPart(each)] : [],
      ),
    );
    const [path] = paths;
    if (digests.length === 1 && paths.size === 1 && path?.includes("."))
      return digests.map(({ sha256 }) => ({ path, sha256 }));
    return digests.filter((file) => file.path.startsWith("/"));
  });
}

/** The client files that a discovery document lists. */
export function pathsNamedIn({ path, reply }: Exchange): string[] {
  const root = path === DISCOVERY_PATH && contentOf(reply?.body, REPLY_BODY).root;
  return root ? filesIn(membersOf(root)).map((file) => file.path) : [];
}

export function pathPart(location: string): string {
  return location.replace(/^https?:\/\/[^/]*/, "");
}

export function readDiscovery(members: readonly Member[]): Discovery {
  const texts = members.filter(holdsText);
  const previewList = previewListIn(members);
  return {
    previewList,
    hasPreviewList: !!previewList,
    previewAddresses: addressesIn(previewList?.value ?? []),
    files: filesIn(members),
    release: texts.find((member) => /release/i.test(pathOf(member)) && digestOf(member.value))?.value,
    locations: texts.map(({ value }) => value).filter((value) => LOCATION.test(value)),
  };
}
