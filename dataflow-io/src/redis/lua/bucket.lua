-- Token buckets, each kept as the time at which it will be full again, in the sorted set KEYS[1]. A
-- full bucket is not kept at all. Times are in microseconds, on the server's clock.
--
-- ARGV: the time in which a token accrues, and a full bucket; the least that a borrower may save up;
-- the most keys; then for each request its key, its cost, and 1 if it borrows.
-- Gives for each a verdict (0 granted, 1 exhausted, 2 too many keys) and a wait.
local set, token, burst = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2])
local savings, max_keys = math.max(burst, tonumber(ARGV[3])), tonumber(ARGV[4])
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
local function left(rank) return redis.call('ZRANGE', set, rank, rank, 'WITHSCORES')[2] - now end
-- Scores of this size are rounded to a quarter of a microsecond.
local rounding = 0.25

local function take(key, cost, borrows)
  local full_at = redis.call('ZSCORE', set, key)
  local drawn = math.max((full_at or now) - now, 0) + cost * token
  if not borrows and drawn > burst + rounding then return 1, drawn - burst end
  if not full_at and redis.call('ZCARD', set) >= max_keys then return 2, left(0) end
  redis.call('ZADD', set, now + drawn, key)
  return 0, borrows and drawn - savings - rounding or 0
end

redis.call('ZREMRANGEBYSCORE', set, '-inf', now)
local answers = {}
for i = 5, #ARGV, 3 do
  local verdict, wait = take(ARGV[i], ARGV[i + 1], ARGV[i + 2] == '1')
  answers[#answers + 1] = {verdict, math.ceil(math.min(math.max(wait, 0), 2 ^ 53))}
end
if redis.call('EXISTS', set) == 1 then
  redis.call('PEXPIRE', set, math.ceil(math.min(left(-1) / 1000, 2 ^ 43)) + 1000)
end
return answers
