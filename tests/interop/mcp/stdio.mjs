// Drives a stdio server with each TypeScript client: node stdio.mjs SERVER
import assert from "node:assert/strict";
import { test } from "node:test";

import { kinds } from "./clients.mjs";

const server = { command: process.argv[2], args: ["memory:", "ada"], stderr: "ignore" };

for (const kind of kinds) {
  test(`${kind.name} lists, calls and confirms on stdio`, async (context) => {
    const shown = [];
    const client = kind.create(async ({ message }) => {
      shown.push(message);
      return message.includes("invoice 7") ? { action: "accept", content: { confirm: true } } : { action: "decline" };
    });
    context.after(() => client.close());
    await client.connect(new kind.Stdio(server));
    const call = (name, args = {}, options = {}) => kind.call(client, { name, arguments: args }, options);
    const output = async (name, args) => (await call(name, args)).structuredContent;
    const failure = async (name, args) => JSON.parse((await call(name, args)).content[0].text);
    const shaped = (value) => (kind.modern ? value : { result: value });

    // Once it has the list, a client checks each result against its output schema.
    const names = (await client.listTools()).tools.map((tool) => tool.name);
    assert.ok(names.includes("forest") && !names.includes("salaries"));
    assert.deepEqual(await output("add", { a: 2, b: 3 }), { sum: 5 });
    assert.deepEqual(await output("forest"), shaped([[[]]]));
    assert.deepEqual(await output("nothing"), shaped(null));
    assert.deepEqual(await output("noisy"), shaped(true));
    assert.equal((await call("picture")).content[1].mimeType, "image/png");
    assert.equal((await failure("add", { a: 2 })).code, "INPUT_INVALID");
    await assert.rejects(call("salaries"), { code: -32602 });
    await assert.rejects(call("echo", { value: "x".repeat(5 << 20) }), /max_input_bytes/);

    const steps = [];
    await call("count", { steps: 3, pause_ms: 50 }, { onprogress: ({ progress }) => steps.push(progress) });
    assert.deepEqual(steps, [1, 2, 3]);

    assert.equal((await output("write_off", { id: 7, pin: "4711" })).signed, true);
    assert.equal((await failure("write_off", { id: 8 })).code, "APPROVAL_REJECTED");
    assert.equal((await failure("close_year")).status, "approval_required");
    assert.equal(shown.length, 2);
    assert.ok(shown[0].includes("Acme owes") && !shown[0].includes("4711"));
    assert.deepEqual(await output("history"), shaped(["counted", "wrote off 7"]));
  });
}
