import { h, render } from "../lib/dom.js";

/**
 * A modal panel, which Escape or a click beside it closes.
 * @param {string} title
 */
export function dialog(title) {
  const body = h("div", { class: "body" });
  const element = h("dialog", { class: "card", "aria-label": title },
    h("header", {}, h("h2", {}, title), h("button", { type: "button", onclick: () => element.close() }, "Close")),
    body,
  );
  element.addEventListener("click", (event) => event.target === element && element.close());
  return {
    element,
    /** @param {import("../lib/dom.js").Child[]} content */
    show(content) {
      render(body, content);
      if (!element.open) element.showModal();
    },
  };
}
