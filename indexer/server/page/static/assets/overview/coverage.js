import { loadAll, loadCatalog, loadStatus } from "../api.js";
import { h, render, svg } from "../lib/dom.js";
import { counted, duration, grouped, percent } from "../lib/format.js";
import { poll } from "../lib/poll.js";
import { card, empty, loaded } from "../ui/card.js";
import { explained } from "../ui/tip.js";

/** @import {Contract, Cover, Progress} from "../api.js" */
/** @typedef {keyof typeof levels} Level */
/** @typedef {{level: Level, from: number, to: number}} Run */

/** In the order of painting, so that a worse level is never hidden by a better one. */
const levels = {
  proven: "The logs come from receipts that hash to the block's receipts root, so none can be missing.",
  anchored: "Read by range with the range's last header, from an endpoint that is probed and audited. One stray lost log could go unseen.",
  provisional: "Read above the finalized block, and not yet shown to be final.",
  missing: "Not read yet.",
  doubted: "Served by an endpoint that was then found to lose logs. These blocks are being read again.",
};
const levelNames = /** @type {Level[]} */ (Object.keys(levels));

/**
 * Reads the heights first. They may then be behind the coverage but not ahead, which would look like missing blocks.
 * @param {AbortSignal} signal
 */
async function load(signal) {
  const [status, catalog] = await Promise.all([loadStatus(signal), loadCatalog(signal)]);
  /** @type {Cover[]} */
  const covers = await loadAll("/v1/coverage", { current: "true" }, signal);
  return catalog.contracts.map((contract) => ({
    name: contract.name,
    progress: status.contracts?.find((progress) => progress.name === contract.name),
    runs: runsOf(contract, status.indexedBlock ?? -1, covers.filter((cover) => cover.contract === contract.name)),
  }));
}

/**
 * Gives a level to each block that a contract should have by now.
 * @param {Contract} contract
 * @param {number} top
 * @param {Cover[]} covers In order.
 */
function runsOf({ startBlock, endBlock }, top, covers) {
  const end = Math.min(endBlock ?? top, top);
  let next = startBlock ?? Infinity;
  /** @type {Run[]} */
  const runs = [];
  /** @type {(level: Level, through: number) => void} */
  const extend = (level, through) => {
    const [last, to] = [runs.at(-1), Math.min(through, end)];
    if (to < next) return;
    if (last?.level === level) last.to = to;
    else runs.push({ level, from: next, to });
    next = to + 1;
  };
  for (const { from_block, to_block, level, provisional, doubted } of covers) {
    extend("missing", from_block - 1);
    extend(doubted ? "doubted" : provisional ? "provisional" : level === "Proven" ? "proven" : "anchored", to_block);
  }
  extend("missing", end);
  return runs;
}

/** @param {import("../main.js").Context} context */
export function coverageCard({ signal }) {
  const body = h("div", { class: "capped" });
  poll({
    load, every: 3000, signal,
    show: (state) => render(body, loaded(state, (contracts) => (contracts.length > 0 ? h("ul", {}, contracts.map(drawContract)) : empty("No contracts")))),
  });
  const legend = h("div", { class: "legend" }, levelNames.map((level) => h("span", { class: `key ${level}`, ...explained(levels[level]) }, level)));
  return card({ id: "coverage", title: "Coverage" }, body, legend);
}

/** @param {{name: string, progress?: Progress, runs: Run[]}} contract */
function drawContract({ name, progress, runs }) {
  const head = (/** @type {string} */ note) => h("div", { class: "split" }, h("h3", {}, name), h("span", { class: "muted small" }, note));
  if (runs.length === 0) return h("li", { "data-key": name }, head("waiting for its first block"));

  const [start, end] = [runs[0].from, runs[runs.length - 1].to];
  const total = end - start + 1;
  const shares = levelNames.map((level) => {
    const own = runs.filter((run) => run.level === level);
    return { level, own, blocks: own.reduce((sum, run) => sum + run.to - run.from + 1, 0) };
  }).filter(({ blocks }) => blocks > 0);
  const lacking = shares.reduce((sum, { level, blocks }) => sum + (level === "missing" || level === "doubted" ? blocks : 0), 0);
  const scanned = progress?.lastScannedBlock ?? -1;
  const whole = scanned >= start ? `whole to ${grouped(scanned)}` : "not whole yet";
  const unchecked = lacking === 0 && runs.some((run) => run.level === "anchored" && run.to > scanned);
  const left = progress?.estimatedFinish && `${duration((Date.parse(progress.estimatedFinish) - Date.now()) / 1000)} left`;
  const account = [`Blocks ${grouped(start)} to ${grouped(end)}`, ...shares.map(({ level, blocks }) => `${counted(blocks, "block")} ${level}`)].join("\n");

  // The outline keeps a run of a few blocks among millions in sight.
  const paths = shares.map(({ level, own }) =>
    svg("path", { class: level, d: own.map(({ from, to }) => `M${(from - start) / total} 0H${(to + 1 - start) / total}V1H${(from - start) / total}Z`).join("") }),
  );
  return h("li", { "data-key": name },
    head([lacking > 0 && percent(total - lacking, total), lacking > 0 && left, unchecked && "being checked", whole].filter(Boolean).join(" · ")),
    h("div", { class: "bar", role: "img", "aria-label": `Coverage of ${name}`, ...explained(account) }, svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, paths)),
  );
}
