//go:build !linux

package process

import (
	"errors"
	"os/exec"
)

// Landlock returns the version of Landlock that confines programs here, or why none does.
func Landlock() (int, error) { return 0, errors.New("only Linux has it") }

func startConfined(cmd *exec.Cmd, _ Launch, _ []string) error { return cmd.Start() }
