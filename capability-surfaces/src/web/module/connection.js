/** @import { Mount } from "./mount.js" */
import { read, write } from "./json.js";
import { Refusal } from "./mount.js";

/** The server pings every 20 s. */
const SILENCE = 60_000;

/** The tab's session, which it reopens when it is lost. It fires `session`, `screen`, `call` and `error`. */
export class Connection extends EventTarget {
  /** @type {string | undefined} What an in-app model's route needs, to reach this tab. */
  session;
  /** Why the last connection ended. */
  reason = "";
  closed = false;
  /** @type {Map<number, Mount>} */
  mounts = new Map();
  /** @type {Promise<unknown>} Settles when the server knows all that it has been told. */
  settled = Promise.resolve();
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {((problem?: string | null) => void)[]} */
  #acks = [];
  /** @type {Map<number, AbortController>} */
  #running = new Map();
  #maxBytes = 0;
  #failures = 0;
  #timer = 0;

  /** @param {URL} url */
  constructor(url) {
    super();
    this.url = url;
    this.#open();
    // A page in the back-forward cache is frozen, and must not seem to be on screen.
    addEventListener("pagehide", () => this.#lose("the page was hidden"));
  }

  /** Unmounts everything, and removes every tool. */
  close() {
    this.closed = true;
    this.mounts.clear();
    this.#lose("the page closed it");
  }

  /**
   * Sends what the server acknowledges. Without a session there is no need: the next starts from `mounts`.
   * @param {object} message
   * @param {(problem: string | null) => void} [answered]
   */
  request(message, answered) {
    if (!this.session) return;
    this.#send(message);
    this.settled = new Promise((resolve) => {
      this.#acks.push((problem) => resolve(problem === undefined || answered?.(problem)));
    });
  }

  /** @param {unknown} error */
  report(error) {
    if (this.dispatchEvent(new ErrorEvent("error", { error, message: `${error}`, cancelable: true }))) {
      reportError(error);
    }
    return error;
  }

  #open() {
    const socket = (this.#socket = new WebSocket(`${this.url}socket`.replace(/^http/, "ws")));
    socket.onclose = ({ reason }) => this.#lose(reason || "the server cannot be reached, or no one is signed in");
    socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    this.#expectWord();
  }

  #expectWord() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#lose("the server fell silent"), SILENCE);
  }

  /** @param {string} reason */
  #lose(reason) {
    if (this.#socket) Object.assign(this.#socket, { onclose: null, onmessage: null }).close();
    this.#socket = this.session = undefined;
    this.reason = reason;
    for (const ack of this.#acks.splice(0)) ack();
    for (const call of this.#running.values()) call.abort();
    this.#running.clear();
    clearTimeout(this.#timer);
    const wait = Math.min(250 * 2 ** this.#failures++, 15_000) * (0.5 + Math.random());
    if (!this.closed) this.#timer = setTimeout(() => this.#open(), wait);
    this.dispatchEvent(new Event("session"));
  }

  /** @param {any} message */
  #receive(message) {
    this.#expectWord();
    switch (message.type) {
      case "hello":
        this.session = message.session;
        this.#maxBytes = message.max_message_bytes;
        for (const mount of this.mounts.values()) mount.announce();
        return this.dispatchEvent(new Event("session"));
      case "ack":
        return this.#acks.shift()?.(message.error);
      case "run":
        return this.#run(message);
      case "cancel":
        this.#running.get(message.id)?.abort();
        return this.#running.delete(message.id);
      case "changed":
        return this.dispatchEvent(new Event("screen"));
      case "ping":
        // Only a connection that has lasted counts as working.
        this.#failures = 0;
        return this.#send("pong");
    }
  }

  /** @param {any} call */
  async #run(call) {
    const { id } = call;
    const controller = new AbortController();
    const { signal } = controller;
    const answer = (/** @type {unknown} */ outcome) => signal.aborted || this.#send({ answer: { id, outcome } });
    this.#running.set(id, controller);
    try {
      answer((await this.mounts.get(call.key)?.run(call, read(call.arguments), signal)) ?? "stale");
    } catch (error) {
      const [kind, text] = error instanceof Refusal ? ["refusal", error.message] : ["error", `${error}`];
      if (kind === "error" && !signal.aborted) this.report(error);
      answer({ [kind]: text.slice(0, 2000).toWellFormed() });
    }
    if (!signal.aborted) this.#running.delete(id);
  }

  /** @param {unknown} message */
  #send(message) {
    const text = write(message);
    const { length } = new TextEncoder().encode(text);
    if (length > this.#maxBytes) throw new RangeError(`${length} bytes cannot be sent; the most is ${this.#maxBytes}`);
    this.#socket?.send(text);
  }
}
