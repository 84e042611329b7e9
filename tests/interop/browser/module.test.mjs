// The browser module. tests/tests/web/chromium.rs serves the application and runs this.
import assert from "node:assert/strict";
import { after, test } from "node:test";

import { agentIn, blankPage, launch, until } from "./chromium.mjs";

const [READ, SET, BIG] = ["view_counter_read", "view_counter_set", "18446744073709551615"];
const browser = await launch();
after(() => browser.close());

/** A page with a counter whose bindings a test can swap, and the dialog of account 7. */
async function open(t, options) {
  const page = await blankPage(browser, t);
  await page.evaluate(async (options) => {
    const web = await import("/agent/index.js");
    const { views } = await import("/agent/views.js");
    const app = (window.app = { ...web, views, count: 0, account: 7, errors: [], sockets: [] });
    window.WebSocket = class extends WebSocket {
      constructor(url) {
        app.sockets.push(super(url));
      }
    };
    app.connect(options).addEventListener("error", (event) => app.errors.push(event.error.message));
    app.read = () => app.count;
    app.counter = app.mount(
      views.counter,
      { read: (...call) => app.read(...call), set: ({ count }) => void (app.count = count) },
      { unavailable: () => ({ set: app.lock }) },
    );
    app.dialog = app.mount(views.account, { close: () => ({ account: app.account }) });
    await app.dialog.ready;
  }, options);
  const agent = agentIn(page);
  await agent.sees(READ);
  return { page, agent };
}

const button = (page, name) => page.getByRole("alertdialog").getByRole("button", { name });

test("mount throws on a missing or undeclared binding, and the server refuses another contract", async (t) => {
  const { page } = await open(t);
  const thrown = await page.evaluate(async () => {
    const { mount, views, counter } = window.app;
    const [read, set] = [() => 0, () => {}];
    counter.unmount();
    const attempts = [
      () => mount(views.counter, { read }),
      () => mount(views.counter, { read, set, click: set }),
      () => mount(views.counter, { read, set }, { instance: "left" }),
      () => mount({ ...views.counter, hash: "0".repeat(64) }, { read, set }).ready,
    ];
    return Promise.all(attempts.map((attempt) => Promise.try(attempt).catch((error) => error.message)));
  });
  assert.deepEqual(thrown, [
    "View `counter` needs a function for `set`.",
    "View `counter` declares no `click`.",
    "View `counter` takes no `instance`.",
    "the contract of view `counter` differs from the server's; reload the page",
  ]);
});

test("only what is exposed, available and mounted is registered", async (t) => {
  const { page, agent } = await open(t);
  assert.deepEqual(await agent.tools(), ["close_account", "echo", "history", "move_everything", READ, SET, "views.on_screen"]);
  assert.equal((await agent.describe(READ)).annotations.readOnlyHint, true);
  assert.equal((await agent.describe("close_account")).annotations.consequentialHint, true);

  await page.evaluate(() => Object.assign(window.app, { lock: "It is locked." }).counter.update());
  await agent.loses(SET);
  const [dialog, counter] = await agent.call("views.on_screen");
  assert.deepEqual([dialog.tools[0].bound, counter.tools[1].unavailable], [{ account: 7 }, "It is locked."]);

  await page.evaluate(() => window.app.counter.unmount());
  await agent.loses(READ);
  await page.evaluate(() => window.app.connect().close());
  await agent.loses("echo");
});

test("a scope narrows what is registered", async (t) => {
  const { agent } = await open(t, { scope: ["counter", "numbers"] });
  assert.deepEqual(await agent.tools(), ["echo", READ, SET]);
});

test("instances share one tool, and are told apart by their labels", async (t) => {
  const { page, agent } = await open(t);
  await page.evaluate(() => {
    const { mount, views } = window.app;
    window.app.notes = ["left", "right"].map((instance) => mount(views.note, { text: () => `"${instance}"` }, { instance }));
    return window.app.notes[1].ready;
  });
  const labels = (await agent.call("views.on_screen")).flatMap(({ instance }) => instance ?? []);
  assert.deepEqual(labels, ["left", "right"]);
  assert.equal(await agent.text("view_note_text", { instance: "right" }), '"right"');
  await page.evaluate(() => window.app.notes[1].unmount());
  await agent.call("views.on_screen");
  assert.match((await agent.call("view_note_text", { instance: "right" })).message, /only \["left"\]/);
});

