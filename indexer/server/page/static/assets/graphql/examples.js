/** @typedef {{title: string, query: string, variables: string}} Example */

/**
 * Writes a query and a subscription for one of this indexer's events.
 * @param {import("../api.js").EventView} event
 * @returns {Example[]}
 */
export function examples({ view, columns }) {
  const own = columns.filter((column) => column.argument && column.type !== "JSON").map((column) => column.name);
  const fields = ["block_number", "block_time", ...own].join("\n      ");
  const query = `# The newest events. Pass endCursor
# as "after" for the next page.
query ($first: Int!, $after: String) {
  ${view}(
    first: $first
    after: $after
    order: desc
  ) {
    nodes {
      ${fields}
    }
    pageInfo { endCursor hasNextPage }
  }
}`;
  const subscription = `# Each event as it is added, and again
# if a reorg takes it back.
subscription {
  ${view} {
    type
    data {
      ${fields}
    }
  }
}`;
  return [{ title: "Query", query, variables: '{ "first": 3 }' }, { title: "Subscription", query: subscription, variables: "" }];
}
