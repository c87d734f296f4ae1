<?php

use Illuminate\Support\Facades\{Artisan, Cache, Queue, RateLimiter, Redis};

function check($got, $want)
{
    if ($got !== $want) {
        throw new LogicException('got '.json_encode($got).', want '.json_encode($want));
    }
}

function eventually(callable $get, $want)
{
    for ($deadline = time() + 60; ($got = $get()) !== $want && time() < $deadline;) {
        usleep(50_000);
    }
    check($got, $want);
}

Artisan::command('enqueue {batch}', function ($batch) {
    foreach (['plain', 'flaky', 'doomed'] as $kind) {
        Job::dispatch($batch, $kind);
    }
    Job::dispatch($batch, 'later', time() + 2)->delay(2);
});

Artisan::command('verify {batches*}', function ($batches) {
    foreach ($batches as $batch) {
        $ends = ["$batch plain" => 'done', "$batch flaky" => 'done', "$batch later" => 'done', "$batch doomed" => 'no answer'];
        eventually(fn () => Cache::many(array_keys($ends)), $ends);
    }
    eventually(fn () => Queue::size(), 0);
});

Artisan::command('tour', function () {
    $lock = Cache::lock('report', 60);
    check([$lock->get(), Cache::lock('report', 60)->get(), Cache::lock('report')->release()], [true, false, false]);
    check([$lock->release(), Cache::lock('report')->get()], [true, true]);
    check([Cache::add('n', 1, 60), Cache::add('n', 5, 60), Cache::increment('n', 2)], [true, false, 3]);
    Cache::tags('people')->put('ann', 'here', 60);
    check(Cache::tags('people')->get('ann'), 'here');
    Cache::tags('people')->flush();
    check(Cache::tags('people')->get('ann'), null);

    $thrice = fn ($try) => [$try(), $try(), $try()];
    [$yes, $no] = [fn () => true, fn () => false];
    check($thrice(fn () => RateLimiter::attempt('mail', 2, $yes, 3600)), [true, true, false]);
    check($thrice(fn () => Redis::throttle('api')->allow(2)->every(3600)->block(0)->then($yes, $no)), [true, true, false]);
    $alone = fn ($then) => Redis::funnel('import')->limit(1)->block(0)->then($then, $no);
    check([$alone(fn () => $alone($yes)), $alone($yes)], [false, true]);

    Queue::bulk([new Job('tour', 'a'), new Job('tour', 'b')]);
    Job::dispatch('tour', 'distant')->delay(3600);
    check(Queue::clear('default'), 3);

    // A job that is reserved and never finished, as by a worker that died, runs again.
    Job::dispatch('tour', 'abandoned');
    config(['queue.connections.hasty' => ['retry_after' => 1] + config('queue.connections.redis')]);
    check(Queue::connection('hasty')->pop()->attempts(), 1);
    UniqueJob::dispatch('tour', 'unique');
    UniqueJob::dispatch('tour', 'unique');
    Job::withChain([new Job('tour', 'second')])->dispatch('tour', 'first');
    check(Queue::size(), 3);

    $this->line('start a worker');
    foreach (['abandoned', 'unique', 'first', 'second'] as $kind) {
        eventually(fn () => Cache::get("tour $kind"), 'done');
    }
    eventually(fn () => Queue::size(), 0);
    check(Cache::flush(), true);
    check(Cache::get('n'), null);
});
