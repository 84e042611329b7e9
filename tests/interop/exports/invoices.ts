// Starts `invoices serve` and uses it as its page, its reviewer and its models would. check.mjs puts the
// generated client beside this file.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createInterface } from "node:readline";

import { type Client, type ClientOptions, type Failure, type Success, type Waiting, createClient } from "./client.ts";

type Fetch = NonNullable<ClientOptions["fetch"]>;

export default async function (documentedFetch: Fetch, binaries: string) {
  const words = ["serve", "--port", "0", "--store", `sqlite:${import.meta.dirname}/store.db`];
  const server = spawn(`${binaries}/invoices`, words, { stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(server, "exit");
  try {
    const printed = new Map<string, string>();
    for await (const line of createInterface(server.stdout)) {
      const [label = "", value = ""] = line.split(": ");
      printed.set(label, value);
      if (label === "mcp") break;
    }
    await visit(documentedFetch, (label) => printed.get(label) ?? assert.fail(`no "${label}" was printed`));
  } finally {
    server.kill();
  }
  assert.deepEqual(await exited, [0, null]);
}

async function visit(documentedFetch: Fetch, printed: (label: string) => string) {
  const origin = printed("listening");
  const sending = (headers: Record<string, string>) =>
    createClient({
      baseUrl: `${origin}/api`,
      fetch: (url, init) => documentedFetch(url, { ...init, headers: { ...init.headers, ...headers } }),
    });
  const cookie = await signIn(printed("app"));
  const ada = sending({ cookie });
  const ben = sending({ cookie: await signIn(printed("reviewer")) });
  const cleo = sending({ cookie: await signIn(printed("analyst")) });

  await keepsBooks(ada, cleo);
  await reviewsRefunds(ada, ben);

  const token = printed("token for ada");
  const authorization = `Bearer ${token}`;
  await confirmsForModels(ada, origin, authorization);

  // A model's credential and a person's open different doors.
  const [cookieName, session] = cookie.split("=");
  assert.equal(code(await sending({}).list()), "UNAUTHENTICATED");
  assert.equal(code(await sending({ authorization }).approvals.inbox()), "FORBIDDEN");
  assert.equal(code(await sending({ cookie: `${cookieName}=${token}` }).list()), "UNAUTHENTICATED");
  assert.equal((await fetch(`${origin}/sign-in?token=${token}`)).status, 403);
  for (const headers of [{ cookie }, { authorization: `Bearer ${session}` }]) {
    assert.equal((await fetch(printed("mcp"), { method: "POST", headers })).status, 401);
    assert.equal((await fetch(`${origin}/assistant/anthropic/tools`, { headers })).status, 401);
  }
}

async function signIn(link: string) {
  const [cookie = ""] = (await fetch(link, { redirect: "manual" })).headers.getSetCookie();
  assert.match(cookie, /; HttpOnly; SameSite=Lax/);
  return cookie.slice(0, cookie.indexOf(";"));
}

async function keepsBooks(ada: Client, cleo: Client) {
  const query = { status: "pending", sort: "outstanding_cents", descending: true, limit: 1 } as const;
  const largest: number | undefined = output(await cleo.call("list_invoices", query)).invoices[0]?.outstanding_cents;
  assert.equal(largest, 1_875_000);
  assert.equal(code(await cleo.call("list_invoices", { limit: 0 })), "INPUT_INVALID");
  assert.equal(code(await cleo.call("write_off_invoice", { invoice_id: 7 })), "NOT_FOUND");
  assert.ok(output(await cleo.list()).every(({ side_effect }) => side_effect !== "write"));

  const bill = { customer_id: 1, amount_cents: 100, due_on: "2030-01-31" };
  const first = output(await ada.call("create_invoice", bill, { idempotencyKey: "bill-1" }));
  const repeat = await ada.call("create_invoice", bill, { idempotencyKey: "bill-1" });
  assert.deepEqual(repeat.status === "ok" && [repeat.replayed, repeat.output], [true, first]);

  const chase = { invoice_id: first.id, status: "promised", note: "<b>'Friday'</b>" } as const;
  assert.equal(output(await ada.call("update_collection_status", chase)).note, chase.note);
  assert.equal(code(await ada.call("write_off_invoice", { invoice_id: 1 })), "DOMAIN_ERROR");
}

async function reviewsRefunds(ada: Client, ben: Client) {
  const refund = { invoice_id: 2, amount_cents: 90_000, reference: "R-1" };
  const id = approvalId(await ada.call("refund_payment", refund));
  assert.equal(output(await ben.approvals.inbox())[0]?.preview, "Send 900.00 EUR to Driftwood Freight");
  assert.equal(code(await ada.approvals.approve(id)), "FORBIDDEN");
  output(await ben.approvals.edit(id, { ...refund, amount_cents: 60_000 }));
  const resumed = await ada.approvals.resume(id);
  assert.equal(resumed.status === "ok" && resumed.edited, true);
  assert.equal(output(await ada.call("get_invoice", { invoice_id: 2 })).refunded_cents, 60_000);

  const change = approvalId(await ada.call("set_bank_account", { customer_id: 4, iban: "XX00999999999994321" }));
  assert.deepEqual(output(await ben.approvals.show(change)).arguments, { customer_id: 4, iban: "[secret]" });
  assert.equal(output(await ben.approvals.reject(change, "They did not confirm it.")).status, "rejected");
}

async function confirmsForModels(ada: Client, origin: string, authorization: string) {
  const post = async (path: string, body: object, more = {}) => {
    const headers = { authorization, "content-type": "application/json", ...more };
    const response = await fetch(origin + path, { method: "POST", headers, body: JSON.stringify(body) });
    assert.equal(response.status, 200, await response.clone().text());
    return response.json();
  };
  const statusOf = async (invoice_id: number) => output(await ada.call("get_invoice", { invoice_id })).status;

  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const params = { name: "write_off_invoice", arguments: { invoice_id: 7 }, _meta };
  const overMcp = () =>
    post(
      "/mcp",
      { jsonrpc: "2.0", id: 1, method: "tools/call", params },
      {
        accept: "application/json, text/event-stream",
        "mcp-protocol-version": "2026-07-28",
        "mcp-method": "tools/call",
        "mcp-name": params.name,
      },
    );
  output(await ada.approvals.approve(approvalId(JSON.parse((await overMcp()).result.content[0].text))));
  assert.equal(await statusOf(7), "pending");
  await overMcp();
  assert.equal(await statusOf(7), "written_off");

  const tools = await (await fetch(`${origin}/assistant/anthropic/tools`, { headers: { authorization } })).json();
  assert.ok(tools.some(({ name }: { name: string }) => name === "write_off_invoice"));
  const content = [{ type: "tool_use", id: "toolu_1", name: "write_off_invoice", input: { invoice_id: 5 } }];
  const turn = { type: "message", role: "assistant", id: "msg_1", model: "scripted", stop_reason: "tool_use", content };
  const path = `/assistant/anthropic/conversations/${randomUUID()}/1`;
  output(await ada.approvals.approve((await post(path, turn)).waiting[0].approval_id));
  assert.equal(await statusOf(5), "pending");
  assert.deepEqual((await post(path, turn)).waiting, []);
  assert.equal(await statusOf(5), "written_off");
}

function output<T>(outcome: Success<T> | Waiting | Failure): T {
  return outcome.status === "ok" ? outcome.output : assert.fail(JSON.stringify(outcome));
}

function approvalId(outcome: Success<unknown> | Waiting | Failure) {
  return outcome.status === "approval_required" ? outcome.approval_id : assert.fail(JSON.stringify(outcome));
}

function code(outcome: Success<unknown> | Waiting | Failure) {
  return outcome.status === "error" ? outcome.code : outcome.status;
}