test("the server's note on a result reaches the agent", async (t) => {
  const { page, agent } = await open(t);
  await page.route("**/tools/echo", (route) => route.fulfill({ body: "8", headers: { "capability-note": "Edited." } }));
  assert.deepEqual(await agent.call("echo", { number: 7 }), { output: 8, note: "Edited." });
});

test("a string reaches the agent as the text itself, and a note follows it", async (t) => {
  const { page, agent } = await open(t);
  const markdown = '# May\n\n- "a"\tC:\\é';
  const body = JSON.stringify(markdown);
  await page.route("**/tools/echo", (route) => route.fulfill({ body }));
  assert.equal(await agent.text("echo", { number: 7 }), markdown);
  await page.route("**/tools/echo", (route) => route.fulfill({ body, headers: { "capability-note": "Replayed." } }));
  assert.equal(await agent.text("echo", { number: 7 }), `${markdown}\n\nReplayed.`);
});

test("a big integer keeps every digit, and one that the browser has rounded is refused", async (t) => {
  const { page, agent } = await open(t);
  assert.equal(await agent.text("echo", { number: BIG }), BIG);
  await agent.call(SET, { count: BIG });
  assert.equal(await page.evaluate(() => window.app.count), BigInt(BIG));
  assert.equal(await agent.text(READ), BIG);
  assert.equal((await agent.call("echo", { number: 2 ** 53 })).code, "INPUT_INVALID");
});

test("every failure of a binding is a value, and leaves the connection open", async (t) => {
  const { page, agent } = await open(t);
  const failure = async (install) => (await page.evaluate(install), agent.call(READ));
  const refused = await failure(() => void (window.app.read = () => Promise.reject(new window.app.Refusal("Not yet."))));
  assert.deepEqual([refused.code, refused.message], ["DOMAIN_ERROR", "Not yet."]);
  const thrown = await failure(() => void (window.app.read = () => Promise.reject(new Error("hunter2 \ud800"))));
  assert.equal(thrown.code, "INTERNAL");
  assert.doesNotMatch(thrown.message, /hunter2/);
  assert.equal((await failure(() => void (window.app.read = () => "7"))).code, "OUTPUT_INVALID");
  assert.equal((await failure(() => void (window.app.read = () => NaN))).code, "INTERNAL");
  assert.equal((await failure(() => void (window.app.read = () => "x".repeat(3e6)))).code, "INTERNAL");

  const hung = await failure(() => void (window.app.read = (_, call) => new Promise(() => (window.app.call = call))));
  assert.equal(hung.code, "TIMEOUT");
  await page.waitForFunction(() => window.app.call.signal.aborted);
  assert.deepEqual(await page.evaluate(() => [window.app.errors.length, window.app.sockets.length]), [3, 1]);
});

test("a lost connection fails the call in flight, and the next one remounts", async (t) => {
  const { page, agent } = await open(t);
  const session = () => page.evaluate(() => window.app.connect().session);
  const before = await session();
  await page.evaluate(() => void (window.app.read = () => new Promise(() => window.app.sockets[0].close())));
  assert.match((await agent.call(READ)).message, /went away before it answered/);
  await until("it reconnects", async () => ![before, undefined].includes(await session()));
  await agent.sees(READ);
  await page.evaluate(() => void (window.app.read = () => 5));
  assert.equal(await agent.call(READ), 5);
});

test("a server that does not answer leaves a write's outcome unknown, and a sign-out removes the tools", async (t) => {
  const { page, agent } = await open(t);
  await page.route("**/tools/*", (route) => route.fulfill({ status: 502, body: "Bad gateway" }));
  assert.equal((await agent.call(READ)).code, "UNAVAILABLE");
  assert.equal((await agent.call(SET, { count: 1 })).code, "OUTCOME_UNKNOWN");
  await page.unrouteAll();
  await page.context().clearCookies();
  assert.equal((await agent.call(READ)).code, "UNAUTHENTICATED");
  assert.deepEqual(await agent.tools(), []);
});

