import { h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { explained } from "./tip.js";

/** @import {Child} from "../lib/dom.js" */
/** @typedef {"good" | "busy" | "warn" | "bad" | "quiet"} Tone */

/**
 * A titled part of a tab.
 * @param {{id: string, title: string, aside?: Child | Child[]}} head
 * @param {...(Child | Child[])} content
 */
export function card({ id, title, aside }, ...content) {
  return h("section", { id, class: "card", "aria-label": title }, h("header", {}, h("h2", {}, title), aside), ...content);
}

/**
 * A state in a word or two.
 * @param {Tone} tone
 * @param {string} label
 * @param {string} [explanation]
 */
export function badge(tone, label, explanation) {
  return h("span", { class: `badge ${tone}`, ...(explanation ? explained(explanation) : {}) }, label);
}

/**
 * Stands where there is nothing to show.
 * @param {string} title
 * @param {string} [detail]
 */
export const empty = (title, detail) => h("div", { class: "empty" }, h("strong", {}, title), detail && h("p", {}, detail));

/**
 * Draws a loaded value. Until there is one it draws a placeholder, and after a failure it says that the value is old.
 * @template T
 * @param {import("../lib/poll.js").Loaded<T>} state
 * @param {(value: T) => Child | Child[]} draw
 * @returns {Child[]}
 */
export function loaded({ value, error }, draw) {
  if (value === undefined && !error) {
    return [h("div", { class: "loading", role: "progressbar", "aria-label": "Loading" }, h("i"), h("i"), h("i"))];
  }
  const problem = error && h("p", { class: value === undefined ? "problem" : "problem stale", "data-key": "problem" }, sentence(error), value !== undefined && " This is what it last said.");
  return [problem, value !== undefined && draw(value)].flat();
}
