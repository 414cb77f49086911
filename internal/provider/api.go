package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/gtwy-gate/gtwy-gate/gate"
	"github.com/gtwy-gate/gtwy-gate/internal/provider/api"
)

// apiModel is a model that the gate talks to itself, and whose tool calls it answers from the view.
type apiModel struct {
	program  // without a path: only its name and settings
	endpoint api.Endpoint
	keyEnv   string // empty for a server that takes no key
	mayCut   bool   // its server may drop part of a long prompt and not say so
	retry    func(ctx context.Context, waiting func(error), attempt func(context.Context) error) error
}

func (r *Registry) isAPI(name string) bool {
	return r.config.Providers[name].API != "" && !slices.Contains(builtinNames(), name)
}

func (r *Registry) apiModel(name string) apiModel {
	settings := r.config.Providers[name]
	format := api.Formats[settings.API]
	m := apiModel{program: program{name: name, settings: settings}, keyEnv: settings.KeyEnv, retry: r.Retry}
	m.endpoint = api.Endpoint{Format: format, BaseURL: cmp.Or(settings.BaseURL, format.VendorURL), Silence: r.config.Run.Silence.Duration}
	// The vendor's key goes to no other server unless key_env names it.
	if strings.HasPrefix(m.endpoint.BaseURL+"/", format.VendorURL+"/") {
		m.keyEnv = cmp.Or(m.keyEnv, format.KeyVariable)
	} else {
		m.mayCut = !settings.NeverCuts
	}
	m.endpoint.Key = strings.TrimSpace(os.Getenv(m.keyEnv))
	return m
}

func (r *Registry) apiSeat(name string) Seat {
	m := r.apiModel(name)
	return Seat{
		Provider: m, Name: name, Tuning: m.settings.Tuning, PartBytes: m.settings.PartBytes,
		Definition: gate.Digest(name, m.settings.API, m.endpoint.BaseURL, fmt.Sprint(m.mayCut)),
		API:        true, Consented: m.settings.AllowAPIUpload,
		Abilities: Abilities{AnyEffort: true},
	}
}

// CheckUpload refuses an API seat to which neither the request nor the user's configuration allows sending a change.
func (s Seat) CheckUpload(allowed bool) error {
	m, isAPI := s.Provider.(apiModel)
	if !isAPI || allowed || s.Consented {
		return nil
	}
	return fmt.Errorf("%s is an API: the gate would upload the change, and the files that the model asks for, to %s\n"+
		"hint: allow it with --allow-api-upload (allowApiUpload in a tool call), or with allow_api_upload = true under [providers.%[1]s] in config.toml", s.Name, m.host())
}

func (m apiModel) host() string {
	address, _ := url.Parse(m.endpoint.BaseURL) // the configuration has checked it
	return address.Host
}

func (m apiModel) status() Status {
	status := Status{Name: m.name}
	if m.keyEnv != "" && m.endpoint.Key == "" {
		status.Problem = &Failure{Kind: NotLoggedIn, Cause: fmt.Sprintf("%s has no key: %s is not set", m.name, m.keyEnv), Hint: m.keyFix()}
	}
	return status
}

func (m apiModel) keyFix() string {
	if m.keyEnv == "" {
		return fmt.Sprintf("name the variable that holds its key, as key_env under [providers.%s] in config.toml", m.name)
	}
	return fmt.Sprintf("set %s to a key for %s", m.keyEnv, m.host())
}

func (m apiModel) Do(ctx context.Context, task Task) (Reply, error) {
	return m.Ask(ctx, task.request())
}

func (m apiModel) Ask(ctx context.Context, req Request) (Reply, error) {
	if problem := m.status().Problem; problem != nil {
		return Reply{}, problem
	}
	if req.Tuning.Model == "" {
		return Reply{}, &Failure{Kind: Refused, Cause: m.name + " has no model", Hint: m.setting("set model")}
	}
	t := newTranscript(req)
	t.Program, t.Model = m.settings.API, req.Tuning.Model
	err := newAPISession(m, req, t).run(ctx)
	t.Text, t.Usage.Calls = t.answer(), 1
	if ctx.Err() != nil {
		return t.Reply, ctx.Err()
	}
	if failure, known := errors.AsType[*Failure](err); known {
		failure.Cause = m.name + ": " + lastWords(m.redact(failure.Cause, m.endpoint.Key))
		failure.Hint = cmp.Or(failure.Hint, m.hint(failure))
	}
	return t.Reply, err
}

// setting words a next step that is taken in the provider's own table.
func (m apiModel) setting(step string) string {
	return fmt.Sprintf("%s under [providers.%s] in config.toml", step, m.name)
}

func (m apiModel) tooLargeFix() string {
	return m.setting("give the model a larger context window, or lower part_bytes")
}

// failure sorts an error of one request.
func (m apiModel) failure(err error) *Failure {
	failure := &Failure{Kind: Unavailable, Cause: err.Error()}
	refusal, refused := errors.AsType[*api.Refusal](err)
	switch {
	case errors.Is(err, api.ErrSilent):
		failure.Kind, failure.Hint = Hung, "if it is slow and not stuck, raise silence under [run] in config.toml"
	case errors.Is(err, api.ErrMalformed):
		failure.Kind, failure.Hint = Refused, m.setting("check api and base_url")
	case errors.Is(err, api.ErrUnfinished):
	case !refused && classify(err.Error()) == Refused:
		failure.Kind = Refused
	case !refused:
		failure.Hint = m.setting("start the server at " + m.host() + ", or correct base_url")
	default:
		failure.Kind, failure.Hint = m.sortRefusal(refusal)
	}
	return failure
}

func (m apiModel) sortRefusal(refusal *api.Refusal) (kind Kind, hint string) {
	switch kind = classifyStatus(refusal.Status, refusal.Words); {
	case kind == NotLoggedIn:
		return kind, m.keyFix()
	case refusal.Status == http.StatusPaymentRequired:
		return OutOfQuota, ""
	case kind == TooLarge || refusal.Status == http.StatusRequestEntityTooLarge || strings.Contains(refusal.Words, "context size"):
		return TooLarge, m.tooLargeFix()
	case refusal.Status == http.StatusNotFound || refusal.Status/100 == 3:
		return Refused, m.setting("check model, and base_url, which for api = \"openai\" mostly ends in /v1,")
	case kind == Refused && strings.Contains(refusal.Words, "tool"):
		return kind, "a reviewer needs a model that can call tools, and a server that has them switched on"
	}
	return kind, ""
}
