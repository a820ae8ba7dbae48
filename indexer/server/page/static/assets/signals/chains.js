import { h, render } from "../lib/dom.js";
import { duration, minuteStamp } from "../lib/format.js";
import { get } from "../lib/http.js";
import { poll } from "../lib/poll.js";
import { badge, card, empty, loaded } from "../ui/card.js";

/** @typedef {{chain: number, resource: string, state: "Synced" | "Delayed", lag_seconds: number | null, archived_until: string | null, judged_until: string | null}} Chain */

/** @param {import("../main.js").Context} context */
export function chainsCard({ signal }) {
  const body = h("div");
  /** @param {import("../lib/poll.js").Loaded<{items: Chain[]}>} state */
  const show = (state) => render(body, loaded(state, ({ items }) => {
    if (items.length === 0) return empty("No chain sends signals", "They are switched on by spec.signals.");
    return h("ul", {}, items.map((chain) => drawChain(chain, state.error !== undefined)));
  }));
  poll({ load: (turn) => get("v1/signals/chains", {}, AbortSignal.any([turn, AbortSignal.timeout(10_000)])), show, every: 2000, signal });
  return card({ id: "chains", title: "Chains" }, body);
}

/**
 * @param {Chain} chain
 * @param {boolean} old Whether the last request failed, so that the state may have changed unseen.
 */
function drawChain(chain, old) {
  return h("li", { "data-key": `${chain.chain}/${chain.resource}` },
    h("div", { class: "controls" },
      h("h3", {}, chain.resource),
      h("span", { class: "muted" }, `chain ${chain.chain}`),
      old ? badge("quiet", "Unknown", "The indexer has not answered.") : badge(chain.state === "Synced" ? "good" : "warn", chain.state, explain(chain)),
    ),
    h("p", { class: "muted small" }, chain.judged_until ? `Judged up to ${minuteStamp(chain.judged_until)} UTC` : "No hour is judged yet"),
  );
}

/** @param {Chain} chain */
function explain({ state, lag_seconds: lag, archived_until: archived }) {
  if (lag === null || !archived) return "The archive has no hour yet. No signal is sent until it has caught up.";
  const reach = `The archive reaches ${minuteStamp(archived)} UTC, and the next hour ${lag > 0 ? `ended ${duration(lag)} ago` : "has not ended"}.`;
  if (state === "Synced") return `${reach}\nIt takes only final blocks, so a wait of up to 45 minutes is normal. Signals do not wait for it: they come from the chain's head.`;
  return `${reach}\nThat is over 45 minutes, which is longer than finality should take. Signals stop once the archive is 2 hours behind.`;
}
