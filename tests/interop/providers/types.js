// node types.js FILE: writes each provider's samples as TypeScript literals, and compiles them against its SDK.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** @type {Record<string, { tools: object[], response: object, messages: object[] }>} */
const samples = JSON.parse(readFileSync(process.argv[2], "utf8"));

/** The SDK's type for a tool, a response and a message. */
const types = {
  "openai-chat": ["OpenAI.ChatCompletionFunctionTool", "OpenAI.ChatCompletion", "OpenAI.ChatCompletionMessageParam"],
  "openai-responses": ["OpenAI.Responses.FunctionTool", "OpenAI.Responses.Response", "OpenAI.Responses.ResponseInputItem"],
  anthropic: ["Anthropic.Tool", "Anthropic.Message", "Anthropic.MessageParam"],
  gemini: ["Gemini.FunctionDeclaration", "Partial<Gemini.GenerateContentResponse>", "Gemini.Content"],
};

const lines = [
  'import type Anthropic from "@anthropic-ai/sdk";',
  'import * as Gemini from "@google/genai";',
  'import type OpenAI from "openai";',
];
for (const [provider, [tool, response, message]] of Object.entries(types)) {
  const sample = samples[provider];
  // Gemini's SDK has an enum where the wire has a string.
  const body = JSON.stringify(sample.response).replace(/"finishReason":"(\w+)"/, "finishReason: Gemini.FinishReason.$1");
  lines.push(
    `${JSON.stringify(sample.tools)} satisfies ${tool}[];`,
    `(${body}) satisfies ${response};`,
    `${JSON.stringify(sample.messages)} satisfies ${message}[];`,
    "// @ts-expect-error: the check can fail, even where every member is optional.",
    `(${JSON.stringify({ ...sample.messages[0], stray: 1 })}) satisfies ${message};`,
  );
}

// The file must lie where its imports resolve.
const modules = join(import.meta.dirname, "..", "node_modules");
const folder = mkdtempSync(join(modules, ".samples-"));
try {
  const file = join(folder, "samples.mts");
  writeFileSync(file, lines.join("\n"));
  const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"];
  execFileSync(join(modules, ".bin", "tsc"), [...flags, file], { cwd: folder, stdio: "inherit" });
} finally {
  rmSync(folder, { recursive: true });
}
