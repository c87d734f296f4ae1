-- The JOB commands, for servers that lack them. ARGV is the command, in lower case.
-- engine/jobs.go and engine/jobs_state.go have the same steps, by the same names, and
-- must change together with this file. internal/layout describes the keys.
--
-- KEYS[1] is the prefix of the queue's keys. As a key it never exists, so a cluster
-- refuses the script for as long as the slot is split between two nodes.
-- A script cannot roll back, so a job joins its new state before it leaves the old.

local call, op, prefix, counter = redis.call, ARGV[1], KEYS[1], KEYS[2]
local priorities, delayed, leased, dead = prefix .. 'priorities', prefix .. 'delayed', prefix .. 'leased', prefix .. 'dead'
local records, unique, idle = prefix .. 'records', prefix .. 'unique', prefix .. 'idle'

local MAX_PROMOTIONS, LAPSED = 1000, 'lease ran out'
local BELL_LIFE = 60000 -- how long a wake-up is kept for a worker that may be gone

local clock = call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

-- A job's numbers stay text unless they change, since formatting them is slow.
local function text(n)
  return string.format('%d', n)
end
local nowText = text(now)

local function memberOf(id)
  return string.rep('0', 16 - #id) .. id
end

local function encode(job)
  return job.id .. ' ' .. job.priority .. ' ' .. job.attempt .. ' ' .. job.attempts .. ' ' .. job.since .. ' ' ..
    (job.key == '' and '0' or #job.key) .. ' ' .. (job.error == '' and '0' or #job.error) .. ' ' ..
    job.key .. job.error .. job.body
end

local function decode(record)
  local _, head, id, priority, attempt, attempts, since, keySize, errorSize =
    string.find(record or '', '^(%d+) (%-?%d+) (%d+) (%d+) (%d+) (%d+) (%d+) ')
  if not head or head + keySize + errorSize > #record then
    error(redis.error_reply('WRONGTYPE a record under ' .. prefix .. ' is missing, or is not that of a job'))
  end
  local keyEnd = head + keySize
  local errorEnd = keyEnd + errorSize
  return {
    id = id, priority = priority, attempt = attempt, attempts = attempts, since = since,
    key = record:sub(head + 1, keyEnd), error = record:sub(keyEnd + 1, errorEnd), body = record:sub(errorEnd + 1),
  }
end

local function describe(job, ...)
  return {
    'id', tonumber(job.id), 'body', job.body, 'attempt', tonumber(job.attempt), 'max-attempts', tonumber(job.attempts),
    'priority', tonumber(job.priority), 'key', job.key, 'last-error', job.error, 'since', tonumber(job.since), ...
  }
end

-- options reads names and values from ARGV[i] on, up to the end or an AND.
local function options(i)
  local given = {}
  while ARGV[i] and ARGV[i] ~= 'and' do
    given[ARGV[i]], i = ARGV[i + 1], i + 2
  end
  return given, i
end

-- Moves between states.

local function record(member)
  return decode(call('HGET', records, member))
end

local function hold(state, member, at, job)
  call('HSET', records, member, encode(job))
  call('ZADD', state, at, member)
end

local function drop(state, member)
  call('ZREM', state, member)
  call('HDEL', records, member)
end

local function ready(job, since)
  job.since = since
  if call('RPUSH', prefix .. 'ready:' .. job.priority, encode(job)) == 1 then
    call('ZADD', priorities, job.priority, job.priority)
  end
end

local function schedule(job, due)
  if due <= now then
    return ready(job, nowText)
  end
  job.since = text(due)
  hold(delayed, memberOf(job.id), job.since, job)
end

local function holder(key)
  return key ~= '' and call('HGET', unique, key)
end

local function claimKey(job)
  return job.key ~= '' and call('HSET', unique, job.key, job.id)
end

local function freeKey(job)
  return job.key ~= '' and call('HDEL', unique, job.key)
end

local function kill(job, at)
  job.since = at
  hold(dead, memberOf(job.id), at, job)
  freeKey(job)
end

local function isSpent(job)
  return tonumber(job.attempt) >= tonumber(job.attempts)
end

-- first returns the lowest member of a sorted set and its time, which is infinite if there is none.
local function first(state)
  local item = call('ZRANGE', state, '0', '0', 'WITHSCORES')
  return item[1], item[2] and math.max(tonumber(item[2]), 0) or math.huge
end

-- catchUp does what time has made due, and returns when there will next be more.
local function catchUp()
  local promotions = 0
  local member, due = first(delayed)
  local receipt, deadline = first(leased)
  while true do
    if due <= now and due <= deadline and promotions < MAX_PROMOTIONS then
      promotions = promotions + 1
      ready(record(member), text(due))
      drop(delayed, member)
      member, due = first(delayed)
    elseif deadline <= now then
      local job = record(receipt)
      job.error = LAPSED
      if isSpent(job) then
        kill(job, text(deadline))
      else
        ready(job, text(deadline))
      end
      drop(leased, receipt)
      receipt, deadline = first(leased)
    else
      return math.min(due, deadline)
    end
  end
end

-- ring wakes the idle workers, after a change that may give them a job sooner than they were told.
local function ring()
  local workers = call('SMEMBERS', idle)
  for _, worker in ipairs(workers) do
    call('RPUSH', prefix .. 'bell:' .. worker, '')
    call('PEXPIRE', prefix .. 'bell:' .. worker, BELL_LIFE)
  end
  return #workers > 0 and call('DEL', idle)
end

-- The commands.

if op == 'job.put' then
  catchUp()
  local reply, i = {}, 2
  while ARGV[i] do -- at the queue's name, or an AND
    local body, given = ARGV[i + 1], nil
    given, i = options(i + 2)
    local id = holder(given.unique or '')
    reply[#reply + 1] = id and tonumber(id) or call('INCR', counter)
    if not id then
      local job = {
        id = text(reply[#reply]), priority = given.priority or '0', attempt = '0', attempts = given.attempts or '0',
        since = nowText, key = given.unique or '', error = '', body = body,
      }
      schedule(job, math.max(now + (given.delay or 0), tonumber(given.at or 0)))
      claimKey(job)
    end
    reply[#reply + 1] = id and 0 or 1
  end
  ring()
  return reply

elseif op == 'job.reserve' then
  local given, due = options(3), catchUp()
  for priority in function() return call('ZRANGE', priorities, '0', '0')[1] end do
    local list = prefix .. 'ready:' .. priority
    local head = call('LINDEX', list, '0') -- someone may have deleted the list
    local reply
    if head then
      local job, deadline = decode(head), now + given.lease
      job.attempt, job.attempts = text(job.attempt + 1), job.attempts == '0' and given.attempts or job.attempts
      -- With the microsecond in it, no receipt comes twice even after a failover has turned the queue back.
      local receipt = memberOf(job.id) .. '-' .. clock[1] .. '.' .. clock[2]
      hold(leased, receipt, text(deadline), job)
      call('LTRIM', list, '1', '-1')
      reply = describe(job, 'receipt', receipt, 'deadline', deadline)
    end
    if call('EXISTS', list) == 0 then
      call('ZREM', priorities, priority)
    end
    if reply then
      return reply
    end
  end
  -- In place of BLOCK there is BELL worker, which has that worker's bell rung at the
  -- next change, and replies with the milliseconds for which time will change nothing.
  if not given.bell then
    return false
  end
  call('DEL', prefix .. 'bell:' .. given.bell)
  call('SADD', idle, given.bell)
  call('PEXPIRE', idle, BELL_LIFE)
  return math.min(due - now, BELL_LIFE)

elseif op == 'job.dead' then
  catchUp()
  local jobs = {}
  local offset = tonumber(options(4).offset)
  local n = math.min(tonumber(ARGV[3]), call('ZCARD', dead) - offset)
  for i, member in ipairs(n > 0 and call('ZRANGE', dead, offset, offset + n - 1) or {}) do
    jobs[i] = describe(record(member))
  end
  return jobs

elseif op == 'job.revive' or op == 'job.purge' then
  catchUp()
  local n = 0
  for i = 3, #ARGV do
    local member = memberOf(ARGV[i])
    local job = call('ZSCORE', dead, member) and record(member)
    if job and op == 'job.purge' then
      n = n + 1
      drop(dead, member)
    elseif job and not holder(job.key) then
      n, job.attempt = n + 1, '0'
      ready(job, nowText)
      claimKey(job)
      drop(dead, member)
      ring()
    end
  end
  return n

elseif op == 'job.stats' then
  catchUp()
  local overdue = call('ZCOUNT', delayed, '-inf', nowText) -- left by catchUp for a later call
  local count, oldest = overdue, math.min(now, (select(2, first(delayed))))
  for _, priority in ipairs(call('ZRANGE', priorities, '0', '-1')) do
    local list = prefix .. 'ready:' .. priority
    local length = call('LLEN', list)
    if length > 0 then
      count, oldest = count + length, math.min(oldest, tonumber(decode(call('LINDEX', list, '0')).since))
    end
  end
  return {
    'delayed', call('ZCARD', delayed) - overdue, 'ready', count, 'leased', call('ZCARD', leased),
    'dead', call('ZCARD', dead), 'oldest-ready-ms', now - oldest,
  }

elseif op == 'job.delete' then
  for _, priority in ipairs(redis.pcall('ZRANGE', priorities, '0', '-1')) do -- even of the wrong kind
    call('UNLINK', prefix .. 'ready:' .. priority)
  end
  return math.min(call('UNLINK', counter, priorities, delayed, leased, dead, records, unique), 1)
end

-- The rest take a receipt.

local receipt = ARGV[3]
local deadline = tonumber(call('ZSCORE', leased, receipt) or 0)
if deadline <= now then
  return redis.error_reply('LEASELOST the lease has run out, or the job was settled before')
end

if op == 'job.extend' then
  call('ZADD', leased, text(now + ARGV[4]), receipt)
  if now + ARGV[4] < deadline then
    ring()
  end
  return redis.status_reply('OK')
end

local job, given = record(receipt), options(4)
job.error = given.reason or job.error
if op == 'job.ack' then
  freeKey(job)
elseif op == 'job.bury' or op == 'job.retry' and isSpent(job) then
  kill(job, nowText)
else
  if op == 'job.release' then
    job.attempt = text(job.attempt - 1)
  end
  catchUp()
  schedule(job, now + (given.delay or 0))
  ring()
end
drop(leased, receipt)
return redis.status_reply('OK')
