//! A cache of one value.

use parking_lot::Mutex;

use crate::error::Result;

/// Remembers the value for the latest key.
pub struct Memo<K, V>(Mutex<Option<(K, V)>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<K: PartialEq, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, compute: impl FnOnce() -> Result<V>) -> Result<V> {
        if let Some((_, value)) = self.0.lock().as_ref().filter(|(known, _)| *known == key) {
            return Ok(value.clone());
        }
        let value = compute()?;
        *self.0.lock() = Some((key, value.clone()));
        Ok(value)
    }
}
