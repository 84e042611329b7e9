// node check.mjs NAME MANIFEST [ARGUMENT…]
//
// Exports a manifest, validates the OpenAPI file, compiles NAME.ts against the generated client, and runs it
// with every response held to the OpenAPI file.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

import { compileErrors, validate } from "@readme/openapi-parser";
import Ajv from "ajv/dist/2020.js";

const [name, manifest, ...rest] = process.argv.slice(2);
const here = import.meta.dirname;
const binaries = resolve(here, "../../..", process.env.CARGO_TARGET_DIR ?? "target", "debug");
const folder = mkdtempSync(join(tmpdir(), "exports-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

/** @param {string} format */
function exported(format) {
  const words = ["export", "--format", format, "--from", manifest];
  return execFileSync(join(binaries, "cargo-capability"), words, { encoding: "utf8" });
}

const document = JSON.parse(exported("openapi"));
const verdict = await validate(structuredClone(document), { resolve: { external: false, file: false } });
assert.ok(verdict.valid, verdict.valid ? "" : compileErrors(verdict));

const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(document, "api");
for (const [schema, definition] of Object.entries(document.components.schemas)) {
  assert.ok(ajv.validateSchema(definition), `${schema}: ${ajv.errorsText()}`);
}

writeFileSync(join(folder, "package.json"), JSON.stringify({ type: "module" }));
writeFileSync(join(folder, "client.ts"), exported("typescript"));
copyFileSync(join(here, `${name}.ts`), join(folder, "main.ts"));
const compilerOptions = {
  strict: true,
  exactOptionalPropertyTypes: true,
  noUncheckedIndexedAccess: true,
  noUnusedLocals: true,
  erasableSyntaxOnly: true,
  verbatimModuleSyntax: true,
  allowImportingTsExtensions: true,
  noEmit: true,
  skipLibCheck: true,
  module: "nodenext",
  target: "es2022",
  lib: ["es2022", "dom"],
  types: ["node"],
  typeRoots: [join(here, "../node_modules/@types")],
};
writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
execFileSync(join(here, "../node_modules/.bin/tsc"), ["--project", folder], { stdio: "inherit" });

let checked = 0;

/**
 * `fetch`, for responses that the OpenAPI file must describe.
 * @param {string} url
 * @param {RequestInit} init
 */
async function documentedFetch(url, init) {
  const response = await fetch(url, init);
  const path = new URL(url).pathname.replace(/^\/api/, "").replace(/apr_\w+/, "{id}");
  const method = (init.method ?? "GET").toLowerCase();
  const described = document.paths[path][method].responses[response.status];
  assert.ok(described, `${method} ${path} does not list ${response.status}`);
  const { content } = described.$ref ? document.components.responses[described.$ref.split("/").pop()] : described;
  const schema = JSON.parse(JSON.stringify(content["application/json"].schema).replaceAll('"#/', '"api#/'));
  assert.ok(ajv.validate(schema, await response.clone().json()), `${method} ${path}: ${ajv.errorsText()}`);
  checked += 1;
  return response;
}

const { default: run } = await import(pathToFileURL(join(folder, "main.ts")).href);
await run(documentedFetch, binaries, ...rest);
assert.ok(checked > 0);
console.log(`${name}: valid OpenAPI, strict TypeScript, and ${checked} responses as documented`);
