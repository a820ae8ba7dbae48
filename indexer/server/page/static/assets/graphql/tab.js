import { mainEvent } from "../api.js";
import { h, render } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { explain } from "../lib/http.js";
import { indent } from "../lib/json.js";
import { poll, turns } from "../lib/poll.js";
import { badge, card, empty } from "../ui/card.js";
import { isSubscription, results } from "./client.js";
import { docs } from "./docs.js";
import { coloured, editor } from "./editor.js";
import { examples } from "./examples.js";
import { loadSchema } from "./schema.js";

const mostResults = 50;

// They outlast a visit to another tab.
const query = editor({ id: "query", label: "Query", placeholder: "{ … }" });
const variables = editor({ id: "variables", label: "Variables", placeholder: "{}" });
let untouched = true;

/** @type {import("../main.js").Mount} */
export function mount(root, { catalog, signal }) {
  const nextTurn = turns(signal);
  const schemaDocs = docs();
  const starters = h("span", { class: "controls" });
  const outcome = h("div", { class: "controls", role: "status" });
  const output = h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": "Results" }, empty("Nothing has run yet", "Press Run, or Ctrl+Enter."));

  const stop = () => {
    nextTurn();
    render(outcome, badge("quiet", "Stopped"));
  };

  const run = async () => {
    const turn = nextTurn();
    output.replaceChildren();
    /** @param {string} problem */
    const fail = (problem) => {
      render(outcome, badge("bad", "Failed"));
      output.prepend(h("p", { class: "problem" }, problem));
    };
    try {
      JSON.parse(variables.text.trim() || "{}");
    } catch (error) {
      return fail(`The variables are not JSON: ${/** @type {Error} */ (error).message}`);
    }

    const [start, listens] = [performance.now(), isSubscription(query.text)];
    let [count, failed] = [0, false];
    const going = () => render(outcome,
      badge("busy", listens ? `Listening · ${counted(count, "message")}` : "Running"),
      h("button", { type: "button", onclick: stop }, "Stop"),
    );
    going();
    try {
      for await (const result of results({ query: query.text, variables: variables.text }, turn)) {
        if (turn.aborted) return;
        count++;
        failed ||= "errors" in JSON.parse(result);
        output.prepend(h("pre", { class: "code" }, coloured(indent(result))));
        output.children[mostResults]?.remove();
        going();
      }
      render(outcome, failed ? badge("bad", "Errors") : badge("good", listens ? "Ended" : `${Math.round(performance.now() - start)} ms`));
    } catch (error) {
      if (!turn.aborted) fail(explain(error));
    }
  };

  /** @param {import("./examples.js").Example} example */
  const use = (example) => {
    untouched = false;
    query.text = example.query;
    variables.text = example.variables;
  };

  poll({ load: loadSchema, show: schemaDocs.show, every: 60_000, signal });
  catalog.watch(({ value }) => {
    const event = mainEvent(value?.events ?? []);
    const offered = event ? examples(event) : [];
    render(starters, offered.map((example) => h("button", { type: "button", class: "link", name: example.title.toLowerCase(), onclick: () => use(example) }, example.title)));
    if (event && untouched && query.text === "") use(offered[0]);
  }, signal);

  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    void run();
  };
  root.append(
    h("div", { class: "explorer", onkeydown },
      card({ id: "request", title: "Request", aside: h("button", { id: "run", type: "button", class: "primary", onclick: run }, "Run") },
        query.element,
        h("label", { for: "variables" }, "Variables"),
        variables.element,
        h("footer", { class: "small" }, h("span", { class: "muted" }, "Examples"), starters),
      ),
      card({ id: "results", title: "Results", aside: outcome }, output),
      schemaDocs.element,
    ),
  );
}
