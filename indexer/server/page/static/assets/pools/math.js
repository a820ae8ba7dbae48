// The two formulas of docs/signals.md whose results no view has for every hour. The page's test holds them to the signals' own figures.

import { bestOf } from "./data.js";

/** @import {History, Hour, Pool} from "./data.js" */

const maxTick = 887_272;

/** @param {Pool} pool */
const priceScale = (pool) => 10 ** ((pool.decimals0 ?? 0) - (pool.decimals1 ?? 0));

/**
 * What a position over the full range earned in an hour, as a share of its closing value.
 * @param {Pool} pool
 * @param {Hour} hour
 */
export function feeYield(pool, hour) {
  const ratio = hour.close_price / priceScale(pool);
  return (Number(hour.fee_growth0) * ratio + Number(hour.fee_growth1)) / 2 ** 128 / (2 * Math.sqrt(ratio));
}

/**
 * The position that a signal would suggest: the best width, around the newest close. It takes a backtest of that hour.
 * @param {History} history
 */
export function suggestion({ pool, hours, metrics }) {
  const [best, last] = [bestOf(metrics), hours.at(-1)];
  if (!best || best.hour !== last?.hour) return undefined;
  const [width, limit] = [best.range_bps / 10_000, Math.floor(maxTick / pool.tick_spacing)];
  /** @param {number} move */
  const steps = (move) => (last.close_tick + Math.log1p(move) / Math.log(1.0001)) / pool.tick_spacing;
  const ends = [Math.min(Math.max(Math.floor(steps(-width)), -limit), limit - 1), Math.max(Math.min(Math.ceil(steps(width)), limit), 1 - limit)];
  return { best, prices: ends.map((end) => 1.0001 ** (end * pool.tick_spacing) * priceScale(pool)) };
}
