import { loadNewest } from "../api.js";
import { h, render } from "../lib/dom.js";
import { follow } from "../lib/feed.js";
import { poll, turns } from "../lib/poll.js";
import { badge, card, empty, loaded } from "../ui/card.js";
import { choice } from "../ui/choice.js";
import { pager } from "../ui/pager.js";
import { drawSignal } from "./signal.js";

/** @typedef {import("../api.js").Page<import("./kinds.js").Signal>} Page */

const limit = 10;
const categories = [{ title: "All", name: "" }, { title: "Opportunities", name: "opportunity" }, { title: "Risks", name: "risk" }];

/**
 * The newest signals of the group, or of one of this chain's pools. The rows come from REST: the stream says when there
 * is a new one, and the poll finds scores, which are not pushed.
 * @param {import("../main.js").Context} context
 * @param {string} [pool]
 */
export function signalsCard({ catalog, signal }, pool) {
  const [picker, body, footer] = [h("div"), h("div"), h("footer")];
  const scope = pool ? { pool, chain: catalog.state.value?.chainId } : {};
  const nextTurn = turns(signal);
  let category = categories[0];
  /** @type {string[]} The way from the newest page to this one. */
  let cursors = [];
  /** @type {import("../lib/poll.js").Loaded<Page>} */
  let state = {};
  let connected = false;
  /** @type {() => void} */
  let hurry;

  /** @param {Page} page */
  const drawItems = ({ items }) => (items.length > 0
    ? h("ul", { class: "list" }, items.map((item) => drawSignal(item, catalog.state.value)))
    : empty("No signals yet", "With spec.signals on, each appears here as it is sent."));

  const show = (next = state) => {
    state = next;
    const older = state.value?.next ?? "";
    render(picker, choice({ label: "Category", options: categories, chosen: category, choose: (chosen) => turn([], chosen) }));
    render(body, loaded(state, drawItems));
    render(footer,
      connected ? badge("good", "Live", "A signal appears on the first page as it is sent.") : badge("quiet", "Connecting", "The stream is not connected, so a signal may be late."),
      h("div", { class: "controls" },
        pager(cursors.length + 1, ["Newer", cursors.length > 0, () => turn(cursors.slice(0, -1))], ["Older", older !== "", () => turn([...cursors, older])]),
      ),
    );
  };
  /** @param {string[]} way */
  const turn = (way, chosen = category) => {
    [cursors, category] = [way, chosen];
    const parameters = { ...scope, category: category.name, limit, cursor: cursors.at(-1) };
    hurry = poll({ load: (current) => loadNewest("/v1/signals", parameters, current), show, every: 30_000, signal: nextTurn() });
  };
  turn([]);
  void follow("v1/signals/stream", scope, ({ type }) => {
    connected = type !== "down" && type !== "error";
    if (type === "signal" || type === "reset") hurry();
    show();
  }, signal);
  return card({ id: "signals", title: "Latest signals", aside: picker }, body, footer);
}
