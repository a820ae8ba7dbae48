import { h } from "../lib/dom.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => import("../lib/dom.js").Child | import("../lib/dom.js").Child[]} cell
 * @property {boolean} [numeric] Aligns it to the right.
 */

/**
 * A table that scrolls sideways by itself if it is too wide. On a narrow screen each row becomes a list of its cells.
 * @template Row
 * @param {object} options
 * @param {string} options.label
 * @param {Column<Row>[]} options.columns
 * @param {Row[]} options.rows
 * @param {(row: Row) => import("../lib/dom.js").Attributes} [options.attributes] Those of a row's element.
 */
export function table({ label, columns, rows, attributes }) {
  return h("div", { class: "table", "data-key": "table" },
    h("table", { "aria-label": label },
      h("thead", {}, h("tr", {}, columns.map((column) => h("th", { scope: "col", class: column.numeric && "numeric" }, column.title)))),
      h("tbody", {}, rows.map((row) =>
        h("tr", attributes?.(row), columns.map((column) => h("td", { "data-title": column.title, class: column.numeric && "numeric" }, column.cell(row)))),
      )),
    ),
  );
}
