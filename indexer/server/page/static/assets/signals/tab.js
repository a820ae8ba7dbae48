import { chainsCard } from "./chains.js";
import { signalsCard } from "./list.js";
import { ratesCard } from "./rates.js";

/** @type {import("../main.js").Mount} */
export function mount(root, context) {
  root.append(chainsCard(context), ratesCard(context), signalsCard(context));
}
