//! Why the command failed, and its exit status.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use lanepool::observe::Printable;
use lanepool::{BuildError, SharingError};

pub const WHERE: &str = "Run this as the workers' user or root, with --dir if they set a folder.";

pub enum Failure {
    /// The name, and where it was looked for.
    NoPool(OsString, String),
    Files(Vec<SharingError>),
    Other(String),
}

impl From<SharingError> for Failure {
    fn from(cause: SharingError) -> Self {
        Self::Files(vec![cause])
    }
}

impl From<BuildError> for Failure {
    fn from(cause: BuildError) -> Self {
        Self::Other(cause.to_string())
    }
}

impl Failure {
    pub fn report(self) -> ExitCode {
        match self {
            Self::NoPool(name, folder) => {
                let name = Printable(name.as_bytes());
                eprintln!("lanepool: there is no pool \"{name}\" in {folder}. {WHERE}");
                return ExitCode::from(3);
            }
            Self::Files(causes) => causes.iter().for_each(|it| eprintln!("lanepool: {it}")),
            Self::Other(cause) => eprintln!("lanepool: {cause}"),
        }
        ExitCode::FAILURE
    }
}
