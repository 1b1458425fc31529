import { expect, test } from "vitest";
import { matchesFormat } from "../../src/crd/schema/formats.ts";

test.each([
  ["01234567-89ab-3def-0123-456789abcdef", ["uuid", "uuid3"]],
  ["01234567-89ab-4def-B123-456789abcdef", ["uuid", "uuid4"]],
  ["0123456789ab5def8123456789abcdef", ["uuid", "uuid5"]],
  ["01234567-89ab-4def-c123-456789abcdef", ["uuid"]],
  ["0123456-789ab-4def-8123-456789abcdef", []],
])("%s has the formats %j", (text, formats) => {
  expect(["uuid", "uuid3", "uuid4", "uuid5"].filter((format) => matchesFormat(text, format))).toEqual(formats);
});
