# The providers' CLIs update themselves, so users run versions that are newer than the pinned ones.
name: Newest CLIs

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  real:
    uses: ./.github/workflows/ci.yml
    with:
      checks: real
      newest-clis: true
