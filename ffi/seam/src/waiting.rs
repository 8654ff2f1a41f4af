//! Where the seam waits for a server, and lets the extension suspend the task in the meantime.
//!
//! Other tasks then use the seam on this thread. So a caller must hold no borrow of a wire, and
//! must set its thread-local state aside.

use std::ffi::{c_int, c_short};
use std::io::{self, ErrorKind};
use std::os::fd::RawFd;
use std::ptr;
use std::sync::OnceLock;
use std::time::Instant;

use libc::pollfd;

use crate::{Link, openssl, socket};

/// `LANEPOOL_GIVE_UP`.
const GIVE_UP: c_int = -2;

/// `lanepool_socket_wait`.
#[repr(C)]
struct Wait {
    link: *const Link,
    descriptor: RawFd,
    timeout_ms: c_int,
    events: c_short,
    is_streams: bool,
}

static HOOK: OnceLock<unsafe extern "C" fn(&Wait) -> c_int> = OnceLock::new();

#[unsafe(no_mangle)]
extern "C" fn lanepool_seam_set_wait_hook(hook: unsafe extern "C" fn(&Wait) -> c_int) {
    HOOK.get_or_init(|| hook);
}

/// Whose socket is waited for.
#[derive(Clone, Copy)]
pub(crate) enum Owner<'a> {
    Link(&'a Link),
    /// Only the waiting call knows of it.
    Caller,
    /// A PHP stream's.
    Stream,
}

/// Gives the timeout of the `poll` that has to follow, or `None` to give up.
fn offer(socket: &pollfd, timeout_ms: c_int, owner: Owner) -> Option<c_int> {
    let Some(hook) = HOOK.get().filter(|_| timeout_ms != 0) else { return Some(timeout_ms) };
    let wait = Wait {
        link: if let Owner::Link(link) = owner { link } else { ptr::null() },
        descriptor: socket.fd,
        timeout_ms,
        events: socket.events,
        is_streams: matches!(owner, Owner::Stream),
    };
    // SAFETY: the header's contract: the hook returns, or its thread never comes back here.
    Some(openssl::without_watch(|| unsafe { hook(&wait) })).filter(|&it| it != GIVE_UP)
}

/// Waits for `events`. It may return early, and fails once `deadline` has passed.
pub(crate) fn until(fd: RawFd, events: c_short, deadline: Instant, owner: Owner) -> io::Result<()> {
    let left = deadline.checked_duration_since(Instant::now()).ok_or(ErrorKind::TimedOut)?;
    let timeout_ms = c_int::try_from(left.as_millis() + 1).unwrap_or(c_int::MAX);
    let mut socket = pollfd { fd, events, revents: 0 };
    let timeout_ms = offer(&socket, timeout_ms, owner).ok_or(ErrorKind::ConnectionAborted)?;
    // SAFETY: there is one entry.
    if unsafe { libc::poll(&raw mut socket, 1, timeout_ms) } >= 0 {
        return Ok(());
    }
    let error = io::Error::last_os_error();
    if error.kind() == ErrorKind::Interrupted { Ok(()) } else { Err(error) }
}

/// `poll` for a driver that is logging in. To give up, it takes the connection from the driver,
/// because PHP's streams ignore a `poll` that fails.
///
/// # Safety
/// The socket must be open, and the driver's.
pub(crate) unsafe fn poll_login(socket: &mut pollfd, timeout_ms: c_int, owner: Owner) -> c_int {
    // SAFETY: passed on from the caller, and there is one entry.
    unsafe {
        let timeout_ms = offer(socket, timeout_ms, owner).unwrap_or_else(|| {
            if socket::disconnect(socket.fd).is_err() {
                libc::shutdown(socket.fd, libc::SHUT_RDWR);
            }
            0
        });
        libc::poll(socket, 1, timeout_ms)
    }
}
