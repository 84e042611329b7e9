// The page's own calls, on `direct`. An agent's calls never come this way.
import { Refusal } from "/agent/index.js";

/**
 * The output, or a `Refusal` with the server's words.
 * @param {string} path
 * @param {object} [input]
 * @returns {Promise<any>}
 */
async function request(path, input) {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(input) };
  const response = await fetch(`/api/${path}`, input && post).catch(() => {
    throw new Refusal("The server cannot be reached.");
  });
  const answer = await response.json();
  if (response.status !== 200) throw new Refusal(answer.message);
  return answer;
}

/** @type {(capability: string, input?: object) => Promise<any>} */
export const call = (capability, input = {}) => request(`capabilities/${capability}`, input);

/** Whether this person may call it. @param {string} capability */
export async function mayCall(capability) {
  /** @type {{id: string}[]} */
  const listed = await request("capabilities");
  return listed.some(({ id }) => id === capability);
}
