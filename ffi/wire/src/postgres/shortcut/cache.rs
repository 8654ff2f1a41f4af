//! The statements that a session keeps prepared from one loan to the next.

use std::collections::BTreeMap;

use super::context::Key;
use super::request::Name;
use crate::codec::Reader;
use crate::lru::Lru;

/// The number in a cached statement's name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Serial(u32);

impl Serial {
    pub fn name(self) -> Name {
        let mut name = *b"lanepool_00000000";
        hex::encode_to_slice(self.0.to_be_bytes(), &mut name[9..]).expect("it has eight digits");
        name
    }
}

/// Each method that lets go of a statement adds its name to `unused`, for the caller to close.
#[derive(Default)]
pub(super) struct Cache {
    entries: Lru<Key, Serial>,
    last_serial: u32,
    /// The pool's, as it was before the entries were prepared.
    schema_version: u64,
    /// How many of the handle's statements stand for each. One stays prepared while any does.
    pins: BTreeMap<Serial, usize>,
}

impl Cache {
    pub fn is_empty(&self) -> bool {
        self.entries.entries().is_empty()
    }

    pub fn find(&mut self, key: &Key, version: u64, unused: &mut Vec<Name>) -> Option<Serial> {
        if std::mem::replace(&mut self.schema_version, version) != version {
            self.shrink_to(0, unused);
        }
        self.entries.find(key).copied()
    }

    pub fn shrink_to(&mut self, size: usize, unused: &mut Vec<Name>) {
        let evicted = self.entries.shrink_to(size);
        unused.extend(evicted.filter(|it| !self.pins.contains_key(it)).map(Serial::name));
    }

    pub fn remove(&mut self, key: &Key, unused: &mut Vec<Name>) {
        let evicted = self.entries.remove(key);
        unused.extend(evicted.filter(|it| !self.pins.contains_key(it)).map(Serial::name));
    }

    /// `None` once all have been used.
    pub fn new_serial(&mut self) -> Option<Serial> {
        self.last_serial = self.last_serial.checked_add(1)?;
        Some(Serial(self.last_serial))
    }

    /// `key` must have been looked for in vain.
    pub fn insert(&mut self, key: Key, serial: Serial) {
        self.entries.insert(key, serial);
    }

    pub fn pin(&mut self, serial: Serial) {
        *self.pins.entry(serial).or_default() += 1;
    }

    pub fn unpin(&mut self, serial: Serial, unused: &mut Vec<Name>) {
        match self.pins.remove(&serial) {
            Some(count @ 2..) => _ = self.pins.insert(serial, count - 1),
            _ if self.entries.entries().iter().rev().any(|it| it.1 == serial) => {}
            _ => unused.push(serial.name()),
        }
    }

    /// Nothing may be pinned.
    pub fn export(&self, out: &mut Vec<u8>) -> Option<()> {
        let entries = self.entries.entries();
        out.extend(u16::try_from(entries.len()).ok()?.to_le_bytes());
        if !entries.is_empty() {
            out.reserve(12 + size_of_val(entries));
            out.extend(self.last_serial.to_le_bytes());
            out.extend(self.schema_version.to_le_bytes());
        }
        for (key, serial) in entries {
            out.extend_from_slice(key);
            out.extend_from_slice(&serial.0.to_le_bytes());
        }
        Some(())
    }

    pub fn import(from: &mut Reader) -> Option<Self> {
        let count = usize::from(u16::from_le_bytes(from.array()?));
        if count == 0 {
            return Some(Self::default());
        }
        let last_serial = u32::from_le_bytes(from.array()?);
        let schema_version = u64::from_le_bytes(from.array()?);
        let entries = from.take(count * 20)?.chunks_exact(20).map(|entry| {
            let [key @ .., a, b, c, d]: [u8; 20] = entry.try_into().expect("it is exact");
            (key, Serial(u32::from_le_bytes([a, b, c, d])))
        });
        Some(Self { entries: entries.collect(), last_serial, schema_version, ..Self::default() })
    }
}
