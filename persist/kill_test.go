package persist

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fastrq/fastrq-embedded/engine"
	"github.com/fastrq/fastrq-embedded/queue"
)

var kills = flag.Int("kills", 6, "how many times to kill a process under load")

// victim starts this test binary again, to run role on dir until it is killed.
func victim(t *testing.T, role, dir string) (*exec.Cmd, *bufio.Scanner) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^$")
	cmd.Env, cmd.Stderr = append(os.Environ(), "VICTIM_ROLE="+role, "VICTIM_DIR="+dir), os.Stderr
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	return cmd, bufio.NewScanner(out)
}

func TestMain(m *testing.M) {
	roles := map[string]func(dir string) error{"load": load, "idle": pushAndIdle}
	if role := roles[os.Getenv("VICTIM_ROLE")]; role != nil {
		fmt.Fprintln(os.Stderr, role(os.Getenv("VICTIM_DIR")))
		os.Exit(2)
	}
	m.Run()
}

const (
	lanes    = 8
	laneSize = 600 // of a value
)

// A lane is numbers that are pushed to one list, moved to a second and popped from
// there, each by its own goroutine. So "out" and "in" together always hold the numbers
// from the count in "done" on, in order.
type lane string

func (l lane) in() string   { return "in" + string(l) }
func (l lane) out() string  { return "out" + string(l) }
func (l lane) done() string { return "done" + string(l) }

// progress is how many numbers of a lane have been through each step.
type progress struct{ pushed, moved, popped int }

func (l lane) progress(db *engine.DB) (p progress, err error) {
	err = db.Update(background, func(tx *engine.Tx) error {
		done, _, _ := tx.Get(l.done())
		out, _ := tx.LRange(l.out(), 0, -1)
		in, err := tx.LRange(l.in(), 0, -1)
		p.popped, _ = strconv.Atoi(done)
		p.moved = p.popped + len(out)
		p.pushed = p.moved + len(in)
		if length, _ := tx.LLen(l.in()); length != len(in) {
			return fmt.Errorf("lane %s has a length of %d, and %d values", l, length, len(in))
		}
		for i, value := range slices.Concat(out, in) {
			if value != numbered(p.popped+i, laneSize) {
				return fmt.Errorf("lane %s at %+v has %.8s for %d", l, p, value, p.popped+i)
			}
		}
		return err
	})
	return p, err
}

// load works every lane, and prints each step once it is acknowledged.
func load(dir string) error {
	db, err := Open(dir, checkpointEvery(64<<10), ListCache(32<<10))
	if err != nil {
		return err
	}
	failed := make(chan error)
	for i := range lanes {
		l := lane(strconv.Itoa(i))
		start, err := l.progress(db)
		if err != nil {
			return err
		}
		repeat := func(step string, count int, do func(count int) (int, error)) {
			for {
				n, err := do(count)
				if err != nil {
					failed <- err
				}
				count += n
				fmt.Println(step, i, count)
			}
		}
		in, out := queue.New(db, l.in(), queue.Cap(500)), queue.New(db, l.out(), queue.Cap(500))
		go repeat("pushed", start.pushed, func(n int) (int, error) {
			return 2, second(in.PushWait(background, numbered(n, laneSize), numbered(n+1, laneSize)))
		})
		go repeat("moved", start.moved, func(int) (int, error) { return 1, second(in.MoveWait(background, out)) })
		go repeat("popped", start.popped, func(int) (n int, err error) {
			time.Sleep(time.Millisecond)
			err = db.Update(background, func(tx *engine.Tx) error {
				values, _ := tx.PopN(queue.Source{Key: l.out()}, 1+i)
				n = len(values)
				return second(tx.IncrBy(l.done(), int64(n)))
			})
			return n, err
		})
	}
	return <-failed
}

func TestKillUnderLoad(t *testing.T) {
	t.Parallel()
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	acknowledged := map[string]*[lanes]int{"pushed": {}, "moved": {}, "popped": {}}
	for round := range *kills {
		cmd, lines := victim(t, "load", dir)
		// Most kills come under load, and some during recovery.
		left := 1 + random.IntN(3000)
		if round%5 == 4 {
			time.AfterFunc(time.Duration(random.IntN(30))*time.Millisecond, func() { _ = cmd.Process.Kill() })
		}
		for lines.Scan() {
			var step string
			var i, count int
			check(t, second(fmt.Sscan(lines.Text(), &step, &i, &count)))
			if acknowledged[step][i], left = count, left-1; left == 0 {
				time.Sleep(time.Duration(random.IntN(2000)) * time.Microsecond)
				_ = cmd.Process.Kill()
			}
		}
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() == 2 {
			t.Fatalf("round %d: the process failed by itself", round)
		}

		// Looking at a copy leaves the next process to recover from the kill.
		copied := t.TempDir()
		check(t, os.CopyFS(copied, os.DirFS(dir)))
		db := mustOpen(t, copied)
		for i := range lanes {
			got, err := lane(strconv.Itoa(i)).progress(db)
			check(t, err)
			want := progress{acknowledged["pushed"][i], acknowledged["moved"][i], acknowledged["popped"][i]}
			// One call of each goroutine may have been done, and not yet acknowledged.
			if uint(got.pushed-want.pushed) > 2 || got.pushed%2 != 0 || uint(got.moved-want.moved) > 1 || uint(got.popped-want.popped) > uint(1+i) {
				t.Fatalf("round %d: lane %d is at %+v, and %+v was acknowledged", round, i, got, want)
			}
			acknowledged["pushed"][i], acknowledged["moved"][i], acknowledged["popped"][i] = got.pushed, got.moved, got.popped
		}
		check(t, db.Close())
		check(t, os.RemoveAll(copied))
	}
	t.Logf("pushed %v", *acknowledged["pushed"])
}

func pushAndIdle(dir string) error {
	db, err := Open(dir, SyncEvery(10*time.Millisecond))
	if err == nil {
		_, err = queue.New(db, "q").Push(background, numbered(0, 8))
	}
	if err == nil {
		fmt.Println("pushed")
		time.Sleep(time.Minute)
	}
	return err
}

func TestIdleEngineSyncsAndHoldsItsDirectory(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cmd, lines := victim(t, "idle", dir)
	if lines.Scan(); !strings.HasPrefix(lines.Text(), "pushed") {
		t.Fatal("the process did not push")
	}
	wantError(t, second(Open(dir)), ErrLocked)
	eventually(t, "the push is in the journal", func() bool {
		data, _ := os.ReadFile(dir + "/" + journalName(firstJournal))
		return bytes.Contains(data, []byte(numbered(0, 8)))
	})
	check(t, cmd.Process.Kill())
	_ = cmd.Wait()
	requireDrain(t, mustOpen(t, dir), "q", 0, 1, 8)
}
