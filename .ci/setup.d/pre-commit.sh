# shellcheck shell=bash disable=SC2154
# The pre-commit framework. Debian 12's is older than the stage name pre-push.
conda_install pre-commit pre-commit=4.7.0
export PRE_COMMIT_PROGRAM=$cache/conda/pre-commit/bin/pre-commit
