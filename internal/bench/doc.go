// Package bench times the real binary against git, on generated repositories.
// It holds benchmarks alone; docs/performance.md says how to run and read them.
package bench
