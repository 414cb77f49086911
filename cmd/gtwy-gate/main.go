// Command gtwy-gate passes a change only when every required AI reviewer approves it unconditionally.
package main

import (
	"os"

	"github.com/gtwy-gate/gtwy-gate/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
