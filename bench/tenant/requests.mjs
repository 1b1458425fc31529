// The tenant's requests, encoded beforehand so that many can leave at once.
import { dump } from "js-yaml";
import { PROTOBUF } from "../load/protobuf.mjs";
import { encodeObject } from "./protobuf.mjs";

export const NAMESPACE = "t";

const json = (value) => Buffer.from(JSON.stringify(value));
const yaml = (value) => Buffer.from(dump(value, { noRefs: true }));
const BODY_FORMS = {
  json: (value) => ({ type: "application/json", body: json(value) }),
  yaml: (value) => ({ type: "application/yaml", body: yaml(value) }),
  protobuf: (value) => ({ type: PROTOBUF, body: encodeObject(value) }),
};

const as = (kind) => `application/json;as=${kind};v=v1;g=meta.k8s.io`;
export const ANSWER_FORMS = {
  json: () => ({}),
  pretty: () => ({ query: "pretty=true" }),
  yaml: () => ({ accept: "application/yaml" }),
  table: () => ({ accept: as("Table") }),
  "table with objects": () => ({ accept: as("Table"), query: "includeObject=Object" }),
  metadata: (isList) => ({ accept: as(isList ? "PartialObjectMetadataList" : "PartialObjectMetadata") }),
};

const collectionOf = ({ apiVersion, kind }) =>
  `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}/namespaces/${NAMESPACE}/${kind.toLowerCase()}s`;
export const pathOf = (object) => `${collectionOf(object)}/${object.metadata.name}`;

function read(path, query, form, isList) {
  const { accept, query: more } = ANSWER_FORMS[form](isList);
  return { path: `${path}?${[query, more].filter(Boolean).join("&")}`, accept };
}

export const get = (object, form = "json") => read(pathOf(object), "", form, false);
/** `like` is any object of the collection. */
export const list = (like, query = "", form = "json") => read(collectionOf(like), query, form, true);
export const watch = (like, query = "", form = "json") =>
  read(collectionOf(like), query ? `watch=1&${query}` : "watch=1", form, false);

export const post = (path, value, form = "json") => ({ method: "POST", path, ...BODY_FORMS[form](value) });
export const create = (object, form, query = "") => post(`${collectionOf(object)}?${query}`, object, form);
export const update = (object, form) => ({ ...post(pathOf(object), object, form), method: "PUT" });
export const remove = (object, query = "") => ({ method: "DELETE", path: `${pathOf(object)}?${query}` });
export const removeAll = (like, query = "") => ({ method: "DELETE", path: `${collectionOf(like)}?${query}` });

/** `type` is "merge", "strategic-merge" or "json". */
export const patch = (object, change, type = "merge") => ({
  method: "PATCH",
  path: pathOf(object),
  type: `application/${type}-patch+json`,
  body: json(change),
});

export const apply = (object, manager, form = "json") => ({
  method: "PATCH",
  path: `${pathOf(object)}?fieldManager=${manager}&force=true`,
  type: "application/apply-patch+yaml",
  body: BODY_FORMS[form](object).body,
});

/** The smallest change that makes a new version. */
export const touch = (object, round, type) => patch(object, { metadata: { labels: { round: `r${round}` } } }, type);
