#!/usr/bin/env bash
# The step of action.yml: builds kubevouch in the action's own folder, and runs `check` on the workspace.
set -uo pipefail

fail() {
  echo "exit-code=2" >>"$GITHUB_OUTPUT"
  exit 2
}

node "$GITHUB_ACTION_PATH/scripts/ensure-built.mjs" || fail

command=(node "$GITHUB_ACTION_PATH/dist/cli/main.js" check)
while read -r path; do [[ -z $path ]] || command+=("--filename=$path"); done <<<"$INPUT_PATHS"
while read -r flag; do [[ -z $flag ]] || command+=("$flag"); done <<<"$INPUT_ARGS"
[[ -z $INPUT_RULES ]] || command+=("--rules=$INPUT_RULES")
[[ -z $INPUT_SINCE ]] || command+=("--since=$INPUT_SINCE")
# With no path, the command would read the cluster of the runner's kubeconfig.
if [[ -z ${INPUT_PATHS//[[:space:]]/} ]]; then
  echo "kubevouch: the input 'paths' is empty" >&2
  fail
fi

# The answer quotes a pull request's names, which the runner must not take for its own commands.
token=$(node -p 'crypto.randomUUID()')
echo "::stop-commands::$token"
"${command[@]}" --output=markdown | tee -a "$GITHUB_STEP_SUMMARY"
code=${PIPESTATUS[0]}
if [[ -n $INPUT_SARIF_FILE ]]; then
  # The pull request may have put a link in the file's place.
  rm -f -- "$INPUT_SARIF_FILE"
  "${command[@]}" --output=sarif >"$INPUT_SARIF_FILE" 2>/dev/null
  [[ -s $INPUT_SARIF_FILE ]] || code=2
fi
echo "::$token::"

echo "exit-code=$code" >>"$GITHUB_OUTPUT"
exit "$code"
