/** A view's contract, from `views.js` or from `cargo capability export --format views`. */
export interface Contract<Members = Record<string, Member>> {
  readonly id: string;
  readonly hash: string;
  readonly instances: boolean;
  readonly members: Readonly<Record<string, "observation" | "action" | "reference">>;
  /** Never present. It carries the types of the members. */
  readonly types?: Members;
}

export type Member = { input: any; output: any } | { bound: any };

/** What a binding is told of its call. */
export interface Call {
  /** Aborted once no one waits for the answer. */
  signal: AbortSignal;
}

/** A function for each member. That of a reference gives its bound values. */
export type Bindings<Members> = {
  [Name in keyof Members]: Members[Name] extends { input: infer Input; output: infer Output }
    ? (input: Input, call: Call) => Returned<Output> | Promise<Returned<Output>>
    : Members[Name] extends { bound: infer Bound }
      ? () => Bound
      : (input: any, call: Call) => unknown;
};

type Returned<Output> = [Output] extends [null] ? void | null : Output;

export interface MountOptions<Members> {
  /** What tells this mount from others. A view with `instances` needs it. */
  instance?: string | undefined;
  /** For each member that cannot be used now, the reason that the model reads. */
  unavailable?: () => { [Name in keyof Members]?: string | false | null | undefined };
}

export interface ConnectOptions {
  /** Where the server has nested `web::routes`. By default, the folder that this module was loaded from. */
  url?: string | URL;
  /** Narrows what the browser's agent is offered, to these tags and prefixes of view ids. */
  scope?: string[];
}

/** A mounted view. */
export interface Mounted {
  /** Settles when the server first answers the mount. It rejects if, for one, the contracts differ. */
  readonly ready: Promise<void>;
  /** Reads the references and `unavailable` again. Call it when the user changes what they depend on. */
  update(): void;
  /** Removes the view and its tools. */
  unmount(): void;
}

/** A call that waits for the user. */
export interface Question {
  summary: string;
  preview: string | null;
  reasons: string[];
  /** JSON text, with secrets masked. */
  arguments: string;
  expires_in_ms: number;
}
