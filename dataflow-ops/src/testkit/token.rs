use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

/// Makes [`Token`]s, and knows which of them are alive.
#[derive(Clone, Debug, Default)]
pub struct Tokens(Arc<Mutex<Census>>);

#[derive(Debug, Default)]
struct Census {
    made: usize,
    alive: usize,
    peak: usize,
    /// Live copies, by the order in which the originals were made.
    copies: BTreeMap<usize, usize>,
}

impl Tokens {
    /// A new token that carries `value`.
    pub fn make(&self, value: u64) -> Token {
        let mut census = self.0.lock();
        let number = census.made;
        census.made += 1;
        drop(census);
        self.copy(number, value)
    }

    /// Tokens that have not been dropped, clones included.
    pub fn alive(&self) -> usize {
        self.0.lock().alive
    }

    /// The most that have been alive at once.
    pub fn peak(&self) -> usize {
        self.0.lock().peak
    }

    pub(super) fn is_alive(&self, number: usize) -> bool {
        self.0.lock().copies.contains_key(&number)
    }

    fn copy(&self, number: usize, value: u64) -> Token {
        let mut census = self.0.lock();
        *census.copies.entry(number).or_default() += 1;
        census.alive += 1;
        census.peak = census.peak.max(census.alive);
        Token {
            value,
            number,
            tokens: self.clone(),
        }
    }
}

/// An item that is counted for as long as it, or a clone of it, is alive.
pub struct Token {
    value: u64,
    number: usize,
    tokens: Tokens,
}

impl Token {
    /// The value that it was made with.
    pub fn value(&self) -> u64 {
        self.value
    }
}

impl Clone for Token {
    fn clone(&self) -> Self {
        self.tokens.copy(self.number, self.value)
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        let mut census = self.tokens.0.lock();
        census.alive -= 1;
        match census.copies.get_mut(&self.number) {
            Some(copies @ 2..) => *copies -= 1,
            _ => drop(census.copies.remove(&self.number)),
        }
    }
}

impl std::fmt::Debug for Token {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Token({})", self.value)
    }
}
