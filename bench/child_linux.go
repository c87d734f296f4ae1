package bench

import (
	"os/exec"
	"syscall"
)

// startTethered starts a process that dies with this one, however that ends. kill
// also ends the processes that it has forked.
func startTethered(cmd *exec.Cmd) (kill func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	return func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }, cmd.Start()
}
