/** For esbuild's `alias`. A chunk made from these packages' CommonJS builds would lack their named exports, or their files. */
export const ES_BUILDS: Record<string, string> = {
  yaml: "./node_modules/yaml/browser/index.js",
  "jsonc-parser": "./node_modules/jsonc-parser/lib/esm/main.js",
};
