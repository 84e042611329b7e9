// The dialog for chasing one invoice: the view `invoices.chase`.
/** @import { Mounted } from "capability-web/types" */
/** @import { InvoicesChaseReadInvoiceOutput as Invoice } from "/agent/views.js" */
import { mount, Refusal } from "/agent/index.js";
import { views } from "/agent/views.js";

import { current, refresh, setChase, unawaited } from "./address.js";
import { call, mayCall } from "./api.js";
import { addStatuses, day, find, lateness, money, notify } from "./display.js";

const [dialog, status, note] = ["#chase", "#chase-status", "#chase-note"].map((selector) => find(selector));

/** @type {Invoice | undefined} */
let open;
/** @type {Mounted | undefined} */
let view;

function invoice() {
  if (!open) throw new Refusal("The dialog has closed.");
  return open;
}

const offer = () =>
  mount(views["invoices.chase"], {
    read_invoice: () => refresh().then(invoice),
    // A model never sees this key, and is refused if it sends one.
    record: () => ({ invoice_id: invoice().id }),
    close: () => setChase(null),
  });

/**
 * Nothing, if the URL names no pending invoice.
 * @param {number} id
 * @returns {Promise<{invoice: Invoice, mayEdit: boolean} | undefined>}
 */
export async function load(id) {
  if (!id) return;
  const [invoice, mayEdit] = await Promise.all([
    call("get_invoice", { invoice_id: id }).catch((error) => notify(error.message)),
    mayCall("update_collection_status"),
  ]);
  if (invoice?.status === "pending") return { invoice, mayEdit };
  if (invoice) notify(`Invoice ${id} is no longer pending.`);
}

/** @param {Awaited<ReturnType<typeof load>>} loaded */
export function draw(loaded) {
  const before = open;
  open = loaded?.invoice;
  if (!open) {
    view = view?.unmount() ?? undefined;
    dialog.close();
    if (before) find(`#chase-${before.id}`)?.focus();
    return;
  }
  find("#chase-title").textContent = `Chase ${open.customer}`;
  find("#chase-facts").textContent =
    `Invoice ${open.id} · ${money(open.outstanding_cents)} · due ${day(open.due_on)}, ${lateness(open.due_on)}`;
  // A field that the person has changed keeps what they wrote.
  const isNew = before?.id !== open.id;
  if (isNew || status.value === before?.collection_status) status.value = open.collection_status;
  if (isNew || note.value === before?.note) note.value = open.note;
  if (isNew) find("#chase-problem").textContent = "";
  status.disabled = note.readOnly = find("#chase-save").hidden = !loaded?.mayEdit;
  if (!dialog.open) dialog.showModal();
  (view ??= offer()).update();
}

addStatuses(status);
find("#chase-close").onclick = () => dialog.close();
// Escape closes it too. The view goes at once, even if the table then fails to load.
dialog.onclose = () => {
  if (dialog.open || !open) return;
  draw(undefined);
  if (current().chase) unawaited(setChase(null));
};
find("#chase-form").onsubmit = async (/** @type {Event} */ event) => {
  event.preventDefault();
  const { id } = invoice();
  try {
    await call("update_collection_status", { invoice_id: id, status: status.value, note: note.value });
    notify(`Invoice ${id} is updated.`);
    if (open?.id === id) dialog.close();
  } catch (error) {
    find("#chase-problem").textContent = /** @type {Error} */ (error).message;
  }
};
