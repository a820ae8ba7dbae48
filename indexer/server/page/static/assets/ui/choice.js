import { h } from "../lib/dom.js";

/**
 * A row of buttons of which one is pressed.
 * @template {{title: string}} Option
 * @param {{label: string, options: Option[], chosen: Option, choose: (option: Option) => void}} parts
 */
export function choice({ label, options, chosen, choose }) {
  return h("div", { class: "choice", role: "group", "aria-label": label }, options.map((option) =>
    h("button", { type: "button", value: option.title, "aria-pressed": String(option === chosen), onclick: () => choose(option) }, option.title),
  ));
}
