// Package releasedformats tests that a store, a ledger and a receipt written by an earlier build stay readable.
// testdata/README.md describes the fixtures.
package releasedformats
