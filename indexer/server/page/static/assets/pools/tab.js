import { route } from "../lib/route.js";
import { listCard } from "./list.js";
import { mountPool } from "./pool.js";

/** @type {import("../main.js").Mount} */
export function mount(root, context) {
  const id = route().parameters.get("pool");
  if (id) mountPool(root, id, context);
  else root.append(listCard(context));
}
