/** @import { Question } from "./types.js" */
import { raw, read } from "./json.js";

// In a layer, so that any rule of the application's wins.
const STYLE = `@layer capability{.capability-confirm{box-sizing:border-box;width:min(30rem,100vw - 2rem);padding:1.5rem;border:1px solid GrayText;border-radius:.75rem;overflow-wrap:anywhere;
&::backdrop{background:#0008}h2{margin:0;font-size:1.2rem}p,pre{white-space:pre-wrap}pre{padding:.75rem;border-radius:.5rem;background:#8882}
footer{display:flex;gap:.5rem;justify-content:end}button{padding:.6rem 1rem;font:inherit}}}`;

/** How long Confirm is off, so that a click meant for the page does not land on it. */
const PAUSE = 600;

/** @type {CSSStyleSheet | undefined} A constructed sheet needs no exception in a CSP. */
let sheet;

/**
 * Text stays text, and a character that could hide or reorder others is spelt out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 */
function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text.replace(/(?!\n)[\p{Cc}\p{Cf}\p{DI}\p{Zl}\p{Zp}]/gu, (it) => `\\u{${it.codePointAt(0)?.toString(16)}}`);
  return element;
}

/**
 * Asks the user. Anything but their own press of Confirm is a no.
 * @param {Question} question
 * @param {AbortSignal} signal
 * @returns {Promise<boolean>}
 */
export async function ask(question, signal) {
  if (signal.aborted) return false;
  if (!sheet) (sheet = new CSSStyleSheet()).replaceSync(STYLE);
  if (!document.adoptedStyleSheets.includes(sheet)) document.adoptedStyleSheets.push(sheet);

  const dialog = add(document.body, "dialog");
  const id = (dialog.className = "capability-confirm");
  dialog.role = "alertdialog";
  add(dialog, "h2", question.summary).id = `${id}-title`;
  const details = add(dialog, "div");
  dialog.setAttribute("aria-labelledby", `${id}-title`);
  dialog.setAttribute("aria-describedby", (details.id = `${id}-details`));
  for (const text of ["An agent asks to do this for you.", question.preview, ...question.reasons]) {
    if (text) add(details, "p", text);
  }
  add(details, "pre", JSON.stringify(read(question.arguments, raw), null, 2));
  const footer = add(dialog, "footer");
  const decline = Object.assign(add(footer, "button", "Decline"), { autofocus: true });
  const accept = Object.assign(add(footer, "button", "Confirm"), { disabled: true });

  const { promise, resolve } = Promise.withResolvers();
  const no = () => resolve(false);
  accept.onclick = (event) => event.isTrusted && resolve(true);
  decline.onclick = dialog.onclose = no;
  signal.addEventListener("abort", no);
  setTimeout(() => (accept.disabled = false), PAUSE);
  const expiry = setTimeout(no, Math.min(question.expires_in_ms + 1000, 2 ** 31 - 1));
  dialog.showModal();
  // Focus is on Decline, which would scroll long arguments past the summary.
  dialog.scrollTop = 0;
  const accepted = await promise;
  clearTimeout(expiry);
  dialog.close();
  dialog.remove();
  return accepted;
}
