//! Four threads share two resources.

use lanepool::{BoxError, Pool};

fn main() -> Result<(), BoxError> {
    let pool = Pool::builder(|| std::fs::File::open("/dev/null")).max_size(2).portable()?;
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..100).for_each(|_| drop(pool.acquire().unwrap())));
        }
    });
    assert!(pool.stats().created <= 2);
    println!("{} leases, within the cap", pool.stats().acquired);
    Ok(())
}
