// Draws the screen that the URL names, and mounts the view `navigation`.
import { connect, mount } from "/agent/index.js";
import { views } from "/agent/views.js";

import { current, follow, redraw, setScreen, unawaited } from "./address.js";
import * as aging from "./aging.js";
import * as chase from "./chase.js";
import { find, notify } from "./display.js";
import * as pending from "./pending.js";

/** @type {NodeListOf<HTMLAnchorElement>} */
const LINKS = document.querySelectorAll("a[data-screen]");

let latest = Promise.resolve();

/** A slow answer never overwrites a newer one: its caller waits for the newer one instead. */
function draw() {
  const address = current();
  const isTable = address.screen === "invoices";
  pending.drawControls(address);
  const loading = Promise.all([
    isTable ? pending.load(address) : undefined,
    isTable ? chase.load(address.chase) : undefined,
    isTable ? undefined : aging.load(),
  ]);
  /** @type {Promise<void>} */
  const drawing = loading.then(
    ([invoices, chased, report]) => {
      if (drawing !== latest) return latest;
      find("#problem").textContent = "";
      pending.draw(invoices);
      if (report) aging.draw(report);
      showScreen(address.screen);
      chase.draw(chased);
      pending.updateView();
    },
    (error) => {
      if (drawing !== latest) return latest;
      find("#problem").textContent = `The screen could not be brought up to date. ${error.message}`;
      throw error;
    },
  );
  return (latest = drawing);
}

/** @param {string} screen */
function showScreen(screen) {
  const previous = find("section:not([hidden])");
  for (const link of LINKS) {
    link.ariaCurrent = link.dataset.screen === screen ? "page" : null;
    find(`#${link.dataset.screen}`).hidden = !link.ariaCurrent;
  }
  const title = find(`#${screen} h1`);
  document.title = `${title.textContent} · Receivables`;
  if (previous?.hidden) title.focus();
}

for (const link of LINKS) {
  link.onclick = (event) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    unawaited(setScreen(`${link.dataset.screen}`));
  };
}

const connection = connect();
connection.addEventListener("session", () => {
  const audience = "modelContext" in document ? "WebMCP on" : "Connected";
  find("#agent").textContent = connection.session ? audience : "Reconnecting…";
  // What an in-app assistant's chat box would send along with each message.
  find("#agent").dataset.session = connection.session ?? "";
  find("#agent").title = connection.session ?? connection.reason;
});
connection.addEventListener("error", (event) => notify(/** @type {ErrorEvent} */ (event).error.message));
// A domain capability runs on the server, so the page has to look again. So does a person who comes back to it.
connection.addEventListener("call", (event) => /** @type {CustomEvent} */ (event).detail.name.startsWith("view_") || redraw());
addEventListener("focus", redraw);

mount(views.navigation, { current: () => current().screen, go: ({ screen }) => setScreen(screen) });
follow(draw);
