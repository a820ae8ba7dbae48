import { h } from "../lib/dom.js";

/** @import {Child} from "../lib/dom.js" */
/** @typedef {[title: Child | Child[], value: Child | Child[]]} Fact */

/**
 * Values under their titles, side by side as far as they fit.
 * @param {(Fact | false | undefined)[]} list
 */
export const facts = (list) => h("dl", { class: "facts" }, list.map((fact) => fact && h("div", {}, h("dt", {}, fact[0]), h("dd", {}, fact[1]))));
