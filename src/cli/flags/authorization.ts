import { AUTHORIZATION_MODES } from "../../server/options.ts";
import { commaListOf } from "../flag-values.ts";

import type { FlagGroups } from "./flag.ts";

export const AUTHORIZATION_FLAGS: FlagGroups = {
  Authorization: [
    [
      "--authorization-mode <modes>",
      `the authorizers to ask, in order: ${AUTHORIZATION_MODES.join(", ")}`,
      commaListOf(AUTHORIZATION_MODES),
    ],
  ],
};
