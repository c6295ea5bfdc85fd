//! The keys that one subscriber has been given a value of.
//!
//! Since each subscriber remembers those, a slot can go to another key at once, however far behind
//! anyone is: finding a new tenant there tells it that the old one was removed.

use std::hash::Hash;

use foldhash::HashMap;

use super::latest::Update;
use super::store::{Sieve, Sifted, Tenant};

type Filter<K> = Box<dyn FnMut(&K) -> bool + Send>;

pub struct Told<K> {
    /// For each slot, the key and when it came.
    tenants: Vec<Option<(u64, K)>>,
    slots: HashMap<K, usize>,
    filter: Option<Filter<K>>,
}

impl<K> Default for Told<K> {
    fn default() -> Self {
        Self {
            tenants: Vec::new(),
            slots: HashMap::default(),
            filter: None,
        }
    }
}

impl<K: Clone + Hash + Eq> Told<K> {
    pub(super) fn of(filter: Filter<K>) -> Self {
        Self {
            filter: Some(filter),
            ..Self::default()
        }
    }

    fn forget(&mut self, slot: usize) -> K {
        let (_, key) = self.tenants[slot].take().expect("the slot has a tenant");
        self.slots.remove(&key);
        key
    }

    #[inline(never)]
    fn meet<T>(&mut self, tenant: Tenant, key: &K) -> Sifted<T> {
        if self.filter.as_mut().is_some_and(|wants| !wants(key)) {
            return Sifted::Ignore;
        }
        if let Some(former) = self.slots.insert(key.clone(), tenant.slot) {
            // It has left and come back. News of its leaving must not follow this value.
            self.tenants[former] = None;
        }
        if tenant.slot >= self.tenants.len() {
            self.tenants.resize(tenant.slot + 1, None);
        }
        self.tenants[tenant.slot] = Some((tenant.since, key.clone()));
        Sifted::Emit
    }
}

impl<K: Clone + Hash + Eq + Send + 'static, V> Sieve<Update<K, V>> for Told<K> {
    #[inline]
    fn sift(&mut self, tenant: Tenant, update: &Update<K, V>) -> Sifted<Update<K, V>> {
        let known = self.tenants.get(tenant.slot).and_then(Option::as_ref);
        match (known.map(|(since, _)| *since == tenant.since), update) {
            (Some(true), Update::Set(..)) => Sifted::Emit,
            (Some(true), Update::Remove(_)) => {
                self.forget(tenant.slot);
                Sifted::Emit
            }
            (Some(false), _) => Sifted::After(Update::Remove(self.forget(tenant.slot))),
            (None, Update::Set(key, _)) => self.meet(tenant, key),
            (None, Update::Remove(_)) => Sifted::Moot,
        }
    }
}
