// How an event's values are shown: short in the table, and whole in the dialog.
import { h } from "../lib/dom.js";
import { grouped, shortHex, stamp, visible } from "../lib/format.js";
import { badge } from "../ui/card.js";

/** @import {Column, EventView, Row} from "../api.js" */

const longestNumber = 30;
const longestText = 32;

/** @param {Column} column */
export const isNumeric = ({ type, list }) => !list && (type === "Int" || type === "Long" || type === "Decimal");

/**
 * Spells a value as a filter or a program would take it.
 * @param {unknown} value
 */
const plain = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/**
 * Whatever is left out is marked with an ellipsis, and a number says how many digits it has.
 * @param {Column} column
 * @param {unknown} value
 */
export function brief(column, value) {
  if (value === null || value === undefined) return h("span", { class: "muted" }, "null");
  const text = plain(value);
  if (isNumeric(column)) {
    if (text.length <= longestNumber) return grouped(text);
    return h("span", { title: grouped(text) }, `${grouped(text).split(",", 3).join(",")},… `, h("span", { class: "muted" }, `${/\d+/.exec(text)?.[0].length} digits`));
  }
  if (column.type === "Bytes" && !column.list) {
    return h("span", { class: "mono", title: text.length <= 66 && text }, shortHex(text));
  }
  const start = Array.from(text.slice(0, 2 * longestText)).slice(0, longestText).join("");
  return h("bdi", { class: typeof value === "string" ? "text" : "text mono" }, visible(start), start.length < text.length && "…");
}

/**
 * @param {Row} row
 * @param {boolean} retracted
 */
export function standing(row, retracted) {
  if (retracted) return badge("bad", "Retracted");
  if (row.finalized) return badge("good", "Finalized");
  return row.confirmed ? badge("busy", "Confirmed") : badge("quiet", "Unconfirmed");
}

/**
 * Lists all of a row, its arguments first.
 * @param {EventView} view
 * @param {Row} row
 * @param {boolean} retracted
 */
export function details(view, row, retracted) {
  const columns = view.columns.toSorted((a, b) => Number(b.argument ?? false) - Number(a.argument ?? false));
  return [
    h("div", { class: "split lead" }, h("code", {}, view.signature ?? view.view), standing(row, retracted)),
    retracted && h("p", { class: "problem" }, "A reorg or a repair took this event back. It is no longer in the database."),
    h("dl", { class: "fields" }, columns.map(({ name, type, abiType }) =>
      h("div", { "data-key": name },
        h("dt", {}, name, abiType && h("span", { class: "muted small" }, ` ${abiType}`)),
        h("dd", {}, h("bdi", { class: "mono" }, type === "Time" ? `${stamp(plain(row[name]))} UTC` : visible(plain(row[name] ?? null)))),
      ),
    )),
  ];
}
