use std::collections::VecDeque;

/// The unsettled offsets of a partition, in space for at most twice their number, however many are
/// settled behind one that is stuck.
#[derive(Default)]
pub(super) struct Unsettled {
    /// Rising offsets, each with whether it is settled. The first never is.
    offsets: VecDeque<(i64, bool)>,
    settled: usize,
}

impl Unsettled {
    pub(super) fn lowest(&self) -> Option<i64> {
        self.offsets.front().map(|&(offset, _)| offset)
    }

    /// Adds an offset above all the others.
    #[inline]
    pub(super) fn push(&mut self, offset: i64) {
        self.offsets.push_back((offset, false));
    }

    #[inline]
    pub(super) fn settle(&mut self, offset: i64) {
        if self.lowest() == Some(offset) {
            self.offsets.pop_front();
            while self.offsets.pop_front_if(|entry| entry.1).is_some() {
                self.settled -= 1;
            }
        } else if let Ok(index) = self.offsets.binary_search_by_key(&offset, |entry| entry.0) {
            self.offsets[index].1 = true;
            self.settled += 1;
        }
        if 2 * self.settled > self.offsets.len() {
            self.offsets.retain(|&(_, is_settled)| !is_settled);
            self.settled = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::Unsettled;

    #[test]
    fn it_agrees_with_a_set_in_twice_the_space() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut unsettled, mut model) = (Unsettled::default(), BTreeSet::new());
            let mut next = 0;
            for _ in 0..300 {
                if random.bool() {
                    next += random.i64(1..4);
                    unsettled.push(next);
                    model.insert(next);
                } else if let Some(&offset) = random.choice(model.iter().skip(seed as usize % 2)) {
                    unsettled.settle(offset);
                    model.remove(&offset);
                }
                assert_eq!(unsettled.lowest(), model.first().copied(), "seed {seed}");
                assert!(unsettled.offsets.len() <= 2 * model.len(), "seed {seed}");
            }
        }
    }
}
