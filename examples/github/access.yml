# A workflow for .github/workflows. In your own repository, write `uses: OWNER/kubevouch@COMMIT` in place of `uses: ./`.
name: access
on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          # `since` needs the base's commit.
          fetch-depth: 0
          persist-credentials: false
      # The rules come from the base, so that a pull request cannot allow itself.
      - run: git show "$BASE:access-rules.yaml" >"$RUNNER_TEMP/access-rules.yaml"
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
      - uses: ./
        with:
          paths: .
          rules: ${{ runner.temp }}/access-rules.yaml
          since: ${{ github.event.pull_request.base.sha }}
