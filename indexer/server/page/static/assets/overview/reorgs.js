import { loadNewest } from "../api.js";
import { h, render } from "../lib/dom.js";
import { ago, counted, grouped, stamp } from "../lib/format.js";
import { poll } from "../lib/poll.js";
import { card, empty, loaded } from "../ui/card.js";
import { explained } from "../ui/tip.js";

const limit = 20;

/** @param {import("../main.js").Context} context */
export function reorgsCard({ signal }) {
  const body = h("div", { class: "capped" });
  poll({ load: (turn) => loadNewest("/v1/reorgs", { limit }, turn), show: (state) => render(body, loaded(state, draw)), every: 3000, signal });
  return card({ id: "reorgs", title: "Reorgs" }, body);
}

/** @param {import("../api.js").Page<import("../api.js").Reorg>} page */
function draw({ items, next }) {
  if (items.length === 0) return empty("No reorgs", "No stored block has been taken back or repaired.");
  return h("ul", { class: "list" },
    items.map((reorg) =>
      h("li", { "data-key": reorg.id },
        h("div", { class: "split" },
          h("h3", {}, reorg.depth === 1 ? `Block ${grouped(reorg.from_block)}` : `Blocks ${grouped(reorg.from_block)} – ${grouped(reorg.to_block)}`),
          h("span", { class: "muted small", ...explained(`${stamp(reorg.created_at)} UTC`) }, ago(reorg.created_at)),
        ),
        h("p", { class: "muted small" },
          `${reorg.kind[0].toUpperCase()}${reorg.kind.slice(1)} of ${counted(reorg.depth, "block")} · ${counted(reorg.logs_removed, "log")} removed`,
          reorg.logs_added > 0 && `, ${grouped(reorg.logs_added)} added`,
        ),
      ),
    ),
    next && h("li", { class: "muted small" }, "Earlier ones are at /v1/reorgs."),
  );
}
