import { mainEvent, nameOf } from "../api.js";
import { h, render } from "../lib/dom.js";
import { grouped, stamp } from "../lib/format.js";
import { turns } from "../lib/poll.js";
import { remember, route } from "../lib/route.js";
import { badge, card, empty, loaded } from "../ui/card.js";
import { choice } from "../ui/choice.js";
import { dialog } from "../ui/dialog.js";
import { button, pager } from "../ui/pager.js";
import { table } from "../ui/table.js";
import { brief, details, isNumeric, standing } from "./cells.js";
import { idOf, Listing } from "./listing.js";
import { readings } from "./search.js";

/** @import {EventView, Row} from "../api.js" */

/**
 * The live table, with its choice of event and its search.
 * @param {import("../main.js").Context} context
 */
export function eventsCard({ catalog, signal }) {
  const { parameters } = route();
  let sought = { event: parameters.get("event") ?? "", q: parameters.get("q") ?? "", in: parameters.get("in") ?? "" };
  /** @type {EventView | undefined} */
  let view;
  const nextTurn = turns(signal);

  /** @param {Partial<typeof sought>} change */
  const seek = (change) => {
    remember((sought = { ...sought, ...change }));
    refresh(true);
  };
  const picker = h("select", { "aria-label": "Event", onchange: () => seek({ event: picker.value, in: "" }) });
  const input = h("input", {
    type: "search", value: sought.q, placeholder: "Address, transaction, block or value", "aria-label": "Search", spellcheck: "false", autocapitalize: "off",
    oninput: () => input.value === "" && seek({ q: "", in: "" }),
  });
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    seek({ event: picker.value, q: input.value.trim(), in: "" });
  };
  const form = h("form", { class: "controls", role: "search", onsubmit }, picker, input, h("button", {}, "Search"));
  const [scope, body] = [h("div", { class: "scope" }), h("div")];

  /** @param {boolean} searched */
  function refresh(searched) {
    const views = catalog.state.value?.events ?? [];
    const wanted = views.find((v) => nameOf(v) === sought.event) ?? mainEvent(views);
    form.hidden = !wanted;
    if (!wanted) {
      nextTurn();
      view = undefined;
      render(scope);
      return render(body, loaded(catalog.state, () => empty("No events to index", "Name a contract in spec.contracts.")));
    }
    render(picker, views.map((v) => h("option", { "data-key": nameOf(v) }, nameOf(v))));
    picker.value = nameOf(wanted);
    if (!searched && JSON.stringify(wanted) === JSON.stringify(view)) return;

    view = wanted;
    const turn = nextTurn();
    const options = sought.q ? readings(view, sought.q) : [];
    const chosen = options.find((option) => option.title === sought.in) ?? options.at(0);
    render(scope, chosen && [h("span", { class: "muted small" }, "Search in"), choice({ label: "Search in", options, chosen, choose: ({ title }) => seek({ in: title }) })]);
    if (chosen || !sought.q) showListing(body, view, chosen?.filter, turn);
    else render(body, empty("No column of this event can hold that", "Type a whole address or hash with its 0x, a block's number, or a value such as 100 or >= 100."));
  }

  catalog.watch(() => refresh(false), signal);
  return card({ id: "events", title: "Events", aside: form }, scope, body);
}

/**
 * @param {HTMLElement} root
 * @param {EventView} view
 * @param {Record<string, string> | undefined} filter
 * @param {AbortSignal} signal
 */
function showListing(root, view, filter, signal) {
  const [rows, footer, panel] = [h("div", { class: "rows" }), h("footer"), dialog("Event")];
  root.replaceChildren(rows, footer, panel.element);

  /** @type {Row | undefined} */
  let opened;
  /** @param {Row} row */
  const open = (row) => panel.show(details(view, (opened = listing.latest(row)), listing.isRetracted(row)));

  /** @type {import("../ui/table.js").Column<Row>[]} */
  const columns = [
    { title: "Block", cell: (row) => h("button", { type: "button", class: "link", "aria-haspopup": "dialog" }, grouped(row.block_number)) },
    { title: "Time, UTC", cell: (row) => h("span", { class: "muted" }, stamp(row.block_time)) },
    { title: "Transaction", cell: (row) => brief({ name: "tx_hash", type: "Bytes" }, row.tx_hash) },
    ...view.columns.filter((column) => column.argument).map((column) => ({
      title: column.name, numeric: isNumeric(column), cell: (/** @type {Row} */ row) => brief(column, row[column.name]),
    })),
    { title: "Status", cell: (row) => standing(row, listing.isRetracted(row)) },
  ];
  /** @param {Row} row */
  const attributes = (row) => ({ "data-key": idOf(row), class: listing.isRetracted(row) && "retracted", onclick: () => getSelection()?.type !== "Range" && open(row) });
  const nothing = () => filter ? empty("No event matches", "One that does will appear here as soon as it is stored.") : empty("No events yet", "They appear here as soon as they are stored.");

  const listing = new Listing(view, filter ?? {}, () => {
    // While a page loads, the table keeps its height, so that the buttons stay under the pointer.
    rows.style.minHeight = listing.state.value || listing.state.error ? "" : `${rows.offsetHeight}px`;
    render(rows, loaded(listing.state, () => (listing.rows.length > 0 ? table({ label: view.view, columns, rows: listing.rows, attributes }) : nothing())));
    render(footer, drawFooter(listing));
    if (opened && panel.element.open) open(opened);
  }, signal);
}

/** @param {Listing} listing */
function drawFooter(listing) {
  const { paused, connected, page, restarted, state: { value } } = listing;
  let feed = badge("good", "Live", "New events appear as they are stored, and one that a reorg takes back is struck through.");
  if (paused) feed = badge("warn", "Paused", "The rows stay in place. One that a reorg takes back is still struck through.");
  if (!connected) feed = badge("quiet", "Connecting", "The feed is not connected, so an event that is taken back may not be marked.");
  return [
    h("div", { class: "controls" }, feed, h("span", { class: "muted small" },
      restarted && "The chain changed under that page, so this is the newest again. ",
      value?.gap && "History is still loading, so older events may be missing.",
    )),
    h("div", { class: "controls" },
      button(paused ? "Resume" : "Pause", true, () => listing.togglePause()),
      pager(page, ["Newer", page > 1, () => listing.newer()], ["Older", Boolean(value?.next), () => listing.older()]),
    ),
  ];
}
