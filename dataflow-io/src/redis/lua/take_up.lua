-- Delivers again the entries that the consumer still owns. ARGV[3..] are ids, each with its new
-- delivery count, so that running twice does no harm. Gives for each the entry and the id before
-- it, if that is sure; or else the number of entries lost: 1 if it has been deleted, and 0 if it is
-- no longer this consumer's.
local key, group, consumer = KEYS[1], ARGV[1], ARGV[2]
local results, deleted = {}, nil
for i = 3, #ARGV, 2 do
  local id, result = ARGV[i], 0
  if redis.call('XPENDING', key, group, id, id, 1, consumer)[1] then
    result = redis.call('XCLAIM', key, group, consumer, 0, id, 'RETRYCOUNT', ARGV[i + 1])[1] or 1
  end
  if type(result) == 'table' then
    deleted = deleted or record(redis.call('XINFO', 'STREAM', key))['max-deleted-entry-id']
    local before = redis.call('XREVRANGE', key, '(' .. id, '-', 'COUNT', 1)[1]
    result = {result, before and is_before(deleted, before[1]) and before[1] or false}
  end
  results[#results + 1] = result
end
return results
