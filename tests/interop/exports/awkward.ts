// Calls the capabilities of tests/tests/http/exports.rs. check.mjs puts the generated client beside this file.
import assert from "node:assert/strict";

import { type Capabilities, type Client, type ClientOptions, createClient } from "./client.ts";

const odd: Capabilities["echo-odd"]["input"] = {
  'a "b" \\ \n\u2028 */': "text",
  $ref: "#",
  "1st": true,
  class: '"; throw 1; "',
  pair: [1, "one"],
  counts: { "7": 1 },
  free: [{ any: null }],
  large: 2n ** 64n - 1n,
  ratio: 1e300,
};

export default async function (fetch: NonNullable<ClientOptions["fetch"]>, _binaries: string, baseUrl: string) {
  const client = createClient({ baseUrl, fetch });

  const echoed = await client.call("echo-odd", odd);
  assert.deepEqual(echoed.status === "ok" ? echoed.output : echoed, odd);
  await assert.rejects(client.call("echo-odd", { ...odd, ratio: NaN }), RangeError);

  const tree = await client.call("echo_odd", { label: "a", children: [{ label: "b", children: [] }] });
  assert.equal(tree.status === "ok" && tree.output.children[0]?.label, "b");

  const one = { op: "number", value: 1 } as const;
  const sums = await client.call("constructor", { sums: [{ op: "add", left: one, right: one }] });
  assert.deepEqual(sums.status === "ok" && sums.output[0]?.op === "add" && sums.output[0].right, one);

  const nothing = await client.call("delete", {});
  assert.equal(nothing.status === "ok" && nothing.output, null);

  await assert.rejects(createClient({ baseUrl: `${baseUrl}/elsewhere` }).list(), /404/);
}

/** Never run: the compiler must refuse each of these. */
export async function mistakes(client: Client) {
  // @ts-expect-error It is not exposed on `direct`.
  await client.call("unexposed", {});
  // @ts-expect-error It takes nothing.
  await client.call("delete", { id: 1 });
  // @ts-expect-error A label is text at every depth.
  await client.call("echo_odd", { label: "a", children: [{ label: 1, children: [] }] });
  // @ts-expect-error A sum has two sides.
  await client.call("constructor", { sums: [{ op: "add", left: { op: "number", value: 1 } }] });
  // @ts-expect-error That is not a member.
  await client.call("echo-odd", { ...odd, class: "Other" });
  // @ts-expect-error A pair has two items.
  await client.call("echo-odd", { ...odd, pair: [1] });
  // @ts-expect-error There is no output until `status` has been checked.
  return (await client.call("delete", {})).output;
}
