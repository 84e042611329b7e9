// The invoices example, used by the browser's agent, by a scripted in-app model, and by a person.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";

import { agentIn, launch, until } from "./chromium.mjs";

const binary = resolve(import.meta.dirname, "../../..", process.env.CARGO_TARGET_DIR ?? "target", "debug/invoices");
const [withWebmcp, without] = await Promise.all([launch(), launch({ webmcp: false })]);
after(() => Promise.all([withWebmcp.close(), without.close()]));

/** Starts a server with a new ledger, and follows one of the links that it prints. */
async function open(t, browser, link = "app") {
  const server = spawn(binary, ["serve", "--port", "0", "--store", "memory:"], { stdio: ["ignore", "pipe", "inherit"] });
  const context = await browser.newContext();
  const [printed, errors] = [{}, []];
  t.after(async () => {
    await context.close();
    server.kill();
    assert.deepEqual(errors, []);
  });
  createInterface(server.stdout).on("line", (line) => Object.assign(printed, Object.fromEntries([line.split(": ")])));
  await until("the server is up", () => printed.mcp);
  const page = await context.newPage();
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (line) => /Content Security Policy/.test(line.text()) && errors.push(line.text()));
  await page.goto(printed[link]);
  await page.getByRole("button", { name: "Chase invoice 7" }).waitFor();
  return { page, printed };
}

const numbers = (page) => page.locator("td.number").allInnerTexts();
const shows = (page, expected) => until(`the table shows ${expected}`, async () => `${await numbers(page)}` === `${expected}`);

/** What any agent can do. `confirm` takes a gated call in flight, acts as the user, and gives its result. */
async function collect(page, agent, confirm) {
  await agent.call("view_invoices_pending_set_filters", { customer: "drift" });
  await agent.call("view_invoices_pending_sort", { column: "outstanding_cents", direction: "ascending" });
  const { rows, total, filters } = await agent.call("view_invoices_pending_read_state");
  assert.deepEqual([rows.map(({ id }) => id), total, filters.customer], [[12, 6], 2, "drift"]);
  assert.deepEqual(await numbers(page), ["#12", "#6"]);
  assert.equal(await page.getByRole("searchbox", { name: "Customer" }).inputValue(), "drift");
  assert.equal(new URL(page.url()).search, "?customer=drift&sort=outstanding_cents&direction=ascending");
  assert.equal((await agent.call("view_invoices_pending_sort", { column: "iban", direction: "ascending" })).code, "INPUT_INVALID");

  assert.ok(!(await agent.tools()).includes("update_collection_status"));
  assert.equal((await agent.call("view_invoices_pending_open_chase", { invoice_id: 7 })).code, "DOMAIN_ERROR");
  await agent.call("view_invoices_pending_open_chase", { invoice_id: 6 });
  const chase = { status: "promised", note: "<b>Pays</b> on Friday." };
  const elsewhere = await agent.call("update_collection_status", { ...chase, invoice_id: 12 });
  assert.deepEqual([elsewhere.code, elsewhere.issues[0].path], ["INPUT_INVALID", "/invoice_id"]);
  assert.equal((await agent.call("update_collection_status", chase)).id, 6);
  assert.equal((await agent.call("get_invoice", { invoice_id: 12 })).collection_status, "not_started");
  await agent.call("view_invoices_chase_close");
  assert.match(await page.getByRole("row", { name: "#6" }).innerText(), /<b>Pays<\/b> on Friday[^]*Promised/);

  assert.equal((await confirm(agent.call("write_off_invoice", { invoice_id: 12 }))).status, "written_off");
  assert.equal((await agent.call("view_invoices_pending_read_state")).total, 1);

  await agent.call("view_navigation_go", { screen: "aging" });
  assert.ok(await page.getByRole("heading", { name: "Aging" }).isVisible());
  assert.deepEqual((await agent.tools()).filter((name) => name.startsWith("view_")), ["view_navigation_current", "view_navigation_go"]);
}

/** A model that makes one call a turn, in Anthropic's format, through the server's assistant routes. */
async function modelFor(page, printed) {
  const session = await page.locator("#agent[data-session^=ses]").getAttribute("data-session");
  const conversation = `${printed.listening}/assistant/anthropic/conversations/${crypto.randomUUID()}`;
  const headers = { authorization: `Bearer ${printed["token for ada"]}` };
  const post = (path, body) => fetch(`${conversation}/${path}`, { method: "POST", headers, body: JSON.stringify(body) });
  const look = () => post(`sessions/${session}`);
  let position = 0;
  async function respond(name, input = {}) {
    const content = [{ type: "tool_use", id: `toolu_${(position += 1)}`, name, input }];
    const response = { id: `msg_${position}`, type: "message", role: "assistant", model: "script", stop_reason: "tool_use", content };
    const { messages } = await (await post(position, response)).json();
    const result = messages[0].content[0].content;
    return JSON.parse(typeof result === "string" ? result : result[0].text);
  }
  const tools = async () => (await (await look()).json()).tools.map(({ name }) => name).sort();
  return { look, respond, tools, call: async (name, input) => (await tools(), respond(name, input)) };
}

