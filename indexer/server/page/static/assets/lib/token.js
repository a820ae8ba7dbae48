import { byId, h } from "./dom.js";

// Indexers behind one proxy share an origin, and must not be sent each other's tokens.
const storageKey = `chainindexer.token:${location.pathname}`;

export const token = () => sessionStorage.getItem(storageKey);

/** @type {Promise<void> | undefined} */
let asking;

/** Shows the form in place of the page until a token is entered. Callers at the same time share it. */
export function askForToken() {
  asking ??= new Promise((resolve) => {
    const refused = token() !== null;
    const input = h("input", { id: "token", type: "password", required: true, pattern: "\\s*[!-~][ -~]*", autocomplete: "off" });
    /** @param {SubmitEvent} event */
    const onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem(storageKey, input.value.trim());
      byId("gate").replaceChildren();
      asking = undefined;
      resolve();
    };
    byId("gate").replaceChildren(
      h("form", { class: "card gate", onsubmit },
        h("h2", {}, "This indexer needs a token"),
        h("p", { class: "muted" }, "It is in the Secret that ", h("code", {}, "spec.api.tokenFrom"), " names, or else in the one that the operator made. The page keeps it until you close this tab."),
        h("label", { for: "token" }, "Bearer token"),
        h("div", { class: "controls" }, input, h("button", { class: "primary" }, "Unlock")),
        refused && h("p", { class: "bad", role: "alert" }, "The indexer refused that token."),
      ),
    );
    input.focus();
  });
  return asking;
}
