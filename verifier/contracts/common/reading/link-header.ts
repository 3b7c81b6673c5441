export interface Link {
  readonly target: string;
  readonly relations: readonly string[];
  readonly type: string | undefined;
}

// RFC 8288 section 3. A quoted value may hold commas and semicolons.
const LINK = /<([^<>]*)>((?:\s*;\s*[^\s;,=]+(?:\s*=\s*(?:"(?:[^"\\]|\\.)*"|[^\s;,"]*))?)*)/g;
const PARAMETER = /;\s*([^\s;,=]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s;,"]*)))?/g;

export function parseLinks(header: string): Link[] {
  return [...header.matchAll(LINK)].map(([, target = "", rest = ""]) => {
    const parameters = [...rest.matchAll(PARAMETER)];
    const valueOf = (wanted: string): string | undefined => {
      const [, , quoted, bare] = parameters.find(([, name]) => name?.toLowerCase() === wanted) ?? [];
      return (quoted?.replace(/\\(.)/g, "$1") ?? bare)?.toLowerCase();
    };
    return { target: target.trim(), relations: valueOf("rel")?.match(/\S+/g) ?? [], type: valueOf("type") };
  });
}
