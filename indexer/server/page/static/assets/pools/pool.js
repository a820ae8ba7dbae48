import { h, render } from "../lib/dom.js";
import { dollars, minuteStamp } from "../lib/format.js";
import { poll } from "../lib/poll.js";
import { signalsCard } from "../signals/list.js";
import { card, empty, loaded } from "../ui/card.js";
import { choice } from "../ui/choice.js";
import { facts } from "../ui/facts.js";
import { table } from "../ui/table.js";
import { feesCard, priceCard } from "./charts.js";
import { loadHistory, mostHours } from "./data.js";
import { backtestColumns, isolated, pair, symbolsOf, untracked, venue } from "./words.js";

/** @import {History, Metric} from "./data.js" */

const hour = 3_600_000;
const spans = [{ title: "24h", hours: 24 }, { title: "7d", hours: 168 }, { title: "30d", hours: mostHours }];

/**
 * Fills an element with one pool.
 * @param {HTMLElement} root
 * @param {string} id
 * @param {import("../main.js").Context} context
 */
export function mountPool(root, id, context) {
  const [head, ranges, charts] = [h("section", { id: "pool", class: "card notice" }), h("div"), [priceCard(), feesCard()]];
  const details = h("div", { class: "stack", hidden: true });
  let span = spans[1];

  /** @param {import("../lib/poll.js").Loaded<History | null>} state */
  const show = (state) => {
    /** @param {typeof span} next */
    const choose = (next) => {
      span = next;
      show(state);
    };
    const picker = choice({ label: "Span", options: spans, chosen: span, choose });
    render(head, loaded(state, (history) => (history ? drawHead(history, picker) : empty("No such pool", "This resource has never tracked it."))));
    details.hidden = !state.value;
    if (!state.value) return;
    if (!details.hasChildNodes()) {
      details.append(h("div", { class: "halves" }, charts.map((chart) => chart.element)), card({ id: "ranges", title: "Ranges" }, ranges), signalsCard(context, state.value.pool.pool));
    }
    const { hours, metrics } = state.value;
    const shown = hours.filter((row) => Date.parse(hours[hours.length - 1].hour) - Date.parse(row.hour) < span.hours * hour);
    for (const chart of charts) chart.show({ ...state.value, hours: shown });
    render(ranges, drawRanges(metrics));
  };
  root.append(head, details);
  scrollTo(0, 0);
  poll({ load: (signal) => loadHistory(id, signal), show, every: 10_000, signal: context.signal });
}

/**
 * @param {History} history
 * @param {HTMLElement} picker
 */
function drawHead({ pool }, picker) {
  const symbols = symbolsOf(pool);
  return [
    h("div", { class: "split" },
      h("div", {},
        h("h2", {}, pair(symbols)),
        h("p", { class: "muted small" }, venue(pool), ` · ${dollars(pool.value_locked_usd)} locked`, pool.hour && ` at ${minuteStamp(Date.parse(pool.hour) + hour)} UTC `,
          untracked(pool),
        ),
      ),
      picker,
    ),
    facts([
      ["Pool", h("span", { class: "mono" }, pool.pool)],
      [["Token 0, ", isolated(symbols[0])], h("span", { class: "mono" }, pool.token0)],
      [["Token 1, ", isolated(symbols[1])], h("span", { class: "mono" }, pool.token1)],
    ]),
  ];
}

/** @param {Metric[]} metrics */
function drawRanges(metrics) {
  if (metrics.length === 0) return empty("No backtest yet", "It takes 24 hours in a row.");
  const [net, range, ...rest] = backtestColumns((/** @type {Metric} */ metric) => metric);
  return [
    h("p", { class: "summary muted small" },
      `What a small position netted against holding, in the 24 hours to ${minuteStamp(metrics[0].as_of)} UTC`,
      !metrics[0].fee_exact && h("span", { class: "warn" }, " · on estimated fees"),
    ),
    table({ label: "Ranges", columns: [{ ...range, numeric: false }, ...rest, net], rows: metrics }),
  ];
}
