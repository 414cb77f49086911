# shellcheck shell=bash disable=SC2154
# PostgreSQL for the store, and the official MCP client and conformance suite for the server.
apt_install postgresql
conda_install node nodejs=24 # the suite needs 22 or later
mkdir -p "$cache/mcp"
npm install --prefix "$cache/mcp" --prefer-offline --ignore-scripts --no-audit --no-fund --loglevel=error \
  @modelcontextprotocol/sdk@1.32.3 @modelcontextprotocol/conformance@0.1.16
