//! The ledgers that this process has open. Only making or freeing a named pool, and the
//! maintenance thread, lock them.
//!
//! One stays open after its last pool, so that its counters go on, and the next request's pool
//! joins in a few system calls.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::file::{Failure, PoolFile};
use super::sheet::Sheet;
use super::{Ledger, Scope, SharingError, folder};
use crate::sys::{self, Mapping, Relaxed, UNUSED_LEDGERS};
use crate::{Config, maintenance};

/// How long a new pool waits for those that use a deleted file to end, as requests soon do.
const PATIENCE: Duration = Duration::from_secs(1);

struct Open {
    name: Box<[u8]>,
    /// `None` in process scope.
    folder: Option<PathBuf>,
    ledger: Arc<Ledger>,
    users: usize,
}

/// The one that was entered last is last.
pub(crate) struct Ledgers(Vec<Open>);

static LEDGERS: Mutex<Ledgers> = Mutex::new(Ledgers(Vec::new()));

pub(crate) fn lock() -> MutexGuard<'static, Ledgers> {
    LEDGERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The ledger that `config` names. The caller [exits](exit) it later.
pub(super) fn enter(config: &Config) -> Result<Arc<Ledger>, SharingError> {
    let name = config.name.as_deref().expect("only a named pool joins");
    let folder = (config.scope == Scope::Host).then(|| folder::choose(config.folder.as_deref()));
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
    let mut ledgers = lock();
    if let Some(open) = ledgers.0.iter_mut().rfind(|open| Arc::ptr_eq(&open.ledger, ledger)) {
        open.users -= 1;
        if let Some(file) = ledger.file.as_ref().filter(|_| open.users == 0) {
            file.stop_using();
        }
    }
    if cfg!(loom) {
        ledgers.close_unused(false);
    }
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
        folder: &Option<PathBuf>,
    ) -> (Result<Arc<Ledger>, Failure>, bool) {
        let at = self.0.iter().rposition(|open| *open.name == *name && open.folder == *folder);
        let kept = at.map(|at| self.0.remove(at)).filter(|open| {
            open.users > 0 || open.ledger.file.as_ref().is_none_or(PoolFile::use_again)
        });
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
            !goes
        });
    }

    /// In a fork child, which must not keep its parent's locks alive. The sheets stay mapped.
    pub fn forget(&mut self) {
        for open in self.0.drain(..) {
            if let Some(file) = &open.ledger.file {
                // SAFETY: the ledger is leaked, and the child's pools leave it.
                unsafe { file.close_inherited() };
            }
            std::mem::forget(open);
        }
    }
}

impl Open {
    fn new(name: &[u8], folder: Option<PathBuf>) -> Result<Self, Failure> {
        let digest: [u8; 32] = Sha256::digest(name).into();
        let (mapping, file) = match &folder {
            Some(folder) => PoolFile::open(folder, name, digest).map(|it| (it.0, Some(it.1)))?,
            None => (private_sheet()?, None),
        };
        // Below 2^53, so that it stays exact in JSON.
        let hash = u64::from_le_bytes(std::array::from_fn(|at| digest[at])) >> 13;
        let id = hash | 1 << if folder.is_some() { 52 } else { 51 };
        // SAFETY: either mapping ends with a sheet.
        let ledger = Arc::new(unsafe { Ledger::new(id, mapping, file) });
        if folder.is_some() {
            ledger.bury(|seat| seat == ledger.seat());
            // The seat's last process may have left its doorbell marked as rung.
            ledger.answer();
        } else {
            // A fork child's tickets must not repeat those that it inherited.
            ledger.sheet().next_ticket.store(sys::now() << 24, Relaxed);
        }
        Ok(Self { name: name.into(), folder, ledger, users: 0 })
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
