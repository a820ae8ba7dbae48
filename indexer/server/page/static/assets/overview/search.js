/** @import {Column, EventView} from "../api.js" */
/** @typedef {{title: string, filter: Record<string, string>}} Reading One way to take what was typed. */

/** @type {Record<string, string>} */
const operators = { ">": ".gt", ">=": ".gte", "<": ".lt", "<=": ".lte" };

/**
 * Returns a filter for each column that could hold a text, the likeliest first. A number may follow >, >=, < or <=.
 * @param {EventView} view
 * @param {string} text
 * @returns {Reading[]}
 */
export function readings(view, text) {
  const [, sign, digits] = /^([<>]=?)?\s*(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)$/.exec(text) ?? [];
  const number = digits?.replaceAll(",", "");
  const operator = operators[sign] ?? "";
  const bytes = /^0x([\da-f]{2})+$/i.test(text) ? text.length / 2 - 1 : undefined;

  /** @param {Column} column */
  const test = ({ name, type, list, abiType = "" }) => {
    const numeric = type === "Int" || type === "Long" || type === "Decimal";
    const size = abiType.startsWith("address") ? 20 : Number(/^bytes(\d+)/.exec(abiType)?.[1] ?? bytes);
    const fits = numeric ? number && !(list && sign) : type === "String" || (type === "Bytes" && bytes === size) || (type === "Boolean" && /^(true|false)$/.test(text));
    return fits ? [{ title: name, filter: { [`args.${name}${list ? ".has" : numeric ? operator : ""}`]: numeric ? number : text } }] : [];
  };
  const own = view.columns.filter((column) => column.argument);
  return [
    bytes === 32 ? [{ title: "Transaction", filter: { tx_hash: text } }] : [],
    /^\d{1,12}$/.test(number ?? "") ? [{ title: "Block", filter: { [`block_number${operator}`]: number } }] : [],
    own.filter((column) => column.type !== "String").flatMap(test),
    bytes === 20 ? [{ title: "Contract", filter: { contract_address: text } }] : [],
    own.filter((column) => column.type === "String").flatMap(test),
  ].flat();
}
