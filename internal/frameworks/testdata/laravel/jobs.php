<?php

use Illuminate\Contracts\Queue\ShouldBeUnique;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Support\Facades\Cache;

class Job implements ShouldQueue
{
    use Illuminate\Bus\Queueable, Illuminate\Foundation\Bus\Dispatchable, Illuminate\Queue\InteractsWithQueue;

    public $tries = 2;
    public $backoff = 1;

    public function __construct(public string $batch, public string $kind, public int $due = 0) {}

    public function handle()
    {
        $attempt = time() < $this->due ? 0 : $this->attempts();
        file_put_contents(env('ATTEMPTS'), "$this->batch $this->kind $attempt\n", FILE_APPEND);
        if ($this->kind == 'doomed' || $this->kind == 'flaky' && $attempt == 1) {
            throw new RuntimeException('no answer');
        }
        Cache::forever("$this->batch $this->kind", 'done');
    }

    public function failed(Throwable $error)
    {
        Cache::forever("$this->batch $this->kind", $error->getMessage());
    }
}

class UniqueJob extends Job implements ShouldBeUnique {}
