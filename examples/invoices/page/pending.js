// The table of pending invoices: the view `invoices.pending`.
/** @import { Mounted } from "capability-web/types" */
/** @import { InvoicesChaseReadInvoiceOutput as Invoice, InvoicesPendingSortInput as Sort } from "/agent/views.js" */
import { mount, Refusal } from "/agent/index.js";
import { views } from "/agent/views.js";

import { COLUMNS, current, refresh, setChase, setFilters, setPage, setSort, unawaited } from "./address.js";
import { call } from "./api.js";
import { addStatuses, copy, day, find, lateness, money, STATUSES, today } from "./display.js";

const PAGE = 25;

/** @type {{invoices: Invoice[], total: number}} */
let shown = { invoices: [], total: 0 };
/** @type {Mounted | undefined} */
let view;

const lastPage = () => Math.max(1, Math.ceil(shown.total / PAGE));

const offer = () =>
  mount(
    views["invoices.pending"],
    {
      async read_state() {
        await refresh();
        const { filters, sort } = current();
        return { rows: shown.invoices, total: shown.total, filters, sort };
      },
      set_filters: setFilters,
      sort: setSort,
      show_page({ page }) {
        if (page > lastPage()) throw new Refusal(`The last page is ${lastPage()}.`);
        return setPage(page);
      },
      open_chase({ invoice_id }) {
        if (!shown.invoices.some(({ id }) => id === invoice_id)) {
          throw new Refusal(`The table does not show invoice ${invoice_id}. Change the filters or the page first.`);
        }
        return setChase(invoice_id);
      },
    },
    {
      // The dialog is modal for an agent too.
      unavailable() {
        const reason = find("#chase").open && "The chase dialog is open. Close it first.";
        return { set_filters: reason, sort: reason, show_page: reason, open_chase: reason };
      },
    },
  );

/** The controls follow the URL at once, before the rows arrive. @param {ReturnType<typeof current>} address */
export function drawControls({ filters, sort }) {
  find("#customer").value = filters.customer ?? "";
  find("#status").value = filters.collection_status ?? "";
  find("#overdue").checked = filters.overdue;
  find("#order").value = `${sort.column} ${sort.direction}`;
  for (const column of Object.keys(COLUMNS)) {
    find(`[data-column=${column}]`).ariaSort = column === sort.column ? sort.direction : null;
  }
}

/** @type {(address: ReturnType<typeof current>) => Promise<typeof shown>} */
export const load = ({ filters: { overdue, ...filters }, sort, page }) =>
  call("list_invoices", {
    ...filters,
    status: "pending",
    due_before: overdue ? today() : null,
    sort: sort.column,
    descending: sort.direction === "descending",
    limit: PAGE,
    offset: (page - 1) * PAGE,
  });

/** @param {typeof shown | undefined} loaded Nothing, on another screen. */
export function draw(loaded) {
  if (!loaded) return (view = view?.unmount() ?? undefined);
  // Rows that have not changed are left alone, so that the keyboard keeps its place.
  if (JSON.stringify(loaded.invoices) !== JSON.stringify(shown.invoices)) {
    const focused = document.activeElement?.id;
    find("#rows").replaceChildren(...loaded.invoices.map(row));
    if (focused) document.getElementById(focused)?.focus();
  }
  shown = loaded;
  const { page } = current();
  const owed = money(shown.invoices.reduce((sum, invoice) => sum + invoice.outstanding_cents, 0));
  const isPaged = lastPage() > 1 || page > 1;
  const count = shown.total === 1 ? "1 invoice" : `${shown.total} invoices`;
  find("#count").textContent = `${count} · ${isPaged ? `page ${page} of ${lastPage()}` : `${owed} outstanding`}`;
  find("#empty").hidden = shown.total > 0;
  find("#pages").hidden = !isPaged;
  find("#previous").disabled = page === 1;
  find("#next").disabled = page >= lastPage();
  view ??= offer();
}

/** Tells agents that the dialog has opened or closed. */
export const updateView = () => view?.update();

/** @param {Invoice} invoice */
function row({ id, customer, note, due_on, outstanding_cents, collection_status }) {
  const row = copy("#row");
  /** @type {(selector: string, properties: object) => HTMLElement} */
  const set = (selector, properties) => Object.assign(find(selector, row), properties);
  set(".number", { textContent: `#${id}` });
  set(".name", { textContent: customer });
  set(".note", { textContent: note, title: note });
  set("time", { textContent: day(due_on), dateTime: due_on });
  set(".lateness", { textContent: lateness(due_on) }).classList.toggle("late", due_on < today());
  set(".amount", { textContent: money(outstanding_cents) });
  set(".badge", { textContent: STATUSES[collection_status] }).classList.add(collection_status);
  set("button", { id: `chase-${id}`, ariaLabel: `Chase invoice ${id}`, onclick: () => unawaited(setChase(id)) });
  return row;
}

addStatuses(find("#status"));
for (const [name, label] of Object.entries(COLUMNS)) {
  const column = /** @type {Sort["column"]} */ (name);
  find("#order").append(new Option(`${label} ↑`, `${column} ascending`), new Option(`${label} ↓`, `${column} descending`));
  find(`[data-column=${column}] button`).onclick = () => {
    const { sort } = current();
    const isAscending = sort.column === column && sort.direction === "ascending";
    unawaited(setSort({ column, direction: isAscending ? "descending" : "ascending" }));
  };
}
find("#order").oninput = () => {
  const [column, direction] = find("#order").value.split(" ");
  unawaited(setSort({ column, direction }));
};
for (const control of ["#customer", "#status", "#overdue"]) {
  find(control).oninput = () => {
    const [customer, collection_status] = [find("#customer").value, find("#status").value];
    unawaited(setFilters({ customer, collection_status, overdue: find("#overdue").checked }));
  };
}
find("#toolbar").onsubmit = () => false;
find("#clear").onclick = () => {
  find("#customer").focus();
  unawaited(setFilters({}));
};
find("#previous").onclick = () => unawaited(setPage(Math.min(current().page - 1, lastPage())));
find("#next").onclick = () => unawaited(setPage(current().page + 1));
