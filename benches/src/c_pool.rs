//! A pool in `liblanepool.so`, as a C program calls it.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use libloading::Library;

type Call = unsafe extern "C" fn(*mut c_void, *mut [u64; 5]) -> i32;

/// A pinned pool of the callback form, which is never freed.
#[derive(Clone, Copy, Debug)]
pub struct CPool {
    pool: *mut c_void,
    acquire: Call,
    release: Call,
}

impl CPool {
    /// A pool with the defaults. One that `is_checked` also has a lifetime, `validate` and `reset`.
    pub fn new(is_checked: bool) -> Self {
        extern "C" fn create(_: *mut c_void, _: *mut *mut c_void) -> i32 {
            0
        }
        extern "C" fn test(_: *mut c_void, _: *mut c_void) -> bool {
            true
        }
        // The start of `lp_config`, word by word. The first has its size and `max_size`.
        let mut config = [0u64, 300_000, 1000, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
        config[0] = size_of_val(&config) as u64 | 32 << 32;
        config[5] = create as *const () as u64;
        if is_checked {
            config[9] = 1_800_000;
            config[15..].fill(test as *const () as u64);
        }
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/release/liblanepool.so");
        // SAFETY: the library is ours and is never unloaded, and the types are its header's.
        unsafe {
            let library = Box::leak(Box::new(Library::new(path).expect("run `make lib` first")));
            let new: unsafe extern "C" fn(*const u64, *mut *mut c_void) -> i32 =
                *library.get(b"lp_pool_new").expect("exported");
            let mut pool = std::ptr::null_mut();
            assert_eq!(new(config.as_ptr(), &raw mut pool), 0);
            let call = |name| *library.get::<Call>(name).expect("exported");
            Self { pool, acquire: call(b"lp_acquire"), release: call(b"lp_release") }
        }
    }

    /// One acquire and its release.
    #[inline(always)]
    pub fn hit(self) {
        let mut lease = MaybeUninit::uninit();
        // SAFETY: the pool is alive, and the lease is written before it is read.
        unsafe {
            assert!((self.acquire)(self.pool, lease.as_mut_ptr()) == 0);
            assert!((self.release)(self.pool, lease.as_mut_ptr()) == 0);
        }
    }
}
