package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
	"github.com/gtwy-gate/gtwy-gate/internal/tomlfile"
)

// Approval is the [approval] table: the operator's side of managed requests.
type Approval struct {
	Enabled bool    `toml:"enabled"`
	Grants  []Grant `toml:"grants"`
}

// Grant is a change of posture that managed requests may make.
type Grant string

// The grants.
const (
	GrantFolder Grant = "folder" // a working folder that is not a registered workspace, or further folders
	GrantResume Grant = "resume"
	GrantTools  Grant = "tools"
	GrantBypass Grant = "bypass" // full access
)

func (a *Approval) tidy() (err error) {
	for i, grant := range a.Grants {
		if a.Grants[i], err = spelling.Choose("grant in approval.grants", string(grant), GrantFolder, GrantResume, GrantTools, GrantBypass); err != nil {
			return err
		}
	}
	return nil
}

// Kit is the [personal_config] table.
type Kit struct {
	Enabled      bool   `toml:"enabled"`
	BaselinePath string `toml:"baseline_path"` // a git repository
}

func (k *Kit) tidy() error {
	if !k.Enabled {
		return nil
	}
	k.BaselinePath = expandHome(cmp.Or(strings.TrimSpace(k.BaselinePath), "~/.agent-config"))
	return checkAbsolute("personal_config.baseline_path", k.BaselinePath)
}

// Routing is the [least_cost] table.
type Routing struct {
	Enabled bool          `toml:"enabled"`
	Models  []PricedModel `toml:"model"`
}

// PricedModel is a model that requests may be routed to. Prices are US dollars for a million tokens.
type PricedModel struct {
	Provider    string   `toml:"provider"`
	Model       string   `toml:"model"`
	Tier        Tier     `toml:"tier"`
	InputPrice  *float64 `toml:"input_price"`
	OutputPrice *float64 `toml:"output_price"`
}

// Tier is the user's own rating of a model.
type Tier string

// Tiers lists them from least to most capable.
var Tiers = []Tier{"economy", "standard", "frontier"}

func (r *Routing) tidy() error {
	if r.Enabled && len(r.Models) == 0 {
		return errors.New("least_cost is enabled and has no models\nhint: add a [[least_cost.model]] table for each, with its tier and prices")
	}
	for i := range r.Models {
		if err := r.Models[i].tidy(); err != nil {
			return tomlfile.At(fmt.Errorf("least_cost.model %d: %w", i+1, err), "model", strconv.Itoa(i+1))
		}
	}
	return nil
}

func (m *PricedModel) tidy() (err error) {
	if m.Provider, err = gate.ParseReviewer(m.Provider); err != nil {
		return err
	}
	tuning, err := gate.Tuning{Model: m.Model}.Tidy()
	if m.Model = tuning.Model; err != nil {
		return err
	}
	if m.Model == "" {
		return errors.New("it names no model\nhint: add model = \"...\", since a price belongs to one")
	}
	for _, price := range []*float64{m.InputPrice, m.OutputPrice} {
		if price == nil || *price < 0 || math.IsNaN(*price) || math.IsInf(*price, 0) {
			return errors.New("it needs input_price and output_price\nhint: give both, in US dollars for a million tokens; 0 is free")
		}
	}
	m.Tier, err = spelling.Choose("tier", string(m.Tier), Tiers...)
	return err
}
