// How things are put on screen. The ledger's text only ever goes into `textContent` or `value`.

export const STATUSES = {
  not_started: "Not started",
  contacted: "Contacted",
  promised: "Promised",
  disputed: "Disputed",
  escalated: "Escalated",
};

const euros = new Intl.NumberFormat("en-IE", { style: "currency", currency: "EUR" });
const days = new Intl.DateTimeFormat("en-IE", { dateStyle: "medium", timeZone: "UTC" });

/** Formatted from decimal text, so that no amount passes through a fraction. @param {number} cents */
export const money = (cents) => euros.format(/** @type {`${number}`} */ (`${cents}e-2`));

/** @param {string} date */
export const day = (date) => days.format(new Date(date));

/** The ledger's day, which is UTC's. */
export const today = () => new Date().toISOString().slice(0, 10);

/** @param {string} due */
export function lateness(due) {
  const late = (Date.parse(today()) - Date.parse(due)) / 86_400_000;
  const span = Math.abs(late) === 1 ? "1 day" : `${Math.abs(late)} days`;
  return late > 0 ? `${span} late` : late < 0 ? `in ${span}` : "today";
}

/** @type {(selector: string, within?: ParentNode) => any} */
export const find = (selector, within = document) => within.querySelector(selector);

/** @type {(template: string) => HTMLElement} */
export const copy = (template) => find(template).content.firstElementChild.cloneNode(true);

/** @param {HTMLSelectElement} select */
export function addStatuses(select) {
  for (const [value, label] of Object.entries(STATUSES)) select.add(new Option(label, value));
}

let fading = 0;

/** @param {string} text */
export function notify(text) {
  find("#notice").textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => (find("#notice").textContent = ""), 4000);
}
