import fc from "fast-check";
import { resourceAttributesFor } from "../../src/model/attributes.ts";

/** Reads "VERB /PATH" or "VERB RESOURCE[.GROUP][/SUBRESOURCE] [[NAMESPACE/]NAME]". */
export function actionOf(text, rest = {}) {
  const [verb, what, target = ""] = text.split(" ");
  if (what.startsWith("/")) return { verb, path: what };
  const [qualified, subresource = ""] = what.split("/");
  const [resource, ...group] = qualified.split(".");
  const [name, namespace = ""] = target.split("/").reverse();
  return resourceAttributesFor(verb, resource, { group: group.join("."), subresource, namespace, name, ...rest });
}

export const userOf = (username, ...groups) => ({ username, groups });
export const nodeUser = (node) => userOf(`system:node:${node}`, "system:nodes");

/** An object named "[NAMESPACE/]NAME". */
export function objectOf(target, { metadata = {}, ...rest } = {}) {
  const [name, namespace] = target.split("/").reverse();
  return { metadata: { name, namespace, ...metadata }, ...rest };
}

export const oneOf = (...values) => fc.constantFrom(...values);
export const few = (arbitrary, maxLength = 2) => fc.array(arbitrary, { maxLength });
export const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 3 });

/** A create or update, or now and then a delete, of one of these objects. */
export function writeOf(resource, targets, body) {
  return fc.record({ resource: fc.constant(resource), target: oneOf(...targets), body: fc.option(body, { freq: 4 }) });
}

export function applyWrite(cluster, { resource, target, body }) {
  const { namespace = "", name } = objectOf(target).metadata;
  if (body) cluster.put(resource, objectOf(target, body));
  else cluster.remove(resource, namespace, name);
}
