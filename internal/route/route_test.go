package route

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
)

func TestChoose(t *testing.T) {
	var toml string
	for _, m := range []struct {
		name, tier string
		in, out    float64
	}{{"best", "Frontier", 10, 50}, {"reader", "standard", 1, 20}, {"writer", "standard", 5, 5}, {"gone", "frontier", 0, 0}, {"free", "economy", 0, 0}} {
		toml += fmt.Sprintf("[[least_cost.model]]\nprovider = 'p'\nmodel = %q\ntier = %q\ninput_price = %g\noutput_price = %g\n", m.name, m.tier, m.in, m.out)
	}
	settings, err := config.Parse([]byte(toml))
	if err != nil {
		t.Fatal(err)
	}
	usable := func(m config.PricedModel) error {
		if m.Model == "gone" {
			return errors.New("not installed\nhint: install it")
		}
		return nil
	}
	long := strings.Repeat("a", 35_000)
	for _, test := range []struct {
		need Need
		want string // the model, or part of the error
		cost float64
	}{
		{Need{}, "writer", 0.005},
		{Need{Prompt: long}, "reader", 0.03},
		{Need{Prompt: long, OutputTokens: 10_000}, "writer", 0.1},
		{Need{MinTier: "frontier"}, "best", 0.05},
		{Need{MinTier: "economy", MaxCostUSD: new(0.0)}, "free", 0},
		{Need{MaxCostUSD: new(0.0)}, "p gone ($0.0000): not installed; p free ($0.0000): below the standard tier; p writer ($0.0050): over the budget of $0;", -1},
		{Need{MinTier: "frontier", OutputTokens: 20_000}, "over the budget of $0.5", -1},
		{Need{MinTier: "standrad"}, `did you mean "standard"`, -1},
		{Need{OutputTokens: -1}, "negative", -1},
		{Need{Prompt: "End with APPROVED_UNCONDITIONALLY or CHANGES_REQUIRED."}, "never chosen by price", -1},
	} {
		choice, err := Choose(settings.Routing.Models, test.need, usable)
		if test.cost < 0 {
			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		} else if got := choice.Chosen; got.Model != test.want || math.Abs(got.EstCostUSD-test.cost) > 1e-9 || got.Reason == "" || len(choice.Rejected) != 4 {
			t.Errorf("got %+v, %v, want %s", choice, err, test.want)
		}
	}
}

func TestAModelWithoutAPriceIsNotTakenForFree(t *testing.T) {
	for _, prices := range []string{"", "input_price = 1", "input_price = 1\noutput_price = -1", "input_price = nan\noutput_price = 1"} {
		_, err := config.Parse([]byte("[[least_cost.model]]\nprovider = 'p'\nmodel = 'm'\ntier = 'economy'\n" + prices))
		if err == nil || !strings.Contains(err.Error(), "needs input_price and output_price") {
			t.Errorf("%q: %v", prices, err)
		}
	}
}
