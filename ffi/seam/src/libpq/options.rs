//! Connection options, as libpq itself resolves them.

use std::ffi::{CStr, CString};
use std::ptr;

use super::api::{ConnectionOption, Handle, pq};
use crate::login::c_text;

/// libpq checks this option after it has resolved all, and before it does any I/O.
const STOPPER: &CStr = c"ssl_max_protocol_version";

/// A list that libpq made.
pub(super) struct Options(*mut ConnectionOption);

impl Options {
    /// The options that `conninfo` stands for, with those of its service, the environment and the
    /// defaults. `None` if libpq would refuse it without connecting.
    pub fn resolve(conninfo: &CStr) -> Option<Self> {
        let keywords = [c"dbname".as_ptr(), STOPPER.as_ptr(), ptr::null()];
        let values = [conninfo.as_ptr(), c"stop".as_ptr(), ptr::null()];
        // SAFETY: both lists end with a null, and libpq takes the null handle that it may give.
        let options = unsafe {
            let handle = (pq().PQconnectStartParams)(keywords.as_ptr(), values.as_ptr(), 1);
            let options = Self::of(handle);
            (pq().PQfinish)(handle);
            options
        };
        options.filter(|it| it.get(STOPPER.to_bytes()) == b"stop")
    }

    /// Only the options that `conninfo` itself has.
    pub fn parse(conninfo: &CStr) -> Option<Self> {
        // SAFETY: the text ends with a NUL, and no error message is asked for.
        let given = unsafe { (pq().PQconninfoParse)(conninfo.as_ptr(), ptr::null_mut()) };
        (!given.is_null()).then(|| Self(given))
    }

    /// A connection string that means what `given`, which was resolved as these, means now.
    pub fn spell_out(&self, given: Option<&Self>) -> CString {
        let stopper =
            given.into_iter().flat_map(Self::values).filter(|it| it.0 == STOPPER.to_bytes());
        self.conninfo(self.values().filter(|it| it.0 != STOPPER.to_bytes()).chain(stopper))
    }

    /// The options that have a value.
    pub fn values(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.iter().filter_map(|(keyword, value)| Some((keyword, value?)))
    }

    /// # Safety
    /// `handle` must be null or libpq's.
    pub unsafe fn of(handle: Handle) -> Option<Self> {
        // SAFETY: passed on from the caller.
        Some(unsafe { (pq().PQconninfo)(handle) }).filter(|it| !it.is_null()).map(Self)
    }

    /// Every keyword that this libpq knows, with its value if it has one.
    fn iter(&self) -> impl Iterator<Item = (&[u8], Option<&[u8]>)> {
        // SAFETY: the list ends with an entry that has no keyword, and its texts are its own.
        unsafe {
            let options = (0..).map(|at| &*self.0.add(at)).take_while(|it| !it.keyword.is_null());
            options.map(|it| (c_text(it.keyword), (!it.value.is_null()).then(|| c_text(it.value))))
        }
    }

    /// Empty for one that is not set.
    pub fn get(&self, keyword: &[u8]) -> &[u8] {
        self.iter().find(|it| it.0 == keyword).and_then(|it| it.1).unwrap_or_default()
    }

    /// One value of a list, such as that of the hosts. A single value stands for all.
    pub fn item(&self, keyword: &[u8], index: usize) -> &[u8] {
        let list = self.get(keyword);
        let item = list.split(|&byte| byte == b',').nth(index);
        item.or_else(|| (!list.contains(&b',')).then_some(list)).unwrap_or_default()
    }

    /// A connection string of those of `values` whose keywords this libpq knows.
    pub fn conninfo<'a>(&self, values: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> CString {
        let known: Vec<_> = self.iter().map(|it| it.0).collect();
        let mut text = Vec::with_capacity(1024);
        for (keyword, value) in values.filter(|it| known.contains(&it.0)) {
            text.extend_from_slice(keyword);
            text.extend_from_slice(b"='");
            for &byte in value {
                text.extend(matches!(byte, b'\'' | b'\\').then_some(b'\\'));
                text.push(byte);
            }
            text.extend_from_slice(b"' ");
        }
        CString::new(text).expect("the values are from C texts")
    }
}

impl Drop for Options {
    fn drop(&mut self) {
        // SAFETY: the list is libpq's, and is not used again.
        unsafe { (pq().PQconninfoFree)(self.0) };
    }
}
