name: Release

on:
  workflow_dispatch:
    inputs:
      version:
        description: The version to release, such as v0.1.0 or v0.2.0-rc.1
        required: true

permissions:
  contents: read

concurrency: release

env:
  VERSION: ${{ inputs.version }}

jobs:
  version:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          fetch-depth: 0
      - name: Refuse a malformed or used version
        run: |
          [[ $VERSION =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]] || { echo "write the version as v1.2.3 or v1.2.3-rc.1"; exit 1; }
          [[ -z $(git tag --list "$VERSION") ]] || { echo "$VERSION is already released"; exit 1; }

  checks:
    needs: version
    uses: ./.github/workflows/ci.yml

  publish:
    needs: checks
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - run: .ci/release/archives "$VERSION" dist
      - uses: actions/attest-build-provenance@v3
        with:
          subject-checksums: dist/checksums.txt

      - name: Name the image
        run: echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - id: image
        uses: docker/build-push-action@v6
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          build-args: VERSION=${{ env.VERSION }}
          labels: org.opencontainers.image.source=${{ github.server_url }}/${{ github.repository }}
          tags: ${{ env.IMAGE }}:${{ env.VERSION }}
          push: true
      - uses: actions/attest-build-provenance@v3
        with:
          subject-name: ${{ env.IMAGE }}
          subject-digest: ${{ steps.image.outputs.digest }}
          push-to-registry: true

      - name: Pull and start the image without a login, as a job will
        env:
          DIGEST: ${{ steps.image.outputs.digest }}
        run: |
          docker logout ghcr.io
          docker run --rm "$IMAGE@$DIGEST" version || { echo "make the package public, then run this job again"; exit 1; }
      - name: Tag and publish
        env:
          DIGEST: ${{ steps.image.outputs.digest }}
          GH_TOKEN: ${{ github.token }}
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          .ci/release/tag "$VERSION" "$IMAGE@$DIGEST" >"$RUNNER_TEMP/refspecs"
          xargs git push --atomic origin <"$RUNNER_TEMP/refspecs"
          gh release create "$VERSION" dist/* --verify-tag --generate-notes --prerelease=${{ contains(inputs.version, '-') }}
