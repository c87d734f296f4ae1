package monitor_test

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/internal/expect"
	"github.com/fastrq/fastrq-embedded/internal/redistest"
)

const browserPatience = 30 * time.Second

// A browser is one tab of headless Chromium, driven by the DevTools protocol over
// a pair of pipes.
type browser struct {
	t        *testing.T
	in, out  *os.File
	replies  *bufio.Reader
	calls    int
	session  string
	problems []string // exceptions, and what the console complained of
}

type object = map[string]any

func startBrowser(t *testing.T) *browser {
	args := []string{
		"--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	cmd := exec.Command(redistest.Program(t, "chromium"), append(args, "--user-data-dir="+t.TempDir())...)
	theirIn, out, err := os.Pipe()
	expect.Is(t, err, nil)
	in, theirOut, err := os.Pipe()
	expect.Is(t, err, nil)
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	cmd.Stderr = new(strings.Builder) // so that Wait outlasts the children, which write to the directory
	expect.Is(t, cmd.Start(), nil)
	theirIn.Close()
	theirOut.Close()
	t.Cleanup(func() {
		out.Close() // Chromium takes this for the order to quit
		defer time.AfterFunc(browserPatience, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		in.Close()
	})

	b := &browser{t: t, in: in, out: out, replies: bufio.NewReader(in)}
	target := b.call("Target.createTarget", object{"url": "about:blank"})["targetId"]
	b.session = b.call("Target.attachToTarget", object{"targetId": target, "flatten": true})["sessionId"].(string)
	b.call("Runtime.enable", nil)
	b.call("Log.enable", nil)
	return b
}

func (b *browser) call(method string, params object) object {
	b.t.Helper()
	b.calls++
	request := object{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	data, err := json.Marshal(request)
	expect.Is(b.t, err, nil)
	expect.OK(b.t)(b.out.Write(append(data, 0)))
	expect.Is(b.t, b.in.SetReadDeadline(time.Now().Add(browserPatience)), nil)
	for {
		data, err := b.replies.ReadBytes(0)
		expect.Is(b.t, err, nil)
		var reply struct {
			ID            int
			Method        string
			Result, Error object
		}
		expect.Is(b.t, json.Unmarshal(data[:len(data)-1], &reply), nil)
		switch {
		case reply.Method == "Runtime.exceptionThrown", reply.Method == "Log.entryAdded":
			b.problems = append(b.problems, string(data))
		case reply.ID != b.calls:
		case reply.Error != nil && method != "Runtime.evaluate": // which fails while a page loads
			b.t.Fatalf("%s: %v", method, reply.Error)
		default:
			return reply.Result
		}
	}
}

func (b *browser) open(url string) { b.call("Page.navigate", object{"url": url}) }

func (b *browser) eval(expression string) any {
	result, _ := b.call("Runtime.evaluate", object{"expression": expression, "returnByValue": true, "awaitPromise": true})["result"].(object)
	return result["value"]
}

// await waits until a JavaScript expression has the wanted value.
func (b *browser) await(expression string, want any) {
	b.t.Helper()
	for deadline := time.Now().Add(browserPatience); ; time.Sleep(10 * time.Millisecond) {
		if got := b.eval(expression); got == want {
			return
		} else if time.Now().After(deadline) {
			b.t.Fatalf("%s is %#v, want %#v; problems: %q", expression, got, want, b.problems)
		}
	}
}

// shows waits until the elements that match a selector have these texts.
func (b *browser) shows(selector string, texts ...string) {
	b.t.Helper()
	b.await("[...document.querySelectorAll(`"+selector+"`)].map(e => e.textContent).join('\\n')", strings.Join(texts, "\n"))
}

func (b *browser) press(keys ...string) {
	for _, key := range keys {
		event := object{"type": "keyDown", "key": key}
		if key == "Enter" {
			event["windowsVirtualKeyCode"] = '\r'
		} else if len(key) == 1 {
			event["text"] = key
		}
		b.call("Input.dispatchKeyEvent", event)
	}
}
