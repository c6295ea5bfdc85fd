//! Numbers by which Java refers to Rust's values, in place of pointers.

use std::sync::Arc;

use jni::sys::jlong;
use parking_lot::Mutex;

/// Values are kept for good, as a test may use a subscription long after its stream has ended. A
/// run makes a few thousand.
pub struct Handles<T>(Mutex<Vec<Arc<T>>>);

impl<T> Handles<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    pub fn add(&self, value: T) -> jlong {
        let mut values = self.0.lock();
        values.push(Arc::new(value));
        values.len() as jlong - 1
    }

    pub fn get(&self, handle: jlong) -> Arc<T> {
        self.0.lock()[handle as usize].clone()
    }
}
