// Lints all the repository's JavaScript: tests/interop/node_modules/.bin/eslint
import { createRequire } from "node:module";

// The repository's only Node packages are the test tools in tests/interop.
const require = createRequire(new URL("tests/interop/", import.meta.url));
const js = require("@eslint/js");
const globals = require("globals");

export default [
  { ignores: ["**/target/", "**/.venv/", "**/wip/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["capability-surfaces/**", "examples/**"], languageOptions: { globals: globals.browser } },
  // Browser tests pass functions to the page, so they name the globals of both.
  { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { files: ["*.mjs", "benches/**"], languageOptions: { globals: globals.node } },
];
