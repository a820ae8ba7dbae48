import { loadCatalog, loadStatus } from "./api.js";
import { mount as graphql } from "./graphql/tab.js";
import { byId, h, render } from "./lib/dom.js";
import { Shared, turns } from "./lib/poll.js";
import { route } from "./lib/route.js";
import { mount as overview } from "./overview/tab.js";
import { syncState } from "./state.js";
import { badge } from "./ui/card.js";
import { enableTips } from "./ui/tip.js";

/**
 * @typedef {object} Context
 * @property {Shared<import("./api.js").Status>} status
 * @property {Shared<import("./api.js").Catalog>} catalog
 * @property {AbortSignal} signal Aborts when the tab is left.
 */

/** @typedef {(root: HTMLElement, context: Context) => void} Mount Fills an element with a tab. */

/** @type {{path: string, title: string, mount: Mount}[]} */
const tabs = [
  { path: "", title: "Overview", mount: overview },
  { path: "graphql", title: "GraphQL", mount: graphql },
];

const status = new Shared(loadStatus, 1000);
const catalog = new Shared(loadCatalog, 5000);
const nextTurn = turns(new AbortController().signal);

function openTab() {
  const current = tabs.find((tab) => tab.path === route().path) ?? tabs[0];
  render(byId("tabs"), tabs.map((tab) => h("a", { href: `#/${tab.path}`, "aria-current": tab === current && "page" }, tab.title)));
  byId("view").replaceChildren();
  current.mount(byId("view"), { status, catalog, signal: nextTurn() });
}

status.watch((loaded) => {
  const { tone, label, explanation, urgent } = syncState(loaded);
  document.body.classList.toggle("offline", loaded.error !== undefined);
  render(byId("state"), badge(tone, label, explanation));
  render(byId("banner"), urgent && h("p", {}, h("strong", {}, label), " ", explanation));
});
catalog.watch(({ value }) => {
  if (!value) return;
  document.title = `${value.name} · chainindexer`;
  render(byId("identity"), h("strong", {}, value.name), ` chain ${value.chainId}`);
});
enableTips();
addEventListener("hashchange", openTab);
openTab();
