/// A set of small numbers, which grows as it must.
#[derive(Debug, Default)]
pub(super) struct Bits(Vec<u64>);

impl Bits {
    pub(super) fn insert(&mut self, number: usize) {
        let word = number / 64;
        if word >= self.0.len() {
            self.0.resize(word + 1, 0);
        }
        self.0[word] |= 1 << (number % 64);
    }

    pub(super) fn remove(&mut self, number: usize) {
        if let Some(word) = self.0.get_mut(number / 64) {
            *word &= !(1 << (number % 64));
        }
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// Keeps those that are also in `kept`, gives `removed` each of the others, and says whether
    /// any are left.
    #[inline]
    pub(super) fn retain(&mut self, kept: &Self, mut removed: impl FnMut(usize)) -> bool {
        let mut left = 0;
        for (index, word) in self.0.iter_mut().enumerate() {
            let mut gone = *word & !kept.0.get(index).unwrap_or(&0);
            *word ^= gone;
            left |= *word;
            while gone != 0 {
                removed(index * 64 + gone.trailing_zeros() as usize);
                gone &= gone - 1;
            }
        }
        left != 0
    }
}
