import { counted, sentence } from "./lib/format.js";

/** @typedef {{tone: import("./ui/card.js").Tone, label: string, explanation: string, urgent: boolean}} State */

/** The reasons for not being synced that pass by themselves. */
const starting = new Set(["Starting", "Connecting", "Probing"]);

/** @type {(tone: State["tone"], label: string, ...parts: string[]) => State} */
const state = (tone, label, ...parts) => ({ tone, label, explanation: parts.join(" ").trim(), urgent: tone === "bad" });

/**
 * Sums up the conditions in a word, and says what that means for the rows.
 * @param {import("./lib/poll.js").Loaded<import("./api.js").Status>} loaded
 * @returns {State}
 */
export function syncState({ value: status, error }) {
  if (error) return state("bad", "Offline", sentence(error), "What is shown may be out of date. The page keeps trying.");
  if (!status) return state("quiet", "Connecting", "Waiting for the indexer's status.");

  /** @param {string} type */
  const condition = (type) => {
    const found = status.conditions?.find((c) => c.type === type);
    const reason = found?.reason ?? "Starting";
    return { holds: found?.status === "True", reason, detail: found?.message ? `${reason}: ${sentence(found.message)}` : "" };
  };
  const [stalled, synced, backfilled] = ["Stalled", "Synced", "Backfilled"].map(condition);

  if (stalled.holds) return state("bad", "Stalled", "Someone must act.", stalled.detail);
  if (synced.holds && backfilled.holds) {
    return state("good", "Synced", "The indexer is within a minute of the chain's tip, less its head depth, and all history is stored and checked.");
  }
  if (synced.holds) {
    const meaning = "New blocks are followed while history is loaded and checked. A contract's rows are whole only up to the block that its coverage names.";
    return state(backfilled.reason === "Loading" ? "busy" : "warn", "Backfilling", meaning, backfilled.detail);
  }
  if (synced.reason === "Standby") return state("quiet", "Standby", "Another process writes these rows. This one serves them, and takes over if that one stops.");
  if (starting.has(synced.reason) || status.endpoints?.every((endpoint) => endpoint.reason === "Probing")) {
    return state("quiet", "Starting", "Nothing is stored until the database is open and an endpoint has passed its probe.");
  }
  if (synced.reason === "CatchingUp") {
    const behind = Math.max(0, (status.headBlock ?? 0) - (status.indexedBlock ?? 0));
    return state("busy", "Catching up", `The indexer is ${counted(behind, "block")} behind the chain's tip, so the newest events are not here yet.`);
  }
  return state("bad", "Not syncing", "The indexer cannot follow the chain, and keeps trying.", synced.detail);
}
