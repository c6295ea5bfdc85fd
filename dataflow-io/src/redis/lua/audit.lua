-- Where the group ARGV[1] stands on each stream, and how many entries were removed unread.
local readings = {}
for i, key in ipairs(KEYS) do
  local group, stream = group_of(key, ARGV[1]), record(redis.call('XINFO', 'STREAM', key))
  local added, length = stream['entries-added'], stream.length
  local first, last = stream['recorded-first-entry-id'], stream['last-generated-id']
  local cursor, read = group['last-delivered-id'], group['entries-read']
  -- At either end of the stream, the number of entries behind the cursor is certain.
  local behind, lost = nil, 0
  if not is_before(cursor, last) then
    behind = added
  elseif length == 0 or is_before(cursor, first) then
    behind = added - length
    lost = math.max(behind - (read or behind), 0)
  end
  -- Storing it counts a loss once in the whole group, and mends the lag that Redis reports.
  if behind and behind ~= read then
    redis.call('XGROUP', 'SETID', key, ARGV[1], cursor, 'ENTRIESREAD', behind)
  end
  local unread = behind and added - behind or group.lag
  readings[i] = {lost, added, length, first, last, cursor, group.pending, unread}
end
return readings
