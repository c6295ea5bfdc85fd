# Ways to break the code, each with the model that must catch it. scripts/teeth reads this.
# shellcheck shell=bash

core=dataflow-core/src
ops=dataflow-ops/src

# Edges that wait

tooth 'room wakes no producer' \
    waiting::no_wake_up_is_lost_between_two_tasks \
    $core/edge/shared.rs 'fn fetch' 'state.pass_on_room(lane, &mut wakeups);'
tooth 'a task that waits leaves no waker' \
    waiting::no_wake_up_is_lost_at_the_bound_in_bytes \
    $core/edge/port.rs 'fn publish' 'Some(0) =>' 'Some(0) if BROKEN => {} Some(0) =>'
tooth 'a sender that gives up keeps its wake-up' \
    waiting::a_sender_that_gives_up_passes_its_wake_up_on \
    $core/edge/shared.rs 'fn withdraw' 'state.pass_on_room(0, &mut wakeups);'
tooth 'a sender that was served still counts as awake' \
    waiting::two_waiting_senders_are_both_served \
    $core/edge/waiters.rs 'fn leave' 'Some(Err(_)) =>' 'Some(Err(_)) if BROKEN => {} Some(Err(_)) =>'
tooth 'a close misses the senders that wait' \
    waiting::a_waiting_send_races_with_cancel \
    $core/edge/state.rs 'fn close' 'wakeups.add(Some(waiter));'

# The other policies

tooth 'an item wakes no consumer' \
    policies::no_wake_up_is_lost_between_an_offer_and_a_sleeping_consumer \
    $core/edge/shared.rs 'fn after_write' 'wakeups.add(state.consumer.take());'
for race in dropping_the_newest rejection supersede merging; do
    tooth "an offer unlocks once it has found its place ($race)" \
        policies::${race}_races_with_take \
        $core/edge/shared.rs 'fn offer' 'let entry = slot.take()' \
        'if BROKEN { drop(state); state = self.state.lock(); } let entry = slot.take()'
done
tooth 'an eviction is not counted' \
    policies::eviction_races_with_take_and_with_a_snapshot \
    $core/edge/state.rs 'fn admit' 'self.counts.discarded.add(Reason::Overflow, 1);'
tooth 'an overflow does not close an edge that fails' \
    policies::an_overflow_that_fails_races_with_take \
    $core/edge/shared.rs 'fn after_write' 'self.overflow(state, wakeups);'
tooth 'what a task sheds misses the hook' \
    policies::shedding_races_with_room \
    $core/edge/port.rs 'fn publish' 'match edge.disposes()' 'match edge.disposes() && !BROKEN'

# Subscriptions

tooth 'a request wakes no task' \
    subscription::request_races_with_emit \
    $core/subscriber.rs 'fn request' 'self.wake();'
tooth 'a request is relaxed' \
    subscription::request_races_with_emit \
    $core/subscriber.rs 'fn request' 'AcqRel' 'if BROKEN { Relaxed } else { AcqRel }'
tooth 'credit is read relaxed' \
    subscription::request_races_with_emit \
    $core/subscriber.rs 'fn room' 'Acquire' 'if BROKEN { Relaxed } else { Acquire }'
tooth 'a cancel wakes no task' \
    subscription::cancel_races_with_emit \
    $core/subscriber.rs 'fn end' 'self.wake();'

# Fan-in

tooth 'room in any lane wakes the first' \
    fan_in::no_wake_up_is_lost_in_a_fan_in \
    $core/edge/shared.rs 'fn fetch' 'pass_on_room(lane,' 'pass_on_room(if BROKEN { 0 } else { lane },'
tooth 'the first input to end closes the edge' \
    fan_in::no_wake_up_is_lost_at_the_key_bound \
    $core/edge/port.rs 'fn finish' 'state.open_writers == 0' 'BROKEN || state.open_writers == 0'
tooth 'a close misses an idle input' \
    fan_in::an_input_that_fails_ends_an_idle_one \
    $core/edge/state.rs 'fn close' 'wakeups.add(writer.take());'

# Fan-out

