//! The start and the end of a thread on Linux.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::atomic::AtomicU32;
use std::{panic, ptr};

use super::SeqCst;

/// The engine's own thread, which takes no signal. One of `std::thread`'s locks a table as it
/// starts, which a fork child may have inherited locked.
pub(crate) struct Thread(libc::pthread_t);

// SAFETY: any thread may join another. musl's id is a pointer.
unsafe impl Send for Thread {}

impl Thread {
    /// It runs callbacks, so it gets at least the stack that Rust's threads have.
    const STACK: usize = 2 << 20;

    /// `None` if the system has no room for it.
    pub fn start(body: fn()) -> Option<Self> {
        extern "C" fn run(body: *mut c_void) -> *mut c_void {
            // SAFETY: the name is a C string, and short enough.
            unsafe { libc::pthread_setname_np(libc::pthread_self(), c"lanepool".as_ptr()) };
            // SAFETY: the argument is the `fn()` below.
            let _ = panic::catch_unwind(unsafe { std::mem::transmute::<*mut c_void, fn()>(body) });
            ptr::null_mut()
        }
        let (mut settings, mut thread, mut stack) =
            (MaybeUninit::uninit(), MaybeUninit::uninit(), 0);
        // SAFETY: `settings` is initialised before its use, and `thread` by a successful create.
        with_signals_blocked(|| unsafe {
            let settings = settings.as_mut_ptr();
            libc::pthread_attr_init(settings);
            libc::pthread_attr_getstacksize(settings, &raw mut stack);
            libc::pthread_attr_setstacksize(settings, stack.max(Self::STACK));
            let status = libc::pthread_create(thread.as_mut_ptr(), settings, run, body as _);
            libc::pthread_attr_destroy(settings);
            (status == 0).then(|| Self(thread.assume_init()))
        })
    }

    pub fn join(self) {
        // SAFETY: this is its only handle, and a fork child joins none that it inherited.
        unsafe { libc::pthread_join(self.0, ptr::null_mut()) };
    }
}

/// A thread that `body` starts inherits the mask.
fn with_signals_blocked<R>(body: impl FnOnce() -> R) -> R {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: `all` is filled before it is read, and the call fills `before`.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
    }
    let result = body();
    // SAFETY: `before` was filled above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut()) };
    result
}

/// Has `hook` run when the calling thread exits, after its `thread_local!` destructors.
///
/// A pthread key may be set again from another key's destructor, so a call that late still gets
/// its clean-up. The main thread's hook does not run at `exit`.
pub(crate) fn at_thread_exit(hook: fn()) {
    // SAFETY: the key exists and is never deleted.
    unsafe { libc::pthread_setspecific(exit_key(), hook as *const c_void) };
}

fn exit_key() -> libc::pthread_key_t {
    unsafe extern "C" fn run(hook: *mut c_void) {
        // SAFETY: the only value ever set for the key is a `fn()`.
        unsafe { std::mem::transmute::<*mut c_void, fn()>(hook)() }
    }
    const NONE: u32 = u32::MAX;
    static KEY: AtomicU32 = AtomicU32::new(NONE);
    if KEY.load(SeqCst) == NONE {
        let mut key = 0;
        // SAFETY: `key` is writable, and `run` lives as long as the process.
        let status = unsafe { libc::pthread_key_create(&raw mut key, Some(run)) };
        assert_eq!(status, 0, "the process has no pthread key left");
        if KEY.compare_exchange(NONE, key, SeqCst, SeqCst).is_err() {
            // SAFETY: it lost the race, so nobody has seen it.
            unsafe { libc::pthread_key_delete(key) };
        }
    }
    KEY.load(SeqCst)
}
