# shellcheck shell=bash disable=SC2154
# The rule set that the credential detector is tested against. go_install cannot name a /v8 module's binary.
gitleaks_version=v8.30.1
[[ $(go version -m "$cache/bin/gitleaks" 2>/dev/null) == *$'\t'"$gitleaks_version"$'\t'h1:* ]] ||
  GOBIN=$cache/bin go install "github.com/zricethezav/gitleaks/v8@$gitleaks_version"
GITLEAKS_RULES=$(go mod download -json "github.com/zricethezav/gitleaks/v8@$gitleaks_version" | sed -n 's/.*"Dir": "\(.*\)".*/\1/p')/config/gitleaks.toml
export GITLEAKS_RULES
