package provider

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gtwy-gate/gtwy-gate/internal/testkit/manual"
)

func TestProvidersPageFitsTheCode(t *testing.T) {
	page := manual.Page(t, "providers")
	for _, cli := range builtins {
		row := fmt.Sprintf("| `%s` | `%s` | %s | the real CLI |", cli.name, cli.executables[0], cli.testedVersion)
		if cli.testedVersion == "" {
			row = fmt.Sprintf("| `%s` | `%s` | | a stand-in only |", cli.name, cli.executables[0])
		}
		if !strings.Contains(page, row) {
			t.Errorf("the table lacks %s", row)
		}
	}
}

func TestRequestsPageHasEveryPermission(t *testing.T) {
	page := manual.Page(t, "requests")
	for _, cli := range builtins {
		var byAccess [Full + 1][]string
		for _, permission := range cli.abilities.Permissions {
			byAccess[permission.Access] = append(byAccess[permission.Access], "`"+permission.Name+"`")
		}
		row := fmt.Sprintf("| `%s` | `%s` |", cli.name, cli.abilities.PermissionParameter)
		for _, names := range byAccess {
			row += " " + strings.Join(names, ", ") + " |"
		}
		if !strings.Contains(page, row) {
			t.Errorf("the table lacks %s", row)
		}
	}
}
