// What is owed, by how late it is. It declares no view, so an agent gets no tool from it.
import { call } from "./api.js";
import { copy, find, money } from "./display.js";

const BUCKETS = {
  current_cents: "Not yet overdue",
  up_to_30_days_cents: "Up to 30 days late",
  up_to_90_days_cents: "31 to 90 days late",
  over_90_days_cents: "Over 90 days late",
};

/** @type {() => Promise<Record<string, number>>} */
export const load = () => call("aging_report");

/** @param {Record<string, number>} report */
export function draw(report) {
  const total = Object.values(report).reduce((sum, cents) => sum + cents, 0);
  find("#owed").textContent = `${money(total)} outstanding`;
  const cards = Object.entries(BUCKETS).map(([bucket, label]) => {
    const card = copy("#bucket");
    find("dt", card).textContent = label;
    find("strong", card).textContent = money(report[bucket]);
    Object.assign(find("progress", card), { max: total || 1, value: report[bucket] });
    return card;
  });
  find("#buckets").replaceChildren(...cards);
}
