// Package campaign looks for a false green. Its tests run the real binary through
// every entrance under seeded faults; docs/security.md says how to run them.
package campaign
