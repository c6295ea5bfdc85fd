-- Makes the group ARGV[1] at the beginning of each stream that lacks it.
for _, key in ipairs(KEYS) do
  local reply = redis.pcall('XGROUP', 'CREATE', key, ARGV[1], '0', 'MKSTREAM')
  if reply.err and not reply.err:find('^BUSYGROUP') then return reply end
end
