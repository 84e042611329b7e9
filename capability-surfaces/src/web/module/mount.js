/** @import { Connection } from "./connection.js" */
/** @import { Contract, MountOptions } from "./types.js" */
import { write } from "./json.js";

/** Thrown by a binding, for the model to read. Any other error stays private. */
export class Refusal extends Error {}

let lastKey = 0;

export class Mount {
  key = ++lastKey;
  #revision = 0;
  #bound = "";
  #written = "";
  /** @type {{bound: Record<string, unknown>, unavailable: Record<string, string>}} */
  #state = { bound: {}, unavailable: {} };
  /** Whether the server has it, or soon will. */
  #sent = false;
  /** @type {PromiseWithResolvers<void>} */
  #ready = Promise.withResolvers();
  ready = this.#ready.promise;
  #connection;
  #contract;
  #bindings;
  #options;

  /**
   * @param {Connection} connection
   * @param {Contract<any>} contract
   * @param {any} bindings
   * @param {MountOptions<any>} options
   */
  constructor(connection, contract, bindings, options) {
    if (!contract?.members) throw new TypeError("mount() takes a view's contract. Check the view's id.");
    const names = Object.keys(contract.members);
    const given = Object.keys(bindings);
    const isMissing = (/** @type {string} */ name) => !given.includes(name) || typeof bindings[name] !== "function";
    const problems = [
      ...names.filter(isMissing).map((name) => `needs a function for \`${name}\``),
      ...given.filter((name) => !names.includes(name)).map((name) => `declares no \`${name}\``),
    ];
    if (contract.instances !== (options.instance !== undefined)) {
      problems.push(`${contract.instances ? "needs an" : "takes no"} \`instance\``);
    }
    if (problems.length) throw new TypeError(`View \`${contract.id}\` ${problems.join(", and ")}.`);
    this.#connection = connection;
    this.#contract = contract;
    this.#bindings = bindings;
    this.#options = options;
    // A refusal is also reported, so no one has to await this.
    this.ready.catch(() => {});
    this.#read();
    connection.mounts.set(this.key, this);
    this.announce();
  }

  /** Mounts it in the connection's present session. */
  announce() {
    const { id: view, hash } = this.#contract;
    this.#sent = true;
    this.#tell("mount", { mounting: { view, hash, instance: this.#options.instance, state: this.#state } });
  }

  update() {
    if (!this.#connection.mounts.has(this.key)) return;
    try {
      if (!this.#read()) return;
    } catch (error) {
      // The old values are no longer what the user sees.
      this.unmount();
      throw error;
    }
    if (this.#sent) this.#tell("update", { state: this.#state });
    else this.announce();
  }

  unmount() {
    if (this.#connection.mounts.delete(this.key)) this.#connection.request({ unmount: { key: this.key } });
  }

  /**
   * Runs a call that the server has admitted, and gives its outcome.
   * @param {{member: string, revision: number}} call
   * @param {unknown} input
   * @param {AbortSignal} signal
   */
  async run({ member, revision }, input, signal) {
    this.update();
    if (revision !== this.#revision || Object.hasOwn(this.#state.unavailable, member)) return "stale";
    try {
      return { output: (await this.#bindings[member](input, { signal })) ?? null };
    } finally {
      this.update();
    }
  }

  /** Reads the screen, and says whether it has changed. */
  #read() {
    const reasons = Object.entries(this.#options.unavailable?.() ?? {}).filter(([, reason]) => reason);
    const unavailable = /** @type {Record<string, string>} */ (Object.fromEntries(reasons));
    /** @type {Record<string, unknown>} */
    const bound = {};
    for (const [name, kind] of Object.entries(this.#contract.members)) {
      if (kind !== "reference" || Object.hasOwn(unavailable, name)) continue;
      try {
        bound[name] = this.#bindings[name]();
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        unavailable[name] = error.message;
      }
    }
    this.#state = { bound, unavailable };
    if (this.#bound !== (this.#bound = write(bound))) this.#revision += 1;
    return this.#written !== (this.#written = write(this.#state));
  }

  /**
   * @param {string} verb
   * @param {object} rest
   */
  #tell(verb, rest) {
    /** @param {string | null} problem */
    const answered = (problem) => {
      // Answers come in order, so the last one says how things stand.
      this.#sent = !problem;
      if (problem) this.#ready.reject(this.#connection.report(new Error(problem)));
      else this.#ready.resolve();
    };
    try {
      this.#connection.request({ [verb]: { key: this.key, revision: this.#revision, ...rest } }, answered);
    } catch (error) {
      this.unmount();
      answered(`${error}`);
    }
  }
}
