// The official TypeScript clients: the current one in each era, and the one before it.
import * as current from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldStdio } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as OldHttp } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

/**
 * @typedef {object} Kind
 * @property {string} name
 * @property {boolean} modern Whether it speaks revision 2026-07-28.
 * @property {new (options: object) => object} Stdio
 * @property {new (url: URL, options: object) => object} Http
 * @property {(ask: (params: any) => Promise<object>) => any} create A client whose user is `ask`.
 * @property {(client: any, params: object, options: object) => Promise<any>} call
 */

const info = { name: "interop", version: "1" };
const capabilities = { elicitation: { form: {}, url: {} } };

/**
 * @param {boolean} modern
 * @returns {Kind}
 */
function currentKind(modern) {
  return {
    name: `client 2, ${modern ? "2026-07-28" : "2025-11-25"}`,
    modern,
    Stdio: StdioClientTransport,
    Http: current.StreamableHTTPClientTransport,
    create(ask) {
      const versionNegotiation = { mode: modern ? { pin: "2026-07-28" } : "legacy" };
      const client = new current.Client(info, { capabilities, versionNegotiation });
      client.setRequestHandler("elicitation/create", (request) => ask(request.params));
      return client;
    },
    call: (client, params, options) => client.callTool(params, options),
  };
}

/** @type {Kind[]} */
export const kinds = [
  currentKind(true),
  currentKind(false),
  {
    name: "sdk 1",
    modern: false,
    Stdio: OldStdio,
    Http: OldHttp,
    create(ask) {
      const client = new OldClient(info, { capabilities });
      client.setRequestHandler(ElicitRequestSchema, (request) => ask(request.params));
      return client;
    },
    call: (client, params, options) => client.callTool(params, undefined, options),
  },
];
