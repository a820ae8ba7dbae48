import { loadNewest, nameOf } from "../api.js";
import { h, render } from "../lib/dom.js";
import { counted, duration, stamp } from "../lib/format.js";
import { get } from "../lib/http.js";
import { poll, turns } from "../lib/poll.js";
import { card, empty, loaded } from "../ui/card.js";
import { bars, timeChart } from "../ui/chart.js";
import { choice } from "../ui/choice.js";

/** @typedef {{title: string, buckets: number, seconds?: number}} Span The seconds are those of one bucket. */
/** @import {Activity} from "../api.js" */

/** @type {Span[]} */
const spans = [
  { title: "1h", buckets: 60, seconds: 60 },
  { title: "24h", buckets: 48, seconds: 1800 },
  { title: "30d", buckets: 60, seconds: 43_200 },
  { title: "All", buckets: 60 },
];

/**
 * Loads a span that ends with the newest stored block, in buckets that begin at round times.
 * @param {Span} span
 * @param {string} event All, if empty.
 * @param {AbortSignal} signal
 * @returns {Promise<Activity>}
 */
async function load({ buckets, seconds }, event, signal) {
  const newest = seconds && (await loadNewest("/v1/blocks", { limit: 1 }, signal)).items[0];
  if (!newest) return get("v1/activity", { event, buckets }, signal);
  const end = (Math.floor(Date.parse(newest.timestamp) / 1000 / seconds) + 1) * seconds;
  return get("v1/activity", { event, buckets, fromTime: Math.max(0, end - buckets * seconds), toTime: end - 1 }, signal);
}

/** @param {import("../main.js").Context} context */
export function activityCard({ catalog, signal }) {
  const [chart, picker, note] = [timeChart(), h("div"), h("div")];
  const nextTurn = turns(signal);
  let span = spans[spans.length - 1];
  const subject = h("select", { "aria-label": "Event to count", onchange: () => choose(span) });
  catalog.watch(({ value }) => {
    const chosen = subject.value;
    render(subject, h("option", { value: "" }, "All events"), value?.events.map((view) => h("option", { "data-key": nameOf(view) }, nameOf(view))));
    if (subject.value !== chosen) queueMicrotask(() => choose(span)); // an edit has removed that event
  }, signal);

  /** @param {import("../lib/poll.js").Loaded<Activity>} state */
  const show = (state) => {
    render(note, loaded(state, (activity) => (activity.items.length > 0 ? summary(activity) : empty("No events yet", "They are counted here as they are stored."))));
    chart.show(state.value?.items.length ? plot(state.value) : undefined);
  };
  /** @param {Span} next */
  const choose = (next) => {
    span = next;
    render(picker, choice({ label: "Span", options: spans, chosen: span, choose }));
    poll({ load: (turn) => load(span, subject.value, turn), show, every: 5000, signal: nextTurn() });
  };
  choose(span);
  return card({ id: "activity", title: "Events over time", aside: h("div", { class: "controls" }, subject, picker) }, note, chart.element);
}

/**
 * @param {number} count
 * @param {boolean} estimated
 */
const events = (count, estimated) => `${estimated ? "About " : ""}${counted(count, "event")}`;

/** @param {Activity} activity */
function summary({ items, bucketSeconds, wholeThrough, indexedBlock }) {
  const total = items.reduce((sum, bucket) => sum + bucket.count, 0);
  const estimated = items.some((bucket) => bucket.estimated);
  return h("p", { class: "summary muted small" },
    h("strong", {}, events(estimated ? Number(total.toPrecision(2)) : total, estimated)),
    ` in ${duration(items.length * bucketSeconds)}, UTC`,
    wholeThrough < indexedBlock && h("span", { class: "warn" }, " · history is still loading"),
  );
}

/**
 * @param {Activity} activity
 * @returns {import("../ui/chart.js").Plot}
 */
function plot({ items, bucketSeconds }) {
  const points = items.map(({ time, count }) => ({ time: Date.parse(time), value: count }));
  const step = 1000 * bucketSeconds;
  return {
    label: "Events over time", points, step, resolution: 1, marks: bars,
    describe: (point) => [events(point.value, items[points.indexOf(point)].estimated), `${stamp(point.time)} to ${stamp(point.time + step)}`],
  };
}
