import { encode } from "./http.js";

/** Reads an address such as #/graphql or #/?event=usdc/transfer. */
export function route() {
  const [, path = "", query] = /^#\/([^?]*)\??(.*)/.exec(location.hash) ?? [];
  return { path, parameters: new URLSearchParams(query) };
}

/**
 * Puts a tab's state into the address, so that it can be shared and outlasts a reload.
 * @param {import("./http.js").Parameters} parameters
 */
export function remember(parameters) {
  const query = encode(parameters).replaceAll("%2F", "/");
  history.replaceState(null, "", `#/${route().path}${query && `?${query}`}`);
}
