//! The shared budgets that this process has open. Only making or freeing a named pool, and the
//! maintenance thread, lock them.
//!
//! A budget stays open after its last pool has gone, so that its counters go on, and so that the
//! next request's pool joins with one system call.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::file::{FolderChoice, OpenError, PoolFile};
use super::layout::SharedLayout;
use super::segment::SharedBudget;
use crate::sync::{WeakTable, wakeup};
use crate::sys::{self, Mapping, NEVER, Nanos, Relaxed};
use crate::types::{Config, Scope, SharingError};

/// How many budgets stay open with no pool, in process scope and in host scope. Each of the latter
/// takes four descriptors.
const MAX_UNUSED: [usize; 2] = if cfg!(loom) { [0, 0] } else { [1024, 32] };

/// How long a new pool waits for the users of a deleted file to end, as requests soon do.
const RETRY_FOR: Duration = Duration::from_secs(1);

/// Dropping a file's unlink guard and taking it again costs four system calls. So a process keeps
/// the guard for a while after its last pool, and meanwhile checks now and then that the file is
/// still there.
const KEEP_GUARD: Nanos = 10_000_000_000;
const CHECK_INTERVAL: Nanos = 250_000_000;

struct Entry {
    /// The position in [`OPEN`].
    index: usize,
    name: Box<[u8]>,
    /// `None` in process scope.
    folder: Option<FolderChoice>,
    budget: Arc<SharedBudget>,
    users: usize,
    /// While there are no users: until when the unlink guard is kept, if it still is.
    guarded_until: Option<Nanos>,
    next_check: Nanos,
}

/// The entries, with the most recently opened last.
pub(crate) struct Cache(Vec<Entry>);

static CACHE: Mutex<Cache> = Mutex::new(Cache(Vec::new()));

/// The same budgets, for readers that take no lock.
pub(crate) static OPEN: WeakTable<SharedBudget> = WeakTable::new();

pub(crate) fn lock() -> MutexGuard<'static, Cache> {
    CACHE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The budget that `config` names. The caller [releases](release) it later.
pub(super) fn open(config: &Config) -> Result<Arc<SharedBudget>, SharingError> {
    let name = config.name.as_deref().expect("only a named pool joins");
    let folder = (config.scope == Scope::Host).then(|| FolderChoice::new(config.folder.as_deref()));
    let mut since = None;
    loop {
        let (result, sockets_changed) = lock().open(name, &folder);
        if sockets_changed {
            wakeup::wake_if_running();
        }
        match result {
            Ok(budget) => return Ok(budget),
            Err(OpenError::Transient(_))
                if since.get_or_insert_with(Instant::now).elapsed() < RETRY_FOR =>
            {
                thread::sleep(Duration::from_millis(2));
            }
            Err(OpenError::Transient(cause) | OpenError::Permanent(cause)) => return Err(cause),
        }
    }
}

pub(super) fn release(budget: &Arc<SharedBudget>) {
    let (mut cache, mut next_check) = (lock(), NEVER);
    if let Some(entry) = cache.0.iter_mut().rfind(|entry| Arc::ptr_eq(&entry.budget, budget)) {
        entry.users -= 1;
        if entry.users == 0 && budget.file.is_some() {
            let now = sys::now();
            next_check = now + CHECK_INTERVAL;
            (entry.guarded_until, entry.next_check) = (Some(now + KEEP_GUARD), next_check);
        }
    }
    // A loom atomic must not outlive its model.
    if cfg!(loom) {
        cache.close_unused(false);
    }
    drop(cache);
    wakeup::wake_by(next_check);
}

impl Cache {
    /// Also says whether the set of sockets that the maintenance thread watches has changed.
    fn open(
        &mut self,
        name: &[u8],
        folder: &Option<FolderChoice>,
    ) -> (Result<Arc<SharedBudget>, OpenError>, bool) {
        let at = self.0.iter().rposition(|entry| *entry.name == *name && entry.folder == *folder);
        let kept = at.map(|at| self.0.remove(at)).filter(Entry::is_usable);
        let sockets_changed = kept.is_none() && folder.is_some();
        let result = kept.map_or_else(|| Entry::new(name, folder.clone()), Ok).map(|mut entry| {
            entry.users += 1;
            let budget = entry.budget.clone();
            self.0.push(entry);
            budget
        });
        if sockets_changed || at.is_none() {
            self.close_unused(folder.is_some());
        }
        (result, sockets_changed)
    }

