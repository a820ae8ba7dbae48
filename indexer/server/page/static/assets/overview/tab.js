import { h, render } from "../lib/dom.js";
import { card, loaded } from "../ui/card.js";
import { activityCard } from "./activity.js";
import { coverageCard } from "./coverage.js";
import { eventsCard } from "./events.js";
import { drawHeights } from "./heights.js";
import { drawEndpoints, drawSinks } from "./peers.js";
import { reorgsCard } from "./reorgs.js";

/** @type {import("../main.js").Mount} */
export function mount(root, context) {
  const [heights, endpoints, sinks] = [h("dl", { class: "card heights" }), h("div", { class: "capped" }), h("div", { class: "capped" })];
  context.status.watch((state) => {
    render(heights, drawHeights(state.value));
    render(endpoints, loaded(state, drawEndpoints));
    render(sinks, loaded(state, drawSinks));
  }, context.signal);

  root.append(
    heights,
    h("div", { class: "pair" }, activityCard(context), coverageCard(context)),
    eventsCard(context),
    h("div", { class: "trio" },
      card({ id: "endpoints", title: "Endpoints" }, endpoints),
      reorgsCard(context),
      card({ id: "sinks", title: "Sinks" }, sinks),
    ),
  );
}
