-- Removes the consumers of the group ARGV[1] that own nothing and have been silent for ARGV[2] ms,
-- or are called ARGV[3]. Gives the number of the others.
local seen, count = {}, 0
for _, key in ipairs(KEYS) do
  group_of(key, ARGV[1])
  for _, flat in ipairs(redis.call('XINFO', 'CONSUMERS', key, ARGV[1])) do
    local consumer = record(flat)
    local is_gone = consumer.idle >= tonumber(ARGV[2]) or consumer.name == ARGV[3]
    if is_gone and consumer.pending == 0 then
      redis.call('XGROUP', 'DELCONSUMER', key, ARGV[1], consumer.name)
    elseif not is_gone and not seen[consumer.name] then
      seen[consumer.name], count = true, count + 1
    end
  end
end
return count
