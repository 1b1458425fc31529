import { ADMISSION_PLUGINS } from "../../server/options.ts";
import { commaListOf } from "../flag-values.ts";

import type { FlagGroups } from "./flag.ts";

export const ADMISSION_FLAGS: FlagGroups = {
  Admission: [
    [
      "--enable-admission-plugins <names>",
      `plug-ins that must be on; all are by default: ${ADMISSION_PLUGINS.join(", ")}`,
      commaListOf(ADMISSION_PLUGINS),
    ],
    ["--disable-admission-plugins <names>", "plug-ins to turn off", commaListOf(ADMISSION_PLUGINS)],
  ],
};
