//! What a login gave its session, and a reset does not give again.
//!
//! `COM_RESET_CONNECTION` keeps the borrower's database and role. It gives every variable its
//! global value, even one that the login had set, and does not run `init_connect`.

use super::greeting::Greeting;
use super::replies::Row;
use crate::codec::{Reader, put_bytes};

/// Each with whether its value is quoted. The first three are always restored, since the client
/// chose them, and the others where they differ from the global value.
const VARIABLES: [(&str, bool); 6] = [
    ("character_set_client", true),
    ("character_set_results", true),
    ("collation_connection", true),
    ("sql_mode", true),
    ("wait_timeout", false),
    ("max_statement_time", false),
];
const ALWAYS_RESTORED: usize = 3;

/// The columns that follow the variables.
const ROLE: usize = VARIABLES.len();
const DATABASE: usize = ROLE + 1;
const INIT_CONNECT: usize = ROLE + 2;
const SERVER: usize = ROLE + 3;
const COLUMNS: usize = ROLE + 4;

/// The server does not run `init_connect` for an account that has one of these.
const EXEMPTING: [&str; 4] = ["ALL PRIVILEGES", "SUPER", "CONNECTION_ADMIN", "CONNECTION ADMIN"];

/// The answer to [`question`](Self::question).
#[derive(Clone)]
pub(super) struct Login(Row);

fn find(text: &[u8], wanted: &str) -> Option<usize> {
    text.windows(wanted.len()).position(|part| part == wanted.as_bytes())
}

impl Login {
    pub fn question(greeting: &Greeting) -> String {
        let is_mariadb = greeting.is_mariadb();
        let variables = VARIABLES.iter().enumerate().map(|(at, (name, _))| match *name {
            _ if at < ALWAYS_RESTORED => format!("@@{name}"),
            "max_statement_time" if !is_mariadb => "NULL".into(),
            _ => format!("IF(@@{name}=@@global.{name},NULL,@@{name})"),
        });
        let role = match greeting.server_version.starts_with(b"5.") {
            _ if is_mariadb => {
                "CONCAT('SET ROLE ',IF(CURRENT_ROLE() IS NULL,'NONE',QUOTE(CURRENT_ROLE())))"
            }
            false => "CONCAT('SET ROLE ',CURRENT_ROLE())",
            true => "NULL",
        };
        // Above its counter, `UUID_SHORT()` has the time of the server's start. TiDB lacks it.
        let start = find(&greeting.server_version, "TiDB").map_or("UUID_SHORT()>>24", |_| "NULL");
        let id = greeting.connection_id;
        let variables = variables.collect::<Vec<_>>().join(",");
        format!(
            "SELECT {variables},{role},DATABASE(),NULLIF(@@init_connect,''),\
             IF(CONNECTION_ID()={id},CONCAT(RIGHT(@@hostname,64),':',@@port,':',{start}),NULL)"
        )
    }

    pub fn new(mut rows: Vec<Row>) -> Option<Self> {
        rows.pop().filter(|row| row.len() == COLUMNS).map(Self)
    }

    /// Takes the rows of `SHOW GRANTS`.
    pub fn granted(mut self, rows: &[Row]) -> Self {
        let exempts = |grant: &Vec<u8>| {
            let privileges = &grant[..find(grant, " ON *.* TO ").unwrap_or(0)];
            EXEMPTING.iter().any(|name| find(privileges, name).is_some())
        };
        if rows.iter().filter_map(|row| row.first()?.as_ref()).any(exempts) {
            self.0[INIT_CONNECT] = None;
        }
        self
    }

    /// The statement that restores the variables.
    pub fn settings(&self) -> Vec<u8> {
        let assignments = VARIABLES.iter().zip(&self.0).enumerate();
        let assignments = assignments.filter_map(|(at, ((name, is_quoted), value))| {
            let quote: &[u8] = if *is_quoted { b"'" } else { b"" };
            match value {
                Some(value) => Some([name.as_bytes(), b"=", quote, value, quote].concat()),
                None => (at < ALWAYS_RESTORED).then(|| [name.as_bytes(), b"=NULL"].concat()),
            }
        });
        [&b"SET "[..], &assignments.collect::<Vec<_>>().join(&b',')].concat()
    }

    /// The statement that restores the role, on a server that has roles.
    pub fn role(&self) -> Option<&[u8]> {
        self.0[ROLE].as_deref()
    }

    pub fn database(&self) -> Option<&[u8]> {
        self.0[DATABASE].as_deref()
    }

    pub fn has_database(&self) -> bool {
        self.database().is_some()
    }

    pub fn init_connect(&self) -> Option<&[u8]> {
        self.0[INIT_CONNECT].as_deref()
    }

    pub fn has_init_connect(&self) -> bool {
        self.init_connect().is_some()
    }

    /// The server's own name for itself, which differs between those behind a load balancer. It
    /// also changes with a restart, after which the server gives out the same ids again. `None`
    /// if the greeting's id is not the server's, but a proxy's.
    pub fn server(&self) -> Option<&[u8]> {
        self.0[SERVER].as_deref()
    }

    pub fn export(&self, out: &mut Vec<u8>) -> Option<()> {
        self.0.iter().try_for_each(|value| {
            out.push(value.is_some().into());
            value.as_ref().map_or(Some(()), |value| put_bytes(out, value))
        })
    }

    pub fn import(from: &mut Reader) -> Option<Self> {
        let mut value = || Some(if from.flag()? { Some(from.bytes()?.to_vec()) } else { None });
        (0..COLUMNS).map(|_| value()).collect::<Option<_>>().map(Self)
    }
}
