//! The ledgers that this process has open. Only making or freeing a named pool, and the
//! maintenance thread, lock them.
//!
//! One stays open after its last pool, so that its counters go on, and the next request's pool
//! joins with one system call.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::file::{Failure, PoolFile};
use super::folder::Choice;
use super::sheet::Sheet;
use super::{Ledger, Scope, SharingError};
use crate::roster::Roster;
use crate::sys::{self, Mapping, NEVER, Nanos, Relaxed, UNUSED_LEDGERS};
use crate::{Config, maintenance};

/// How long a new pool waits for those that use a deleted file to end, as requests soon do.
const PATIENCE: Duration = Duration::from_secs(1);

/// Letting go of a file's anchor and taking it again costs four system calls. So a process keeps it
/// for a while after its last pool, and meanwhile looks now and then whether the file is still there.
const KEEP_ANCHOR: Nanos = 10_000_000_000;
const LOOK: Nanos = 250_000_000;

struct Open {
    /// In [`OPEN`].
    place: usize,
    name: Box<[u8]>,
    /// `None` in process scope.
    folder: Option<Choice>,
    ledger: Arc<Ledger>,
    users: usize,
    /// While it has no users: until when it keeps its anchor, if it has that.
    anchored_until: Option<Nanos>,
    next_look: Nanos,
}

/// The one that was entered last is last.
pub(crate) struct Ledgers(Vec<Open>);

static LEDGERS: Mutex<Ledgers> = Mutex::new(Ledgers(Vec::new()));

static OPEN: Roster<Ledger> = Roster::new();

/// The open ledgers, without a lock.
pub(crate) fn all() -> impl Iterator<Item = Arc<Ledger>> {
    OPEN.iter()
}

pub(crate) fn lock() -> MutexGuard<'static, Ledgers> {
    LEDGERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The ledger that `config` names. The caller [exits](exit) it later.
pub(super) fn enter(config: &Config) -> Result<Arc<Ledger>, SharingError> {
    let name = config.name.as_deref().expect("only a named pool joins");
    let folder = (config.scope == Scope::Host).then(|| Choice::new(config.folder.as_deref()));
    let mut since = None;
    loop {
        let (result, changed) = lock().enter(name, &folder);
        if changed {
            maintenance::wake_if_running();
        }
        match result {
            Ok(ledger) => return Ok(ledger),
            Err(Failure::ForNow(_))
                if since.get_or_insert_with(Instant::now).elapsed() < PATIENCE =>
            {
                thread::sleep(Duration::from_millis(2));
            }
            Err(Failure::ForNow(cause) | Failure::ForGood(cause)) => return Err(cause),
        }
    }
}

pub(super) fn exit(ledger: &Arc<Ledger>) {
    let (mut ledgers, mut look) = (lock(), NEVER);
    if let Some(open) = ledgers.0.iter_mut().rfind(|open| Arc::ptr_eq(&open.ledger, ledger)) {
        open.users -= 1;
        if open.users == 0 && ledger.file.is_some() {
            let now = sys::now();
            look = now + LOOK;
            (open.anchored_until, open.next_look) = (Some(now + KEEP_ANCHOR), look);
        }
    }
    if cfg!(loom) {
        ledgers.close_unused(false);
    }
    drop(ledgers);
    maintenance::wake_by(look);
}

/// On the maintenance thread: lets go of the anchors of unused files that are old or gone. Gives
/// the time to do so again.
pub(crate) fn rest(now: Nanos) -> Nanos {
    let mut next = NEVER;
    for open in lock().0.iter_mut().filter(|open| open.users == 0) {
        let (Some(file), Some(until)) = (&open.ledger.file, open.anchored_until) else { continue };
        if now >= until || now >= open.next_look && !file.is_in_place() {
            file.stop_using();
            open.anchored_until = None;
            continue;
        } else if now >= open.next_look {
            open.next_look = now + LOOK;
        }
        next = next.min(open.next_look);
    }
    next
}

