import { h } from "../lib/dom.js";
import { counted, minuteStamp, rate, shortHex } from "../lib/format.js";
import { addressOf, isolated, signedRate } from "../pools/words.js";
import { badge } from "../ui/card.js";
import { facts } from "../ui/facts.js";
import { explained } from "../ui/tip.js";
import { describe } from "./kinds.js";

/** @import {Signal} from "./kinds.js" */

/** @type {Record<string, string>} */
const sources = { head: "Judged on a snapshot, as the hour ended.", archive: "Judged on final blocks.", live: "Judged between two hours, at the chain's head." };

/**
 * @param {Signal} signal
 * @param {import("../api.js").Catalog} [here] The pools of other members are not served here, and get no link.
 */
export function drawSignal(signal, here) {
  const { title, finding, figures } = describe(signal);
  const own = signal.resource === here?.name && signal.chain === here.chainId;
  return h("li", { class: "signal", "data-key": signal.id, "data-kind": signal.kind },
    h("div", { class: "about" },
      badge(signal.category === "risk" ? "bad" : "good", title),
      h("h3", {}, own ? h("a", { class: "name", href: addressOf(signal.pool) }, isolated(signal.pair)) : isolated(signal.pair)),
      h("p", { class: "muted small" }, `${signal.dex} · chain ${signal.chain}`),
      h("p", { class: "muted small mono", title: signal.pool }, shortHex(signal.pool)),
      h("p", { class: "muted small" }, h("span", explained(`Signal ${signal.id}, by the chain's time. ${sources[signal.source] ?? ""}`), `${minuteStamp(signal.as_of)} UTC`)),
    ),
    h("div", { class: "why" }, h("p", { class: "finding" }, finding), facts(figures), drawScore(signal)),
  );
}

/** @param {Signal} signal */
function drawScore({ score, score_due: due }) {
  if (!due) return undefined;
  if (!score) return h("p", { class: "score muted small" }, `It is scored once the archive reaches ${minuteStamp(due)} UTC.`);
  if ("unscored" in score) return h("p", { class: "score muted small" }, `No score: ${score.unscored}.`);
  return h("div", { class: "score scored" },
    h("p", {},
      h("strong", {}, "Score: "), "the suggested position made ", signedRate(score.net_yield), ` against holding in ${counted(score.hours, "hour")}.`,
      !score.fee_exact && h("span", { class: "warn" }, " Some of its fees are estimated."),
    ),
    facts([["Net annual rate", rate(score.net_apr)], ["Fees", rate(score.fee_yield)], ["Loss", rate(score.loss)], ["In range", rate(score.time_in_range)]]),
  );
}
