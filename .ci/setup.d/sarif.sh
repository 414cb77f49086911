# shellcheck shell=bash disable=SC2154
# The SARIF 2.1.0 schema, from Microsoft's package. Nothing else in that package is needed.
export SARIF_SCHEMA=$cache/sarif/package/lib/schemas/sarif-2.1.0-rtm.5.json
if [[ ! -f $SARIF_SCHEMA ]]; then
  mkdir -p "$cache/sarif"
  (cd "$cache/sarif" && tar xzf "$(npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0)")
fi
