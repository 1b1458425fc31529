// biome-ignore-all lint/suspicious/noTemplateCurlyInString: These are Flux's variables.
import { expect, test } from "vitest";
import { substitute } from "../../../../src/sources/repository/gitops/substitution.ts";

const VALUES = { app: "shop-api", UP: "AB", empty: "", verbs: "[get, list]", two: "2", sneaky: "a\r- b" };

function fill(text, isCertain = true) {
  const { object, certainPart } = substitute({ metadata: {}, text }, (name) => ({
    value: VALUES[name],
    isCertain,
  }));
  return { value: object.text, certain: certainPart?.text };
}

test.each([
  ["${app}-${UP}", "shop-api-AB"],
  ["$app $${app}", "$app ${app}"],
  ["a${unset}b", "ab"],
  ["${unset}", null],
  ["${unset:=view} ${empty:-edit} ${UP=x}", "view edit AB"],
  ["${unset:=${app}}", "shop-api"],
  ["${app^} ${app^^} ${UP,} ${UP,,}", "Shop-api SHOP-API aB ab"],
  ["${app:5} ${app:0:4} ${#app}", "api shop 8"],
  ["${app#*p} ${app##*p} ${app%p*} ${app%%p*}", "-api i shop-a sho"],
  ["${app/p/b} ${app//p/b} ${app/#shop/x} ${app/%api/x}", "shob-api shob-abi x-api shop-x"],
  ["${verbs}", ["get", "list"]],
  ["${two}", 2],
  ["a: ${two}", "a: 2"],
  ["line\n${verbs}", "line\n[get, list]"],
])("%j becomes %j", (text, value) => {
  expect(fill(text)).toEqual({ value });
});

test.each([
  ["${unset}", "${unset}"],
  ["${unset:=view}", "view"],
  ["${app}", "shop-api"],
])("%j is uncertain where a source was not read, and is taken for %j", (text, value) => {
  expect(fill(text, false)).toEqual({ value, certain: text });
});

test.each(["${sneaky}", "${app:+x}", "${a.b}"])("%j is left as it is, and is uncertain", (text) => {
  expect(fill(text)).toEqual({ value: text, certain: text });
});
