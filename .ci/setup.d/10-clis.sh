# shellcheck shell=bash disable=SC2154
# The providers' CLIs at their tested versions, where internal/testkit/realcli looks for them.
command -v npm >/dev/null || apt_install nodejs npm
if ! node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)'; then
  echo "the providers' CLIs need Node.js 20 or later, and this is $(node --version)" >&2
  exit 1
fi
GTWY_GATE_HOME=$cache/home go run ./cmd/gtwy-gate install

# The next run without NEWEST_CLIS puts the tested versions back.
if [[ ${NEWEST_CLIS:-} == true ]]; then
  for cli in "$cache"/home/clis/*; do
    package=$(node -p 'Object.keys(require(process.argv[1]).dependencies)[0]' "$cli/package.json")
    npm install --prefix "$cli" --save-exact --include=optional --no-audit --no-fund --loglevel=error "$package@latest"
    npm ls --prefix "$cli"
  done
fi
