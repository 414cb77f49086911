name: CI

on:
  push:
    branches: [main]
  pull_request:
  merge_group:
  workflow_call:
    inputs:
      checks:
        description: The arguments of .ci/run
        type: string
      newest-clis:
        description: Test the newest release of each provider's CLI in place of the pinned one
        type: boolean

permissions:
  contents: read

concurrency:
  group: ci-${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Run the checks as root, which can make namespaces and containers
        env:
          CHECKS: ${{ inputs.checks }}
          NEWEST_CLIS: ${{ inputs.newest-clis }}
        run: |
          read -ra checks <<<"$CHECKS"
          sudo chown -R root: .
          sudo env "PATH=$PATH" "NEWEST_CLIS=$NEWEST_CLIS" CI=true .ci/run "${checks[@]}"
