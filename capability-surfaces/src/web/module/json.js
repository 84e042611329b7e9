// JSON that rounds no integer.

/** @type {(text: string) => unknown} */
export const raw = (text) => /** @type {any} */ (JSON).rawJSON(text);

/** @param {unknown} value */
export const isRounded = (value) => Number.isInteger(value) && !Number.isSafeInteger(value);

/**
 * @param {string} text
 * @param {(digits: string) => unknown} big What an integer past 2^53 becomes.
 * @returns {any}
 */
export const read = (text, big = BigInt) =>
  JSON.parse(text, (_, value, /** @type {any} */ context = {}) => {
    if (!isRounded(value)) return value;
    if (!context.source) throw new RangeError(`this browser cannot read ${value} exactly`);
    return /^-?\d+$/.test(context.source) ? big(context.source) : value;
  });

/** @param {unknown} whole */
export const write = (whole) =>
  JSON.stringify(whole, (key, value) => {
    if (typeof value === "bigint" && value >= -(2n ** 63n) && value < 2n ** 64n) return raw(`${value}`);
    // The server would round a wider integer, and JSON.stringify would turn NaN into null.
    if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) {
      throw new RangeError(`"${key}" is ${value}, which cannot be sent exactly`);
    }
    return value;
  });
