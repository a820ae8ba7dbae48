import { loadNewest, nameOf } from "../api.js";
import { follow } from "../lib/feed.js";
import { Refusal } from "../lib/http.js";
import { poll, turns } from "../lib/poll.js";

/** @import {Page, Row} from "../api.js" */

const pageSize = 10;
/** How many of the rows that were shown last are watched for a retraction. */
const remembered = 20 * pageSize;

/** @param {Row} row */
export const idOf = (row) => `${row.block_hash}:${row.tx_index}:${row.log_index}`;

/** @type {(a: Row, b: Row) => number} */
const newestFirst = (a, b) => b.block_number - a.block_number || b.tx_index - a.tx_index || b.log_index - a.log_index;

/**
 * A page of one event's rows that keeps itself up to date. The rows always come from REST, so they cannot drift from
 * the view. The feed says when to read them again, and which ones were taken back.
 */
export class Listing {
  /** @type {import("../lib/poll.js").Loaded<Page<Row>>} */
  state = {};
  connected = false;
  paused = false;
  /** Whether the last move was back to the newest page, because the chain had changed under an older one. */
  restarted = false;

  /** @type {{cursor: string, after: Row}[]} The way from the newest page to this one. */
  #trail = [];
  /** @type {Map<string, Row>} */
  #shown = new Map();
  /** @type {Set<string>} */
  #retracted = new Set();
  #hurry = () => {};
  #read;
  #changed;
  #nextTurn;

  /**
   * @param {import("../api.js").EventView} view
   * @param {Record<string, string>} filter
   * @param {() => void} changed
   * @param {AbortSignal} signal
   */
  constructor(view, filter, changed, signal) {
    this.#read = (/** @type {AbortSignal} */ turn) => loadNewest(view.path, { ...filter, limit: pageSize, cursor: this.#trail.at(-1)?.cursor }, turn);
    this.#changed = changed;
    this.#nextTurn = turns(signal);
    queueMicrotask(() => this.#turn());
    void follow("v1/stream", { ...filter, events: nameOf(view), order: "commit" }, (message) => this.#receive(message), signal);
  }

  get page() {
    return this.#trail.length + 1;
  }

  /** The page's rows, and among them those that were taken back from it. */
  get rows() {
    const { items = [], next = null } = this.state.value ?? {};
    const [above, last] = [this.#trail.at(-1)?.after, next ? items.at(-1) : undefined];
    const gone = [...this.#shown.values()].filter((row) =>
      this.isRetracted(row) && (!above || newestFirst(above, row) < 0) && (!last || newestFirst(row, last) <= 0),
    );
    return [...new Map([...gone, ...items].map((row) => [idOf(row), row])).values()]
      .toSorted((a, b) => b.block_number - a.block_number || Number(this.isRetracted(a)) - Number(this.isRetracted(b)) || newestFirst(a, b));
  }

  /** @param {Row} row */
  isRetracted(row) {
    return this.#retracted.has(idOf(row));
  }

  /**
   * Returns the last that was read of a row, even if it has left the page.
   * @param {Row} row
   */
  latest(row) {
    return this.#shown.get(idOf(row)) ?? row;
  }

  older() {
    const { items, next } = this.state.value ?? {};
    if (!items || !next) return;
    this.#trail.push({ cursor: next, after: items[items.length - 1] });
    this.#turn();
  }

  newer() {
    if (this.#trail.pop()) this.#turn();
  }

  /** A paused listing takes no new rows, but still marks those that are taken back. */
  togglePause() {
    this.paused = !this.paused;
    this.#hurry();
    this.#changed();
  }

  #turn(restarted = false) {
    this.restarted = restarted;
    this.state = {};
    const signal = this.#nextTurn();
    /** @param {AbortSignal} turn */
    const load = async (turn) => {
      if (this.paused && this.state.value) return this.state.value;
      try {
        return await this.#read(turn);
      } catch (error) {
        if (error instanceof Refusal && [409, 410].includes(error.status) && this.#trail.splice(0).length > 0) this.#turn(true);
        throw error;
      }
    };
    this.#hurry = poll({ load, show: (state) => this.#show(state), every: 5000, signal });
  }

  /** @param {Listing["state"]} state */
  #show(state) {
    this.state = state;
    for (const row of state.value?.items ?? []) {
      this.#shown.delete(idOf(row));
      this.#shown.set(idOf(row), row);
    }
    for (const id of [...this.#shown.keys()].slice(0, -remembered)) this.#shown.delete(id);
    // Until now, any retraction could have been of a row that was on its way here.
    for (const id of this.#retracted) if (!this.#shown.has(id)) this.#retracted.delete(id);
    this.#changed();
  }

  /** @param {import("../lib/feed.js").Message} message */
  #receive({ type, data }) {
    const wasConnected = this.connected;
    this.connected = type !== "down" && type !== "error";
    if (type === "retract") this.#retracted.add(idOf(data));
    if (type === "add") this.#retracted.delete(idOf(data));
    if (type === "reset") {
      this.#retracted.clear();
      this.paused = false; // or it would go on showing rows that may have been taken back unheard
    }
    if (this.connected && type !== "progress") this.#hurry();
    if (this.connected !== wasConnected || (data && this.#shown.has(idOf(data)))) this.#changed();
  }
}
