local function record(flat)
  local fields = {}
  for i = 1, #flat, 2 do fields[flat[i]] = flat[i + 1] end
  return fields
end

-- Ids are compared as text, since their halves may not fit a Lua number.
local function is_before(a, b)
  local a_time, a_sequence = a:match('(%d+)-(%d+)')
  local b_time, b_sequence = b:match('(%d+)-(%d+)')
  if a_time == b_time then a, b = a_sequence, b_sequence else a, b = a_time, b_time end
  return #a < #b or (#a == #b and a < b)
end

local function groups_of(key)
  local groups = {}
  if redis.call('EXISTS', key) == 1 then
    for i, flat in ipairs(redis.call('XINFO', 'GROUPS', key)) do groups[i] = record(flat) end
  end
  return groups
end

local function group_of(key, name)
  for _, group in ipairs(groups_of(key)) do
    if group.name == name then return group end
  end
  error(redis.error_reply('NOGROUP there is no group `' .. name .. '` on `' .. key .. '`'))
end

