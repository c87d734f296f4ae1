//go:build !linux

package bench

import "os/exec"

// startTethered leaves the process in this one's group, where the terminal's
// signals reach both.
func startTethered(cmd *exec.Cmd) (kill func(), err error) {
	return func() { _ = cmd.Process.Kill() }, cmd.Start()
}
