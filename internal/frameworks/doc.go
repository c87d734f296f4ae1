// Package frameworks tests job frameworks and other languages' clients against the
// fastrq-embedded command. It is a module of its own, so that the root module's
// tests need only Go.
//
//	go test -count=1 .         # the test cache cannot see a change to the server
//	go test -count=1 . -redis  # the same against Redis, to learn whose a failure is
//
// Each framework has an application in testdata, which finds the server at
// $REDIS_URL and takes these commands:
//
//	enqueue BATCH    enqueues the four jobs below
//	verify BATCH...  waits until the framework's own records show how they ended
//	tour             tries its other features, and prints "start a worker" when it needs one
//
// For each attempt, a job appends "BATCH KIND ATTEMPT" to the file $ATTEMPTS:
//
//	plain   succeeds
//	flaky   fails, and succeeds when retried
//	doomed  fails, and is given up on when the retry fails too
//	later   is scheduled two seconds ahead, and reports attempt 0 if it runs early
package frameworks
