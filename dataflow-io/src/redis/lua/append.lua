-- Adds entries to the streams KEYS[2..], in order. KEYS[1] counts what this sink has added, so that
-- a batch that is sent twice is added once.
--
-- ARGV: the bytes by which it may pass maxmemory, or '' not to look; the count before this batch; a
-- digit for each key, 1 if it must exist; then for each entry the place of its key, the number of its
-- names and values, and those.
local overdraft, count = tonumber(ARGV[1]), tonumber(ARGV[2])
if overdraft then
  local info = redis.call('INFO', 'memory')
  local function bytes(name) return tonumber(info:match('\n' .. name .. ':(%d+)')) or 0 end
  if bytes('used_memory') - bytes('mem_not_counted_for_evict') > bytes('maxmemory') + overdraft then
    return redis.error_reply('OOM the overdraft is spent')
  end
end
for i, key in ipairs(KEYS) do
  if ARGV[3]:sub(i, i) == '1' and redis.call('EXISTS', key) == 0 then
    return redis.error_reply('VANISHED there is no stream `' .. key .. '`')
  end
end
local added, at = tonumber(redis.call('GET', KEYS[1])) or 0, 4
while ARGV[at] do
  local last = at + 1 + ARGV[at + 1]
  count = count + 1
  if count > added then redis.call('XADD', KEYS[tonumber(ARGV[at])], '*', unpack(ARGV, at + 2, last)) end
  at = last + 1
end
redis.call('SET', KEYS[1], math.max(count, added), 'EX', 600)
