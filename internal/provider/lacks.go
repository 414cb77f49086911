package provider

import (
	"fmt"
	"strings"
)

// This file makes up for what some CLIs have no flag for.

// withSystem is the prompt for a CLI that takes no system prompt, and may inline @path.
func withSystem(req Request) string {
	return escapeMentions(strings.TrimLeft(req.System+"\n\n", " \n") + req.Prompt)
}

// takesNoEffort refuses an effort, where ignoring it would review with less than policy asks for.
func (a *attempt) takesNoEffort() {
	if a.Tuning.Effort != "" {
		a.check(&Failure{
			Kind: Refused, Cause: a.name + " has no setting for effort",
			Hint: fmt.Sprintf("choose a model that has it built in, and remove effort under [reviewer.%[1]s] in the policy or [providers.%[1]s] in config.toml", a.name),
		})
	}
}

// takesNoBaseURL refuses a gateway, where ignoring it would send the change straight to the vendor.
func (a *attempt) takesNoBaseURL() {
	if a.settings.BaseURL != "" {
		a.check(&Failure{Kind: Refused, Cause: a.name + " cannot be led through a gateway", Hint: fmt.Sprintf("remove base_url under [providers.%s] in config.toml", a.name)})
	}
}

// forgoView is for full access where the view could be added only by writing into the checkout or the user's settings.
func (a *attempt) forgoView() {
	a.View = nil
	a.System += " You have no tools whose names start with pr_. The working folder is the repository with the change: read it with your own."
}
