require "sidekiq"

# Sidekiq looks for due jobs every 5 seconds or so, unless told otherwise.
Sidekiq.configure_server do |config|
  (config.respond_to?(:[]=) ? config : config.options)[:poll_interval_average] = 0.1
end

# Sidekiq tells a job's attempt only to middleware.
class CountAttempts
  def call(_job, payload, _queue)
    Thread.current[:attempt] = payload.fetch("retry_count", -1) + 2
    yield
  end
end
Sidekiq.configure_server { |config| config.server_middleware { |chain| chain.add(CountAttempts) } }

class Job
  include Sidekiq::Worker
  sidekiq_options retry: 1
  sidekiq_retry_in { 1 } # to which Sidekiq adds up to 9 seconds

  def perform(batch, kind, due = 0)
    attempt = Time.now.to_f < due ? 0 : Thread.current[:attempt]
    File.write(ENV.fetch("ATTEMPTS"), "#{batch} #{kind} #{attempt}\n", mode: "a")
    raise "no answer" if kind == "doomed" || (kind == "flaky" && attempt == 1)
    sleep if kind == "endless"
  end
end
