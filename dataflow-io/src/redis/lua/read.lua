-- Reads up to ARGV[3] new entries of each stream, for the consumer ARGV[2] of the group ARGV[1].
-- Gives where the group stood on each, and then the entries.
local cursors, read = {}, {'XREADGROUP', 'GROUP', ARGV[1], ARGV[2], 'COUNT', ARGV[3], 'STREAMS'}
for i, key in ipairs(KEYS) do
  cursors[i] = group_of(key, ARGV[1])['last-delivered-id']
  -- If that entry has been trimmed away, unread ones may have gone with it.
  if not redis.call('XRANGE', key, cursors[i], cursors[i])[1] then cursors[i] = '0-0' end
  read[7 + i], read[7 + #KEYS + i] = key, '>'
end
return {cursors, redis.call(unpack(read))}
