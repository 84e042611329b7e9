/** A request that did what it asked. */
export interface Success<Output> {
  status: "ok";
  output: Output;
}

/** A call that ran. */
export interface CallSuccess<Output> extends Success<Output> {
  /** The call's id in the log and the audit. */
  call_id: string | null;
  /** Whether this is the stored result of an earlier run. */
  replayed: boolean;
  /** Whether an approver changed the input. */
  edited: boolean;
}

/** How a call ended. Check `status` to reach the output. */
export type Outcome<Output> = CallSuccess<Output> | Waiting | Failure;

/** How any other request ended. */
export type Answer<Output> = Success<Output> | Failure;

export interface ClientOptions {
  /** Where the application has mounted the routes, such as "/api". */
  baseUrl: string;
  /** Takes the place of the global `fetch`, such as to add a header or `credentials`. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

export interface RequestOptions {
  /** Stops waiting. A write that has started still finishes. */
  signal?: AbortSignal;
}

export interface CallOptions extends RequestOptions {
  /** A repeat with the same key gets the first answer, and does not run again. */
  idempotencyKey?: string;
}

/**
 * A client for the signed-in person. A refusal is a value. A promise rejects only if the input cannot be
 * sent exactly, or if no answer came from the application, and then a write may or may not have run.
 */
export function createClient({ baseUrl, fetch: send = (url, init) => fetch(url, init) }: ClientOptions) {
  async function request<T>(path: string, body: unknown, options: CallOptions = {}): Promise<T> {
    // A redirect, such as to a sign-in page, is not the route's answer.
    const init: RequestInit = { signal: options.signal ?? null, redirect: "error" };
    if (body !== undefined) {
      const key = options.idempotencyKey === undefined ? {} : { "idempotency-key": options.idempotencyKey };
      init.method = "POST";
      init.headers = { "content-type": "application/json", ...key };
      init.body = JSON.stringify(body, writeNumber);
    }
    const response = await send(baseUrl.replace(/\/$/, "") + path, init);
    const text = await response.text();
    if (response.headers.get("content-type")?.startsWith("application/json")) {
      const value = JSON.parse(text, readNumber);
      if (response.status === 200) {
        return {
          status: "ok",
          output: value,
          call_id: response.headers.get("capability-call-id"),
          replayed: response.headers.has("capability-replayed"),
          edited: response.headers.has("capability-edited"),
        } as T;
      }
      if (value?.status === "approval_required" || (value?.status === "error" && value.stage)) return value;
    }
    throw new Error(`The ${response.status} response for ${path} is not from the capability routes.`);
  }
  const approval = (id: string, verb = "") => `/approvals/${encodeURIComponent(id)}${verb}`;

  return {
    /** Calls a capability. */
    call: <Id extends keyof Capabilities>(id: Id, input: Capabilities[Id]["input"], options?: CallOptions) =>
      request<Outcome<Capabilities[Id]["output"]>>(`/capabilities/${encodeURIComponent(id)}`, input ?? {}, options),
    /** Lists the capabilities that this person may call. */
    list: (options?: RequestOptions) => request<Answer<Listed[]>>("/capabilities", undefined, options),
    approvals: {
      /** Lists the newest 100 that wait for this person. */
      inbox: (options?: RequestOptions) => request<Answer<ApprovalOverview[]>>("/approvals", undefined, options),
      /** Shows one, with secrets masked. */
      show: (id: string, options?: RequestOptions) => request<Answer<Approval>>(approval(id), undefined, options),
      /** Approves one. It runs when its requester repeats or resumes the call. */
      approve: (id: string, options?: RequestOptions) =>
        request<Answer<Approval>>(approval(id, "/approve"), {}, options),
      /** Approves one with other arguments. A secret that is left masked keeps its value. */
      edit: (id: string, edited: object, options?: RequestOptions) =>
        request<Answer<Approval>>(approval(id, "/edit"), { arguments: edited }, options),
      /** Rejects one. The requester reads the reason. */
      reject: (id: string, reason: string, options?: RequestOptions) =>
        request<Answer<Approval>>(approval(id, "/reject"), { reason }, options),
      /** Runs this person's own approved call. */
      resume: (id: string, options?: RequestOptions) =>
        request<Outcome<unknown>>(approval(id, "/resume"), {}, options),
    },
  };
}

export type Client = ReturnType<typeof createClient>;

/** An integer that a number would round becomes a bigint. The server writes a float with a point or an exponent. */
function readNumber(_key: string, value: unknown, context?: { source?: string }): unknown {
  if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
  if (context?.source === undefined) throw new RangeError(`This engine cannot read ${value} exactly.`);
  return /^-?\d+$/.test(context.source) ? BigInt(context.source) : value;
}

function writeNumber(key: string, value: unknown): unknown {
  if (typeof value === "bigint") return (JSON as JSON & { rawJSON(text: string): unknown }).rawJSON(`${value}`);
  // JSON.stringify would send null, which can mean "clear this field".
  if (typeof value === "number" && !Number.isFinite(value)) throw new RangeError(`"${key}" is ${value}.`);
  return value;
}
