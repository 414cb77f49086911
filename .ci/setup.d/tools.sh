# shellcheck shell=bash disable=SC2154
# What lints and runs the workflows, and packs a release.
apt_install shellcheck zip
conda_install workflows act=0.2.87 actionlint=1.7.12
ln -sf "$cache"/conda/workflows/bin/{act,actionlint} /usr/bin/shellcheck "$cache/bin/"
