import { BODY_TARGETS } from "./targets/bodies.ts";
import { CREDENTIAL_TARGETS } from "./targets/credentials.ts";
import { EXPRESSION_TARGETS } from "./targets/expressions.ts";
import { FILE_TARGETS } from "./targets/files.ts";
import { objects } from "./targets/objects.ts";
import { REQUEST_TARGETS } from "./targets/requests.ts";

export const TARGETS = {
  ...REQUEST_TARGETS,
  ...BODY_TARGETS,
  ...EXPRESSION_TARGETS,
  ...CREDENTIAL_TARGETS,
  ...FILE_TARGETS,
  objects,
};
