-- What the eleven types need beyond Redis's commands. ARGV[1] names the operation.
-- engine/tx_push.go has the same rules. A script cannot roll back, so each operation
-- checks all that can fail before it writes.

local call, op = redis.call, ARGV[1]
local BATCH = 1000 -- unpack takes only so many

local function size(kind, key)
  return call(kind == 'list' and 'LLEN' or 'ZCARD', key)
end

-- refusal returns the error of a cap, if it has one.
local function refusal(length, offered, cap)
  if length >= cap then
    return redis.error_reply('FULL the queue is at its cap')
  elseif offered > cap - length then
    return redis.error_reply('NOROOM the queue has no room for all the items')
  end
end

-- evict cuts a key down to limit after a push at side, and returns what has left.
local function evict(kind, key, side, length, limit)
  if length <= limit then
    return {}
  elseif kind == 'list' then
    return call(side == 'left' and 'RPOP' or 'LPOP', key, length - limit)
  end
  local evicted = call('ZRANGE', key, limit, -1, 'WITHSCORES')
  call('ZREMRANGEBYRANK', key, limit, -1)
  return evicted
end

-- positions maps those of ARGV from first on that are in a list to their lowest index.
local function positions(key, first)
  local found = {}
  if #ARGV - first < 16 then -- LPOS is about that much faster than a pass in Lua
    for i = first, #ARGV do
      found[ARGV[i]] = call('LPOS', key, ARGV[i])
    end
    return found
  end
  for i = first, #ARGV do
    found[ARGV[i]] = false
  end
  for start = 0, call('LLEN', key) - 1, BATCH do
    for i, value in ipairs(call('LRANGE', key, start, start + BATCH - 1)) do
      if found[value] == false then
        found[value] = start + i - 1
      end
    end
  end
  return found
end

-- add runs a command on the values from first on, and returns its last reply.
local function add(command, key, values, first)
  local reply
  for i = first, #values, BATCH do
    reply = call(command, key, unpack(values, i, math.min(i + BATCH - 1, #values)))
  end
  return reply
end

local function pushList(key, side, first, length, absent, limit)
  local values = ARGV
  if absent then
    local inside = positions(key, first)
    values = {}
    for i = first, #ARGV do
      if not inside[ARGV[i]] then
        values[#values + 1], inside[ARGV[i]] = ARGV[i], true
      end
    end
    first = 1
  end
  length = add(side == 'left' and 'LPUSH' or 'RPUSH', key, values, first) or length
  return {math.min(length, limit), first <= #values and 1 or 0, evict('list', key, side, length, limit)}
end

local function pushSorted(key, first, limit)
  add('ZADD', key, ARGV, first)
  local length = call('ZCARD', key)
  return {math.min(length, limit), first <= #ARGV and 1 or 0, evict('zset', key, nil, length, limit)}
end

-- A value that was offered is not listed as evicted, nor then counted as accepted.
local function pushSortedAbsent(key, first, length, limit)
  local added, accepted, listed = {}, 0, {}
  for i = first, #ARGV, 2 do
    local n = call('ZADD', key, 'NX', ARGV[i], ARGV[i + 1])
    added[ARGV[i + 1]], accepted = (added[ARGV[i + 1]] or 0) + n, accepted + n
  end
  length = length + accepted
  local evicted = evict('zset', key, nil, length, limit)
  for i = 1, #evicted, 2 do
    if added[evicted[i]] then
      accepted = accepted - added[evicted[i]]
    else
      listed[#listed + 1] = {evicted[i], evicted[i + 1]}
    end
  end
  return {math.min(length, limit), accepted > 0 and 1 or 0, listed}
end

-- FQ.LPUSH, FQ.RPUSH or FQ.ZADD key [NX|XX|ABSENT] [CAP n|OVERFLOW n] ITEMS ...
local function push(kind, side)
  local key, i, cond, policy, bound = KEYS[1], 3, nil, nil, nil
  if ARGV[i] == 'nx' or ARGV[i] == 'xx' or ARGV[i] == 'absent' then
    cond, i = ARGV[i], i + 1
  end
  if ARGV[i] ~= 'items' then
    policy, bound, i = ARGV[i], tonumber(ARGV[i + 1]), i + 2
  end
  local length = (cond or policy) and size(kind, key)
  if cond == 'xx' and length == 0 or cond == 'nx' and length > 0 then
    return {length, 0, {}}
  end
  local refused = policy == 'cap' and refusal(length, (#ARGV - i) / (kind == 'list' and 1 or 2), bound)
  local limit = policy == 'overflow' and bound or math.huge
  if refused then
    return refused
  elseif kind == 'list' then
    return pushList(key, side, i + 1, length, cond == 'absent', limit)
  elseif cond == 'absent' then
    return pushSortedAbsent(key, i + 1, length, limit)
  end
  return pushSorted(key, i + 1, limit)
end

if op == 'fq.rpush' then
  return push('list', 'right')
elseif op == 'fq.lpush' then
  return push('list', 'left')
elseif op == 'fq.zadd' then
  return push('zset')

elseif op == 'move' then -- returns the element, then the evicted
  local from, to, kind, fromSide, toSide, policy, bound = KEYS[1], KEYS[2], unpack(ARGV, 2)
  if size(kind, from) == 0 then
    return false
  end
  local refused = refusal(size(kind, to) - (from == to and 1 or 0), 1, policy == 'cap' and tonumber(bound) or math.huge)
  if refused then
    return refused
  end
  local element
  if kind == 'list' then
    element = call('LMOVE', from, to, fromSide, toSide)
  elseif from == to then
    local rank = fromSide == 'left' and 0 or -1
    element = call('ZRANGE', from, rank, rank, 'WITHSCORES')
  else
    element = call(fromSide == 'left' and 'ZPOPMIN' or 'ZPOPMAX', from)
    call('ZADD', to, element[2], element[1])
  end
  return {element, policy == 'overflow' and evict(kind, to, toSide, size(kind, to), tonumber(bound)) or {}}

elseif op == 'popany' then -- takes a command for each key, and returns an index and the element
  for i, key in ipairs(KEYS) do
    local element = call(ARGV[i + 1], key)
    if element and (type(element) == 'string' or #element > 0) then
      return {i - 1, element}
    end
  end
  return false

elseif op == 'indexof' then
  local key, kind, indexes = KEYS[1], ARGV[2], {}
  size(kind, key) -- the wrong kind is an error even with no values
  local found = kind == 'list' and positions(key, 3)
  for i = 3, #ARGV do
    indexes[i - 2] = found and found[ARGV[i]] or not found and call('ZRANK', key, ARGV[i]) or -1
  end
  return indexes

elseif op == 'ztrim' then -- as LTRIM
  local key, start, stop = KEYS[1], tonumber(ARGV[2]), tonumber(ARGV[3])
  local length = call('ZCARD', key)
  start = start < 0 and math.max(start + length, 0) or start
  stop = math.min(stop < 0 and stop + length or stop, length - 1)
  if start > stop then
    return call('UNLINK', key)
  end
  call('ZREMRANGEBYRANK', key, stop + 1, -1)
  return start > 0 and call('ZREMRANGEBYRANK', key, 0, start - 1)
end
