// How pools are named. A symbol is the token's own text: it is isolated, so that it cannot reorder its neighbours.
import { h } from "../lib/dom.js";
import { rate, rounded, shortHex, visible } from "../lib/format.js";
import { badge } from "../ui/card.js";

/** @import {Metric, Pool} from "./data.js" */
/** @typedef {[string, string]} Symbols */

const dynamicFee = 0x80_0000;

/** @param {string} text */
export const isolated = (text) => h("bdi", {}, visible(text));

/** @type {(pool: Pool) => Symbols} */
export const symbolsOf = (pool) => [pool.symbol0 || shortHex(pool.token0), pool.symbol1 || shortHex(pool.token1)];

/** @param {Symbols} symbols */
export const pair = ([first, second]) => [isolated(first), "/", isolated(second)];

/** @param {Symbols} symbols */
const unit = ([base, quote]) => h("span", { class: "unit" }, " ", isolated(quote), " per ", isolated(base));

/**
 * The power to which a pool's prices are shown: 2,000 USDC per WETH reads better than 0.0005 WETH per USDC. Prices near
 * 1 stay as they are.
 * @param {number} price
 */
export const powerFor = (price) => (price > 0 && price < 0.5 ? -1 : 1);

/** @type {(prices: number[], power: number) => number[]} */
export const raised = (prices, power) => prices.map((price) => price ** power).toSorted((a, b) => a - b);

/**
 * Spells a price, or the ends of a range, with its unit.
 * @param {number[]} prices In token1 for a token0.
 * @param {Symbols} symbols
 */
export function priced(prices, [first, second], power = powerFor(prices[0])) {
  return [raised(prices, power).map((price) => rounded(price)).join(" – "), unit(power > 0 ? [first, second] : [second, first])];
}

/** @param {number} bps */
export const width = (bps) => `±${rate(bps / 10_000)}`;

/** @param {Pool} pool */
export const venue = ({ dex, fee }) => `${dex} · ${fee === dynamicFee ? "dynamic fee" : `${rounded(fee / 10_000)}%`}`;

/** @param {string} id */
export const addressOf = (id) => `#/pools?pool=${id}`;

/**
 * Names a pool in a table. Its id goes with it, since any token can take any symbol.
 * @param {Pool} pool
 */
export const poolCell = (pool) => [
  h("a", { class: "name", href: addressOf(pool.pool) }, pair(symbolsOf(pool))),
  h("span", { class: "muted small" }, " ", venue(pool), " · ", h("span", { class: "mono", title: pool.pool }, shortHex(pool.pool))),
];

/** @param {Pool} pool */
export const untracked = (pool) => !pool.tracked && badge("quiet", "Not tracked", "It gets no new hours, so its figures are old.");

/** @param {number} fraction */
export function signedRate(fraction) {
  const text = rate(fraction);
  return h("strong", { class: text !== "0%" && (fraction < 0 ? "bad" : "good") }, text);
}

/** @type {<Row>(metricOf: (row: Row) => Metric) => import("../ui/table.js").Column<Row>[]} */
export const backtestColumns = (metricOf) => [
  { title: "Net annual rate", numeric: true, cell: (row) => signedRate(metricOf(row).net_apr) },
  { title: "Range", numeric: true, cell: (row) => width(metricOf(row).range_bps) },
  { title: "Fees, 24 h", numeric: true, cell: (row) => rate(metricOf(row).fee_yield) },
  { title: "Loss, 24 h", numeric: true, cell: (row) => rate(metricOf(row).loss) },
  { title: "In range", numeric: true, cell: (row) => rate(metricOf(row).time_in_range) },
];
