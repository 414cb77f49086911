// Package gate holds the rules of the review gate: what a reviewer's answer
// means, what a policy requires of a change, and what the answers add up to.
//
// It is pure: no I/O, clock or environment. Every zero value blocks.
//
// A review goes through it in this order:
//
//  1. [Identity] names the change.
//  2. [ParsePolicy] and [Policy.Require] say who must review it, and how.
//  3. [ReadAnswer] turns each reviewer's final message into an [Answer].
//  4. [Decide] counts the roster and gives the [Decision].
//
// [Result] is the one value that every interface renders.
package gate
