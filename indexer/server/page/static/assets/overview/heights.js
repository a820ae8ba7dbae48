import { h } from "../lib/dom.js";
import { counted, grouped } from "../lib/format.js";
import { explained } from "../ui/tip.js";

/** @type {{field: "headBlock" | "indexedBlock" | "confirmedBlock" | "finalizedBlock", title: string, meaning: string}[]} */
const heights = [
  { field: "headBlock", title: "Chain head", meaning: "The newest block that an endpoint has reported." },
  { field: "indexedBlock", title: "Indexed", meaning: "The newest block that is stored. It stays headDepth blocks behind the head on purpose." },
  { field: "confirmedBlock", title: "Confirmed", meaning: "Rows up to this block have the confirmations that the spec asks for, or are final if it asks for none." },
  { field: "finalizedBlock", title: "Finalized", meaning: "No reorg can take back a row up to this block." },
];

/** @param {import("../api.js").Status} [status] */
export function drawHeights(status) {
  return heights.map(({ field, title, meaning }) => {
    const block = status?.[field];
    const behind = (status?.headBlock ?? 0) - (block ?? 0);
    let note = behind > 0 ? `${counted(behind, "block")} behind` : "at the head";
    if (field === "headBlock") note = "newest block seen";
    return h("div", { id: field },
      h("dt", {}, h("span", explained(meaning), title)),
      h("dd", { class: "figure" }, block ? grouped(block) : "–"),
      h("dd", { class: "muted small" }, block ? note : "none yet"),
    );
  });
}
