// What the indexer talks to: the endpoints that it reads, and the sinks that it writes.
import { h } from "../lib/dom.js";
import { ago, counted, grouped, sentence } from "../lib/format.js";
import { badge, empty } from "../ui/card.js";
import { explained } from "../ui/tip.js";

/** @import {Endpoint, Sink, Status} from "../api.js" */

/** @param {Status} status */
export function drawEndpoints({ endpoints = [] }) {
  return h("ul", { class: "list" }, endpoints.map((endpoint) =>
    peer(endpoint, endpoint.probe && probeFact(endpoint.probe), endpoint.audit && auditFact(endpoint.audit)),
  ));
}

/** @param {Status} status */
export function drawSinks({ sinks = [] }) {
  if (sinks.length === 0) return empty("No sinks", "Name a webhook, Kafka, RabbitMQ or NATS in spec.sinks to have events pushed to it.");
  return h("ul", { class: "list" }, sinks.map((sink) =>
    peer(sink, h("p", { class: "muted small" }, `${counted(sink.delivered ?? 0, "message")} acknowledged`, !!sink.block && `, through block ${grouped(sink.block)}`)),
  ));
}

/** @type {Record<string, string>} */
const meanings = { FailClosed: "Asked for blocks that it does not have, it answers with an error and not with a part, so it can be used." };

/**
 * @param {Endpoint | Sink} peer
 * @param {...import("../lib/dom.js").Child} facts
 */
function peer({ name, ready, reason = "Starting", message }, ...facts) {
  const waiting = reason === "Probing" || reason === "Starting";
  return h("li", { "data-key": name },
    h("div", { class: "split" }, h("h3", {}, name), badge(ready ? "good" : waiting ? "quiet" : "bad", reason, ready ? (meanings[reason] ?? message) : undefined)),
    !ready && message && h("p", { class: "small" }, sentence(message)),
    h("div", {}, facts),
  );
}

/**
 * @param {string} title
 * @param {string} text
 * @param {string} explanation
 */
const fact = (title, text, explanation) => h("p", { class: "fact small" }, h("span", explained(explanation), title), h("span", {}, text));

/** @param {NonNullable<Endpoint["probe"]>} probe */
function probeFact({ rounds, refused, answered, inconclusive, overshoot, time }) {
  const text = [`${refused} of ${rounds} refused`, answered && `${answered} answered`, inconclusive && `${inconclusive} inconclusive`, ago(time)];
  const asked = overshoot ? `logs up to ${counted(overshoot, "block")} past the endpoint's head` : "a block that the endpoint cannot have";
  return fact("Probe", text.filter(Boolean).join(" · "), `Each round asks for ${asked}. A sound endpoint refuses them all.`);
}

/** @param {NonNullable<Endpoint["audit"]>} audit */
function auditFact({ blocks, detectableLoss }) {
  return fact("Audit", `${counted(blocks, "block")} agreed · would catch a loss of ${detectableLoss}`,
    `Sampled blocks are proven against their receipts roots and compared with this endpoint's logs. Had it damaged ${detectableLoss} of all blocks, this sample would show that 19 times in 20.`);
}
