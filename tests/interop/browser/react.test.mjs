// The hook, in React's development build. tests/tests/web/chromium.rs serves the application and runs this.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";

import { build } from "esbuild";

import { agentIn, blankPage, launch } from "./chromium.mjs";

// React is published only as CommonJS, which a browser cannot import.
const module = join(import.meta.dirname, "../../../capability-surfaces/src/web/module");
const { outputFiles } = await build({
  entryPoints: [join(import.meta.dirname, "counter.react.mjs")],
  alias: { "capability-web": join(module, "index.js"), "capability-web/react": join(module, "react.js") },
  nodePaths: [join(import.meta.dirname, "../node_modules")],
  external: ["/agent/views.js"],
  bundle: true,
  format: "esm",
  write: false,
});
const browser = await launch();
after(() => browser.close());

test("useView mounts once in strict mode, follows each render, and unmounts with its component", async (t) => {
  const page = await blankPage(browser, t);
  const [agent, complaints] = [agentIn(page), []];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (line) => line.type() === "error" && !line.location().url.endsWith("favicon.ico") && complaints.push(line.text()));
  await page.addScriptTag({ type: "module", content: outputFiles[0].text });
  await agent.sees("view_counter_read");
  assert.equal(await page.evaluate(() => window.app.effects), 2, "strict mode runs effects twice");

  await page.getByRole("button").click();
  assert.equal(await agent.call("view_counter_read"), 1);

  // An action answers after its render, so the view that it opens is there at once.
  await agent.call("view_counter_set", { count: 7 });
  assert.ok((await agent.tools()).includes("close_account"));
  assert.equal(await agent.call("view_counter_read"), 7);
  assert.equal(await agent.call("view_counter_set", { count: 7 }), null, "one that changes nothing answers too");

  await page.getByRole("button").click();
  assert.deepEqual((await agent.call("views.on_screen"))[0].tools[0].bound, { account: 8 });
  await agent.call("view_counter_set", { count: 100 });
  assert.ok(!(await agent.tools()).includes("view_counter_set"));

  await page.evaluate(() => window.app.root.unmount());
  await agent.loses("view_counter_read");
  await agent.loses("close_account");
  assert.deepEqual(complaints, []);
});
