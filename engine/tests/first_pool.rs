//! A fork while another thread is making the process's first pool. The allocator holds that thread
//! up at each of its allocations in turn.

mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use support::process::{Child, shared_words};
use support::*;

thread_local!(static ALLOCATIONS_LEFT: Cell<Option<u64>> = const { Cell::new(None) });
static IS_HELD_UP: AtomicBool = AtomicBool::new(false);

struct Stalling;

// SAFETY: it leaves the work to the system's allocator.
unsafe impl GlobalAlloc for Stalling {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let left = ALLOCATIONS_LEFT.get();
        ALLOCATIONS_LEFT.set(left.and_then(|it| it.checked_sub(1)));
        if left == Some(0) {
            IS_HELD_UP.store(true, SeqCst);
            // Not until the fork is over, which may wait for a lock that this thread has.
            thread::sleep(ms(20));
        }
        // SAFETY: passed on from the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: passed on from the caller.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Stalling = Stalling;

fn use_a_pool() {
    assert_whole(&builder(2).0.portable().unwrap());
}

/// The test's own process makes no pool, so each child's is the first.
#[test]
fn a_fork_at_any_step_gives_a_child_that_can_make_its_own() {
    let [stalls] = shared_words();
    for step in (0..).take_while(|&step| step == stalls.load(SeqCst)) {
        let parent = Child::start(|| {
            let maker = thread::spawn(move || {
                ALLOCATIONS_LEFT.set(Some(step));
                use_a_pool();
            });
            wait_until("it stalls or ends", || IS_HELD_UP.load(SeqCst) || maker.is_finished());
            assert!(Child::start(use_a_pool).passes());
            maker.join().unwrap();
            stalls.fetch_add(IS_HELD_UP.load(SeqCst).into(), SeqCst);
        });
        assert!(parent.passes(), "after {step} allocations");
    }
    assert!(stalls.load(SeqCst) > 5, "the allocator is not this file's");
}
