//! A worker's size at rest, and whether it stays flat.

use std::alloc::{GlobalAlloc, Layout, System};
use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Each measure, and how far caches and deferred frees may raise it.
const MEASURES: [(&str, usize); 3] =
    [("heap bytes", 16 << 10), ("resident kB", 8 << 10), ("descriptors", 2)];

pub type Footprint = [usize; MEASURES.len()];

/// Relaxed: it is a statistic.
static HEAP: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes every call on to `System`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP.fetch_add(layout.size(), Relaxed);
        // SAFETY: passed on from the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HEAP.fetch_sub(layout.size(), Relaxed);
        // SAFETY: passed on from the caller.
        unsafe { System.dealloc(pointer, layout) }
    }
}

pub fn measure() -> Footprint {
    let heap = HEAP.load(Relaxed);
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let resident = status.split_whitespace().skip_while(|&word| word != "VmRSS:").nth(1).unwrap();
    [heap, resident.parse().unwrap(), fs::read_dir("/proc/self/fd").unwrap().count()]
}

/// Compares the most of the first quarter with the least of the last, so no passing peak fails.
pub fn check_flat(samples: &[Footprint]) -> Result<String, String> {
    let quarter = samples.len() / 4;
    let describe = |(at, (name, slack)): (usize, (&str, usize))| {
        let values = || samples.iter().map(|sample| sample[at]);
        let early = values().take(quarter).max().unwrap_or(0);
        let late = values().rev().take(quarter).min().unwrap_or(0);
        let text = format!("{name} {early} to {late}");
        if late <= early + slack { Ok(text) } else { Err(format!("grew: {text}")) }
    };
    let texts: Result<Vec<_>, _> = MEASURES.into_iter().enumerate().map(describe).collect();
    Ok(texts?.join(", "))
}
