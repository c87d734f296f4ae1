package bench

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const loopback = "127.0.0.1"

// A commandLine adds to cmd what makes it a server with these settings.
type commandLine func(cmd *exec.Cmd, d Durability, dir, port, password string)

func serveCommand(cmd *exec.Cmd, d Durability, dir, port, password string) {
	cmd.Args = append(cmd.Args, "serve", "--listen", net.JoinHostPort(loopback, port))
	cmd.Args = append(cmd.Args, map[Durability][]string{
		Memory:   {"--memory"},
		Always:   {"--dir", dir, "--sync", "always"},
		Interval: {"--dir", dir, "--sync", syncInterval.String()},
	}[d]...)
	// The user's own settings could name their data, or another address.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "FASTRQ_") })
	cmd.Env = append(cmd.Env, "FASTRQ_PASSWORD="+password)
}

func redisCommand(cmd *exec.Cmd, d Durability, dir, port, password string) {
	cmd.Args = append(cmd.Args, "-", "--bind", loopback, "--port", port, "--dir", dir, "--save", "")
	cmd.Args = append(cmd.Args, map[Durability][]string{
		Memory:   {"--appendonly", "no"},
		Always:   {"--appendonly", "yes", "--appendfsync", "always"},
		Interval: {"--appendonly", "yes", "--appendfsync", "everysec"},
	}[d]...)
	cmd.Stdin = strings.NewReader("requirepass " + password + "\n")
}

// startChild runs a server in a process of its own. Its password keeps other users
// out, and keeps the load off a stranger that takes the port first.
func startChild(program string, configure commandLine) starter {
	return func(ctx context.Context, l Load, dir string) (*target, error) {
		listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
		if err != nil {
			return nil, err
		}
		options := redis.Options{Addr: listener.Addr().String(), Password: rand.Text()}
		_, port, _ := net.SplitHostPort(options.Addr)
		_ = listener.Close()

		var output bytes.Buffer
		cmd := exec.Command(program)
		configure(cmd, l.Durability, dir, port, options.Password)
		cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, time.Second
		kill, err := startTethered(cmd)
		if err != nil {
			return nil, err
		}
		running, exited := context.WithCancel(context.Background())
		go func() {
			_ = cmd.Wait() // it ends by being killed
			exited()
		}()
		stop := func() error {
			if running.Err() != nil {
				return fmt.Errorf("%s ended with %v: %s", program, cmd.ProcessState, lastLine(output.String()))
			}
			kill()
			<-running.Done()
			return nil
		}
		for start := time.Now(); !listening(options.Addr); time.Sleep(2 * time.Millisecond) {
			if ctx.Err() != nil || running.Err() != nil || time.Since(start) > patience {
				if err := stop(); err != nil {
					return nil, err
				}
				return nil, fmt.Errorf("%s does not listen at %s", program, options.Addr)
			}
		}
		return &target{Client: connect(options, l), stop: stop}, nil
	}
}

func listening(addr string) bool {
	conn, err := net.Dial("tcp", addr)
	return err == nil && conn.Close() == nil
}

func lastLine(s string) string {
	s = strings.TrimSpace(s)
	return s[strings.LastIndexByte(s, '\n')+1:]
}
