// Real Chromium, and an agent that knows a page only through the browser's own WebMCP.
import { execFileSync } from "node:child_process";

import { chromium } from "playwright-core";

/** @param {{webmcp?: boolean}} [options] */
export function launch({ webmcp = true } = {}) {
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: [`--${webmcp ? "enable" : "disable"}-features=WebMCP`] });
}

/** @param {import("playwright-core").Page} page */
export function agentIn(page) {
  const descriptions = () =>
    page.evaluate(async () =>
      (await document.modelContext.getTools()).map(({ name, inputSchema, annotations }) => ({ name, inputSchema, annotations })),
    );
  const tools = async () => (await descriptions()).map(({ name }) => name).sort();
  /** The result, as the text that the agent gets. @type {(name: string, input?: object) => Promise<string>} */
  const text = (name, input = {}) =>
    page.evaluate(
      async ([name, input]) => {
        const tool = (await document.modelContext.getTools()).find((tool) => tool.name === name);
        if (!tool) throw new Error(`${name} is not registered`);
        return document.modelContext.executeTool(tool, input);
      },
      [name, input],
    );
  return {
    tools,
    text,
    /** @type {(name: string, input?: object) => Promise<any>} */
    call: async (name, input) => JSON.parse(await text(name, input)),
    /** @param {string} name */
    describe: async (name) => (await descriptions()).find((tool) => tool.name === name),
    /** @param {string} name */
    sees: (name) => until(`${name} appears`, async () => (await tools()).includes(name)),
    /** @param {string} name */
    loses: (name) => until(`${name} vanishes`, async () => !(await tools()).includes(name)),
  };
}

/** @type {(what: string, holds: () => unknown) => Promise<void>} */
export async function until(what, holds) {
  for (const deadline = Date.now() + 20_000; !(await holds()); ) {
    if (Date.now() > deadline) throw new Error(`gave up waiting until ${what}`);
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
}

/**
 * A blank page of the application in tests/tests/web, signed in as Ada.
 * @param {import("playwright-core").Browser} browser
 * @param {import("node:test").TestContext} test
 */
export async function blankPage(browser, test) {
  const url = process.env.APP_ORIGIN;
  const context = await browser.newContext();
  test.after(() => context.close());
  await context.addCookies([{ name: "user", value: "ada", url }]);
  const page = await context.newPage();
  await page.goto(url);
  return page;
}
