-- Deletes, from a page of entries after the id ARGV[1], those that every group has settled. Gives the
-- id to go on from, if there may be more.
local key, groups, last = KEYS[1], groups_of(KEYS[1]), false
if not groups[1] then return false end
for _, entry in ipairs(redis.call('XRANGE', key, '(' .. ARGV[1], '+', 'COUNT', 256)) do
  local id, is_settled = entry[1], true
  for _, group in ipairs(groups) do
    if not is_before(id, group['last-delivered-id']) then return false end
    is_settled = is_settled and not redis.call('XPENDING', key, group.name, id, id, 1)[1]
  end
  if is_settled then redis.call('XDEL', key, id) end
  last = id
end
return last
