/** @import { Connection } from "./connection.js" */
import { ask } from "./dialog.js";
import { isRounded, raw, read } from "./json.js";

const AIM = "views.aim";

/** @type {(code: string, stage: string, retry: string, message: string) => {status: number, text: string}} */
const failure = (code, stage, retry, message) => ({
  status: 0,
  text: JSON.stringify({ status: "error", code, stage, message, retry }),
});

/** A result for the browser to serialize. It gives a string to the agent as it is. @param {string} text */
const value = (text) => (/^[[{"]/.test(text) ? read(text, raw) : raw(text));

/** An output's JSON, with what the agent must be told about it. @type {(text: string, note: string) => string} */
const noted = (text, note) =>
  text.startsWith('"') ? JSON.stringify(`${JSON.parse(text)}\n\n${note}`) : `{"output":${text},"note":${JSON.stringify(note)}}`;

/** @type {(input: unknown) => boolean} */
const holdsRounded = (input) =>
  input && typeof input === "object" ? Object.values(input).some(holdsRounded) : isRounded(input);

/**
 * Keeps WebMCP's tools in step with what the server lists.
 * @param {Connection} connection
 * @param {string[]} [scope]
 */
export function offerTools(connection, scope) {
  const context = /** @type {any} */ (document).modelContext;
  if (!context) return;
  /** @type {Map<string, {identity: string, controller: AbortController}>} */
  const registered = new Map();
  const firstAims = new Map();
  /** @type {any[]} */
  let mounts = [];
  let listing = Promise.resolve();
  let isQueued = false;
  let retry = 0;
  let dialogs = Promise.resolve();

  // No capability's name has a dot.
  const onScreen = {
    name: "views.on_screen",
    description: "Read which views are on screen: their instances, the values that their tools are bound to, and why any tool is unavailable.",
    inputSchema: { type: "object", properties: {} },
    annotations: { readOnlyHint: true, untrustedContentHint: true },
    execute: () => relist().then(() => mounts),
  };

  /** @type {(path: string, body?: unknown, init?: RequestInit) => Promise<{status: number, text: string}>} */
  async function send(path, body, init) {
    const headers = { "content-type": "application/json", ...init?.headers };
    const post = body === undefined ? {} : { method: "POST", body: JSON.stringify(body) };
    const url = connection.url + path;
    const response = await fetch(url, { ...init, ...post, headers, credentials: "include", redirect: "error" });
    const text = await response.text();
    // A proxy's own page says nothing of what became of the call.
    if (!JSON.parse(text)?.stage && !response.ok) throw new Error(`${url} answered ${response.status}`);
    const note = response.headers.get("capability-note");
    return { status: response.status, text: note ? noted(text, note) : text };
  }

  function relist() {
    if (isQueued) return listing;
    isQueued = true;
    return (listing = listing.then(async () => {
      await connection.settled;
      isQueued = false;
      const { session } = connection;
      const init = { headers: { "capability-session": `${session}` }, signal: AbortSignal.timeout(10_000) };
      const reply = session ? await send("tools", { scope }, init).catch(() => {}) : undefined;
      if (session !== connection.session) return;
      const listed = reply?.status === 200 ? read(reply.text, raw) : { tools: [], mounts: [] };
      clearTimeout(retry);
      if (session && reply?.status !== 200) retry = setTimeout(relist, 5000);
      ({ mounts } = listed);
      const isNews = (/** @type {any} */ tool) => tool.bound || tool.unavailable;
      if (mounts.some((mount) => mount.instance || mount.tools.some(isNews))) listed.tools.push(onScreen);
      await register(listed.tools, `${session}`);
    }));
  }

  /** @type {(tools: any[], session: string) => Promise<unknown>} */
  function register(tools, session) {
    const wanted = new Set(tools.map((tool) => JSON.stringify(tool)));
    for (const [name, { identity, controller }] of registered) {
      if (!wanted.has(identity) && registered.delete(name)) controller.abort();
    }
    const added = tools.map(async (tool) => {
      if (registered.has(tool.name)) return;
      const controller = new AbortController();
      const { signal } = controller;
      registered.set(tool.name, { identity: JSON.stringify(tool), controller });
      // The browser finds a tool by name. So once a write has had two aims, a call must say which it means.
      const aim = `${tool.aim}`;
      if (!firstAims.has(tool.name)) firstAims.set(tool.name, aim);
      const token = tool.commits && firstAims.get(tool.name) !== aim ? aim : undefined;
      const { properties, required = [] } = tool.inputSchema;
      const more = token && { properties: { ...properties, [AIM]: { type: "string", enum: [token] } }, required: [...required, AIM] };
      /** @type {(input: any, call?: {signal: AbortSignal}) => unknown} */
      const execute = ({ [AIM]: meant, ...input } = {}, call) =>
        meant === token
          ? run(tool, session, input, call?.signal ?? new AbortController().signal)
          : value(failure("STALE", "resolve", "with_changes", "The screen has changed. List the tools again.").text);
      try {
        await context.registerTool({ execute, ...tool, inputSchema: { ...tool.inputSchema, ...more } }, { signal });
      } catch (error) {
        if (!signal.aborted) connection.report(error);
      }
    });
    return Promise.all(added);
  }

  /**
   * The browser drops the message of a thrown error, so every failure is a value.
   * @type {(tool: any, session: string, input: unknown, signal: AbortSignal) => Promise<unknown>}
   */
  async function run({ name, aim, annotations }, session, input, signal) {
    if (holdsRounded(input)) {
      const message = "The browser rounds a number beyond 2^53. Send it as a string.";
      return value(failure("INPUT_INVALID", "parse", "with_changes", message).text);
    }
    let reply;
    try {
      // The server must know what the user sees before it aims the call.
      for (const mount of connection.mounts.values()) mount.update();
      await connection.settled;
      const headers = aim.length ? { "capability-session": session, "capability-aim": aim.join(" ") } : undefined;
      reply = await send(`tools/${name}`, input ?? {}, { headers, signal });
      // It asks again if what was shown changed in the meantime.
      while (reply.status === 202 && JSON.parse(reply.text).gate === "confirm") {
        reply = await confirm(JSON.parse(reply.text).approval_id, signal);
      }
    } catch {
      reply = annotations.readOnlyHint
        ? failure("UNAVAILABLE", "execute", "later", "The server did not answer.")
        : failure("OUTCOME_UNKNOWN", "execute", "never", "The server did not answer. This may have run, so check before you repeat it.");
    }
    connection.dispatchEvent(new CustomEvent("call", { detail: { name, ok: reply.status === 200 } }));
    // So that the agent's next look finds the tools of the screen that this call led to.
    if (!annotations.readOnlyHint || reply.status !== 200) await relist();
    return value(reply.text);
  }

  /** One question at a time. @type {(id: string, signal: AbortSignal) => ReturnType<typeof send>} */
  function confirm(id, signal) {
    const reply = dialogs.then(async () => {
      const shown = await send(`confirmations/${id}`);
      if (shown.status !== 200) return shown;
      return send(`confirmations/${id}/${(await ask(JSON.parse(shown.text), signal)) ? "accept" : "decline"}`, {});
    });
    dialogs = reply.then(() => {}, () => {});
    return reply;
  }

  connection.addEventListener("session", relist);
  connection.addEventListener("screen", relist);
}