test("the browser's agent works the table through WebMCP, and never through the direct routes", async (t) => {
  const { page } = await open(t, withWebmcp);
  const [agent, direct] = [agentIn(page), new Set()];
  page.on("request", (request) => direct.add(request.url().match(/\/api\/(?:capabilities\/)?(.*)/)?.[1]));
  await agent.sees("view_invoices_pending_sort");
  await collect(page, agent, async (writingOff) => {
    const dialog = page.getByRole("alertdialog", { name: "Write off invoice 12" });
    assert.match(await dialog.innerText(), /Write off 10,320.00 EUR owed by Driftwood Freight/);
    assert.equal((await agent.call("get_invoice", { invoice_id: 12 })).status, "pending");
    await dialog.getByRole("button", { name: "Confirm" }).click();
    await shows(page, ["#6"]);
    return writingOff;
  });
  // These are the page's own reads.
  assert.deepEqual([...direct].filter(Boolean).sort(), ["aging_report", "capabilities", "get_invoice", "list_invoices"]);
  await page.goBack();
  await agent.sees("view_invoices_pending_sort");
  await page.getByRole("link", { name: "Aging" }).click();
  await agent.loses("view_invoices_pending_sort");
});

test("an in-app model does the same through the server, in a browser without WebMCP", async (t) => {
  const { page, printed } = await open(t, without);
  assert.equal(await page.evaluate(() => "modelContext" in document), false);
  const model = await modelFor(page, printed);
  await until("the table is mounted", async () => (await model.tools()).includes("view_invoices_pending_sort"));
  await collect(page, model, async (writingOff) => {
    const { status, approval_id } = await writingOff;
    assert.equal(status, "approval_required");
    assert.ok((await page.request.post(`${printed.listening}/api/approvals/${approval_id}/approve`, { data: {} })).ok());
    return model.call("write_off_invoice", { invoice_id: 12 });
  });
});

test("a model that saw one invoice cannot record a chase on the next, nor call a closed tab", async (t) => {
  const { page, printed } = await open(t, without);
  const model = await modelFor(page, printed);
  const sees = (id) => until(`the model sees ${id}`, async () => (await (await model.look()).json()).on_screen.includes(`"invoice_id":${id}`));
  const other = await modelFor(page, printed);
  await page.getByRole("button", { name: "Chase invoice 7" }).click();
  await sees(7);
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Chase invoice 5" }).click();
  await until("the server knows", async () => (await (await other.look()).json()).on_screen.includes('"invoice_id":5'));
  assert.equal((await model.respond("update_collection_status", { status: "promised", note: "" })).code, "STALE");

  await sees(5);
  await page.close();
  await until("the session closes", async () => (await other.look()).status === 404);
  assert.match((await model.respond("view_invoices_chase_read_invoice")).message, /no longer on screen/);
});

test("a person filters, sorts and chases by keyboard, and a reload keeps their place", async (t) => {
  const { page } = await open(t, without);
  await page.getByRole("searchbox", { name: "Customer" }).pressSequentially("Ember & ");
  await shows(page, ["#4", "#11"]);
  await page.getByRole("button", { name: "Due" }).press("Enter");
  await shows(page, ["#11", "#4"]);
  await page.getByRole("button", { name: "Chase invoice 4" }).press("Enter");
  await page.reload();
  await page.getByRole("dialog", { name: "Chase Ember & Oak Joinery" }).getByLabel("Note").fill("Called again.");
  await page.getByRole("button", { name: "Save" }).press("Enter");
  await page.getByRole("row", { name: "Called again." }).waitFor();
  assert.equal(await page.evaluate(() => document.activeElement.ariaLabel), "Chase invoice 4");
  await page.getByLabel("Overdue only").press("Space");
  await shows(page, ["#4"]);

  await page.setViewportSize({ width: 320, height: 640 });
  await page.goto(new URL("/invoices?sort=iban&status=constructor&page=-1&chase=999", page.url()).href);
  await page.getByText("There is no invoice 999.").waitFor();
  await until("all rows show", async () => (await numbers(page)).length === 10);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
});

test("an analyst's agent can read the dialog and is offered no write", async (t) => {
  const { page } = await open(t, withWebmcp, "analyst");
  const agent = agentIn(page);
  await agent.sees("view_invoices_pending_open_chase");
  await agent.call("view_invoices_pending_open_chase", { invoice_id: 7 });
  assert.equal((await agent.call("view_invoices_chase_read_invoice")).customer, "Acme Anvils");
  assert.deepEqual((await agent.tools()).filter((name) => !name.startsWith("view")), ["get_invoice", "list_invoices"]);
  assert.ok(await page.getByRole("button", { name: "Save" }).isHidden());
});
