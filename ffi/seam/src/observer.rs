//! Telling a loan's observer what the session is doing.

use std::cell::{Cell, RefCell};

use lanepool_wire::{Activity, Wire};

type Callback = Box<dyn Fn(Activity)>;

#[derive(Default)]
pub(crate) struct Observer {
    callback: RefCell<Option<Callback>>,
    /// What the callback was told last.
    told: Cell<Option<Activity>>,
}

impl Observer {
    pub fn set(&self, callback: Option<Callback>) {
        self.callback.replace(callback);
        self.told.set(None);
    }

    /// Follows anything that may have changed the wire's activity.
    pub fn look_at(&self, wire: &Wire) {
        if let Some(callback) = &*self.callback.borrow()
            && let activity = wire.activity()
            && self.told.replace(Some(activity)) != Some(activity)
        {
            callback(activity);
        }
    }
}
