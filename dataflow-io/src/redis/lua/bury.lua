-- Acknowledges an entry of KEYS[1] and adds its dead letter, ARGV[6..], to KEYS[2], unless it has been
-- settled, claimed or touched since it was judged. Says whether it did.
local group, id, owner, deliveries, idle = unpack(ARGV, 1, 5)
local pending = redis.call('XPENDING', KEYS[1], group, 'IDLE', idle, id, id, 1, owner)[1]
if not pending or pending[4] ~= tonumber(deliveries) then return 0 end
-- The letter comes first, since a script that fails is not rolled back.
if ARGV[6] then redis.call('XADD', KEYS[2], '*', unpack(ARGV, 6)) end
return redis.call('XACK', KEYS[1], group, id)
