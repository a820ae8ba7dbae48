import { parse } from "./json.js";
import { askForToken, token } from "./token.js";

/** @typedef {Record<string, string | number | undefined>} Parameters */

/** An answer other than a success. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} body
   */
  constructor(status, body) {
    super(reasonIn(body) || `The indexer answered with status ${status}.`);
    this.status = status;
  }
}

/** @param {string} body */
function reasonIn(body) {
  try {
    const { error, errors } = JSON.parse(body);
    return String(error ?? errors[0].message);
  } catch {
    return body.startsWith("<") ? "" : body.trim(); // a proxy's error page says nothing of use
  }
}

/**
 * Says what went wrong with a request.
 * @param {unknown} error
 */
export function explain(error) {
  if (error instanceof Refusal) return error.message;
  return error instanceof SyntaxError ? "The indexer's answer is not JSON." : "The indexer does not answer.";
}

/**
 * Fetches a path that is relative to the page. After a 401 it waits for a token, and tries again.
 * @param {string} path
 * @param {RequestInit & {headers?: Record<string, string>}} init
 * @returns {Promise<Response>}
 */
export async function send(path, init) {
  const sent = token();
  const headers = sent ? { ...init.headers, Authorization: `Bearer ${sent}` } : init.headers;
  const response = await fetch(path, { ...init, headers, cache: "no-store" });
  if (response.status !== 401) return response;
  await response.body?.cancel();
  if (token() === sent) await askForToken();
  return send(path, init);
}

/**
 * @param {string} path
 * @param {Parameters} parameters
 * @param {AbortSignal} signal
 */
export async function open(path, parameters, signal) {
  const query = encode(parameters);
  const response = await send(query ? `${path}?${query}` : path, { signal });
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response;
}

/**
 * @param {string} path
 * @param {Parameters} parameters
 * @param {AbortSignal} signal
 */
export const get = async (path, parameters, signal) => parse(await (await open(path, parameters, signal)).text());

/**
 * Leaves out the parameters that have no value.
 * @param {Parameters} parameters
 */
export function encode(parameters) {
  return String(new URLSearchParams(Object.entries(parameters).flatMap(([name, value]) => (value === undefined || value === "" ? [] : [[name, String(value)]]))));
}

/**
 * Yields the data of each server-sent event. EventSource would do, but cannot send a header.
 * @param {Response} response
 */
export async function* serverEvents(response) {
  const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) {
      const data = line.startsWith("data:") && line.slice("data:".length).trim();
      if (data) yield data;
    }
  }
}
