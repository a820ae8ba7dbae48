import { h, render, svg } from "../lib/dom.js";
import { counted, dollars, minuteStamp, rate, rounded, stamp } from "../lib/format.js";
import { card, empty } from "../ui/card.js";
import { area, bars, timeChart } from "../ui/chart.js";
import { choice } from "../ui/choice.js";
import { explained } from "../ui/tip.js";
import { feeYield, suggestion } from "./math.js";
import { powerFor, priced, raised, symbolsOf, width } from "./words.js";

/** @import {History, Hour} from "./data.js" */
/** @import {Plot} from "../ui/chart.js" */
/** @import {Child} from "../lib/dom.js" */

const step = 3_600_000;

/** @param {number} time */
const hourOf = (time) => `${minuteStamp(time)} to ${stamp(time + step).slice(11, 16)}`;

/** @type {(name: string, title: string, meaning: string) => HTMLElement} */
const key = (name, title, meaning) => h("span", { class: `key ${name}`, ...explained(meaning) }, title);

/**
 * A card with a chart of a pool's hours, which can be seen in several ways.
 * @template {{title: string}} Way
 * @param {{id: string, title: string}} head
 * @param {Way[]} ways
 * @param {(history: History, way: Way) => {summary: Child[], keys: Child[], plot?: Plot}} describe Gets at least one hour.
 */
function chartCard(head, ways, describe) {
  const [chart, picker, above, below] = [timeChart(), h("div"), h("div"), h("div")];
  let chosen = ways[0];
  /** @param {History} history */
  const show = (history) => {
    /** @param {Way} way */
    const choose = (way) => {
      chosen = way;
      show(history);
    };
    const view = history.hours.length > 0 ? describe(history, chosen) : undefined;
    render(picker, choice({ label: head.title, options: ways, chosen, choose }));
    render(above, view ? h("p", { class: "summary muted small" }, view.summary) : empty("No hours yet", "The first comes when an hour has ended."));
    render(below, view?.plot && h("div", { class: "legend" }, view.keys));
    chart.show(view?.plot);
  };
  return { show, element: card({ ...head, aside: picker }, above, chart.element, below) };
}

const directions = [{ title: "Usual", sign: 1 }, { title: "Inverted", sign: -1 }];

export const priceCard = () => chartCard({ id: "price", title: "Price" }, directions, (history, { sign }) => {
  const { hours } = history;
  const close = hours[hours.length - 1].close_price;
  const power = sign * powerFor(close);
  const points = hours.map((hour) => ({ time: Date.parse(hour.hour), open: hour.open_price ** power, value: hour.close_price ** power }));
  const last = points[points.length - 1];
  const suggested = suggestion(history);
  const ends = raised(suggested?.prices ?? [], power);
  const all = [...points.flatMap(({ open, value }) => [open, value]), ...ends];

  /** @type {Plot["marks"]} */
  const marks = (_, scale) => {
    const { x, y } = scale;
    const line = points.map(({ time, open, value }, i) => `${points[i - 1]?.time === time - step ? "" : `M${x(time)} ${y(open)}`}L${x(time + step)} ${y(value)}`);
    return [
      svg("g", { class: "suggested" }, suggested && area(scale, [points[0].time, last.time + step], [ends[0], ends[1]])),
      svg("path", { class: "close", d: line.join("") }),
    ];
  };
  return {
    summary: [
      h("strong", {}, priced([close], symbolsOf(history.pool), power)),
      suggested ? ` · suggested range ${ends.map((end) => rounded(end)).join(" – ")} (${width(suggested.best.range_bps)})` : " · a suggested range takes 24 exact hours, up to the last",
    ],
    keys: [
      key("close", "Hourly close", "The pool's price after each hour's last block. Times are UTC."),
      suggested && key("suggested", "Suggested range", "The width that netted most in the last 24 hours, around the last close."),
    ],
    plot: {
      label: "Price by the hour", points, step, marks, range: [Math.min(...all), Math.max(...all)], resolution: last.value / 10_000, spell: rounded,
      describe: ({ time, value }) => [rounded(value), `at ${minuteStamp(time + step)}`],
    },
  };
});

/** @type {{title: string, of: (history: History, hour: Hour) => number | null, spell: (value: number) => string, meaning: string}[]} */
const measures = [
  { title: "Dollars", of: (_, hour) => hour.fees_usd, spell: dollars, meaning: "paid by swaps to all providers" },
  { title: "Yield", of: ({ pool }, hour) => feeYield(pool, hour), spell: rate, meaning: "earned by a position over the full range" },
];

export const feesCard = () => chartCard({ id: "fees", title: "Fees" }, measures, (history, { of, spell, meaning }) => {
  const values = history.hours.map((hour) => of(history, hour));
  const points = history.hours.map((hour, i) => ({ time: Date.parse(hour.hour), value: values[i] ?? 0 }));
  const [exact, estimated] = [true, false].map((wanted) => points.filter((_, i) => history.hours[i].fee_exact === wanted));
  const unknown = values.filter((value) => value === null).length;
  if (unknown === values.length) return { summary: ["These hours have no dollar prices. Their yield needs none."], keys: [] };
  return {
    summary: [
      h("strong", {}, spell(points.reduce((sum, point) => sum + point.value, 0))),
      ` in ${counted(points.length, "hour")}, ${meaning}`,
      estimated.length > 0 && h("span", { class: "warn" }, ` · ${estimated.length}\u00a0estimated`),
      unknown > 0 && h("span", { class: "warn" }, ` · ${unknown} without dollar prices`),
    ],
    keys: [
      key("exact", "Exact", "The pool's own fee counters were read at both ends of the hour."),
      key("estimated", "Estimated", "The yield is worked out from the swaps, since the pool's state could not be read or did not match them. Such an hour feeds no signal."),
    ],
    plot: {
      label: "Fees by the hour", points, step, spell, resolution: spell === dollars ? 0.01 : 1e-8,
      marks: (plot, scale) => [
        svg("g", { class: "exact" }, bars({ ...plot, points: exact }, scale)),
        svg("g", { class: "estimated shade" }, estimated.map(({ time }) => area(scale, [time, time + step]))),
        svg("g", { class: "estimated" }, bars({ ...plot, points: estimated }, scale)),
      ],
      describe: (point) => {
        const i = points.indexOf(point);
        const { fee_exact, swap_count } = history.hours[i];
        return [`${values[i] === null ? "Unknown" : spell(point.value)}${fee_exact ? "" : ", estimated"} · ${counted(swap_count, "swap")}`, hourOf(point.time)];
      },
    },
  };
});
