-- Removes from each stream what comes before every group's oldest pending entry and its cursor. The
-- entry at the cursor stays, which tells an audit that nothing unread has gone.
for _, key in ipairs(KEYS) do
  local floor
  for _, group in ipairs(groups_of(key)) do
    local cursor, oldest = group['last-delivered-id'], redis.call('XPENDING', key, group.name)[2]
    local needed = oldest and is_before(oldest, cursor) and oldest or cursor
    if not floor or is_before(needed, floor) then floor = needed end
  end
  if floor then redis.call('XTRIM', key, 'MINID', floor) end
end
