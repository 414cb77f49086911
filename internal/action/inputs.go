package action

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"unicode"

	"github.com/gtwy-gate/gtwy-gate/internal/config"
	"github.com/gtwy-gate/gtwy-gate/internal/github"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/process"
	"github.com/gtwy-gate/gtwy-gate/internal/receipt"
	"github.com/gtwy-gate/gtwy-gate/internal/spelling"
)

// inputs are what the workflow gives the step.
type inputs struct {
	token     string
	reviewers []string
	config    config.Config
	key       ed25519.PrivateKey // nil for none
	advisory  bool

	matrixStep, planDigest, job string
	slices                      int

	// invalid is reported once there is a commit to report it on. It doesn't stop an override.
	invalid error
}

var errNoToken = errors.New("the github-token input is empty\nhint: leave it out, or in a plain step set INPUT_GITHUB_TOKEN to the job's token")

func (r *runner) readInputs() inputs {
	in := inputs{token: r.input("github-token")}
	in.reviewers = strings.FieldsFunc(r.input("reviewers"), func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`,[]"'`, c) })
	check := func(name string, err error) {
		if err != nil {
			in.invalid = errors.Join(in.invalid, fmt.Errorf("the %s input: %w", name, err))
		}
	}
	var err error
	if text := r.input("config"); text != "" {
		in.config, err = config.Parse([]byte(text))
	} else {
		in.config, err = config.Load()
	}
	check("config", err)
	if text := r.input("signing-key"); text != "" {
		in.key, err = receipt.ParseKey(text)
		check("signing-key", err)
	}
	if in.advisory, err = strconv.ParseBool(cmp.Or(r.input("advisory"), "false")); err != nil {
		check("advisory", errors.New("it is neither true nor false\nhint: set it to one of them"))
	}
	in.planDigest, in.job = r.input("plan"), r.input("job")
	if text := r.input("step"); text != "" {
		in.matrixStep, err = spelling.Choose("step", text, stepPlan, stepReview, stepDecide)
		check("step", err)
	}
	if in.followsPlan() && (in.planDigest == "" || strings.Trim(in.planDigest, "0123456789abcdef") != "") {
		check("plan", errors.New("it is not the plan step's output\nhint: set it to ${{ needs.plan.outputs.plan }}"))
	}
	if in.slices, err = strconv.Atoi(cmp.Or(r.input("slices"), strconv.Itoa(defaultSlices))); err != nil || in.slices < 1 {
		check("slices", errors.New("it is not a number above 0\nhint: leave it out for the default"))
	}

	r.secrets = append(r.secrets, in.token, github.BasicCredential(in.token))
	for _, provider := range in.config.Providers {
		for _, name := range provider.Env {
			const shortestKey = 16 // shorter values are regions and switches
			if value := r.actions.Getenv(name); len(value) >= shortestKey {
				r.secrets = append(r.secrets, value)
			}
		}
	}
	return in
}

func (in inputs) followsPlan() bool {
	return in.matrixStep == stepReview || in.matrixStep == stepDecide
}

// reviewerAccount is the user that the image has for reviewers.
const reviewerAccount = "gtwy-reviewer"

// reviewerUser is nil where the gate has no other user to hand reviewers to.
func (r *runner) reviewerUser() (*process.User, error) {
	account, err := user.Lookup(reviewerAccount)
	if err != nil || os.Geteuid() != 0 {
		r.logf("Reviewers run as the gate's own user.")
		return nil, nil //nolint:nilerr // having no such account is the usual case outside the image
	}
	r.logf("Reviewers run as %s.", reviewerAccount)
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	return &process.User{UID: uid, GID: gid}, errors.Join(uidErr, gidErr)
}
