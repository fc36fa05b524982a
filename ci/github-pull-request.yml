# Copy to .github/workflows/, and see docs/findings.md. It explores a change as an upgrade, on the embedded cloud, so it
# needs no secret and can run on a pull request from a fork.
name: chaos
on: pull_request
permissions:
  contents: read

jobs:
  explore:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      FOLDER: infrastructure
      CHAOS_URL: https://example.com/chaos.git
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0}
      - uses: hashicorp/setup-terraform@v3
        with: {terraform_wrapper: false}
      - run: cargo install --locked --git "$CHAOS_URL" chaos
      - run: exec chaos explore "$FOLDER" --since "$BASE" --budget 10m --fail-on stuck --out "$RUNNER_TEMP/chaos"
      - if: always()
        run: cat "$RUNNER_TEMP/chaos/summary.md" >>"$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with: {name: chaos, path: "${{ runner.temp }}/chaos"}
