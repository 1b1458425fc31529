name: kubevouch check
description: Fails a change that lets somebody reach what your access rules forbid
branding:
  icon: shield
  color: blue

inputs:
  paths:
    description: Manifests, overlays, charts or a repository, one on each line
    default: .
  rules:
    description: An AccessRules file. Without one, the built-in findings are reported
    required: false
  since:
    description: A git revision, such as the base of a pull request. Only new violations are reported
    required: false
  sarif-file:
    description: Also write the violations to this file, as SARIF
    required: false
  args:
    description: Further flags of `kubevouch check`, one on each line, such as --kube-version=1.33
    required: false

outputs:
  exit-code:
    description: 0 for no violation, 1 for a violation, 2 for bad input or a blind spot
    value: ${{ steps.check.outputs.exit-code }}

runs:
  using: composite
  steps:
    # Inputs reach the script as variables, so that none is ever read as shell code.
    - id: check
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/github-action.sh"
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_RULES: ${{ inputs.rules }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_ARGS: ${{ inputs.args }}
