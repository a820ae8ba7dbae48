// Pools, their hours and their backtests, as the API has them.
import { loadAll, loadNewest } from "../api.js";

/**
 * @typedef {object} Pool
 * @property {string} pool
 * @property {string} dex
 * @property {string} token0
 * @property {string} token1
 * @property {string} symbol0
 * @property {string} symbol1
 * @property {number | null} decimals0
 * @property {number | null} decimals1
 * @property {number} fee
 * @property {number} tick_spacing
 * @property {boolean} tracked
 * @property {string | null} hour
 * @property {number | null} price
 * @property {number | null} value_locked_usd
 */

/**
 * @typedef {object} Hour
 * @property {string} hour
 * @property {number} swap_count
 * @property {number} close_tick
 * @property {number} open_price
 * @property {number} close_price
 * @property {string} fee_growth0
 * @property {string} fee_growth1
 * @property {boolean} fee_exact
 * @property {number | null} fees_usd
 */

/** @typedef {{pool: string, hour: string, as_of: string, range_bps: number, fee_yield: number, loss: number, time_in_range: number, net_apr: number, fee_exact: boolean}} Metric */
/** @typedef {Pool & {best?: Metric}} Rated */
/** @typedef {{pools: Rated[], asOf?: string}} Market The time is the end of the last hour that has backtests. */

/**
 * Picks the range that a signal would suggest: the narrowest of the best, and none on estimated fees.
 * @param {Metric[]} metrics Of one pool and hour.
 */
export const bestOf = (metrics) => metrics.filter((m) => m.fee_exact).toSorted((a, b) => b.net_apr - a.net_apr || a.range_bps - b.range_bps).at(0);

/** Figures change when an hour is judged. In between, only the set of pools can. */
const marketLasts = 60_000;

/**
 * Returns a function that loads all pools with their best ranges. Most calls read just one row.
 * @returns {(signal: AbortSignal) => Promise<Market>}
 */
export function marketLoader() {
  /** @type {Market} */
  let market = { pools: [] };
  let read = 0;
  return async (signal) => {
    /** @type {Metric | undefined} */
    const newest = (await loadNewest("/v1/pools/metrics", { limit: 1 }, signal)).items[0];
    if (newest && newest.as_of === market.asOf && Date.now() - read < marketLasts) return market;
    /** @type {[Pool[], Metric[]]} */
    const [pools, rows] = await Promise.all([loadAll("/v1/pools", {}, signal), newest ? loadAll("/v1/pools/metrics", { hour: newest.hour }, signal) : []]);
    /** @type {Map<string, Metric[]>} */
    const metrics = new Map();
    for (const row of rows) metrics.set(row.pool, [...(metrics.get(row.pool) ?? []), row]);
    market = { asOf: newest?.as_of, pools: pools.map((pool) => ({ ...pool, best: bestOf(metrics.get(pool.pool) ?? []) })) };
    read = Date.now();
    return market;
  };
}

/** @typedef {{pool: Pool, hours: Hour[], metrics: Metric[]}} History The hours are in order, and the metrics of the last judged one. */

/** How far back a pool's charts can go. */
export const mostHours = 720;
const widths = 3;

/**
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<History | null>} Null if there is no such pool.
 */
export async function loadHistory(id, signal) {
  /** @type {(path: string, limit: number) => Promise<any[]>} */
  const newest = async (path, limit) => (await loadNewest(path, { pool: id, limit }, signal)).items;
  const [[pool], metrics] = await Promise.all([newest("/v1/pools", 1), newest("/v1/pools/metrics", widths)]);
  if (!pool) return null;
  // In this order, an hour that passes from its snapshot to the archive meanwhile is not missed.
  const rows = [...(await newest("/v1/pools/head-hours", mostHours)), ...(await newest("/v1/pools/hours", mostHours))];
  const hours = [...new Map(rows.map((row) => [row.hour, row])).values()].toSorted((a, b) => Date.parse(a.hour) - Date.parse(b.hour));
  return { pool, hours, metrics: metrics.toReversed() };
}
