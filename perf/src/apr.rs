//! Apache's `apr_reslist`, from the system's library.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use crate::peers::Subject;

type Pointer = *mut c_void;
type Make = unsafe extern "C" fn(*mut Pointer, Pointer, Pointer) -> c_int;
type Free = extern "C" fn(Pointer, Pointer, Pointer) -> c_int;

#[link(name = "apr-1")]
unsafe extern "C" {
    fn apr_initialize() -> c_int;
    fn apr_pool_create_ex(
        pool: *mut Pointer,
        parent: Pointer,
        abort: Pointer,
        alloc: Pointer,
    ) -> c_int;
    fn apr_pool_destroy(pool: Pointer);
}

#[link(name = "aprutil-1")]
unsafe extern "C" {
    fn apr_reslist_create(
        list: *mut Pointer,
        min: c_int,
        soft_max: c_int,
        hard_max: c_int,
        ttl: i64,
        make: Make,
        free: Free,
        params: Pointer,
        pool: Pointer,
    ) -> c_int;
    fn apr_reslist_acquire(list: Pointer, resource: *mut Pointer) -> c_int;
    fn apr_reslist_release(list: Pointer, resource: Pointer) -> c_int;
}

unsafe extern "C" fn make(resource: *mut Pointer, _: Pointer, memory: Pointer) -> c_int {
    // SAFETY: APR passes a place for the resource. Any address will do for one.
    unsafe { resource.write(memory) };
    0
}

extern "C" fn free(_: Pointer, _: Pointer, _: Pointer) -> c_int {
    0
}

pub struct Reslist {
    list: Pointer,
    memory: Pointer,
}

// SAFETY: a reslist locks itself.
unsafe impl Sync for Reslist {}

impl Reslist {
    pub fn new(slots: u32) -> Self {
        let (mut list, mut memory, n, none) = (null_mut(), null_mut(), slots as c_int, null_mut());
        // SAFETY: the calls are in the order that APR asks for, and each one is checked.
        unsafe {
            assert_eq!(apr_initialize(), 0);
            assert_eq!(apr_pool_create_ex(&raw mut memory, none, none, none), 0);
            assert_eq!(apr_reslist_create(&raw mut list, 0, n, n, 0, make, free, none, memory), 0);
        }
        Self { list, memory }
    }
}

impl Drop for Reslist {
    fn drop(&mut self) {
        // SAFETY: the leases borrow the list, so they are gone.
        unsafe { apr_pool_destroy(self.memory) };
    }
}

pub struct Lease<'a>(&'a Reslist, Pointer);

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        // SAFETY: the resource is from this list.
        unsafe { apr_reslist_release(self.0.list, self.1) };
    }
}

impl Subject for Reslist {
    type Lease<'a> = Lease<'a>;

    fn acquire(&self) -> Lease<'_> {
        let mut resource = null_mut();
        // SAFETY: the list is alive.
        assert_eq!(unsafe { apr_reslist_acquire(self.list, &raw mut resource) }, 0);
        Lease(self, resource)
    }

    fn read(lease: &Lease<'_>) -> u64 {
        lease.1 as u64
    }
}
