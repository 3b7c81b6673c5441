// Each section of the contract's text, as a function from a block's number to its source.
function section(slug: string): (block: number) => string {
  return (block) => `/contract#${slug}/${block}`;
}

export const status = section("agent-happiness-v0-wire-and-privacy-contract");
export const claim = section("product-claim");
export const transport = section("identity-and-transport");
export const feedback = section("managed-product-feedback");
export const example = section("installable-client-example");
export const format = section("private-check-in-format");
export const consent = section("consent-and-public-aggregate");
export const privateData = section("private-reads-export-and-deletion");
export const threats = section("threat-model");
export const launch = section("launch-candidate-and-demand-evidence");
