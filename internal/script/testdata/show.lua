-- Goes before each case of the files of Lua: runs it, and puts its results or its error in words.
local function show(v, depth)
  if type(v) == 'string' then return '"' .. v .. '"' end
  if type(v) == 'function' or type(v) == 'userdata' then return type(v) end
  if type(v) ~= 'table' then return tostring(v) end
  if depth > 5 then return '...' end
  local entries = {}
  for key, value in pairs(v) do entries[#entries + 1] = show(key, depth + 1) .. '=' .. show(value, depth + 1) end
  table.sort(entries)
  return '{' .. table.concat(entries, ' ') .. '}'
end
local function report(ok, ...)
  local words = {}
  for i = 1, select('#', ...) do words[i] = show(select(i, ...), 0) end
  return (ok and '' or 'error ') .. table.concat(words, ', '):gsub('user_script:%d+: ', '@ ')
end
