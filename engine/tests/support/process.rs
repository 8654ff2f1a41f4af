//! Other processes, and memory that they share with the test.

use std::ffi::CString;
use std::fs::File;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::atomic::AtomicU64;

use super::LONG;

/// A fork child. Dropping it kills it.
pub struct Child(pub i32);

impl Child {
    /// An alarm ends a child that hangs.
    pub fn start(body: impl FnOnce()) -> Self {
        // SAFETY: the child leaves through `_exit`, and glibc keeps its allocator usable there.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                libc::alarm(4 * LONG.as_secs() as u32);
                libc::_exit(catch_unwind(AssertUnwindSafe(body)).is_err().into());
            }
            assert!(child > 0, "fork failed");
            Self(child)
        }
    }

    fn wait(&self, options: i32) -> i32 {
        let mut status = 0;
        // SAFETY: the pointer is writable.
        assert_eq!(unsafe { libc::waitpid(self.0, &raw mut status, options) }, self.0);
        status
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: the child has not been waited for, so the id is still its own.
        unsafe { libc::kill(self.0, signal) };
    }

    pub fn stop(&self) {
        self.signal(libc::SIGSTOP);
        self.wait(libc::WUNTRACED);
    }

    /// Kills it, and says whether it was still running.
    pub fn kill(self) -> bool {
        self.signal(libc::SIGKILL);
        libc::WTERMSIG(std::mem::ManuallyDrop::new(self).wait(0)) == libc::SIGKILL
    }

    pub fn passes(self) -> bool {
        std::mem::ManuallyDrop::new(self).wait(0) == 0
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.signal(libc::SIGKILL);
        self.wait(0);
    }
}

/// For a child: from now on it is as if at its limit of processes, which root would not be held to.
pub fn forbid_threads() {
    refuse(&[libc::SYS_clone, libc::SYS_clone3], libc::EAGAIN);
}

/// From now on these system calls fail with `error`, on this thread and on those that it starts.
pub fn refuse(calls: &[libc::c_long], error: i32) {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET};
    let step = |code: u32, jf, k| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = vec![step(BPF_LD | BPF_ABS, 0, 0)];
    for &call in calls {
        steps.push(step(BPF_JMP | BPF_JEQ, 1, call as u32));
        steps.push(step(BPF_RET, 0, libc::SECCOMP_RET_ERRNO | error as u32));
    }
    steps.push(step(BPF_RET, 0, libc::SECCOMP_RET_ALLOW));
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: the program outlives the call, which copies it.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1u64, 0u64, 0u64, 0u64), 0);
        assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, 2u64, &raw const program), 0);
    }
}

pub fn sleep_for_ever() {
    std::thread::sleep(4 * LONG);
}

/// Zeroed words that children share with their parent.
pub fn shared_words<const N: usize>() -> &'static [AtomicU64; N] {
    let (access, flags) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping is new, zero, large enough, and never unmapped.
    unsafe {
        let start = libc::mmap(std::ptr::null_mut(), 8 * N, access, flags, -1, 0);
        assert_ne!(start, libc::MAP_FAILED);
        &*start.cast()
    }
}

/// Says that a child leaves its test out. The harness would keep what `eprintln!` writes there.
pub fn skip(reason: &str) {
    let _ = writeln!(std::io::stderr(), "SKIPPED: {reason}");
}

/// For a child: mounts a tmpfs of `kib` KiB on `folder`, in a mount namespace of the child's own.
/// False, with a note, if this user may not.
pub fn mount_tmpfs(folder: &Path, kib: u64) -> bool {
    let folder = CString::new(folder.as_os_str().as_encoded_bytes()).unwrap();
    let options = CString::new(format!("size={kib}k,mode=0755")).unwrap();
    let (tmpfs, none) = (c"tmpfs".as_ptr(), std::ptr::null());
    // SAFETY: the strings outlive the calls.
    let is_mounted = unsafe {
        libc::unshare(libc::CLONE_NEWNS) == 0
            && libc::mount(none, c"/".as_ptr(), none, libc::MS_REC | libc::MS_PRIVATE, none.cast())
                == 0
            && libc::mount(tmpfs, folder.as_ptr(), tmpfs, 0, options.as_ptr().cast()) == 0
    };
    if !is_mounted {
        skip("only root can mount a file system");
    }
    is_mounted
}

/// For a child: closes every descriptor but the standard streams, and sets `ulimit -n`.
pub fn limit_descriptors(limit: u64) {
    let limits = libc::rlimit { rlim_cur: limit, rlim_max: limit };
    // SAFETY: the child uses no descriptor that it has inherited, and the pointer is readable.
    unsafe {
        (3..4096).for_each(|descriptor| _ = libc::close(descriptor));
        assert_eq!(libc::setrlimit(libc::RLIMIT_NOFILE, &raw const limits), 0);
    }
}

/// For a child: opens files until only `free` more descriptors can be opened.
pub fn use_up_descriptors(free: usize) -> Vec<File> {
    let limits = libc::rlimit { rlim_cur: 512, rlim_max: 512 };
    // SAFETY: the pointer is readable.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &raw const limits) }, 0);
    let mut files: Vec<_> = std::iter::from_fn(|| File::open("/").ok()).collect();
    files.truncate(files.len() - free);
    files
}
