// Completes approvals over HTTP against two replicas on one store: node replicas.mjs SERVER STORE
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { kinds } from "./clients.mjs";

const [server, store] = process.argv.slice(2);
const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
/** @type {number[]} */
const ports = [];
/** The replica that holds each session. */
const sessions = new Map();
/** The replica of each `write_off` of revision 2026-07-28. */
let halves = [];
let turn = 0;

// The issuer's keys, and a balancer that takes turns unless a request has a session.
const front = http.createServer((request, response) => {
  if (request.url === "/jwks") {
    response.end(JSON.stringify({ keys: [{ ...publicKey.export({ format: "jwk" }), kid: "one", use: "sig" }] }));
    return;
  }
  const isHalf = request.headers["mcp-name"] === "write_off";
  const port = sessions.get(request.headers["mcp-session-id"]) ?? ports[(isHalf ? halves.length : turn++) % 2];
  if (isHalf) halves.push(port);
  const { method, url: path, headers } = request;
  const forwarded = http.request({ host: "127.0.0.1", port, method, path, headers }, (answer) => {
    if (answer.headers["mcp-session-id"]) sessions.set(answer.headers["mcp-session-id"], port);
    response.writeHead(answer.statusCode, answer.headers).flushHeaders();
    answer.pipe(response);
  });
  request.pipe(forwarded).on("error", () => response.destroy());
  response.on("close", () => forwarded.destroy());
});
await once(front.listen(0, "127.0.0.1"), "listening");
const issuer = `http://127.0.0.1:${front.address().port}`;
const url = `${issuer}/mcp`;

const replicas = [0, 1].map(() => spawn(server, [store, url, issuer, `${issuer}/jwks`], { stdio: ["ignore", "pipe", "inherit"] }));
process.on("exit", () => replicas.forEach((replica) => replica.kill()));
for (const replica of replicas) {
  const { value } = await createInterface(replica.stdout)[Symbol.asyncIterator]().next();
  assert.ok(value, "a replica did not start");
  ports.push(Number(value));
}
after(() => {
  replicas.forEach((replica) => replica.kill());
  front.close().closeAllConnections();
});

/** @param {string} sub */
function token(sub) {
  const claims = { iss: issuer, aud: url, sub, sub_profile: "user", exp: Math.floor(Date.now() / 1000) + 600 };
  const parts = [{ alg: "RS256", kid: "one" }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"));
  return `${parts.join(".")}.${sign("sha256", Buffer.from(parts.join(".")), privateKey).toString("base64url")}`;
}

/**
 * How many times the replicas, between them, wrote an invoice off.
 * @param {number} invoice
 */
async function runs(invoice) {
  const lines = [];
  for (const port of ports) {
    const client = kinds[0].create(() => assert.fail("nothing is asked"));
    await client.connect(transport(kinds[0], `http://127.0.0.1:${port}/mcp`));
    lines.push(...(await client.callTool({ name: "history" })).structuredContent);
    await client.close();
  }
  return lines.filter((line) => line === `wrote off ${invoice}`).length;
}

/**
 * @param {import("./clients.mjs").Kind} kind
 * @param {string} endpoint
 */
function transport(kind, endpoint) {
  return new kind.Http(new URL(endpoint), { requestInit: { headers: { authorization: `Bearer ${token("ada")}` } } });
}

for (const [invoice, kind] of kinds.entries()) {
  test(`${kind.name} completes an approval on the application's page`, async (context) => {
    halves = [];
    let page;
    const client = kind.create(async (question) => {
      assert.equal(question.mode, "url");
      // The user is still reading the page when the client reports that it was opened.
      page = new Promise((opened) => setTimeout(opened, 300)).then(() => fetch(question.url, { method: "POST", body: "ada" }));
      return { action: "accept" };
    });
    context.after(() => client.close());
    await client.connect(transport(kind, url));
    const result = await kind.call(client, { name: "write_off", arguments: { id: invoice } }, {});
    assert.equal((await page).status, 204);
    assert.equal(result.structuredContent.id, invoice);
    assert.deepEqual(halves, kind.modern ? ports : []);
    assert.equal(await runs(invoice), 1);
  });
}

for (const [mode, invoice] of [["2026-07-28", 10], ["legacy", 11]]) {
  test(`the Python client, ${mode}, completes an approval on the application's page`, async () => {
    halves = [];
    const [python, script] = ["../.venv/bin/python", "python_client.py"].map((path) => fileURLToPath(new URL(path, import.meta.url)));
    await promisify(execFile)(python, [script, "http", url, token("ada"), mode, String(invoice)]);
    assert.deepEqual(halves, mode === "legacy" ? [] : ports);
    assert.equal(await runs(invoice), 1);
  });
}
