// The URL is the page's only state. The toolbar and the agent change it through the same setters.
/** @import { InvoicesPendingSetFiltersInput as Filters, InvoicesPendingSortInput as Sort } from "/agent/views.js" */
import { STATUSES } from "./display.js";

export const COLUMNS = { id: "Number", customer: "Customer", due_on: "Due", outstanding_cents: "Outstanding" };

/** @type {() => Promise<void>} */
let draw;

/** Draws now, and whenever the URL changes. @param {() => Promise<void>} listener */
export function follow(listener) {
  draw = listener;
  addEventListener("popstate", redraw);
  redraw();
}

/** For the person's own actions, which no one awaits. `draw` shows its own failure. @param {Promise<void>} drawing */
export const unawaited = (drawing) => void drawing.catch(() => {});

export const redraw = () => unawaited(draw());

/** Settles once the screen shows the ledger as it is now. */
export const refresh = () => draw();

/** Anyone can type a URL, so a value that makes no sense counts as absent. */
export function current() {
  const query = new URLSearchParams(location.search);
  /** @type {<Key extends string>(name: string, known: Record<Key, string>) => Key | null} */
  const choice = (name, known) => /** @type {any} */ (Object.keys(known).find((it) => it === query.get(name)) ?? null);
  const count = (/** @type {string} */ name) => Number(query.get(name)?.match(/^[1-9]\d{0,8}$/)?.[0] ?? 0);
  return {
    screen: /** @type {"aging" | "invoices"} */ (location.pathname === "/aging" ? "aging" : "invoices"),
    filters: {
      customer: [...(query.get("customer") ?? "")].slice(0, 100).join("") || null,
      collection_status: choice("status", STATUSES),
      overdue: query.has("overdue"),
    },
    /** @type {Sort} */
    sort: {
      column: choice("sort", COLUMNS) ?? "due_on",
      direction: query.get("direction") === "descending" ? "descending" : "ascending",
    },
    page: Math.min(count("page"), 65_535) || 1,
    chase: count("chase"),
  };
}

/** @type {(url: URL, replace?: boolean) => Promise<void>} */
function visit(url, replace) {
  if (url.href !== location.href) history[replace ? "replaceState" : "pushState"](null, "", url);
  return draw();
}

/** @type {(changes: Record<string, unknown>, replace?: boolean) => Promise<void>} */
function change(changes, replace) {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, `${value}`);
    else url.searchParams.delete(name);
  }
  return visit(url, replace);
}

/** It replaces the history's entry, or each letter typed would be a step back. @param {Filters} filters */
export const setFilters = ({ customer, collection_status, overdue }) =>
  change({ customer, status: collection_status, overdue, page: null }, true);

/** @param {Sort} sort */
export const setSort = ({ column, direction }) => change({ sort: column, direction, page: null });

/** @param {number} page */
export const setPage = (page) => change({ page: page > 1 && page });

/** @param {number | null} invoice */
export const setChase = (invoice) => change({ chase: invoice }, !invoice);

/** @param {string} screen */
export const setScreen = (screen) => (screen === current().screen ? draw() : visit(new URL(`/${screen}`, location.href)));
