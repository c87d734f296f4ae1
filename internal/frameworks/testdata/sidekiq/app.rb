require "rack"
require "rack/mock"
require "securerandom"
require "sidekiq/api"
require "sidekiq/web"
require_relative "jobs"

$stdout.sync = true

def check(got, want)
  raise "got #{got.inspect}, want #{want.inspect}" unless got == want
end

def eventually(want)
  deadline = Time.now + 60
  sleep 0.05 until yield == want || Time.now > deadline
  check yield, want
end

def kinds(jobs) = jobs.map { |job| job.args[1] }.sort

def enqueue(batch)
  %w[plain flaky doomed].each { |kind| Job.perform_async(batch, kind) }
  due = Time.now.to_f + 2
  Job.perform_at(due, batch, "later", due)
end

def verify(*batches)
  eventually(batches.map { |batch| [batch, "doomed", "no answer"] }) do
    Sidekiq::DeadSet.new.map { |job| [*job.args, job["error_message"]] }.sort
  end
  stats = Sidekiq::Stats.new
  check [stats.enqueued, stats.scheduled_size, stats.retry_size], [0, 0, 0]
end

# Fetches a page of the web UI, which must have the text.
def visit(path, text)
  page = Rack::MockRequest.new(Sidekiq::Web).get(path, "rack.session" => {})
  raise "#{path}: #{page.status}, without #{text}:\n#{page.body}" unless page.ok? && page.body.include?(text)
end

def tour
  queue, scheduled, dead = Sidekiq::Queue.new, Sidekiq::ScheduledSet.new, Sidekiq::DeadSet.new
  ids = Job.perform_bulk(Array.new(120) { |i| ["tour", "bulk#{i}"] })
  check [Sidekiq::Queue.all.map(&:name), queue.size, queue.latency >= 0], [["default"], 120, true]
  check queue.find_job(ids[7]).delete, true
  check queue.count, 119
  visit "/queues", "119"
  visit "/queues/default?page=2", "bulk90"
  queue.clear

  soon, never = %w[endless never].map { |kind| Job.perform_in(3600, "tour", kind) }
  check kinds(scheduled.scan("never")), ["never"]
  scheduled.find_job(never).reschedule(Time.now + 7200)
  visit "/scheduled", "never"
  dead.kill(scheduled.find_job(never).tap(&:delete).value, notify_failure: false)
  visit "/morgue", "never"
  check [kinds(scheduled), kinds(dead)], [["endless"], ["never"]]
  scheduled.find_job(soon).add_to_queue
  dead.retry_all
  check [kinds(queue), scheduled.size, dead.size], [%w[endless never], 0, 0]
  Job.perform_async("tour", "doomed")

  puts "start a worker"
  # These come with the worker's heartbeat.
  eventually(1) { Sidekiq::WorkSet.new.size }
  eventually(true) { Sidekiq::Stats.new.failed.positive? }
  check Sidekiq::Stats::History.new(2).failed.values.sum.positive?, true
  visit "/busy", "endless"
  visit "/retries", "Retries"
  visit "/", Sidekiq::VERSION
  visit "/stats", "redis_version"
  Sidekiq::ProcessSet.new.first.quiet!
  eventually([true]) { Sidekiq::ProcessSet.new.map(&:stopping?) }
end

send(*ARGV)
