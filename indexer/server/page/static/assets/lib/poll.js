import { explain } from "./http.js";

/**
 * The last value that was loaded, and why the last attempt failed if it did. It has neither at first.
 * @template T
 * @typedef {{value?: T, error?: string}} Loaded
 */

const retryAfter = 2000;
const leastPause = 400;
/** A load is followed by a pause this many times as long, so that a slow query does not keep the database busy. */
const restFactor = 4;

/**
 * Loads a value now and at an interval while the page can be seen, until the signal. It returns a function that
 * brings the next load forward.
 * @template T
 * @param {{load: (signal: AbortSignal) => Promise<T>, show: (state: Loaded<T>) => void, every: number, signal: AbortSignal}} options
 */
export function poll({ load, show, every, signal }) {
  let hurry = new AbortController();
  const run = async () => {
    /** @type {Loaded<T>} */
    let state = {};
    show(state);
    while (!signal.aborted) {
      const start = performance.now();
      hurry = new AbortController();
      try {
        state = { value: await load(signal) };
      } catch (error) {
        state = { value: state.value, error: explain(error) };
      }
      if (signal.aborted) return;
      show(state);
      await pause(Math.min(Math.max(leastPause, restFactor * (performance.now() - start)), 2 * every), signal);
      await pause((state.error ? retryAfter : every) - leastPause, AbortSignal.any([signal, hurry.signal]));
      await seen();
    }
  };
  void run();
  return () => hurry.abort();
}

/**
 * Waits, but no longer than until the signal.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function pause(milliseconds, signal) {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal.aborted ? 0 : milliseconds);
    signal.addEventListener("abort", end);
  });
}

/** Waits until the browser shows the page. */
export async function seen() {
  if (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
}

/**
 * Returns a function whose every call aborts the signal that the last one returned. So does the parent.
 * @param {AbortSignal} parent
 */
export function turns(parent) {
  let current = new AbortController();
  return () => {
    current.abort();
    current = new AbortController();
    return AbortSignal.any([parent, current.signal]);
  };
}

/**
 * A polled value that several parts of the page show.
 * @template T
 */
export class Shared extends EventTarget {
  /** @type {Loaded<T>} */
  state = {};

  /**
   * @param {(signal: AbortSignal) => Promise<T>} load
   * @param {number} every
   */
  constructor(load, every) {
    super();
    /** @param {Loaded<T>} state */
    const show = (state) => {
      this.state = state;
      this.dispatchEvent(new Event("change"));
    };
    this.hurry = poll({ load, show, every, signal: new AbortController().signal });
  }

  /**
   * Calls show now and after each load.
   * @param {(state: Loaded<T>) => void} show
   * @param {AbortSignal} [signal]
   */
  watch(show, signal) {
    this.addEventListener("change", () => show(this.state), { signal });
    show(this.state);
  }
}