    /// Closes the oldest unused budgets of one scope, down to `MAX_UNUSED`.
    fn close_unused(&mut self, on_host: bool) {
        let is_unused = |entry: &Entry| entry.users == 0 && entry.folder.is_some() == on_host;
        let count = self.0.iter().filter(|entry| is_unused(entry)).count();
        let extra = count.saturating_sub(MAX_UNUSED[usize::from(on_host)]);
        for entry in self.0.extract_if(.., |entry| is_unused(entry)).take(extra) {
            if let Some(file) = entry.budget.file.as_ref() {
                file.drop_guard();
            }
        }
    }

    /// Drops the unlink guards of unused files that are old or gone, and gives the time to do so
    /// again.
    pub fn drop_expired_guards(&mut self, now: Nanos) -> Nanos {
        let mut next = NEVER;
        for entry in self.0.iter_mut().filter(|entry| entry.users == 0) {
            let Some((file, until)) = entry.budget.file.as_ref().zip(entry.guarded_until) else {
                continue;
            };
            if now >= until || now >= entry.next_check && !file.is_in_place() {
                file.drop_guard();
                entry.guarded_until = None;
                continue;
            } else if now >= entry.next_check {
                entry.next_check = now + CHECK_INTERVAL;
            }
            next = next.min(entry.next_check);
        }
        next
    }

    /// The budgets of host scope, which have a socket each.
    pub fn on_host(&self) -> impl Iterator<Item = Arc<SharedBudget>> {
        self.0.iter().filter(|entry| entry.folder.is_some()).map(|entry| entry.budget.clone())
    }

    /// Closes the inherited descriptors, which would keep the parent's locks alive. The budgets
    /// stay mapped.
    pub fn reset_after_fork(&mut self) {
        OPEN.reset_after_fork();
        for entry in self.0.drain(..) {
            OPEN.set(entry.index, None);
            if let Some(file) = entry.budget.file.as_ref() {
                // SAFETY: the budget is leaked, and each of the child's pools forgets it.
                unsafe { file.close_inherited() };
            }
            std::mem::forget(entry);
        }
    }
}

impl Entry {
    fn new(name: &[u8], folder: Option<FolderChoice>) -> Result<Self, OpenError> {
        let digest: [u8; 32] = Sha256::digest(name).into();
        let (mapping, file) = match &folder {
            Some(it) => PoolFile::open(&it.path(), name, digest).map(|it| (it.0, Some(it.1)))?,
            None => (private_mapping()?, None),
        };
        // SAFETY: either mapping ends with a `SharedLayout`.
        let budget = Arc::new(unsafe { SharedBudget::new(digest, name, mapping, file) });
        if folder.is_some() {
            // The last process with this process index may have left members, and an unread
            // wake-up.
            budget.remove_members(|process| process == budget.process_index());
            budget.receive_all(&mut Vec::new(), drop);
        } else {
            // A fork child's tickets must not repeat those that it inherited.
            budget.layout().next_ticket.store(sys::now() << 24, Relaxed);
        }
        let (index, name) = (OPEN.first_free(), name.into());
        OPEN.set(index, Some(&budget));
        Ok(Self { index, name, folder, budget, users: 0, guarded_until: None, next_check: NEVER })
    }

    /// False if the file has gone since its last user did.
    fn is_usable(&self) -> bool {
        let Some(file) = self.budget.file.as_ref().filter(|_| self.users == 0) else { return true };
        let is_usable = (self.guarded_until.is_some() || file.take_guard()) && file.is_in_place();
        if !is_usable {
            file.drop_guard();
        }
        is_usable
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        OPEN.set(self.index, None);
    }
}

fn private_mapping() -> Result<Mapping, SharingError> {
    let mapping = Mapping::new(None, size_of::<SharedLayout>())
        .map_err(|cause| SharingError(format!("no memory for the shared budget: {cause}")))?;
    #[cfg(loom)]
    // SAFETY: the mapping is new, and of that size.
    unsafe {
        mapping.tail::<SharedLayout>().write(SharedLayout::default())
    };
    Ok(mapping)
}
