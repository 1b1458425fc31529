import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { expectOneLine, kubevouch } from "../support.ts";

/** What is typed before Tab, and the line after it. The folder holds `manifests/`, `main.yaml` and `two words.yaml`. */
const CASES = [
  ["ser", "serve "],
  ["keys ro", "keys rotate "],
  ["help who", "help who-can "],
  ["--vers", "--version "],
  ["tokens legacy --clean", /^tokens legacy --clean-up-period[ =]$/],
  ["can-i get pods --as system:node:a -o js", "can-i get pods --as system:node:a -o json "],
  ["lint --output=sa", "lint --output=sarif "],
  ["can-i --output=sa", "can-i --output=sa"],
  ["lint --ignore missing-ro", "lint --ignore missing-role "],
  ["reach user/a --accept-b", "reach user/a --accept-blind-spots "],
  ["lint --kube-version 1.2", "lint --kube-version 1.29 "],
  ["who-can --values mai", "who-can --values main.yaml "],
  ["who-can --set mai", "who-can --set mai"],
  ["serve --authorization-mode=Node,RB", /^serve --authorization-mode=Node,RBAC[ ,]$/],
  ["serve --audit-log-format ", "serve --audit-log-format json "],
  ["serve --anonymous-auth=f", "serve --anonymous-auth=false "],
  ["serve --in-memory --secure-p", /^serve --in-memory --secure-port[ =]$/],
  ["serve --insecure", "serve --insecure"],
  ["webhook-config --print config revo", "webhook-config --print config revocation "],
  ["completion z", "completion zsh "],
  ["completion zsh z", "completion zsh z"],
  ["serve -f man", "serve -f manifests/"],
  ["serve -f main.yaml -f tw", "serve -f main.yaml -f two\\ words.yaml "],
  ["serve --token-auth-file=mai", "serve --token-auth-file=main.yaml "],
  ["serve --data-dir ma", "serve --data-dir manifests/"],
  ["serve --etcd-prefix mai", "serve --etcd-prefix mai"],
  ["can-i --as mai", "can-i --as mai"],
  ["can-i --as ser", "can-i --as ser"],
  ["diff manifests mai", "diff manifests main.yaml "],
  ["run --as ada -- only-prog", "run --as ada -- only-program "],
  ["run --as ada -- only-program mai", "run --as ada -- only-program main.yaml "],
  ["run --as ada -- only-program --lea", "run --as ada -- only-program --lea"],
  ["nonsense --da", "nonsense --da"],
] as const;

const COMPINIT = "autoload -U compinit; compinit -u -D; bindkey -e";
const SHELLS = {
  bash: ["bash", "--norc --noprofile -i", "source ../bash"],
  zsh: ["zsh", "-f -i", `${COMPINIT}; source ../zsh`],
  "zsh, from $fpath": ["zsh", "-f -i", `fpath=(\${PWD:h} $fpath); ${COMPINIT}`],
} as const;

/** Types a file into a shell on a terminal, a line at each prompt, and prints all that the terminal showed. */
const TYPIST = `
zmodload zsh/zpty
zpty shell "PS1='<ready>' $1"
for line in "\${(@f)$(<../keys)}"; do
  zpty -r shell shown '*<ready>*' && print -r -- $shown
  zpty -w shell $line
done
zpty -d shell`;

describeWith(["bash", "zsh"], "completion", (programs) => {
  const folder = folderWith({ "work/manifests/a.yaml": "", "work/main.yaml": "", "work/two words.yaml": "" }, afterAll);
  const cwd = join(folder, "work");

  beforeAll(async () => {
    const [bash, zsh] = await Promise.all(["bash", "zsh"].map((shell) => kubevouch(cwd, "completion", shell)));
    writeFileSync(join(folder, "bash"), bash.stdout);
    for (const name of ["zsh", "_kubevouch"]) writeFileSync(join(folder, name), zsh.stdout);
    writeFileSync(join(folder, "only-program"), "", { mode: 0o755 });
  });

  describe.each(Object.entries(SHELLS))("in %s", (_name, [shell, flags, setUp]) => {
    let shown: string;
    let lines: string[];

    beforeAll(() => {
      // After Tab, an X marks the cursor and Ctrl-A and Ctrl-E put the line in quotes, for `keep`.
      const typed = CASES.map(([before]) => `kubevouch ${before}\tX\x01keep '\x05'`);
      const keep = `keep() { printf '%s\\n' "$1" >> ../lines; }; : > ../lines`;
      writeFileSync(join(folder, "keys"), [`${setUp}; ${keep}`, ...typed, "exit"].join("\n"));
      const env = { PATH: `${folder}:${process.env.PATH}`, HOME: folder, TERM: "vt100", INPUTRC: "/dev/null" };
      const options = { cwd, env, encoding: "utf8", timeout: 100_000 } as const;
      shown = execFileSync(programs.zsh, ["-fc", TYPIST, "typist", `${programs[shell]} ${flags}`], options);
      lines = readFileSync(join(folder, "lines"), "utf8").split("\n");
    });

    test.each(CASES.map(([before, after], index) => ({ before, after, index })))("$before", ({ after, index }) => {
      const line = /^kubevouch (.*)X$/.exec(lines[index])?.[1];
      expect(line).toEqual(typeof after === "string" ? after : expect.stringMatching(after));
    });

    test("the shell reports no error", () => {
      expect(shown).not.toMatch(/bash: |_arguments:|_kubevouch\S*:|not found/);
    });
  });
});

test("another shell is refused with the names of those that there are", async () => {
  expectOneLine(await kubevouch(".", "completion", "fish"), /bash, zsh/);
});
