// A P-521 signing key gives ES512 tokens.
import { prepareCurve } from "./support/signing-curve.mjs";

export const prepare = prepareCurve("P-521");
export { signingCurve as default } from "./support/signing-curve.mjs";