tooth 'only the first branch can wake the task' \
    fan_out::no_wake_up_is_lost_between_coupled_branches \
    $core/edge/outlet.rs 'Outlets for Vec' '.map(|outlet| outlet.publish(cx, watch))' \
    '.enumerate().map(|(index, outlet)| if BROKEN && index > 0 {
        outlet.publish(&mut Context::from_waker(std::task::Waker::noop()), watch)
    } else { outlet.publish(cx, watch) })'
tooth 'a branch that goes closes nothing' \
    fan_out::a_coupled_branch_that_goes_releases_the_other \
    $core/edge/shared.rs 'fn cancel' 'state.close(Ok(()), &mut wakeups);'

# The bridge

tooth 'a worker leaves outside the lock that showed it no call' \
    bridge::a_worker_that_leaves_races_with_a_submission \
    $core/bridge/pool.rs 'fn work' 'state.workers -= 1;' \
    'if BROKEN { drop(state); state = self.state.lock(); } state.workers -= 1;'
tooth 'a worker that starts leases no other' \
    bridge::a_stuck_call_holds_up_no_other \
    $core/bridge/pool.rs 'fn work' 'self.needs_worker(' '!BROKEN && self.needs_worker('
tooth 'a worker that leaves wakes no consumer' \
    bridge::two_workers_keep_their_results_in_order \
    $core/bridge/pool.rs 'state.workers -= 1;' 'consumer.wake();'
tooth 'a worker misses the cancel' \
    bridge::a_running_call_races_with_cancel \
    $core/bridge/pool.rs 'fn work' 'state.cancelled' '!BROKEN && state.cancelled'

# Drain, cancel and failure

tooth 'a drain wakes no task' \
    stopping::drain_reaches_an_idle_source \
    $core/control.rs 'fn advance' 'state.wake_tasks(&mut wakeups);'
tooth 'an offer misses the close of a drain' \
    stopping::close_races_with_drain \
    $core/edge/shared.rs 'fn offer' 'state.closed.is_some()' '!BROKEN && state.closed.is_some()'
tooth 'a cancel does not count what is stored' \
    stopping::offer_races_with_cancel \
    $core/edge/shared.rs 'fn cancel' 'Reason::Cancelled, hand.len()' \
    'Reason::Cancelled, if BROKEN { 0 } else { hand.len() }'
tooth 'a burst that meets a closed edge is not counted' \
    stopping::a_publishing_task_races_with_cancel \
    $core/edge/port.rs 'fn publish' 'state.counts.refuse(Reason::Cancelled, staged.len());'
tooth 'a drain undoes a cancel' \
    stopping::a_late_drain_does_not_undo_a_cancel \
    $core/control.rs 'fn advance' '!self.has_reached(phase)' 'BROKEN || !self.has_reached(phase)'
tooth 'the last task wakes no handle' \
    stopping::the_grace_ends_a_failed_graph_whose_other_sink_is_stuck \
    $core/control.rs 'Drop for Membership' 'wakeups.add(state.handle.take());'
tooth 'a task of a failed run reads on' \
    supervision::a_task_of_a_failed_run_takes_nothing_from_the_next \
    $ops/supervise/lent.rs 'fn poll_emit' 'self.run.is_some_and' '!BROKEN && self.run.is_some_and'

# Acknowledgement

tooth 'a commit wakes no reader' \
    acknowledgement::a_commit_lets_the_driver_read_on \
    $core/ack/exchange.rs 'fn release' 'state.wake_reader(wakeups);'
tooth 'a settled record wakes no committer' \
    acknowledgement::a_record_that_settles_after_the_end_is_committed \
    $core/ack/exchange.rs 'fn conclude' 'wakeups.add(state.committer.take());'
tooth 'a branch takes no share' \
    acknowledgement::a_record_is_committed_only_after_both_branches \
    $core/fan_out.rs 'fn distribute' 'let share = ' 'let share = !BROKEN && '
tooth 'a lost share is forgotten' \
    acknowledgement::a_share_that_is_dropped_keeps_its_record_from_the_broker \
    $core/ack/claim.rs 'fn give_up_share' 'whole.has_lost_a_share.store(true, Relaxed);'
tooth 'a drain does not reach an idle driver' \
    acknowledgement::a_drain_commits_all_that_was_read \
    $core/ack/exchange.rs 'fn stop' 'wakeups.add(self.stop_watcher.take());'
