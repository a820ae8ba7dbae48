import { h } from "../lib/dom.js";

/** @typedef {[label: string, enabled: boolean, onclick: () => void]} Move */

/**
 * A button that keeps the focus when it comes to have nothing to do.
 * @type {(...move: Move) => HTMLElement}
 */
export const button = (label, enabled, onclick) => h("button", { type: "button", name: label.toLowerCase(), "aria-disabled": String(!enabled), onclick: enabled && onclick }, label);

/**
 * A page's number, and the buttons that leave it.
 * @param {number} page
 * @param {...Move} moves
 */
export const pager = (page, ...moves) => [h("span", { class: "muted small page" }, `Page ${page}`), ...moves.map((move) => button(...move))];
