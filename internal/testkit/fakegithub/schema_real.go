//go:build real

package fakegithub

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
)

// ReadPackage reads a file from one of the @octokit packages that .ci/setup.d/github.sh installs.
func ReadPackage(path string) ([]byte, error) {
	folder := os.Getenv("OCTOKIT_PACKAGES")
	if folder == "" {
		return nil, errors.New("OCTOKIT_PACKAGES is not set\nhint: source .ci/setup.d/github.sh")
	}
	return os.ReadFile(filepath.Join(folder, path))
}

var restRouter = sync.OnceValues(func() (routers.Router, error) {
	data, err := ReadPackage("openapi/generated/api.github.com.json")
	if err != nil {
		return nil, err
	}
	// Loading all of the description takes many seconds.
	var description struct {
		OpenAPI    string                     `json:"openapi"`
		Paths      map[string]json.RawMessage `json:"paths"`
		Components json.RawMessage            `json:"components"`
	}
	if err := json.Unmarshal(data, &description); err != nil {
		return nil, err
	}
	used := regexp.MustCompile(`^/repos/\{owner\}/\{repo\}/(pulls|issues|statuses|commits|check-runs|collaborators)`)
	maps.DeleteFunc(description.Paths, func(path string, _ json.RawMessage) bool { return !used.MatchString(path) })
	if data, err = json.Marshal(description); err != nil {
		return nil, err
	}
	document, err := openapi3.NewLoader().LoadFromData(data)
	if err != nil {
		return nil, err
	}
	document.Servers = openapi3.Servers{{URL: restRoot}}
	return gorillamux.NewRouter(document)
})

var graphQLSchema = sync.OnceValues(func() (*ast.Schema, error) {
	data, err := ReadPackage("graphql-schema/schema.graphql")
	if err != nil {
		return nil, err
	}
	// GitHub deprecates fields in a way that the specification has since ruled out.
	deprecation := regexp.MustCompile(`@deprecated\(\s*reason: "(?:[^"\\]|\\.)*"\s*\)`)
	return gqlparser.LoadSchema(&ast.Source{Input: string(deprecation.ReplaceAll(data, nil))})
})

func checkAgainstSchema(r *http.Request, body []byte) error {
	if r.URL.Path == "/api/graphql" {
		return checkGraphQL(body)
	}
	router, err := restRouter()
	if err != nil {
		return err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	route, parameters, err := router.FindRoute(r)
	if err != nil {
		return err
	}
	options := &openapi3filter.Options{SkipSettingDefaults: true}
	return openapi3filter.ValidateRequest(r.Context(), &openapi3filter.RequestValidationInput{Request: r, Route: route, PathParams: parameters, Options: options})
}

func checkGraphQL(body []byte) error {
	var sent struct{ Query string }
	schema, err := graphQLSchema()
	if err := errors.Join(err, json.Unmarshal(body, &sent)); err != nil {
		return err
	}
	if _, problems := gqlparser.LoadQueryWithRules(schema, sent.Query, nil); len(problems) > 0 {
		return problems
	}
	return nil
}
