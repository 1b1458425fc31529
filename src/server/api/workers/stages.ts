// The stages that a worker thread can run, by name.

import type { Stage } from "../../../registry/request-context.ts";
import { CHECK_APPLY, MERGE_APPLY } from "../../../registry/verbs/apply.ts";
import { FINISH_CREATE, START_CREATE } from "../../../registry/verbs/create.ts";
import { MARK_DELETED } from "../../../registry/verbs/delete.ts";
import { EDIT } from "../../../registry/verbs/patch.ts";
import { FINISH_UPDATE, REPLACE } from "../../../registry/verbs/update.ts";
import { DECODE_OWN, READ_STORED, WRITE_STORED } from "../../../registry/write/steps.ts";
import { DECODE_OBJECT, DECODE_PATCH } from "../body/decoding.ts";
import { SHOW_WRITTEN } from "../written.ts";

const ALL: readonly Stage<object, object>[] = [
  ...[DECODE_OBJECT, DECODE_PATCH, DECODE_OWN],
  ...[READ_STORED, REPLACE, EDIT, CHECK_APPLY, MERGE_APPLY, START_CREATE],
  ...[FINISH_CREATE, FINISH_UPDATE, MARK_DELETED, WRITE_STORED, SHOW_WRITTEN],
];

export const STAGES = new Map(ALL.map((stage) => [stage.name, stage]));
