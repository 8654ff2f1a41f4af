//! Finding a free process index.
//!
//! Each attempt is a lock call, whose time is linear in the processes. So a process tries only a few
//! of the indices that have been used, and then a new one. It prefers a used one because each index
//! leaves a socket's file behind.

use std::io;
use std::sync::atomic::AtomicU32;

use crate::budget::shared::layout::ROOM;
use crate::sys::{self, Relaxed};

/// How many used indices a process tries first. They are evenly spaced, from a random start.
const SAMPLES: u32 = 16;

/// Takes the first index for which `try_lock` succeeds. `used` is the layout's `processes_used`.
pub(super) fn take(
    used: &AtomicU32,
    mut try_lock: impl FnMut(u32) -> io::Result<bool>,
) -> io::Result<Option<u32>> {
    let room = ROOM as u32;
    let end = used.load(Relaxed).min(room);
    let step = end.div_ceil(SAMPLES).max(1);
    let start = (sys::now() / 1000 % u64::from(step)) as u32;
    for index in (start..end).step_by(step as usize).chain(end..room).chain(0..end) {
        if try_lock(index)? {
            used.fetch_max(index + 1, Relaxed);
            return Ok(Some(index));
        }
    }
    Ok(None)
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    /// Gives the index, and how many attempts it took.
    fn take_from(used: &AtomicU32, locked: &mut [bool]) -> (Option<u32>, u32) {
        let mut attempts = 0;
        let index = take(used, |index| {
            attempts += 1;
            Ok(!std::mem::replace(&mut locked[index as usize], true))
        });
        (index.unwrap(), attempts)
    }

    #[test]
    fn a_process_makes_few_attempts_however_many_there_are() {
        let (used, mut locked) = (AtomicU32::new(0), [false; ROOM]);
        for expected in 0..ROOM as u32 {
            let (index, attempts) = take_from(&used, &mut locked);
            assert!(index == Some(expected) && attempts <= SAMPLES + 1, "{index:?} {attempts}");
        }
        assert_eq!(take_from(&used, &mut locked).0, None);
    }

    #[test]
    fn used_indices_are_reused() {
        let (used, mut locked) = (AtomicU32::new(1000), [false; ROOM]);
        locked[..900].fill(true);
        assert!((900..1000).contains(&take_from(&used, &mut locked).0.unwrap()));
    }

    #[test]
    fn the_last_free_index_is_found_whatever_the_hint() {
        for hint in [0, 7, 2000, u32::MAX] {
            let mut locked = [true; ROOM];
            locked[1234] = false;
            assert_eq!(take_from(&AtomicU32::new(hint), &mut locked).0, Some(1234));
        }
    }
}
