//! A small map that knows which entry was used longest ago.

/// A search takes linear time, and begins with the entry that was used last.
pub(crate) struct Lru<K, V>(Vec<(K, V)>);

impl<K, V> Default for Lru<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K, V> FromIterator<(K, V)> for Lru<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(oldest_first: I) -> Self {
        Self(oldest_first.into_iter().collect())
    }
}

impl<K: PartialEq, V> Lru<K, V> {
    /// The oldest comes first.
    pub fn entries(&self) -> &[(K, V)] {
        &self.0
    }

    fn position(&self, key: &K) -> Option<usize> {
        self.0.iter().rposition(|(known, _)| known == key)
    }

    /// Counts as a use.
    pub fn find(&mut self, key: &K) -> Option<&V> {
        let at = self.position(key)?;
        self.0[at..].rotate_left(1);
        self.0.last().map(|(_, value)| value)
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.position(key).map(|at| self.0.remove(at).1)
    }

    /// `key` must be new.
    pub fn insert(&mut self, key: K, value: V) {
        self.0.push((key, value));
    }

    /// Removes the oldest entries, until at most `size` are left.
    pub fn shrink_to(&mut self, size: usize) -> impl Iterator<Item = V> {
        self.0.drain(..self.0.len().saturating_sub(size)).map(|(_, value)| value)
    }
}
