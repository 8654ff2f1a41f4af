//! The warnings of a child process.

use std::sync::Mutex;

static LINES: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn collect_warnings() {
    lanepool::on_warning(|line| LINES.lock().unwrap().push(line.into()));
}

pub fn warnings() -> Vec<String> {
    LINES.lock().unwrap().clone()
}

#[track_caller]
pub fn assert_warns_once(text: &str) {
    super::wait_until("there is a warning", || !warnings().is_empty());
    assert!(matches!(&warnings()[..], [line] if line.contains(text)), "{:?}", warnings());
}
