// What the administrator of one namespace can do to everybody else.
import { CONTENDERS } from "../cluster/contenders.mjs";
import { ALL_CORES } from "../load/cores.mjs";
import { LOADS } from "../tenant/loads.mjs";
import { codesOf, faultsOf, measure } from "../tenant/measure.mjs";

export async function tenant(who, options, report) {
  for (const name of options.loads) {
    await report.measure(`tenant, ${name}`, who, async () => {
      const result = await measure(CONTENDERS[who], LOADS[name], { prefix: ALL_CORES });
      const figures = {
        [`${name}: longest wait, ms`]: result.wait,
        [`${name}: growth, MB`]: result.growth,
        [`${name}: status codes`]: codesOf(result),
      };
      // Upstream has no one thread that decides, and the bounds are not its own.
      if (who === "upstream") return figures;
      for (const fault of faultsOf(result)) report.fail(`tenant, ${name}`, who, fault);
      return { [`${name}: stall, ms`]: result.stall, ...figures };
    });
  }
}
