// Encodes the fields that the tenant's objects use. A layout gives a field's number, and a message's own layout.
import { envelope, field } from "../load/protobuf.mjs";

const MAP = Symbol("a map of strings");
const OWNER = { kind: 1, name: 3, uid: 4, apiVersion: 5 };
const METADATA = [
  1,
  { name: 1, labels: [11, MAP], annotations: [12, MAP], ownerReferences: [13, OWNER], finalizers: 14 },
];
const POD = {
  containers: [2, { name: 1, image: 2, args: 4, env: [7, { name: 1, value: 2 }] }],
  nodeName: 10,
  imagePullSecrets: [15, { name: 1 }],
};
const LAYOUTS = {
  ConfigMap: { data: [2, MAP] },
  Secret: { stringData: [4, MAP] },
  ServiceAccount: { secrets: [2, { name: 3 }] },
  Pod: { spec: [2, POD] },
  Deployment: {
    spec: [2, { selector: [2, { matchLabels: [1, MAP] }], template: [3, { metadata: METADATA, spec: [2, POD] }] }],
  },
  Role: { rules: [2, { verbs: 1, apiGroups: 2, resources: 3, resourceNames: 4 }] },
  RoleBinding: { subjects: [2, { kind: 1, name: 3 }], roleRef: [3, { apiGroup: 1, kind: 2, name: 3 }] },
};

function message(value, layout) {
  const fields = Object.entries(value).flatMap(([name, content]) => {
    const [number, inner] = [layout[name]].flat();
    if (!number) throw new Error(`no protobuf field is known for "${name}"`);
    if (inner === MAP)
      return Object.entries(content).map(([key, text]) => field(number, field(1, key), field(2, text)));
    return [content].flat().map((item) => field(number, inner ? message(item, inner) : item));
  });
  return Buffer.concat(fields);
}

export const hasProtobuf = ({ kind }) => kind in LAYOUTS;

export const encodeObject = ({ apiVersion, kind, ...content }) =>
  envelope(apiVersion, kind, message(content, { metadata: METADATA, ...LAYOUTS[kind] }));
