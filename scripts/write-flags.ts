import { writeFileSync } from "node:fs";
import { flagReference } from "./flag-reference.ts";

writeFileSync(new URL("../docs/reference/flags.md", import.meta.url), await flagReference());
