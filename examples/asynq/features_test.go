package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/fastrq/fastrq-embedded/internal/expect"
)

// keep has a finished task stay, for the test to look at.
var keep = asynq.Retention(time.Hour)

func payloads(tasks []*asynq.TaskInfo, err error) ([]string, error) {
	var texts []string
	for _, task := range tasks {
		texts = append(texts, string(task.Payload))
	}
	return texts, err
}

func TestTasksOutliveTheEngine(t *testing.T) {
	dir := t.TempDir()
	var ids []string
	t.Run("before", func(t *testing.T) {
		a := open(t, dir)
		ids = []string{a.put("now", keep), a.put("later", keep, asynq.ProcessIn(time.Second))}
	})
	a := open(t, dir)
	a.work(asynq.Config{}, func(_ context.Context, task *asynq.Task) error {
		_, err := task.ResultWriter().Write(append([]byte("did "), task.Payload()...))
		return err
	})
	expect.Equal(t, string(a.await(ids[0], asynq.TaskStateCompleted).Result), "did now")
	expect.Equal(t, string(a.await(ids[1], asynq.TaskStateCompleted).Result), "did later")
}

func TestRetryAndArchive(t *testing.T) {
	t.Parallel()
	a := open(t, t.TempDir())
	a.work(asynq.Config{RetryDelayFunc: func(int, error, *asynq.Task) time.Duration { return time.Hour }},
		func(context.Context, *asynq.Task) error { return errors.New("no answer") })
	id := a.put("doomed", asynq.MaxRetry(1))
	expect.Equal(t, a.await(id, asynq.TaskStateRetry).LastErr, "no answer")
	expect.Slice(t, "doomed")(payloads(a.ListRetryTasks(inbox)))
	expect.Value(t, 1)(a.RunAllRetryTasks(inbox))
	expect.Equal(t, a.await(id, asynq.TaskStateArchived).Retried, 1)

	info, err := a.GetQueueInfo(inbox)
	expect.Is(t, err, nil)
	expect.Equal(t, []int{info.Archived, info.ProcessedTotal, info.FailedTotal}, []int{1, 2, 2})
	expect.Value(t, 1)(a.DeleteAllArchivedTasks(inbox))
}

func TestUniqueTasks(t *testing.T) {
	t.Parallel()
	a := open(t, t.TempDir())
	task, unique := asynq.NewTask("test", []byte("once")), asynq.Unique(time.Hour)
	id := a.put("once", unique, keep)
	expect.Error(t, asynq.ErrDuplicateTask)(a.Enqueue(task, unique))
	expect.Error(t, asynq.ErrTaskIDConflict)(a.Enqueue(task, asynq.TaskID(id)))
	a.work(asynq.Config{}, succeed)
	a.await(id, asynq.TaskStateCompleted)
	expect.OK(t)(a.Enqueue(task, unique))
}

func TestGroups(t *testing.T) {
	t.Parallel()
	a := open(t, t.TempDir())
	for _, payload := range []string{"a", "b", "c"} {
		a.put(payload, asynq.Group("digest"))
	}
	expect.Value(t, 3)(count(a.ListAggregatingTasks(inbox, "digest")))
	expect.Value(t, 1)(count(a.Groups(inbox)))
	a.work(asynq.Config{
		GroupGracePeriod: time.Second,
		GroupAggregator: asynq.GroupAggregatorFunc(func(_ string, tasks []*asynq.Task) *asynq.Task {
			var parts []string
			for _, task := range tasks {
				parts = append(parts, string(task.Payload()))
			}
			slices.Sort(parts)
			return asynq.NewTask("test", []byte(strings.Join(parts, "+")), keep)
		}),
	}, succeed)
	eventually(t, "the group is worked as one task", func() bool {
		done, err := payloads(a.ListCompletedTasks(inbox))
		return err == nil && slices.Equal(done, []string{"a+b+c"})
	})
}

func count[T any](items []T, err error) (int, error) { return len(items), err }

func TestScheduler(t *testing.T) {
	t.Parallel()
	a := open(t, t.TempDir())
	scheduler := asynq.NewScheduler(a.redis, &asynq.SchedulerOpts{
		Logger: strictLogger{t}, HeartbeatInterval: 10 * often,
	})
	entry, err := scheduler.Register("@every 1s", asynq.NewTask("test", []byte("tick")))
	expect.Is(t, err, nil)
	expect.Is(t, scheduler.Start(), nil)
	defer scheduler.Shutdown()
	eventually(t, "the entry is listed, and has enqueued", func() bool {
		entries, _ := a.SchedulerEntries()
		events, _ := a.ListSchedulerEnqueueEvents(entry)
		return len(entries) == 1 && len(events) > 0
	})
	expect.Slice(t, "tick")(payloads(a.ListPendingTasks(inbox, asynq.PageSize(1))))
}

func TestCancel(t *testing.T) {
	t.Parallel()
	a := open(t, t.TempDir())
	id := a.put("endless", asynq.MaxRetry(0))
	a.work(asynq.Config{}, func(ctx context.Context, _ *asynq.Task) error {
		<-ctx.Done()
		return ctx.Err()
	})
	a.await(id, asynq.TaskStateActive)
	expect.Slice(t, "endless")(payloads(a.ListActiveTasks(inbox)))
	eventually(t, "the workers are listed", func() bool {
		servers, _ := a.Servers()
		return len(servers) == 1
	})
	eventually(t, "the task is cancelled", func() bool {
		expect.Is(t, a.CancelProcessing(id), nil) // repeated, as the workers may have yet to subscribe
		archived, _ := a.ListArchivedTasks(inbox)
		return len(archived) == 1 && archived[0].LastErr == context.Canceled.Error()
	})
}

func TestInspector(t *testing.T) {
	t.Parallel()
	a := open(t, t.TempDir())
	first, second := a.put("first"), a.put("second")
	later := a.put("later", asynq.ProcessIn(time.Hour))
	a.put("much later", asynq.ProcessIn(2*time.Hour))
	expect.Slice(t, inbox)(a.Queues())
	expect.Slice(t, "first", "second")(payloads(a.ListPendingTasks(inbox)))
	expect.Is(t, a.PauseQueue(inbox), nil)

	info, err := a.GetQueueInfo(inbox)
	expect.Is(t, err, nil)
	if info.Pending != 2 || info.Scheduled != 2 || !info.Paused || info.MemoryUsage <= 0 {
		t.Errorf("got %+v", info)
	}
	expect.Value(t, 7)(count(a.History(inbox, 7)))

	expect.Is(t, a.UpdateTaskPayload(inbox, later, []byte("sooner")), nil)
	expect.Is(t, a.RunTask(inbox, later), nil)
	expect.Is(t, a.DeleteTask(inbox, first), nil)
	expect.Is(t, a.ArchiveTask(inbox, second), nil)
	expect.Value(t, 1)(a.ArchiveAllScheduledTasks(inbox))
	expect.Value(t, 2)(a.RunAllArchivedTasks(inbox))
	expect.Slice(t, "sooner")(payloads(a.ListPendingTasks(inbox, asynq.PageSize(1))))
	expect.Value(t, 3)(a.ArchiveAllPendingTasks(inbox))
	expect.Is(t, a.UnpauseQueue(inbox), nil)

	expect.Is(t, a.DeleteQueue(inbox, false), asynq.ErrQueueNotEmpty)
	expect.Is(t, a.DeleteQueue(inbox, true), nil)
	expect.Slice[string](t)(a.Queues())
}
