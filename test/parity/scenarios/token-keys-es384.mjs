// A P-384 signing key gives ES384 tokens.
import { prepareCurve } from "./support/signing-curve.mjs";

export const prepare = prepareCurve("P-384");
export { signingCurve as default } from "./support/signing-curve.mjs";
