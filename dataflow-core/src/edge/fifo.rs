//! A queue with a lane for each producer, served in turn, so that one wild producer neither
//! starves nor evicts the others.

use std::collections::VecDeque;
use std::mem::{replace, take};

use super::STAGING;
use super::store::{Place, Store, make_room, transfer};
use crate::Receipt;
use crate::pace::STAGING_STRIDE;

/// The most items that one lane passes on while others wait for their turn.
const LONGEST_TURN: usize = 1024;

pub(super) struct Fifo<T, R> {
    lanes: Vec<Lane<T, R>>,
    /// Lanes with items, in the order of their turns.
    turns: VecDeque<usize>,
    lane_capacity: usize,
    len: usize,
    /// Whether the consumer may take more than it can use at once. Those items keep their places
    /// until they leave its hand, which only a queue that waits can afford.
    lends: bool,
    last_served: usize,
}

struct Lane<T, R> {
    items: VecDeque<(T, R)>,
    lent: usize,
    has_turn: bool,
}

impl<T, R> Fifo<T, R> {
    pub(super) fn new(lanes: usize, lane_capacity: usize, lends: bool) -> Self {
        let lane = |_| Lane {
            items: VecDeque::new(),
            lent: 0,
            has_turn: false,
        };
        Self {
            lanes: (0..lanes.max(1)).map(lane).collect(),
            turns: VecDeque::new(),
            lane_capacity,
            len: 0,
            lends,
            last_served: 0,
        }
    }

    #[inline]
    fn grew(&mut self, lane: usize, by: usize) {
        self.len += by;
        if !replace(&mut self.lanes[lane].has_turn, true) {
            self.turns.push_back(lane);
        }
    }
}

impl<T: Send + 'static, R: Receipt + Send + 'static> Store for Fifo<T, R> {
    type Item = T;
    type Receipt = R;
    type Key = ();
    type Keyer = ();

    const CONFLATES: bool = false;

    #[inline]
    fn key((): &(), _: &T) {}

    #[inline]
    fn place(&self, lane: usize, (): &()) -> Place {
        match self.free(lane) {
            0 => Place::Full(None),
            _ => Place::Free(None),
        }
    }

    #[inline(always)]
    fn insert(&mut self, lane: usize, _: Option<usize>, (): (), entry: (T, R)) {
        make_room(&mut self.lanes[lane].items, 1, self.lane_capacity);
        self.lanes[lane].items.push_back(entry);
        self.grew(lane, 1);
    }

    #[inline]
    fn insert_all(&mut self, lane: usize, burst: &mut Vec<(T, R)>) -> bool {
        let fits = burst.len() <= self.free(lane);
        if fits {
            self.grew(lane, burst.len());
            let items = &mut self.lanes[lane].items;
            if !items.is_empty() {
                make_room(items, burst.len(), self.lane_capacity);
            }
            transfer(burst, items);
        }
        fits
    }

    #[inline]
    fn evict(&mut self, lane: usize) -> Option<(T, R)> {
        let oldest = self.lanes[lane].items.pop_front()?;
        self.len -= 1;
        Some(oldest)
    }

    #[inline]
    fn take(&mut self, wanted: usize, hand: &mut Vec<(T, R)>) {
        let most = match self.lends {
            true if self.lanes.len() == 1 => usize::MAX,
            // A slow consumer takes short turns, so that a quiet lane does not wait long.
            true if wanted >= STAGING_STRIDE => LONGEST_TURN,
            _ => wanted.min(STAGING_STRIDE),
        };
        let Some(index) = self.turns.pop_front() else {
            return;
        };
        let lane = &mut self.lanes[index];
        if lane.items.len() <= most {
            *hand = replace(&mut lane.items, take(hand).into()).into();
            lane.has_turn = false;
        } else {
            hand.reserve_exact(most);
            hand.extend(lane.items.drain(..most));
            self.turns.push_back(index);
        }
        lane.lent = if self.lends { hand.len() } else { 0 };
        self.len -= hand.len();
        self.last_served = index;
    }

    #[inline]
    fn reclaim(&mut self, in_hand: usize) -> usize {
        let lane = &mut self.lanes[self.last_served];
        lane.lent = lane.lent.min(in_hand);
        self.last_served
    }

    fn clear(&mut self, into: &mut Vec<(T, R)>) -> Box<dyn Send> {
        for lane in &mut self.lanes {
            into.extend(take(&mut lane.items));
            lane.has_turn = false;
        }
        self.turns.clear();
        self.len = 0;
        Box::new(())
    }

    #[inline]
    fn lent(&self) -> usize {
        self.lanes[self.last_served].lent
    }

    #[inline]
    fn free(&self, lane: usize) -> usize {
        let lane = &self.lanes[lane];
        self.lane_capacity - lane.items.len() - lane.lent
    }

    #[inline]
    fn len(&self) -> usize {
        self.len
    }

    fn footprint(&self, lane_capacity: u64) -> u64 {
        // Buffers change hands, so each can be as large as a producer's.
        let buffer = if self.lends {
            lane_capacity
        } else {
            lane_capacity.max(STAGING as u64)
        };
        (self.lanes.len() as u64 + 1) * buffer * size_of::<(T, R)>() as u64
    }
}
