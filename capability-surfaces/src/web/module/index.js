/** @import { Bindings, ConnectOptions, Contract, Mounted, MountOptions } from "./types.js" */
import { Connection } from "./connection.js";
import { Mount } from "./mount.js";
import { offerTools } from "./webmcp.js";

export { Refusal } from "./mount.js";

/** @type {Connection | undefined} */
let current;

/**
 * The page's one connection, opened if need be. Give any options before the first `mount`.
 * @param {ConnectOptions} [options]
 */
export function connect(options) {
  if (current && !current.closed) {
    if (options) throw new Error("The page is already connected. Call connect(options) before any mount.");
    return current;
  }
  const url = options?.url ?? import.meta.url.replace(/[^/]*$/, "");
  current = new Connection(new URL(`${url}`.replace(/\/?$/, "/"), location.href));
  offerTools(current, options?.scope);
  return current;
}

/**
 * Offers a view to models. It throws on a missing or undeclared binding.
 * @template Members
 * @param {Contract<Members>} contract
 * @param {NoInfer<Bindings<Members>>} bindings
 * @param {NoInfer<MountOptions<Members>>} [options]
 * @returns {Mounted}
 */
export const mount = (contract, bindings, options = {}) => new Mount(connect(), contract, bindings, options);
