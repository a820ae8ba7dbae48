import { h, render } from "../lib/dom.js";
import { dollars, minuteStamp } from "../lib/format.js";
import { poll } from "../lib/poll.js";
import { marketLoader } from "../pools/data.js";
import { backtestColumns, poolCell } from "../pools/words.js";
import { card, empty, loaded } from "../ui/card.js";
import { choice } from "../ui/choice.js";
import { table } from "../ui/table.js";

/** @import {Market, Metric, Pool} from "../pools/data.js" */
/** @typedef {{pool: Pool, best: Metric}} Row */

const shown = 8;
/** A thin pool can show any rate for next to nothing, so the list begins at the signals' default floor. */
const floors = [{ title: "From $100,000", least: 100_000 }, { title: "Any size", least: 0 }];

/** @type {import("../ui/table.js").Column<Row>[]} */
const columns = [
  { title: "Pool", cell: ({ pool }) => poolCell(pool) },
  ...backtestColumns((/** @type {Row} */ row) => row.best),
  { title: "Value locked", numeric: true, cell: ({ pool }) => dollars(pool.value_locked_usd) },
];

/** @param {import("../main.js").Context} context */
export function ratesCard({ catalog, signal }) {
  const [picker, body] = [h("div"), h("div", { class: "by-pool" })];
  let floor = floors[0];

  /** @param {Market} market */
  const draw = ({ pools, asOf }) => {
    if (!asOf) return empty("No rates yet", "A pool's first rate takes 24 hours in a row.");
    const rows = pools.flatMap((pool) => (pool.best && (pool.value_locked_usd ?? 0) >= floor.least ? [{ pool, best: pool.best }] : []))
      .toSorted((a, b) => b.best.net_apr - a.best.net_apr).slice(0, shown);
    if (rows.length === 0) return empty("No pool qualifies", `It takes 24 hours of exact fees${floor.least ? `, and ${dollars(floor.least)} locked` : ""}.`);
    return [
      h("p", { class: "summary muted small" }, `Fees less the loss against holding, for each pool's best range on chain ${catalog.state.value?.chainId}, in the 24 hours to ${minuteStamp(asOf)} UTC`),
      table({ label: "Best rates", columns, rows, attributes: ({ pool }) => ({ "data-key": pool.pool }) }),
    ];
  };
  /** @param {import("../lib/poll.js").Loaded<Market>} state */
  const show = (state) => {
    /** @param {typeof floor} next */
    const choose = (next) => {
      floor = next;
      show(state);
    };
    render(picker, choice({ label: "Value locked", options: floors, chosen: floor, choose }));
    render(body, loaded(state, draw));
  };
  poll({ load: marketLoader(), show, every: 5000, signal });
  return card({ id: "rates", title: "Best rates", aside: picker }, body);
}
