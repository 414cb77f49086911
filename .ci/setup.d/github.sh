# shellcheck shell=bash
# GitHub's own API descriptions and sample events, which the fake GitHub is checked against.
github_packages=${XDG_CACHE_HOME:-$HOME/.cache}/gtwy-gate-ci/github
mkdir -p "$github_packages"
npm install --prefix "$github_packages" --prefer-offline --ignore-scripts --no-audit --no-fund --loglevel=error \
  @octokit/openapi@24.0.0 @octokit/graphql-schema@16.0.0 @octokit/webhooks-examples@7.6.1
export OCTOKIT_PACKAGES=$github_packages/node_modules/@octokit