/// Replaces the contents of `list` with the ledgers that have a doorbell.
pub(crate) fn with_doorbells(list: &mut Vec<Arc<Ledger>>) {
    list.clear();
    list.extend(lock().0.iter().filter(|it| it.folder.is_some()).map(|it| it.ledger.clone()));
}

impl Ledgers {
    /// Also says whether the set of doorbells has changed.
    fn enter(
        &mut self,
        name: &[u8],
        folder: &Option<Choice>,
    ) -> (Result<Arc<Ledger>, Failure>, bool) {
        let at = self.0.iter().rposition(|open| *open.name == *name && open.folder == *folder);
        let kept = at.map(|at| self.0.remove(at)).filter(Open::is_usable);
        let changed = kept.is_none() && folder.is_some();
        let open = kept.map_or_else(|| Open::new(name, folder.clone()), Ok);
        let result = open.map(|mut open| {
            open.users += 1;
            let ledger = open.ledger.clone();
            self.0.push(open);
            ledger
        });
        if changed || at.is_none() {
            self.close_unused(folder.is_some());
        }
        (result, changed)
    }

    fn close_unused(&mut self, on_host: bool) {
        let unused = |open: &Open| open.users == 0 && open.folder.is_some() == on_host;
        let count = self.0.iter().filter(|open| unused(open)).count();
        let mut extra = count.saturating_sub(UNUSED_LEDGERS[usize::from(on_host)]);
        self.0.retain(|open| {
            let goes = extra > 0 && unused(open);
            extra -= usize::from(goes);
            open.ledger.file.iter().filter(|_| goes).for_each(PoolFile::stop_using);
            !goes
        });
    }

    /// In a fork child, which must not keep its parent's locks alive. The sheets stay mapped.
    pub fn forget(&mut self) {
        OPEN.forget_readers();
        for open in self.0.drain(..) {
            OPEN.set(open.place, None);
            if let Some(file) = &open.ledger.file {
                // SAFETY: the ledger is leaked, and the child's pools leave it.
                unsafe { file.close_inherited() };
            }
            std::mem::forget(open);
        }
    }
}

impl Open {
    /// False if its file has gone since its last user did.
    fn is_usable(&self) -> bool {
        let Some(file) = self.ledger.file.as_ref().filter(|_| self.users == 0) else { return true };
        let usable = (self.anchored_until.is_some() || file.use_again()) && file.is_in_place();
        if !usable {
            file.stop_using();
        }
        usable
    }

    fn new(name: &[u8], folder: Option<Choice>) -> Result<Self, Failure> {
        let digest: [u8; 32] = Sha256::digest(name).into();
        let (mapping, file) = match &folder {
            Some(folder) => {
                PoolFile::open(&folder.path(), name, digest).map(|it| (it.0, Some(it.1)))?
            }
            None => (private_sheet()?, None),
        };
        // SAFETY: either mapping ends with a sheet.
        let ledger = Arc::new(unsafe { Ledger::new(digest, name, mapping, file) });
        if folder.is_some() {
            ledger.bury(|seat| seat == ledger.seat());
            // The seat's last process may have left its doorbell marked as rung.
            ledger.answer(drop);
        } else {
            // A fork child's tickets must not repeat those that it inherited.
            ledger.sheet().next_ticket.store(sys::now() << 24, Relaxed);
        }
        let place = OPEN.first_free();
        OPEN.set(place, Some(&ledger));
        Ok(Self {
            place,
            name: name.into(),
            folder,
            ledger,
            users: 0,
            anchored_until: None,
            next_look: NEVER,
        })
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        OPEN.set(self.place, None);
    }
}

fn private_sheet() -> Result<Mapping, SharingError> {
    let mapping = Mapping::new(None, size_of::<Sheet>())
        .map_err(|cause| SharingError(format!("no memory for the shared budget: {cause}")))?;
    #[cfg(loom)]
    // SAFETY: the mapping is new, and of that size.
    unsafe {
        mapping.tail::<Sheet>().write(Sheet::default())
    };
    Ok(mapping)
}
