//! The pool's hold on one resource's connection.

use std::os::fd::{AsFd, BorrowedFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};

use super::lingering::Lingering;
use super::watchdog::Watchdog;
use crate::sys::{self, AtomicU32, AtomicU64, DupSocket, Nanos, Relaxed, ResourceFd, SeqCst};
use crate::types::{Connection, HangUp, Shortage};

/// Puts the [null file](sys::null_file) under a resource's descriptor, and says whether that worked.
pub(super) fn redirect_to_null(fd: ResourceFd) -> bool {
    let null = sys::null_file().inspect_err(|cause| Shortage::SocketGuard.warn(cause));
    null.is_ok_and(|null| fd.replace_with(null))
}

/// A duplicate of a stream socket. The null file is opened now too, since a slot is revoked at a
/// time when a failure could no longer be undone.
fn duplicate(socket: BorrowedFd) -> Option<DupSocket> {
    let duplicate = DupSocket::of(socket).transpose()?;
    let duplicate = duplicate.and_then(|it| sys::null_file().map(|_| it));
    duplicate.inspect_err(|cause| Shortage::SocketGuard.warn(cause)).ok()
}

/// Every field but `duplicate` is Relaxed: the slot's holder writes it, and publishes it with its
/// store of `duplicate` or its next change of the slot's state.
#[derive(Default)]
pub(crate) struct SocketGuard {
    /// The number of the pool's [`DupSocket`], or 0. The slot's holder owns it, or else its
    /// revoker.
    duplicate: AtomicU32,
    resource_fd: AtomicU64,
    hang_up: [AtomicU64; 3],
    made_at: AtomicU64,
    /// A linger time in place of that of `hang_up`, or 0. Only the holder reads it.
    pub(super) linger: AtomicU64,
    pub(super) watchdog: Watchdog,
}

/// A guard that has a duplicate, as it was at one time.
#[derive(Clone, Copy)]
pub(crate) struct GuardSnapshot {
    duplicate: RawFd,
    pub(super) resource_fd: ResourceFd,
    pub hang_up: HangUp,
    pub made_at: Nanos,
}

impl GuardSnapshot {
    /// # Safety
    /// The caller must have taken the duplicate out of its guard, or have revoked the slot from the
    /// generation in which it took this snapshot.
    pub unsafe fn into_socket(self) -> DupSocket {
        // SAFETY: the guard owned the descriptor, and the slot's next holder only forgets its
        // number.
        DupSocket(unsafe { OwnedFd::from_raw_fd(self.duplicate) })
    }
}

impl SocketGuard {
    /// # Safety
    /// As for [`ResourceFd::new`], with the connection's descriptor.
    pub unsafe fn attach(&self, Connection { descriptor, hang_up }: Connection, now: Nanos) {
        // SAFETY: passed on from the caller.
        let fd = unsafe { ResourceFd::new(descriptor) };
        self.set_resource_fd(fd);
        // A program that inherited the socket would keep it open, and could write to its next
        // holder's session.
        let duplicate = fd.borrow().and_then(duplicate).inspect(|_| fd.set_close_on_exec());
        duplicate.as_ref().map(|it| sys::keepalive::tune(it.0.as_fd()));
        self.hold(duplicate, hang_up, now);
    }

    pub(super) fn hold(&self, duplicate: Option<DupSocket>, hang_up: HangUp, made_at: Nanos) {
        self.hang_up.iter().zip(hang_up.to_words()).for_each(|(to, word)| to.store(word, Relaxed));
        self.made_at.store(made_at, Relaxed);
        self.linger.store(0, Relaxed);
        self.duplicate.store(duplicate.map_or(0, |it| it.0.into_raw_fd()) as u32, SeqCst);
    }

    /// `None` unless the guard has a duplicate.
    pub(super) fn snapshot(&self) -> Option<GuardSnapshot> {
        let duplicate = Some(self.duplicate.load(SeqCst) as RawFd).filter(|&fd| fd != 0)?;
        let hang_up = HangUp::from_words(self.hang_up.each_ref().map(|word| word.load(Relaxed)));
        let made_at = self.made_at.load(Relaxed);
        Some(GuardSnapshot { duplicate, resource_fd: self.resource_fd(), hang_up, made_at })
    }

