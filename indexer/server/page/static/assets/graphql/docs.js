import { h, render } from "../lib/dom.js";
import { card, empty, loaded } from "../ui/card.js";

/** @import {Member, Schema, TypeRef} from "./schema.js" */

/** The schema's documentation, one type at a time. */
export function docs() {
  /** @type {import("../lib/poll.js").Loaded<Schema>} */
  let state = {};
  /** @type {string[]} The types that led to the one that is shown, and that one. */
  const trail = [];
  const filter = h("input", { type: "search", placeholder: "Find a field", "aria-label": "Find a field", oninput: () => draw() });
  const body = h("div", { class: "scroll", tabindex: -1 });

  /** @param {() => unknown} move */
  const go = (move) => () => {
    move();
    filter.value = "";
    draw();
    body.scrollTop = 0;
    body.focus({ preventScroll: true });
  };

  /**
   * @param {TypeRef | null | undefined} ref
   * @returns {(Node | string)[]}
   */
  const spell = (ref) => {
    if (ref?.kind === "NON_NULL") return [...spell(ref.ofType), "!"];
    if (ref?.kind === "LIST") return ["[", ...spell(ref.ofType), "]"];
    const name = ref?.name ?? "";
    return [h("button", { type: "button", class: "link", onclick: go(() => trail.push(name)) }, name)];
  };

  /**
   * @param {Member} member
   * @returns {HTMLElement}
   */
  const entry = ({ name, description, type, args, defaultValue }) =>
    h("li", { "data-key": name },
      h("code", {}, name, type && [": ", ...spell(type)], defaultValue && ` = ${defaultValue}`),
      description && h("p", { class: "muted small" }, description),
      !!args?.length && h("details", {}, h("summary", { class: "muted small" }, "Arguments"), h("ul", { class: "arguments" }, args.map(entry))),
    );

  /** @param {Schema} schema */
  const page = (schema) => {
    const current = schema.types.get(trail[trail.length - 1]);
    const sought = filter.value.trim().toLowerCase();
    const sections = (current ? [current] : [schema.query, schema.subscription]).map((type) => {
      const members = type?.fields?.length ? type.fields : type?.inputFields?.length ? type.inputFields : (type?.enumValues ?? []);
      const found = members.filter((member) => member.name.toLowerCase().includes(sought));
      return type && h("section", { "data-key": type.name },
        h("h3", {}, type.name),
        type.description && h("p", { class: "muted small" }, type.description),
        h("ul", { class: "list" }, found.map(entry)),
        sought && found.length === 0 && empty("No such field"),
      );
    });
    return [current && h("button", { type: "button", class: "link back", onclick: go(() => trail.pop()) }, `← ${trail.at(-2) ?? "Schema"}`), ...sections];
  };

  const draw = () => render(body, loaded(state, page));
  return {
    element: card({ id: "docs", title: "Schema", aside: filter }, body),
    /** @param {typeof state} next */
    show(next) {
      state = next;
      draw();
    },
  };
}
