//! The modes of a typed pool.

use std::marker::PhantomData;

/// A pool whose resources move freely between threads.
#[derive(Debug)]
pub enum Portable {}

/// A pool whose resources are used and dropped only by the thread that made them. They need not
/// be `Send`, and their leases never are:
///
/// ```compile_fail,E0277
/// # use lanepool::Pool;
/// let pool = Pool::builder(|| Ok::<_, std::io::Error>(1u8)).pinned().unwrap();
/// let lease = pool.acquire().unwrap();
/// std::thread::scope(|scope| {
///     scope.spawn(move || drop(lease));
/// });
/// ```
#[derive(Debug)]
pub struct Pinned(PhantomData<*mut ()>);

/// A portable pool with an async factory, which only futures can use.
#[derive(Debug)]
pub enum Async {}

/// The modes whose factory blocks, and in which a thread can therefore block.
pub trait Blocking: sealed::Sealed {}

impl Blocking for Portable {}
impl Blocking for Pinned {}

mod sealed {
    pub trait Sealed {}

    impl Sealed for super::Portable {}
    impl Sealed for super::Pinned {}
}
