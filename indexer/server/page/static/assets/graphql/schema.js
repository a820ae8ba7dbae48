import { Refusal } from "../lib/http.js";
import { post } from "./client.js";

/** @typedef {{kind: string, name: string | null, ofType?: TypeRef | null}} TypeRef */
/** @typedef {{name: string, description: string | null, type?: TypeRef, args?: Member[], defaultValue?: string | null}} Member */
/** @typedef {{kind: string, name: string, description: string | null, fields: Member[] | null, inputFields: Member[] | null, enumValues: Member[] | null}} Type */
/** @typedef {{query: Type, subscription?: Type, types: Map<string, Type>}} Schema */

const introspection = `
  {
    schema: __schema {
      queryType { name }
      subscriptionType { name }
      types {
        kind name description
        fields { name description type { ...Ref } args { ...Input } }
        inputFields { ...Input }
        enumValues { name description }
      }
    }
  }
  fragment Input on __InputValue { name description defaultValue type { ...Ref } }
  fragment Ref on __Type { kind name ofType { kind name ofType { kind name ofType { kind name ofType { kind name ofType { kind name } } } } } }`;

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Schema>}
 */
export async function loadSchema(signal) {
  const response = await post({ query: introspection }, signal);
  const body = await response.text();
  const schema = response.ok && JSON.parse(body).data?.schema;
  if (!schema) throw new Refusal(response.status, body);
  const types = new Map(schema.types.map((/** @type {Type} */ type) => [type.name, type]));
  return { types, query: types.get(schema.queryType.name), subscription: types.get(schema.subscriptionType?.name) };
}
