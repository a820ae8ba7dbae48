/**
 * Groups the digits of a number of any length. It works on text, and so never rounds.
 * @param {number | string} value
 */
export function grouped(value) {
  return String(value).replace(/\d+/, (whole) => BigInt(whole).toLocaleString("en-US"));
}

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Rounds down, so that 100% means all.
 * @param {number} part
 * @param {number} whole
 */
export const percent = (part, whole) => `${Math.floor((1000 * part) / whole) / 10}%`;

/**
 * Spells a time as 2027-01-04 13:25:10. All times on the page are UTC.
 * @param {string | number} time
 */
export const stamp = (time) => new Date(time).toISOString().slice(0, 19).replace("T", " ");

/** @type {[string, number][]} */
const units = [["day", 86_400], ["hour", 3600], ["minute", 60], ["second", 1]];

/**
 * Spells a span in its largest unit.
 * @param {number} seconds
 */
export function duration(seconds) {
  const [name, size] = units.find((unit) => seconds >= 2 * unit[1] || seconds === unit[1]) ?? ["second", 1];
  return counted(Math.max(0, Math.round(seconds / size)), name);
}

/** @param {string} time */
export function ago(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  return seconds < 10 ? "just now" : `${duration(seconds)} ago`;
}

/**
 * Makes a sentence of a status message.
 * @param {string} text
 */
export const sentence = (text) => (text === "" || text.endsWith(".") ? text : `${text}.`).replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));

/**
 * Escapes, as JSON would, the characters that are invisible or turn text around, by which a string could pass for another.
 * @param {string} text
 */
export function visible(text) {
  return text.replace(/[\p{Cc}\p{Cf}\p{Co}]/gu, (odd) => odd.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`));
}

/** @param {string} text */
export const shortHex = (text) => (text.length > 16 ? `${text.slice(0, 8)}…${text.slice(-6)}` : text);

/**
 * Spells a time to the minute, as 2027-01-04 13:25.
 * @param {string | number} time
 */
export const minuteStamp = (time) => stamp(time).slice(0, 16);

/**
 * Rounds a measure to so many digits, but not within its whole part.
 * @param {number} value
 */
export function rounded(value, digits = 6) {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-9)) return value.toExponential(digits - 1).replace(/\.?0+e/, "e").replace(/^-/, "−");
  return (value || 0).toLocaleString("en-US", size >= 10 ** digits ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits }).replace("-", "−");
}

/**
 * Spells a fraction as a percentage. One that is below a billionth is the noise of floating point.
 * @param {number} fraction
 */
export const rate = (fraction) => `${rounded(Math.abs(fraction) < 1e-9 ? 0 : 100 * fraction, 3)}%`;

/** @param {number | null} value */
export function dollars(value) {
  if (value === null) return "unknown";
  const digits = Math.abs(value) < 1000 && !Number.isInteger(value) ? 2 : 0;
  return value.toLocaleString("en-US", { style: "currency", currency: "USD", minimumFractionDigits: digits, maximumFractionDigits: digits }).replace("-", "−");
}
