// The console as people use it, in Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, afterEach, before, test } from "node:test";

import { chromium } from "playwright-core";

import { conversation, start } from "./examples.mjs";

let browser, invoices, book;
/** Whatever a page did that it should not: a script error, a dialog or a breach of its own policy. */
const complaints = [];

before(async () => {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  invoices = await start("invoices", ["serve", "--store", "memory:"], "mcp");
  book = await start("book", [], "console");
  browser = await chromium.launch({ executablePath });
});

afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  assert.deepEqual(complaints.splice(0), []);
});

after(async () => {
  invoices?.stop();
  book?.stop();
  await browser?.close();
});

/**
 * Opens `link` in a browser of its own.
 * @param {string} link
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
async function open(link, options) {
  const page = await (await browser.newContext(options)).newPage();
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("dialog", (dialog) => (complaints.push(dialog.message()), dialog.dismiss()));
  page.on("console", (line) => /Content Security Policy/.test(line.text()) && complaints.push(line.text()));
  await page.goto(link);
  return page;
}

const operator = (options) => open(invoices.printed.console, options);
const model = () => conversation(invoices.printed, "ada");
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

test("the printed link signs an operator in and leaves no token in the address", async () => {
  const page = await operator();
  assert.equal(page.url(), `${invoices.printed.listening}/console`);
  assert.equal(await page.locator("h1").innerText(), "Inspector");
});

test("a call is approved by keyboard alone, and then runs", async () => {
  const [call, page] = [await model(), await operator()];
  await page.goto((await call("write_off_invoice", { invoice_id: 7 })).url);
  assert.match(await page.locator("main").innerText(), /Write off invoice 7[^]*Acme Anvils[^]*ada[^]*in 1[45] min/);
  for (let tabs = 0; (await page.evaluate(() => document.activeElement.textContent)) !== "Approve"; tabs++) {
    assert.ok(tabs < 20, "Tab never reaches Approve");
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
  await page.getByText("Approved by ada").waitFor();
  assert.equal((await call("write_off_invoice", { invoice_id: 7 })).written_off_cents, 1_240_000);
});

test("without JavaScript, a reviewer edits a refund and the edit is what runs", async () => {
  const [call, page] = [await model(), await open(invoices.printed.reviewer, { javaScriptEnabled: false })];
  const refund = { invoice_id: 2, amount_cents: 90_000, reference: "R-1" };
  await page.goto((await call("refund_payment", refund)).url);
  assert.deepEqual(await page.locator("nav a").allInnerTexts(), ["Approvals"]);
  await page.getByRole("link", { name: "Edit" }).click();
  const box = page.getByLabel("Your arguments");
  const shown = await box.inputValue();

  await box.fill(shown.replace("90000", "-1"));
  await press(page, "Approve with these arguments");
  assert.match(await page.getByRole("alert").innerText(), /Refused at schema[^]*\/amount_cents/);
  await box.fill(shown.replace("90000", "60000"));
  await press(page, "Approve with these arguments");
  await page.getByText("Edited and approved by ben").waitFor();
  assert.equal((await call("refund_payment", refund)).refunded_cents, 60_000);
});

test("a rejection from the inbox tells the model why, and nothing runs", async () => {
  const [call, page] = [await model(), await operator()];
  await call("write_off_invoice", { invoice_id: 5 });
  await page.getByRole("link", { name: "Approvals" }).click();
  await page.locator("#waiting").getByRole("link", { name: "Write off invoice 5" }).click();
  await page.getByLabel("Reason for rejecting").fill("It is only disputed.");
  await press(page, "Reject");
  await page.getByText("Rejected by ada").waitFor();
  const told = await call("write_off_invoice", { invoice_id: 5 });
  assert.equal(told.code, "APPROVAL_REJECTED");
  assert.match(told.message, /It is only disputed\./);
  assert.equal((await call("get_invoice", { invoice_id: 5 })).written_off_cents, 0);
});

test("markup in arguments and tool names stays text on every page", async () => {
  const [call, page] = [await model(), await operator()];
  const markup = "</textarea><img src=x><b>";
  const shows = async (locator) => {
    await page.locator(locator, { hasText: markup }).waitFor();
    assert.equal(await page.locator("main img, main b").count(), 0);
  };
  const { url } = await call("refund_payment", { invoice_id: 1, amount_cents: 100, reference: markup });
  await call(markup, {});
  await page.reload();
  await shows("#calls");
  await page.goto(url);
  await shows("#arguments");
  await page.getByRole("link", { name: "Edit" }).click();
  await shows("textarea");
  await page.getByRole("link", { name: "the call that asked" }).click();
  await shows("#proposed");
  await shows("#validated");
  await page.getByRole("link", { name: "Workbench" }).click();
  await page.getByRole("textbox", { name: "Arguments" }).fill(JSON.stringify({ note: markup }));
  await press(page, "Dry run");
  await shows("#proposed");
  await shows("textarea");
});

test("a visitor without credentials sees nothing, even with an approval's link", async () => {
  const { url } = await (await model())("write_off_invoice", { invoice_id: 4 });
  const root = `${invoices.printed.listening}/console`;
  const page = await open(`${invoices.printed.listening}/sign-in?token=guess`);
  for (const link of [url, root, `${root}/approvals`, `${root}/catalogue`, `${root}/workbench`]) {
    assert.equal((await page.goto(link)).status(), 401);
    assert.doesNotMatch(await page.content(), /invoice|write.off|<form/i);
  }
});

test("the list shows a new call without being reloaded", async () => {
  const [call, page] = [await model(), await operator()];
  await call("arrives_later", {});
  await page.locator("#calls").getByRole("link", { name: "arrives_later" }).waitFor();
});

test("no page is wider than a phone, and the theme follows the system", async () => {
  const { url } = await (await model())("write_off_invoice", { invoice_id: 6 });
  const page = await operator({ viewport: { width: 360, height: 740 } });
  const call = await page.locator("#calls .name").first().evaluate((link) => link.href);
  const paths = ["", "/approvals", "/catalogue", "/catalogue/refund_payment", "/workbench"];
  for (const link of [url, `${url}/edit`, call, ...paths.map((path) => page.url() + path)]) {
    assert.equal((await page.goto(link)).status(), 200);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, link);
    const edges = await page.locator("main button").evaluateAll((all) => all.map((it) => it.getBoundingClientRect().right));
    assert.ok(edges.every((edge) => edge <= 348), `a button is cut off at ${link}`);
  }
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
});

test("each of the book's five specimens stops where it should", async () => {
  const page = await open(book.printed.console);
  const specimens = [
    ["A valid query", "admitted", [], /offline-reads-of-this-book/],
    ["A one-character query", "fails domain", ["domain"], /at least two characters/],
    ["A limit of 50", "fails schema", ["schema"], /\/limit/],
    ["An unknown field", "fails schema", ["schema"], /sendTo/],
    ["Truncated JSON", "fails parse", ["parse"], /not valid JSON/],
  ];
  assert.deepEqual(await page.locator("#specimens .pill").allInnerTexts(), specimens.map(([, verdict]) => verdict));
  const choose = async (name) => {
    await page.getByRole("link", { name }).click();
    await page.locator("#specimens [aria-current]", { hasText: name }).waitFor();
  };
  for (const [name, , stoppedAt, explanation] of specimens) {
    await choose(name);
    assert.match(await page.locator(".timeline").innerText(), explanation);
    const stopped = await page.locator(".timeline > .stopped").evaluateAll((all) => all.map((it) => it.dataset.stage));
    assert.deepEqual(stopped, stoppedAt, name);
  }
  await choose("A valid query");
  await press(page, "Run as me");
  assert.equal(JSON.parse(await page.locator("#result pre").innerText()).matches.length, 3);
});

test("the book's fallback proposals are recorded and denied", async () => {
  const page = await open(book.printed.console);
  const rows = page.locator("#fallbacks tbody tr");
  assert.deepEqual(await rows.locator(".tag").allInnerTexts(), ["visual", "visual", "dom", "dom"]);
  for (const row of await rows.allInnerTexts()) assert.match(row, /"Book"[^]*refused/);
  await rows.first().getByRole("link").click();
  assert.match(await page.locator(".timeline > .stopped").innerText(), /not granted on the `visual` route/);
});
