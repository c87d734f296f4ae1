package transfer

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// A pipeline is sent once it has this much in it.
const fullCommands, fullBytes = 4096, 1 << 20

// A sender sends commands in pipelines, one while the next is being filled. After a
// failure it sends no more.
type sender struct {
	client redis.UniversalClient
	bytes  int // of the values in queued

	queued, sent []request
	answered     chan struct{} // closed once sent has its replies
	err          error
}

// A request is a command that go-redis does not send again after a failure, which could
// double a list.
type request struct {
	*redis.Cmd
	line  int
	judge func(reply any, err error) error // or nil, if any error is one
}

func (*request) NoRetry() bool { return true }

// use has the commands that are queued from now on go to client.
func (s *sender) use(ctx context.Context, client redis.UniversalClient) (err error) {
	if client != s.client {
		if err = s.send(ctx); err == nil {
			s.client = client
		}
	}
	return err
}

func (s *sender) queue(ctx context.Context, line int, judge func(any, error) error, args ...any) {
	s.queued = append(s.queued, request{redis.NewCmd(ctx, args...), line, judge})
}

func (s *sender) sendIfFull(ctx context.Context) error {
	if len(s.queued) < fullCommands && s.bytes < fullBytes {
		return nil
	}
	return s.send(ctx)
}

// send waits for the pipeline that is under way, and starts the next.
func (s *sender) send(ctx context.Context) error {
	if s.wait(); s.err != nil || len(s.queued) == 0 {
		return s.err
	}
	pipe, answered := s.client.Pipeline(), make(chan struct{})
	s.sent, s.queued, s.bytes, s.answered = s.queued, s.sent, 0, answered
	for i := range s.sent {
		_ = pipe.Process(ctx, &s.sent[i]) // it only queues
	}
	go func() {
		defer close(answered)
		_, _ = pipe.Exec(context.WithoutCancel(ctx)) // each command has its own error
	}()
	return nil
}

func (s *sender) wait() {
	if len(s.sent) == 0 {
		return
	}
	<-s.answered
	for _, r := range s.sent {
		reply, err := r.Result()
		if r.judge != nil {
			err = r.judge(reply, err)
		}
		if err != nil && s.err == nil {
			s.err = atLine(r.line, err)
		}
	}
	clear(s.sent)
	s.sent = s.sent[:0]
}

// drain returns once all that was queued has been answered.
func (s *sender) drain(ctx context.Context) error {
	_ = s.send(ctx) // the error is kept
	s.wait()
	return s.err
}
