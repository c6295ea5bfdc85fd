-- Sets the idle time of those of the ids ARGV[4..] that the consumer still owns. JUSTID leaves their
-- delivery counts alone.
local key, group, consumer, idle = KEYS[1], ARGV[1], ARGV[2], ARGV[3]
for i = 4, #ARGV do
  local id = ARGV[i]
  -- A claim would drop a deleted entry from the pending list, and nobody would count it.
  if redis.call('XPENDING', key, group, id, id, 1, consumer)[1]
    and redis.call('XRANGE', key, id, id)[1] then
    redis.call('XCLAIM', key, group, consumer, 0, id, 'IDLE', idle, 'JUSTID')
  end
end
