// Starts the examples, and plays a model against the invoices one.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { createInterface } from "node:readline";

/**
 * Runs an example from the folder that `EXAMPLES` names, until it prints the line labelled `last`.
 * @param {string} name
 * @param {string[]} args
 * @param {string} last
 * @returns {Promise<{printed: Record<string, string>, stop: () => void}>}
 */
export async function start(name, args, last) {
  const child = spawn(join(process.env.EXAMPLES, name), [...args, "--port", "0"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const printed = {};
  for await (const line of createInterface(child.stdout)) {
    const [label, value] = line.split(": ");
    printed[label] = value;
    if (label === last) return { printed, stop: () => void child.kill() };
  }
  throw new Error(`${name} ended without printing "${last}:"`);
}

/**
 * One conversation of a scripted model that works for `person`. Each call gives what the model would read.
 * @param {Record<string, string>} printed
 * @param {string} person
 * @returns {Promise<(tool: string, args: object) => Promise<any>>}
 */
export async function conversation(printed, person) {
  const base = `${printed.listening}/assistant/openai-chat`;
  const headers = { authorization: `Bearer ${printed[`token for ${person}`]}` };
  const id = randomUUID();
  let position = 0;
  await fetch(`${base}/tools`, { headers });
  return async (name, args) => {
    const call = { id: `call_${++position}`, type: "function", function: { name, arguments: JSON.stringify(args) } };
    const message = { role: "assistant", tool_calls: [call] };
    const body = JSON.stringify({ model: "scripted", choices: [{ message, finish_reason: "tool_calls" }] });
    const response = await fetch(`${base}/conversations/${id}/${position}`, { method: "POST", headers, body });
    if (!response.ok) throw new Error(await response.text());
    // A result that an approver edited comes in parts, of which the output is the first.
    const { content } = (await response.json()).messages.at(-1);
    return JSON.parse(Array.isArray(content) ? content[0].text : content);
  };
}
