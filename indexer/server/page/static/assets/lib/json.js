import { visible } from "./format.js";

/** Matches each token of JSON text. */
const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|[-+.\w]+|\{\s*\}|\[\s*\]|\S/g;

/**
 * Parses JSON, with a string for each integer that a JavaScript number would round.
 * @param {string} text
 * @returns {any}
 */
export function parse(text) {
  return JSON.parse(text.replace(tokens, (token) => (/^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token)));
}

/**
 * Indents JSON text, and leaves its numbers as they are spelt.
 * @param {string} text
 */
export function indent(text) {
  let depth = 0;
  const newline = () => `\n${"  ".repeat(depth)}`;
  return (text.match(tokens) ?? []).map((token) => {
    if (token === "{" || token === "[") {
      depth++;
      return token + newline();
    }
    if (token === "}" || token === "]") {
      depth--;
      return newline() + token;
    }
    if (token === ",") return token + newline();
    return token === ":" ? ": " : visible(token);
  }).join("");
}
