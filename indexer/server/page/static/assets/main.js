import { loadCatalog, loadStatus } from "./api.js";
import { mount as graphql } from "./graphql/tab.js";
import { byId, h, render } from "./lib/dom.js";
import { Shared, turns } from "./lib/poll.js";
import { route } from "./lib/route.js";
import { mount as overview } from "./overview/tab.js";
import { mount as pools } from "./pools/tab.js";
import { mount as signals } from "./signals/tab.js";
import { syncState } from "./state.js";
import { badge, empty, loaded } from "./ui/card.js";
import { enableTips } from "./ui/tip.js";

/**
 * @typedef {object} Context
 * @property {Shared<import("./api.js").Status>} status
 * @property {Shared<import("./api.js").Catalog>} catalog
 * @property {AbortSignal} signal Aborts when the tab is left.
 */

/** @typedef {(root: HTMLElement, context: Context) => void} Mount Fills an element with a tab. */

/** @type {{path: string, title: string, mount: Mount, needsPools?: boolean}[]} */
const tabs = [
  { path: "", title: "Overview", mount: overview },
  { path: "signals", title: "Signals", mount: signals, needsPools: true },
  { path: "pools", title: "Pools", mount: pools, needsPools: true },
  { path: "graphql", title: "GraphQL", mount: graphql },
];

const status = new Shared(loadStatus, 1000);
const catalog = new Shared(loadCatalog, 5000);
const nextTurn = turns(new AbortController().signal);

const currentTab = () => tabs.find((tab) => tab.path === route().path) ?? tabs[0];

/** @param {(typeof tabs)[number]} tab */
const offered = (tab) => !tab.needsPools || catalog.state.value?.pools === true;

function drawTabs() {
  render(byId("tabs"), tabs.filter(offered).map((tab) =>
    h("a", { href: `#/${tab.path}`, "data-key": tab.path, "aria-current": tab === currentTab() && "page" }, tab.title),
  ));
}

function openTab() {
  const [tab, view, signal] = [currentTab(), byId("view"), nextTurn()];
  drawTabs();
  view.replaceChildren();
  if (offered(tab)) {
    tab.mount(view, { status, catalog, signal });
    return;
  }
  catalog.watch((state) => {
    if (offered(tab)) openTab();
    else render(view, h("div", { class: "card notice" }, loaded(state, () => empty("This resource has no pools", "They are switched on by spec.pools."))));
  }, signal);
}

status.watch((state) => {
  const { tone, label, explanation, urgent } = syncState(state);
  document.body.classList.toggle("offline", state.error !== undefined);
  render(byId("state"), badge(tone, label, explanation));
  render(byId("banner"), urgent && h("p", {}, h("strong", {}, label), " ", explanation));
});
catalog.watch(({ value }) => {
  if (!value) return;
  drawTabs();
  document.title = `${value.name} · chainindexer`;
  render(byId("identity"), h("strong", {}, value.name), ` chain ${value.chainId}`);
});
enableTips();
addEventListener("hashchange", openTab);
openTab();
