import { h, render } from "../lib/dom.js";
import { counted, dollars, minuteStamp } from "../lib/format.js";
import { poll } from "../lib/poll.js";
import { remember, route } from "../lib/route.js";
import { card, empty, loaded } from "../ui/card.js";
import { pager } from "../ui/pager.js";
import { table } from "../ui/table.js";
import { marketLoader } from "./data.js";
import { poolCell, priced, signedRate, symbolsOf, untracked, width } from "./words.js";

/** @import {Market, Rated} from "./data.js" */

const pageSize = 20;

/** @type {import("../ui/table.js").Column<Rated>[]} */
const columns = [
  { title: "Pool", cell: (pool) => [...poolCell(pool), " ", untracked(pool)] },
  { title: "Price", numeric: true, cell: (pool) => (pool.price === null ? "unknown" : priced([pool.price], symbolsOf(pool))) },
  { title: "Value locked", numeric: true, cell: (pool) => dollars(pool.value_locked_usd) },
  { title: "Best range", numeric: true, cell: ({ best }) => (best ? width(best.range_bps) : "–") },
  { title: "Net annual rate", numeric: true, cell: ({ best }) => (best ? signedRate(best.net_apr) : "–") },
];

/** @type {(pool: Rated, words: string[]) => boolean} */
function matches(pool, words) {
  const [names, ids] = [`${pool.symbol0}/${pool.symbol1} ${pool.dex}`.toLowerCase(), [pool.pool, pool.token0, pool.token1]];
  return words.every((word) => names.includes(word) || (word.startsWith("0x") && ids.some((id) => id.startsWith(word))));
}

/** @param {import("../main.js").Context} context */
export function listCard({ signal }) {
  const body = h("div", { class: "by-pool" });
  /** @type {import("../lib/poll.js").Loaded<Market>} */
  let state = {};
  let page = 1;
  /** @param {number} next */
  const turn = (next) => {
    page = next;
    render(body, loaded(state, draw));
  };
  const oninput = () => {
    remember({ q: search.value });
    turn(1);
  };
  const search = h("input", { type: "search", "aria-label": "Search the pools", placeholder: "Symbol, DEX or address", value: route().parameters.get("q") ?? "", oninput });

  /** @param {Market} market */
  const draw = ({ pools, asOf }) => {
    if (pools.length === 0) return empty("No pools yet", "A listed pool appears once it is found, and any other once it holds the floor on value locked.");
    const words = search.value.toLowerCase().split(/\s+/);
    const found = pools.filter((pool) => matches(pool, words))
      .toSorted((a, b) => Number(b.tracked) - Number(a.tracked) || (b.value_locked_usd ?? -1) - (a.value_locked_usd ?? -1));
    if (found.length === 0) return empty("No pool matches");
    const pages = Math.ceil(found.length / pageSize);
    page = Math.min(page, pages);
    return [
      table({ label: "Pools", columns, rows: found.slice((page - 1) * pageSize, page * pageSize), attributes: (pool) => ({ "data-key": pool.pool }) }),
      h("footer", {},
        h("span", { class: "muted small" }, counted(found.length, "pool"), asOf && ` · rates are of the 24 hours to ${minuteStamp(asOf)} UTC, and need exact fees`),
        pages > 1 && h("div", { class: "controls" }, pager(page, ["Previous", page > 1, () => turn(page - 1)], ["Next", page < pages, () => turn(page + 1)])),
      ),
    ];
  };
  /** @param {typeof state} next */
  const show = (next) => {
    state = next;
    turn(page);
  };
  poll({ load: marketLoader(), show, every: 15_000, signal });
  return card({ id: "pools", title: "Pools", aside: search }, body);
}
