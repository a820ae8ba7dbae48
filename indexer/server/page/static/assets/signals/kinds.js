// Each kind of signal in words, with its figures and their units.
import { h } from "../lib/dom.js";
import { dollars, grouped, minuteStamp, rate, rounded } from "../lib/format.js";
import { isolated, powerFor, priced, width } from "../pools/words.js";

/** @import {Child} from "../lib/dom.js" */
/** @import {Fact} from "../ui/facts.js" */
/** @import {Symbols} from "../pools/words.js" */
/** @typedef {{hours: number, fee_yield: number, loss: number, net_yield: number, net_apr: number, time_in_range: number, fee_exact: boolean} | {unscored: string}} Score */

/**
 * @typedef {object} Signal
 * @property {number} id
 * @property {number} chain
 * @property {string} resource
 * @property {string} kind
 * @property {"opportunity" | "risk"} category
 * @property {string} rule
 * @property {string} wallet
 * @property {string} pool
 * @property {string} dex
 * @property {string} pair
 * @property {string} as_of
 * @property {string} source
 * @property {Record<string, any>} figures
 * @property {Score | null} score
 * @property {string | null} score_due
 */

/** @typedef {{title: string, finding: Child[], figures: (Fact | false | undefined)[]}} Description */
/** @typedef {Signal["figures"]} Figures */

const hour = 3_600_000;

/** @param {string} text */
const strong = (text) => h("strong", {}, text);

/** @param {string} text */
const mono = (text) => h("span", { class: "mono" }, text);

/** @type {(f: Figures, symbols: Symbols) => Fact[]} */
const suggestion = (f, symbols) => [
  ["Value locked", dollars(f.value_locked_usd)],
  ["Price", priced([f.price], symbols)],
  [`Suggested range, ${width(f.range_bps)}`, priced([f.price_lower, f.price_upper], symbols, powerFor(f.price))],
  ["Its ticks", `${f.tick_lower} to ${f.tick_upper}`],
];

/** @type {(f: Figures) => Fact | undefined} */
const readings = (f) => f.block && ["Read at blocks", `${grouped(f.first_block)} and ${grouped(f.block)}`];

/** @type {(before: number, after: number, symbol: string) => Child[]} */
const change = (before, after, symbol) => [`${rounded(before)} → ${rounded(after)}`, h("span", { class: "unit" }, " ", isolated(symbol))];

/** @type {Record<string, (f: Figures, symbols: Symbols, signal: Signal) => Description>} */
const kinds = {
  net_apr: (f, symbols) => ({
    title: "Net rate",
    finding: [`A ${width(f.range_bps)} position netted `, strong(`${rate(f.net_apr)} a year`), ` over the last 24 hours. The threshold is ${rate(f.threshold)}.`],
    figures: [["Fees, 24 h", rate(f.fee_yield)], ["Loss, 24 h", rate(f.loss)], ["In range", rate(f.time_in_range)], ...suggestion(f, symbols)],
  }),
  burst: (f, symbols) => ({
    title: "Fee burst",
    finding: f.multiple === null
      ? ["The last 60 minutes earned fees, where ", strong("the median hour earned none"), "."]
      : ["The last 60 minutes earned ", strong(`${rounded(f.multiple, 3)} times the median hour`), `. The threshold is ${rounded(f.threshold)} times.`],
    figures: [["Full-range yield", rate(f.fee_yield)], ["Median hour", rate(f.median_fee_yield)], ["Swaps", grouped(f.swap_count)], ...suggestion(f, symbols)],
  }),
  smart_lp: (f, symbols, { wallet }) => ({
    title: "Smart LP",
    finding: [f.rank ? `The wallet ranked ${f.rank}` : "A listed wallet", " opened a position of ", strong(dollars(f.value_usd)), "."],
    figures: [
      ["Range", priced([f.price_lower, f.price_upper], symbols)], ["Its ticks", `${f.tick_lower} to ${f.tick_upper}`],
      ["Value locked", dollars(f.value_locked_usd)], ["Block", grouped(f.block)], f.token_id && ["NFT", f.token_id],
      f.rank && ["Closed positions", grouped(f.closed_positions)], f.rank && ["Their mean result", rate(f.mean_result)],
      f.rank && ["Their gain", dollars(f.gain_usd)], f.rank && ["Wallet's score", rate(f.wallet_score)],
      ["Wallet", mono(wallet)], ["Transaction", mono(f.tx_hash)],
    ],
  }),
  liquidity_pull: (f, symbols) => ({
    title: "Liquidity pull",
    finding: ["The pool's balances ", strong(`fell by ${rate(f.drop)}`), ` since ${minuteStamp(Date.parse(f.baseline_hour) + hour)} UTC. The threshold is ${rate(f.threshold)}.`],
    figures: [
      ["Balance of token 0", change(f.baseline_balance0, f.balance0, symbols[0])], ["Balance of token 1", change(f.baseline_balance1, f.balance1, symbols[1])],
      ["Value locked before", dollars(f.value_locked_usd)], ["Price", priced([f.price], symbols, powerFor(f.baseline_price))],
      ["Price before", priced([f.baseline_price], symbols)], ["Drop at that price", rate(f.drop_at_baseline_price)], readings(f),
    ],
  }),
  depeg: (f, symbols) => ({
    title: "Depeg",
    finding: ["The price is ", strong(`${rate(f.deviation)} off its peg`), `, and was off at the reading before. The threshold is ${rate(f.threshold)}.`],
    figures: [["Price", priced([f.price], symbols, 1)], ["Price before", priced([f.first_price], symbols, 1)], ["Value locked", dollars(f.value_locked_usd)], readings(f)],
  }),
  custom: ({ expression, ...fields }, _, { rule, category }) => ({
    title: `Custom ${category}`,
    finding: ["The rule ", strong(rule), " holds: ", h("code", {}, expression)],
    figures: named(fields),
  }),
};

/**
 * Lists figures under their own names.
 * @param {Figures} figures
 * @returns {Fact[]}
 */
function named(figures) {
  return Object.entries(figures).map(([name, value]) => {
    if (typeof value !== "number") return [name, isolated(String(value))];
    return [name, name.endsWith("_usd") && Math.abs(value) >= 1 ? dollars(value) : rounded(value)];
  });
}

/**
 * @param {Signal} signal
 * @returns {Description}
 */
export function describe(signal) {
  // A symbol may be empty or hold a slash, and then the pair does not say which token is which.
  const [first, second, ...more] = signal.pair.split("/");
  /** @type {Symbols} */
  const symbols = first && second && more.length === 0 ? [first, second] : ["token 0", "token 1"];
  // Another member of the group may run a newer version, with more kinds.
  return kinds[signal.kind]?.(signal.figures, symbols, signal) ?? { title: signal.kind, finding: [], figures: named(signal.figures) };
}
