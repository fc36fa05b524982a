# Copy to .github/workflows/, and see docs/ci.md. There is no pull_request trigger on purpose: a suite is code,
# and the real job holds a role in your account.
#
# A cancel signals only a step's shell, so steps that run chaos begin with `exec`.
name: chaos
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
concurrency: chaos

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      # In a repository of your own, use `cargo install --locked --root . --git <the URL of chaos>`.
      - run: cargo install --locked --root . --path .
      - run: tar -cf chaos.tar bin/chaos
      - uses: actions/upload-artifact@v4
        with: {name: binary, path: chaos.tar}

  embedded:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 240
    strategy:
      fail-fast: false
      matrix: {shard: [1, 2, 3]}
    env: {CHAOS: bin/chaos}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: binary}
      - run: tar -xf chaos.tar
      - uses: hashicorp/setup-terraform@v3
        with: {terraform_wrapper: false}
      - run: exec ci/nightly run ${{ matrix.shard }}/3 suites suites/regressions --driver sdk,terraform
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: "embedded-${{ matrix.shard }}", path: reports/nightly}

  embedded-report:
    needs: embedded
    if: always()
    runs-on: ubuntu-latest
    env: {CHAOS: bin/chaos}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: binary}
      - run: tar -xf chaos.tar
      - uses: actions/download-artifact@v4
        with: {pattern: "embedded-*", path: reports/nightly, merge-multiple: true}
      - run: ci/nightly merge
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: report-embedded, path: reports/nightly/merged}

  real:
    needs: build
    if: vars.CHAOS_ACCOUNT != '' && github.ref_name == 'main'
    runs-on: ubuntu-latest
    # The role must trust this environment: with one, the token's subject does not name the branch.
    environment: chaos
    # The deadline of 3h, 45m for teardown, and room for the sweep.
    timeout-minutes: 300
    permissions: {contents: read, id-token: write}
    env: {CHAOS: bin/chaos, CHAOS_CLOUD: aws, CHAOS_ACCOUNT: "${{ vars.CHAOS_ACCOUNT }}"}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: binary}
      - run: tar -xf chaos.tar
      - uses: hashicorp/setup-terraform@v3
        with: {terraform_wrapper: false}
      - uses: aws-actions/configure-aws-credentials@v4
        with: {role-to-assume: "${{ vars.CHAOS_ROLE }}", aws-region: us-east-1, role-duration-seconds: 18000}
      - run: exec ci/nightly run 1/1 suites/lost-replies.yaml suites/cidr-change.yaml --driver terraform
      - run: exec ci/nightly sweep 1/1
        if: always()
      - run: ci/nightly merge
        if: always()
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: report-real, path: reports/nightly}

  # A job of its own, so that it also covers a runner that was lost with its journals.
  expired:
    needs: [build, real]
    if: always() && vars.CHAOS_ACCOUNT != '' && github.ref_name == 'main'
    runs-on: ubuntu-latest
    environment: chaos
    permissions: {contents: read, id-token: write}
    env: {CHAOS: bin/chaos, CHAOS_CLOUD: aws, CHAOS_ACCOUNT: "${{ vars.CHAOS_ACCOUNT }}"}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: binary}
      - run: tar -xf chaos.tar
      - uses: aws-actions/configure-aws-credentials@v4
        with: {role-to-assume: "${{ vars.CHAOS_ROLE }}", aws-region: us-east-1}
      - run: exec ci/nightly expired
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: report-expired, path: reports/nightly/expired}
