import os
import sys
import time

from celery import Celery, chain, chord
from celery.exceptions import TaskRevokedError

app = Celery("app", broker=os.environ["REDIS_URL"], backend=os.environ["REDIS_URL"])
PATIENCE = 60


class NoAnswer(Exception):
    pass


@app.task(bind=True, autoretry_for=[NoAnswer], max_retries=1, default_retry_delay=0.1)
def job(self, batch, kind, due=0):
    attempt = 0 if time.time() < due else self.request.retries + 1
    with open(os.environ["ATTEMPTS"], "a") as attempts:
        attempts.write(f"{batch} {kind} {attempt}\n")
    if kind == "doomed" or kind == "flaky" and attempt == 1:
        raise NoAnswer()
    return attempt


@app.task
def total(numbers, more=0):
    return sum(numbers) + more


def check(got, want):
    assert got == want, f"got {got!r}, want {want!r}"


def eventually(get, want):
    deadline = time.monotonic() + PATIENCE
    while (got := get()) != want and time.monotonic() < deadline:
        time.sleep(0.05)
    check(got, want)


def enqueue(batch):
    for kind in "plain", "flaky", "doomed":
        job.apply_async((batch, kind), task_id=f"{batch}-{kind}")
    job.apply_async((batch, "later", time.time() + 2), task_id=f"{batch}-later", countdown=2)


def verify(*batches):
    for batch in batches:
        for kind, want in ("plain", 1), ("flaky", 2), ("later", 1), ("doomed", NoAnswer()):
            result = app.AsyncResult(f"{batch}-{kind}")
            check(repr(result.get(PATIENCE, propagate=False)), repr(want))
    with app.connection_for_read() as connection:
        eventually(lambda: connection.default_channel.client.hlen("unacked"), 0)


def tour():
    for priority in 0, 9:
        total.apply_async(([],), priority=priority)
    check(app.control.purge(), 2)
    distant = job.apply_async(("tour", "distant"), countdown=3600)

    print("start a worker", flush=True)
    parts = [total.s([i, i]) for i in range(10)]
    check(chord(parts)(total.s(5)).get(PATIENCE), 95)
    last = chain(total.s([1]), total.si([2, 3])).delay()
    check((last.get(PATIENCE), last.parent.get(PATIENCE)), (5, 1))
    last.forget()
    check(app.AsyncResult(last.id).state, "PENDING")

    def ask(question):
        (answer,) = getattr(app.control.inspect(timeout=PATIENCE, limit=1), question)().values()
        return answer

    check(ask("ping"), {"ok": "pong"})
    check([queue["name"] for queue in ask("active_queues")], ["celery"])
    check([entry["request"]["id"] for entry in ask("scheduled")], [distant.id])

    app.control.revoke("unwanted", reply=True, timeout=PATIENCE, limit=1)
    check(ask("revoked"), ["unwanted"])
    unwanted = job.apply_async(("tour", "unwanted"), task_id="unwanted")
    check(type(unwanted.get(PATIENCE, propagate=False)), TaskRevokedError)

    # Events are what Flower and other monitors read.
    with app.connection_for_read() as connection:
        receiver = app.events.Receiver(connection, handlers={"*": lambda event: seen.append(event["type"])})
        seen = []
        # A limit would count polls, and a poll may bring nothing.
        for _ in receiver.itercapture(timeout=PATIENCE):
            if seen:
                break
        check(set(seen), {"worker-heartbeat"})


if __name__ == "__main__":
    command, *args = sys.argv[1:]
    if command == "worker":
        app.worker_main(sys.argv[1:])
    else:
        globals()[command](*args)
