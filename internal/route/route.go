// Package route picks the cheapest configured model that is good enough for a request. Reviews never pass through it.
package route

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
)

// Defaults of a [Need].
const (
	DefaultTier         config.Tier = "standard"
	DefaultBudgetUSD                = 0.50
	DefaultOutputTokens             = 1000
)

const bytesPerToken = 3.5

// Need is what a request asks of a model.
type Need struct {
	Prompt       string
	MinTier      config.Tier
	MaxCostUSD   *float64
	OutputTokens int // expected
}

// Candidate is a model with what the request would cost on it.
type Candidate struct {
	Provider   string      `json:"provider"`
	Model      string      `json:"model"`
	Tier       config.Tier `json:"tier"`
	EstCostUSD float64     `json:"estCostUsd"`
	Reason     string      `json:"reason"` // why it was chosen or passed over
}

// Choice is the chosen model, and all the others.
type Choice struct {
	Chosen   Candidate   `json:"chosen"`
	Rejected []Candidate `json:"rejected"`
}

// Choose takes the cheapest model that meets the need and that usable has no objection to. A tie goes to the first configured.
func Choose(models []config.PricedModel, need Need, usable func(config.PricedModel) error) (Choice, error) {
	tier, budget, output := cmp.Or(need.MinTier, DefaultTier), *cmp.Or(need.MaxCostUSD, new(DefaultBudgetUSD)), cmp.Or(need.OutputTokens, DefaultOutputTokens)
	tier, err := spelling.Choose("minTier", string(tier), config.Tiers...)
	switch {
	case err != nil:
		return Choice{}, err
	case budget < 0 || output < 0:
		return Choice{}, errors.New("maxCostUsd and expectedOutputTokens cannot be negative\nhint: leave them out for the defaults")
	case strings.Contains(need.Prompt, string(gate.Approved)):
		return Choice{}, errors.New("the prompt asks for a review's verdict, and a reviewer is never chosen by price\nhint: call review_changes")
	}
	cost := func(m config.PricedModel) float64 {
		return (float64(len(need.Prompt))/bytesPerToken**m.InputPrice + float64(output)**m.OutputPrice) / 1e6
	}
	choice := Choice{Rejected: []Candidate{}}
	for _, m := range slices.SortedStableFunc(slices.Values(models), func(a, b config.PricedModel) int { return cmp.Compare(cost(a), cost(b)) }) {
		candidate := Candidate{Provider: m.Provider, Model: m.Model, Tier: m.Tier, EstCostUSD: cost(m)}
		if slices.Index(config.Tiers, m.Tier) < slices.Index(config.Tiers, tier) {
			candidate.Reason = fmt.Sprintf("below the %s tier", tier)
		} else if candidate.EstCostUSD > budget {
			candidate.Reason = fmt.Sprintf("over the budget of $%g", budget)
		} else if choice.Chosen.Provider != "" {
			candidate.Reason = "no cheaper than the chosen model"
		} else if err := usable(m); err != nil {
			candidate.Reason, _, _ = strings.Cut(err.Error(), "\n")
		} else {
			candidate.Reason = fmt.Sprintf("the cheapest usable model of at least the %s tier, within the budget of $%g", tier, budget)
			choice.Chosen = candidate
			continue
		}
		choice.Rejected = append(choice.Rejected, candidate)
	}
	if choice.Chosen.Provider == "" {
		return Choice{}, noneFits(choice.Rejected)
	}
	return choice, nil
}

func noneFits(rejected []Candidate) error {
	var reasons []string
	for _, c := range rejected {
		reasons = append(reasons, fmt.Sprintf("%s %s ($%.4f): %s", c.Provider, c.Model, c.EstCostUSD, c.Reason))
	}
	return fmt.Errorf("no model fits: %s\nhint: lower minTier, raise maxCostUsd, or add a [[least_cost.model]] to config.toml", strings.Join(reasons, "; "))
}