test("a call is stale if the screen has moved to another row, even before the page says so", async (t) => {
  const { page, agent } = await open(t);
  await page.evaluate(() => void (window.app.account = 8));
  assert.equal((await agent.call("close_account", { note: "", pin: "1" })).code, "STALE");
});

test("an agent that listed a reference for one row cannot reach the next with it", async (t) => {
  const { page, agent } = await open(t);
  const input = { note: "", pin: "1" };
  await page.evaluate(() => void (window.app.account = 8));
  await agent.call(READ);
  const schema = async () => {
    const { inputSchema = "{}" } = (await agent.describe("close_account")) ?? {};
    return typeof inputSchema === "string" ? JSON.parse(inputSchema) : inputSchema;
  };
  await until("it is registered again", async () => (await schema()).required?.includes("views.aim"));
  assert.equal((await agent.call("close_account", input)).code, "STALE");
  assert.equal((await agent.call("close_account", { ...input, "views.aim": "earlier" })).code, "STALE");

  const closing = agent.call("close_account", { ...input, "views.aim": (await schema()).properties["views.aim"].enum[0] });
  await page.getByRole("alertdialog", { name: "Close account 8" }).waitFor();
  await button(page, "Decline").click();
  assert.equal((await closing).code, "APPROVAL_REJECTED");
});

test("the dialog shows text as text with secrets masked, and only the user can confirm", async (t) => {
  const { page, agent } = await open(t);
  const note = "<img src=x>\u202eevil";
  const closing = agent.call("close_account", { note, pin: "4711" });
  const dialog = page.getByRole("alertdialog", { name: "Close account 7" });
  await button(page, "Confirm").click({ trial: true });
  assert.match(await dialog.innerText(), /"note": "<img src=x>\\u\{202e\}evil"/);
  assert.doesNotMatch(await dialog.innerText(), /4711/);
  assert.equal(await page.evaluate(() => document.activeElement.textContent), "Decline");

  await button(page, "Confirm").evaluate((confirm) => {
    confirm.click();
    confirm.dispatchEvent(new PointerEvent("click", { bubbles: true }));
    const label = confirm.parentElement.appendChild(document.createElement("label"));
    label.htmlFor = confirm.id = "confirm";
    label.click();
    label.remove();
  });
  assert.deepEqual(await agent.call("history"), []);
  assert.ok(await dialog.isVisible());

  await page.evaluate(() => Object.assign(window.app, { account: 8 }).dialog.update());
  await button(page, "Confirm").press("Enter");
  assert.equal(await closing, null);
  assert.deepEqual(await agent.call("history"), [`closed 7 (${note}) with 4711`]);
});

test("questions come one at a time, and Decline, Escape and the agent's own cancel each say no", async (t) => {
  const { page, agent } = await open(t);
  const done = await agent.call("history");
  const calls = ["a", "b"].map((note) => agent.call("close_account", { note, pin: "1" }));
  await button(page, "Decline").click();
  await Promise.race(calls);
  await button(page, "Decline").press("Escape");
  for (const reply of await Promise.all(calls)) assert.equal(reply.code, "APPROVAL_REJECTED");

  await agent.sees("close_account");
  await page.evaluate(async () => {
    const tool = (await document.modelContext.getTools()).find(({ name }) => name === "close_account");
    const { signal } = (window.app.cancel = new AbortController());
    document.modelContext.executeTool(tool, { note: "c", pin: "1" }, { signal }).catch(() => {});
  });
  await page.getByRole("alertdialog").waitFor();
  await page.evaluate(() => window.app.cancel.abort());
  await page.getByRole("alertdialog").waitFor({ state: "detached" });
  assert.deepEqual(await agent.call("history"), done);
});

test("a review is handed back to the agent, with no dialog", async (t) => {
  const { agent } = await open(t);
  const { status, gate } = await agent.call("move_everything");
  assert.deepEqual([status, gate], ["approval_required", "review"]);
});