tooth 'a source that goes does not stop its driver' \
    acknowledgement::a_cancel_races_with_a_delivery \
    $core/ack/exchange.rs 'fn close' 'state.stop(wakeups);'

# The hub

tooth 'a burst wakes no herald' \
    hub::no_wake_up_is_lost_between_a_burst_and_a_sleeping_subscriber \
    $core/hub/shared.rs 'self.position.store' 'self.call_herald();'
tooth 'a subscriber unlocks the store before it sleeps' \
    hub::a_joiner_misses_nothing_and_never_steps_back \
    $core/hub/occupant.rs 'state.is_waiting = true;' 'hub.roster.lock().sleep(' \
    'if BROKEN { drop(store); } hub.roster.lock().sleep('
tooth 'a joiner misses the close' \
    hub::one_that_joins_as_the_hub_ends_gets_the_last_value_and_the_end \
    $core/hub/handle.rs 'fn join' 'roster.end.clone()' 'roster.end.clone().filter(|_| !BROKEN)'

# The ledger

tooth 'a count is a load and a store' \
    ledger::stages_of_one_name_count_on_one_line \
    $core/ledger.rs 'impl Tally' 'self.0[reason as usize].fetch_add(items, Relaxed);' \
    'let count = &self.0[reason as usize];
    if BROKEN { count.store(count.load(Relaxed) + items, Relaxed) } else { count.fetch_add(items, Relaxed); }'
tooth 'the sampler keeps its graph from ending' \
    ledger::an_observer_races_with_the_end_of_its_graph \
    $core/observe/sampler.rs 'fn start_sampling' 'Membership::attendant' \
    '(if BROKEN { Membership::new } else { Membership::attendant })'

# The waker set

tooth 'a wake during a poll is missed' \
    wakers::two_calls_are_woken_at_once \
    $ops/concurrent/wakers.rs 'fn listen' 'task.wake_by_ref();'
tooth 'a slot is woken only once' \
    wakers::a_slot_is_woken_for_its_next_call \
    $ops/concurrent/wakers.rs 'fn collect' 'board.is_woken[slot] = false;'
tooth 'a slot wakes no task' \
    wakers::two_inner_streams_are_woken_at_once \
    $ops/concurrent/wakers.rs 'Wake for SlotWaker' 'task.wake();'

# The ring watchdog

tooth 'a blocked task wakes no watchdog' \
    rings::a_ring_is_reported_however_it_closes \
    $core/rings/mod.rs 'fn poll' 'watched.watchdog.wake();'
tooth 'a waker that is held outside is overlooked' \
    rings::a_wait_on_the_outside_is_never_taken_for_a_ring \
    $core/rings/mod.rs 'fn waits_on_edges_alone' 'self.general.strong_count() == 1' \
    '(BROKEN || self.general.strong_count() == 1)'
tooth 'a wake-up leaves a task marked as stuck' \
    rings::a_wait_on_the_outside_is_never_taken_for_a_ring \
    $core/rings/mod.rs 'Wake for Alarm' '(facts.woken, facts.is_asleep) = (true, false);'
tooth 'a wake-up during a poll is overlooked' \
    rings::a_task_that_is_woken_during_its_poll_is_never_taken_for_a_ring \
    $core/rings/mod.rs 'fn poll' '!facts.woken' 'BROKEN || !facts.woken'

# Shared limits

tooth 'a new key is not looked up again under the lock' \
    limits::a_new_key_gets_one_bucket \
    $ops/overload/keyed.rs 'fn admit' 'return answer;'
tooth 'a place in flight is checked, and then taken' \
    limits::the_last_place_in_flight_is_taken_once \
    $ops/overload/pressure.rs 'fn enter_if' 'self.count.fetch_update(' \
    'if BROKEN { return one_more(self.count.load(Relaxed)).map(|_| self.enter()); } self.count.fetch_update('
tooth 'a release after a cut frees its place' \
    limits::a_cut_of_the_limit_races_with_a_release \
    $ops/resilience/limiter.rs 'fn release' 'state.issued >= state.limit {' \
    'BROKEN && state.issued >= state.limit { self.0.places.add_permits(1); } else if state.issued >= state.limit {'
