// node strict.js FILE: each SDK's own strict transform must accept these schemas and find nothing to change.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { transformJSONSchema } from "@anthropic-ai/sdk/lib/transform-json-schema";
import { toStrictJsonSchema } from "openai/lib/transform";

/** @type {Record<"openai" | "anthropic", Record<string, object>>} */
const { openai, anthropic } = JSON.parse(readFileSync(process.argv[2], "utf8"));

/**
 * A copy of a schema with each object in it changed, innermost first.
 * @param {object} schema
 * @param {(node: Record<string, any>) => object} change
 */
function mapped(schema, change) {
  const isObject = (/** @type {unknown} */ value) => value?.constructor === Object;
  return JSON.parse(JSON.stringify(schema), (_, value) => (isObject(value) ? change(value) : value));
}

/** The order of `required` means nothing. @param {object} schema */
const unordered = (schema) =>
  mapped(schema, (node) => (Array.isArray(node.required) ? { ...node, required: node.required.toSorted() } : node));

/** Anthropic's API takes `default`, and a `type` beside constants, though its SDK sends neither. @param {object} schema */
const asTheSdkSends = (schema) =>
  mapped(schema, (node) => {
    const isSchema = typeof node.type === "string" || Array.isArray(node.type);
    if (isSchema) delete node.default;
    if (isSchema && ("const" in node || "enum" in node)) delete node.type;
    return node;
  });

for (const [name, schema] of Object.entries(openai)) {
  assert.deepEqual(unordered(toStrictJsonSchema(schema)), unordered(schema), `OpenAI would change ${name}`);
}
for (const schema of Object.values(anthropic).map(asTheSdkSends)) {
  assert.deepEqual(transformJSONSchema(schema), schema);
}

// Both checks can fail.
const optional = { type: "object", properties: { n: { type: "integer", minimum: 1 } }, additionalProperties: false };
assert.throws(() => toStrictJsonSchema(optional));
assert.notDeepEqual(transformJSONSchema(optional), optional);

console.log(`${Object.keys(openai).length} strict for OpenAI, ${Object.keys(anthropic).length} for Anthropic`);
