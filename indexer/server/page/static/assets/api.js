// The REST API as the page reads it.
import { get } from "./lib/http.js";

/** @typedef {{type: string, status: string, reason: string, message: string}} Condition */
/** @typedef {{time: string, rounds: number, refused: number, answered: number, inconclusive: number, overshoot: number}} Probe */
/** @typedef {{name: string, ready: boolean, reason?: string, message?: string}} Peer */
/** @typedef {Peer & {probe?: Probe, audit?: {blocks: number, detectableLoss: string}}} Endpoint */
/** @typedef {Peer & {block?: number, delivered?: number}} Sink */
/** @typedef {{name: string, lastScannedBlock: number, lastProvenBlock: number, estimatedFinish?: string}} Progress */

/**
 * @typedef {object} Status
 * @property {Condition[]} [conditions]
 * @property {Endpoint[]} [endpoints]
 * @property {Sink[]} [sinks]
 * @property {Progress[]} [contracts]
 * @property {number} [headBlock]
 * @property {number} [indexedBlock]
 * @property {number} [confirmedBlock]
 * @property {number} [finalizedBlock]
 */

/** @typedef {{name: string, type: string, list?: boolean, abiType?: string, argument?: boolean}} Column */
/** @typedef {{view: string, path: string, contract: string, event: string, signature?: string, columns: Column[]}} EventView */
/** @typedef {{name: string, startBlock: number | null, endBlock: number | null}} Contract */
/** @typedef {{name: string, chainId: number, contracts: Contract[], events: EventView[], pools: boolean}} Catalog */

/**
 * @template Item
 * @typedef {{items: Item[], next: string | null, wholeThrough: number, indexedBlock: number, gap: {fromBlock: number, toBlock: number} | null}} Page
 */

/** @typedef {{block_number: number, block_time: string, block_hash: string, tx_index: number, log_index: number, tx_hash: string} & Record<string, unknown>} Row */
/** @typedef {{contract: string, from_block: number, to_block: number, level: "Proven" | "Anchored", provisional: boolean, doubted: boolean}} Cover */
/** @typedef {{id: number, kind: string, from_block: number, to_block: number, depth: number, logs_removed: number, logs_added: number, created_at: string}} Reorg */
/** @typedef {{items: {time: string, count: number, estimated: boolean}[], bucketSeconds: number, wholeThrough: number, indexedBlock: number}} Activity */

/** Without a limit, a connection that has gone silent would leave the last state standing. */
const statusTimeout = 10_000;

/** @type {(signal: AbortSignal) => Promise<Status>} */
export const loadStatus = (signal) => get("v1/status", {}, AbortSignal.any([signal, AbortSignal.timeout(statusTimeout)]));

/** @type {(signal: AbortSignal) => Promise<Catalog>} */
export const loadCatalog = (signal) => get("v1/catalog", {}, signal);

/**
 * Loads the newest rows of a list, whether or not history is whole.
 * @type {(path: string, parameters: import("./lib/http.js").Parameters, signal: AbortSignal) => Promise<Page<any>>}
 */
export const loadNewest = (path, parameters, signal) => get(`.${path}`, { ...parameters, order: "desc", gaps: "skip" }, signal);

/**
 * Loads every page of a list.
 * @param {string} path
 * @param {import("./lib/http.js").Parameters} parameters
 * @param {AbortSignal} signal
 */
export async function loadAll(path, parameters, signal) {
  const items = [];
  let cursor;
  do {
    /** @type {Page<any>} */
    const page = await get(`.${path}`, { ...parameters, limit: 1000, cursor }, signal);
    items.push(...page.items);
    cursor = page.next ?? undefined;
  } while (cursor);
  return items;
}

/**
 * Names an event as the feed and the chart take it.
 * @param {EventView} view
 */
export const nameOf = (view) => `${view.contract}/${view.event}`;

/**
 * Picks the event to show first: by name alone, that would be a token's approvals.
 * @param {EventView[]} views
 */
export const mainEvent = (views) => views.find((view) => view.event === "transfer" || view.event === "swap") ?? views.at(0);
