/** @import { Bindings, Contract, Mounted, MountOptions } from "./types.js" */
import { useLayoutEffect, useReducer, useRef } from "react";

import { mount } from "./index.js";

/**
 * Mounts a view for as long as the component. Calls reach the bindings of the latest render.
 * @template Members
 * @param {Contract<Members>} contract
 * @param {NoInfer<Bindings<Members>>} bindings
 * @param {NoInfer<MountOptions<Members>>} [options]
 */
export function useView(contract, bindings, options = {}) {
  const latest = useRef({ bindings: /** @type {any} */ (bindings), options });
  const mounted = useRef(/** @type {Mounted | undefined} */ (undefined));
  const waiting = useRef(/** @type {((done?: unknown) => void)[]} */ ([]));
  const [, render] = useReducer((count) => count + 1, 0);
  const release = () => waiting.current.splice(0).forEach((resolve) => resolve());

  useLayoutEffect(() => {
    latest.current = { bindings, options };
  });

  useLayoutEffect(() => {
    /** @type {(name: string) => (...input: unknown[]) => unknown} */
    const forward = (name) => {
      const call = (/** @type {unknown[]} */ ...input) => latest.current.bindings[name](...input);
      if (contract.members[name] !== "action") return call;
      // An action answers once its state is on screen, so that the next read sees it.
      return async (...input) => {
        const output = await call(...input);
        if (mounted.current) await new Promise((resolve) => (waiting.current.push(resolve), render()));
        return output;
      };
    };
    const given = Object.entries(latest.current.bindings);
    const stable = given.map(([name, binding]) => [name, typeof binding === "function" ? forward(name) : binding]);
    const unavailable = () => latest.current.options.unavailable?.() ?? {};
    mounted.current = mount(contract, Object.fromEntries(stable), { instance: options.instance, unavailable });
    return () => {
      mounted.current?.unmount();
      mounted.current = undefined;
      release();
    };
  }, [contract?.hash, options.instance]);

  useLayoutEffect(() => {
    mounted.current?.update();
    release();
  });
}
