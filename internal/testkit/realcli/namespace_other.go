//go:build !linux

package realcli

import (
	"errors"
	"os/exec"
)

var errNoNamespaces = errors.New("tests with the real CLIs need Linux's network namespaces")

func runInNamespaces(*exec.Cmd) error { return errNoNamespaces }

func raiseLoopback() error { return errNoNamespaces }
