import { h } from "../lib/dom.js";

const pieces = /(?<comment>#.*)|(?<name>"[^"\\\n]*(?:\\.[^"\\\n]*)*"(?=:))|(?<string>"[^"\\\n]*(?:\\.[^"\\\n]*)*")|(?<variable>\$\w+)|(?<keyword>\b(?:query|subscription|fragment|true|false|null)\b)|(?<number>-?\b\d[\d.e+-]*)|\w+|[^]/g;
/** Longer text is left plain, since it would take too many elements. */
const mostColoured = 200_000;

/**
 * Colours GraphQL or JSON.
 * @param {string} text
 */
export function coloured(text) {
  const code = h("span");
  if (text.length > mostColoured) return h("span", {}, text);
  for (const { 0: piece, groups = {} } of text.matchAll(pieces)) {
    const kind = Object.keys(groups).find((name) => groups[name]);
    code.append(kind ? h("span", { class: kind }, piece) : piece);
  }
  code.normalize();
  return code;
}

/**
 * A text area whose clear letters lie over a coloured copy. The copy gives it its height.
 * @param {{id: string, label: string, placeholder: string}} options
 */
export function editor({ id, label, placeholder }) {
  const copy = h("pre", { class: "code", "aria-hidden": "true" });
  const paint = () => copy.replaceChildren(coloured(input.value), "\n");
  const input = h("textarea", { id, "aria-label": label, placeholder, spellcheck: "false", autocapitalize: "off", oninput: paint });
  return {
    element: h("div", { class: "scroll" }, h("div", { class: "editor" }, copy, input)),
    get text() {
      return input.value;
    },
    set text(text) {
      input.value = text;
      paint();
    },
  };
}
