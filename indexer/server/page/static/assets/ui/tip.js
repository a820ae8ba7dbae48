import { h } from "../lib/dom.js";

/**
 * The attributes of an element that explains itself on hover and on focus.
 * @param {string} text
 */
export const explained = (text) => ({ "data-tip": text, tabindex: 0, "aria-description": text });

const margin = 8;

/** Shows the data-tip of whatever has the pointer or the focus. */
export function enableTips() {
  const tip = document.body.appendChild(h("div", { id: "tip", role: "tooltip", hidden: true }));
  /** @type {Element | null} */
  let owner = null;

  const place = () => {
    const text = owner?.isConnected && owner.getAttribute("data-tip");
    tip.hidden = !text;
    if (!owner || !text) return;
    tip.textContent = text;
    const target = owner.getBoundingClientRect();
    const left = Math.min(target.left + (target.width - tip.offsetWidth) / 2, document.documentElement.clientWidth - tip.offsetWidth - margin);
    const fitsBelow = target.bottom + tip.offsetHeight + 2 * margin < innerHeight;
    tip.style.translate = `${Math.round(Math.max(margin, left))}px ${Math.round(fitsBelow ? target.bottom + margin : target.top - tip.offsetHeight - margin)}px`;
  };
  const changes = new MutationObserver(place);
  /** @param {EventTarget | null} target */
  const point = (target) => {
    owner = target instanceof Element ? target.closest("[data-tip]") : null;
    changes.disconnect();
    if (owner) changes.observe(owner, { attributeFilter: ["data-tip"] });
    place();
  };

  addEventListener("pointerover", ({ target }) => point((target instanceof Element && target.closest("[data-tip]")) || document.querySelector(":focus-visible")));
  addEventListener("focusin", (event) => point(event.target));
  addEventListener("focusout", () => point(null));
  addEventListener("hashchange", () => point(null));
  addEventListener("keydown", (event) => event.key === "Escape" && point(null));
  addEventListener("scroll", place, { capture: true, passive: true });
}
