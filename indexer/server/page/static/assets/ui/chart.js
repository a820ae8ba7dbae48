import { h, render, svg } from "../lib/dom.js";
import { stamp } from "../lib/format.js";

/** @typedef {{time: number, value: number}} Point The time is in milliseconds. */
/** @typedef {{x: (time: number) => number, y: (value: number) => number}} Scale */

/**
 * @typedef {object} Plot
 * @property {string} label
 * @property {Point[]} points In order, at least one. Each stands for the step that begins at its time.
 * @property {number} step In milliseconds.
 * @property {(plot: Plot, scale: Scale) => SVGElement[]} marks Draws the points, and whatever goes with them.
 * @property {(point: Point) => [string, string]} describe Gives a point's value and time in words.
 * @property {[number, number]} [range] The values that the axis must span; by default, 0 and all of the points.
 * @property {number} [resolution] The least distance between the axis's lines.
 * @property {(value: number) => string} [spell] Labels those lines.
 */

const height = 168;
const margins = { top: 10, right: 2, bottom: 24, left: 42 };
const digitWidth = 7;
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 6 });

/** A chart over time that fits its width. The pointer or the arrow keys pick a point to read. */
export function timeChart() {
  /** @type {Plot | undefined} */
  let plot;
  /** @type {number | undefined} */
  let picked;
  const inset = { ...margins };
  const element = h("div", { class: "chart", tabindex: 0, role: "group" });

  const draw = () => {
    element.hidden = !plot;
    const width = element.clientWidth;
    if (!plot || width === 0) return;
    const { points, step, label, spell = compact.format } = plot;
    const [start, end] = [points[0].time, points[points.length - 1].time + step];
    const levels = valueTicks(plot.range ?? [0, Math.max(...points.map((point) => point.value))], plot.resolution ?? 0);
    inset.left = Math.max(margins.left, ...levels.map((level) => 12 + digitWidth * spell(level).length));
    /** @type {Scale} */
    const scale = {
      x: linear(start, end, inset.left, width - inset.right),
      y: linear(levels[0], levels[levels.length - 1], height - inset.bottom, inset.top),
    };
    const point = picked === undefined ? undefined : points[picked];
    element.ariaLabel = label;
    render(element,
      svg("svg", { width, height, "aria-hidden": "true" },
        svg("g", { class: "axis" }, levels.flatMap((level) => [
          svg("line", { x1: inset.left, x2: width, y1: Math.round(scale.y(level)) + 0.5, y2: Math.round(scale.y(level)) + 0.5 }),
          svg("text", { x: inset.left - 10, y: scale.y(level) + 4, "text-anchor": "end" }, spell(level)),
        ])),
        svg("g", { class: "axis" }, timeTicks(start, end, width / 72).filter(({ time }) => scale.x(time) < width - 28).map(({ time, text }) =>
          svg("text", { x: scale.x(time), y: height - 5, "text-anchor": "middle" }, text),
        )),
        svg("g", {}, point && svg("rect", {
          class: "picked", x: scale.x(point.time), width: scale.x(start + step) - inset.left, y: inset.top, height: height - inset.top - inset.bottom,
        })),
        svg("g", { class: "marks" }, plot.marks(plot, scale)),
      ),
      h("output", { class: point && scale.x(point.time) > width / 2 ? "readout left" : "readout" }, point && plot.describe(point).map((line) => h("span", {}, line))),
    );
  };

  /** @param {number} [index] */
  const pick = (index) => {
    picked = plot && index !== undefined ? Math.max(0, Math.min(index, plot.points.length - 1)) : undefined;
    draw();
  };
  element.addEventListener("pointermove", (event) => {
    const share = (event.clientX - element.getBoundingClientRect().left - inset.left) / (element.clientWidth - inset.left - inset.right);
    if (!plot) return;
    const { points, step } = plot;
    const time = points[0].time + share * (points[points.length - 1].time + step - points[0].time);
    pick(points.findLastIndex((point) => point.time <= time));
  });
  element.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!move) return;
    event.preventDefault();
    pick((picked ?? 0) + move);
  });
  element.addEventListener("focus", () => pick(picked ?? Infinity));
  for (const type of ["pointerleave", "blur"]) element.addEventListener(type, () => pick());
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(element);

  return {
    element,
    /** @param {Plot} [next] Without one, the chart is hidden. */
    show(next) {
      plot = next;
      draw();
    },
  };
}

/**
 * Marks each point with a bar. One that is not zero is never too low to see.
 * @param {Plot} plot
 * @param {Scale} scale
 */
export function bars({ points, step }, { x, y }) {
  const slot = x(step) - x(0);
  const gap = Math.min(3, slot / 4);
  return points.filter((point) => point.value > 0).map((point) => {
    const tall = Math.max(1.5, y(0) - y(point.value));
    return svg("rect", { x: x(point.time) + gap / 2, y: y(0) - tall, width: Math.max(0.5, slot - gap), height: tall, rx: Math.min(2, slot / 4) });
  });
}

/**
 * Shades the plot between two times and two values.
 * @param {Scale} scale
 * @param {[number, number]} times
 * @param {[number, number]} [values] By default, all.
 */
export function area({ x, y }, [start, end], values) {
  const [bottom, top] = values?.map(y) ?? [height - margins.bottom, margins.top];
  return svg("rect", { x: x(start), y: top, width: x(end) - x(start), height: Math.max(1, bottom - top) });
}

/**
 * Maps the span from a to b onto the one from c to d.
 * @type {(a: number, b: number, c: number, d: number) => (value: number) => number}
 */
const linear = (a, b, c, d) => (value) => c + ((value - a) * (d - c)) / (b - a);

/**
 * Returns a few round values that enclose a range.
 * @param {[number, number]} range
 * @param {number} resolution
 */
function valueTicks([low, high], resolution) {
  const rough = Math.max((high - low) / 4, resolution) || 1;
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  const step = magnitude * ([1, 2, 5].find((factor) => factor * magnitude >= rough) ?? 10);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(2, Math.ceil(high / step) - first + 1) }, (_, i) => (first + i) * step);
}

const [minute, hour, day] = [60, 3600, 86_400];
const timeSteps = [1, 5, 15, 30, minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day];
const monthAndDay = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric", timeZone: "UTC" });

/**
 * Returns at most so many round times between two, each with its label.
 * @param {number} start
 * @param {number} end
 * @param {number} most
 */
function timeTicks(start, end, most) {
  const rough = (end - start) / 1000 / most;
  const seconds = timeSteps.find((step) => step >= rough) ?? Math.ceil(rough / (7 * day)) * 7 * day;
  /** @param {number} time */
  const label = (time) => {
    if (end - start > 300 * day * 1000) return stamp(time).slice(0, 10);
    return time % (day * 1000) === 0 ? monthAndDay.format(time) : stamp(time).slice(11, seconds < minute ? 19 : 16);
  };
  const ticks = [];
  for (let time = Math.ceil(start / seconds / 1000) * seconds * 1000; time < end; time += seconds * 1000) ticks.push({ time, text: label(time) });
  return ticks;
}