    /// The duplicate, for the holder of a slot in a moving pool.
    pub(super) fn borrow(&self) -> Option<BorrowedFd<'_>> {
        // SAFETY: in a moving pool only the slot's holder closes the duplicate.
        self.snapshot().map(|it| unsafe { BorrowedFd::borrow_raw(it.duplicate) })
    }

    /// Takes the duplicate out. Holder only.
    pub fn take(&self) -> Option<DupSocket> {
        let snapshot = self.snapshot().filter(|_| self.duplicate.swap(0, SeqCst) != 0)?;
        // SAFETY: the swap took the duplicate out of the guard.
        Some(unsafe { snapshot.into_socket() })
    }

    pub(super) fn resource_fd(&self) -> ResourceFd {
        // SAFETY: the word is 0, or from `set_resource_fd`.
        unsafe { ResourceFd::from_bits(self.resource_fd.load(Relaxed)) }
    }

    pub(super) fn set_resource_fd(&self, fd: ResourceFd) {
        self.resource_fd.store(fd.to_bits(), Relaxed);
    }

    /// Lets go once the resource is destroyed. Holder only.
    ///
    /// With a linger time this ends the connection even if something else still has it open, and
    /// gives it back: its peer counts the session until it has closed. It also ends a connection
    /// that `is_detached` from any resource, since no resource could say goodbye for it. A
    /// `goodbye` replaces the one that the connection was attached with.
    pub(super) fn release(&self, is_detached: bool, goodbye: Option<&[u8]>) -> Option<Lingering> {
        self.watchdog.disarm();
        let (own_linger, mut lingering) = (self.linger.load(Relaxed), None);
        if let Some(GuardSnapshot { resource_fd, hang_up, .. }) = self.snapshot()
            && let Some(socket) = self.take()
            && (hang_up.lingers() || is_detached || own_linger > 0)
        {
            let is_open = resource_fd.is_current();
            let goodbye = goodbye.unwrap_or(hang_up.goodbye());
            socket.hang_up(if is_open || is_detached { goodbye } else { &[] });
            if is_open {
                redirect_to_null(resource_fd);
            }
            let deadline = match own_linger {
                0 => hang_up.deadline(),
                _ => {
                    socket.end_if_unreachable();
                    sys::now().saturating_add(own_linger)
                }
            };
            lingering = Some(Lingering::new(socket, deadline));
        }
        self.set_resource_fd(ResourceFd::default());
        lingering
    }

    /// Shuts the connection down if its call is overdue. Gives a deadline that is still to come, or
    /// `NEVER`. Maintenance thread only.
    pub(super) fn end_if_overdue(&self, now: Nanos) -> Nanos {
        self.watchdog.poll(now, || {
            // SAFETY: the holder disarms the watchdog before it closes the duplicate or gives up
            // the slot, and that waits for this.
            let socket = self.snapshot().map(|it| unsafe { BorrowedFd::borrow_raw(it.duplicate) });
            socket.into_iter().for_each(sys::shut_down);
        })
    }

    /// Closes the duplicate if the resource has closed or replaced its own descriptor, since the
    /// duplicate alone then keeps that connection open. If this races with the slot's next
    /// resource, that resource is merely not revocable. Maintenance thread only.
    pub fn close_if_abandoned(&self) {
        if let Some(snapshot) = self.snapshot()
            && !snapshot.resource_fd.is_current()
            && self.duplicate.compare_exchange(snapshot.duplicate as u32, 0, SeqCst, SeqCst).is_ok()
        {
            // SAFETY: the compare-and-swap took the duplicate out, and only this thread revokes.
            drop(unsafe { snapshot.into_socket() });
        }
    }

    /// Forgets the duplicate of a revoked slot, which its revoker owns, and cuts the resource off.
    pub(super) fn forget_revoked(&self) {
        self.duplicate.store(0, SeqCst);
        if self.resource_fd().is_current() {
            redirect_to_null(self.resource_fd());
        }
    }

    /// Cuts a fork child off from the connection. The duplicate of a slot that `is_revoked` may be
    /// closed already, and its number reused.
    pub(super) fn disconnect(&self, is_revoked: bool) {
        if let Some(snapshot) = self.snapshot().filter(|_| !is_revoked) {
            // SAFETY: the child has one thread, and leaks the guard. The kernel copies the
            // descriptors before the memory, so this one may not be open here, which an `OwnedFd`
            // would assert.
            unsafe { libc::close(snapshot.duplicate) };
        }
        self.resource_fd().disconnect();
    }
}
