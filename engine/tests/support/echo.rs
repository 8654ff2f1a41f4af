//! A server and its clients, whose connections can move.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use lanepool::{Builder, Facts, HangUp, MAX_FACTS, Pool, Scope, Unmoved};
use tempfile::TempDir;

use super::stalls::promptly;
use super::{LONG, ms};

/// Its server greets it with a serial number, and then echoes.
pub struct Client {
    pub stream: UnixStream,
    pub serial: u64,
    pub verdict: Result<(), Unmoved>,
}

impl Client {
    fn read(&mut self) -> u64 {
        let mut bytes = [0; 8];
        self.stream.read_exact(&mut bytes).unwrap();
        u64::from_ne_bytes(bytes)
    }

    pub fn echo(&mut self, nonce: u64) {
        self.stream.write_all(&nonce.to_ne_bytes()).unwrap();
        assert_eq!(self.read(), nonce);
    }

    pub fn pack(&mut self) -> Result<Facts, Unmoved> {
        self.verdict.map(|()| Facts::new(&self.serial.to_ne_bytes().repeat(MAX_FACTS / 8)).unwrap())
    }

    pub fn adopt(socket: OwnedFd, facts: &[u8]) -> Result<Self, Unmoved> {
        assert_eq!(facts, facts[..8].repeat(MAX_FACTS / 8));
        let serial = u64::from_ne_bytes(facts[..8].try_into().unwrap());
        Ok(Self { stream: socket.into(), serial, verdict: Ok(()) })
    }
}

impl AsRawFd for Client {
    fn as_raw_fd(&self) -> RawFd {
        self.stream.as_raw_fd()
    }
}

/// As a database client's does. On a session that has moved, it would spoil the next echo.
impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.stream.write_all(b"farewell");
    }
}

pub struct Server {
    pub folder: TempDir,
    pub sessions: Arc<Mutex<Vec<Option<Arc<UnixStream>>>>>,
}

impl Server {
    pub fn start() -> Self {
        Self::with_login_time(Duration::ZERO)
    }

    pub fn with_login_time(time: Duration) -> Self {
        let (folder, sessions) = (TempDir::new().unwrap(), Arc::<Mutex<Vec<_>>>::default());
        let (listener, all) =
            (UnixListener::bind(folder.path().join("s")).unwrap(), sessions.clone());
        thread::spawn(move || {
            for (at, stream) in listener.incoming().map(|it| Arc::new(it.unwrap())).enumerate() {
                all.lock().unwrap().push(Some(stream.clone()));
                let all = all.clone();
                thread::spawn(move || {
                    thread::sleep(time);
                    let mut word = (at as u64 + 1).to_ne_bytes();
                    while (&*stream).write_all(&word).is_ok()
                        && (&*stream).read_exact(&mut word).is_ok()
                    {}
                    let _ = stream.shutdown(Shutdown::Both);
                    all.lock().unwrap()[at] = None;
                });
            }
        });
        Self { folder, sessions }
    }

    pub fn open_sessions(&self) -> usize {
        self.sessions.lock().unwrap().iter().flatten().count()
    }

    pub fn plain(&self, max_size: u32) -> Builder<Client> {
        let path = self.folder.path().join("s");
        let connect = move || {
            let stream = UnixStream::connect(&path)?;
            stream.set_read_timeout(Some(LONG))?;
            let mut client = Client { stream, serial: 0, verdict: Ok(()) };
            client.serial = client.read();
            Ok::<_, std::io::Error>(client)
        };
        Pool::builder(connect)
            .max_size(max_size)
            .hang_up(HangUp::new(b"", ms(100)).unwrap())
            .shared("db", Scope::Host)
            .folder(self.folder.path().join("pools"))
    }

    pub fn moving_with(
        &self,
        max_size: u32,
        pack: fn(&mut Client) -> Result<Facts, Unmoved>,
        adopt: fn(OwnedFd, &[u8]) -> Result<Client, Unmoved>,
    ) -> Builder<Client> {
        // SAFETY: each client owns its socket.
        unsafe { self.plain(max_size).moving(pack, adopt) }
    }

    pub fn moving(&self, max_size: u32) -> Builder<Client> {
        self.moving_with(max_size, Client::pack, Client::adopt)
    }
}

/// Uses a connection, and gives its serial number.
pub fn visit_slowly<M: lanepool::Blocking>(pool: &Pool<Client, M>) -> u64 {
    let mut lease = pool.acquire_timeout(LONG).unwrap();
    lease.echo(fastrand::u64(..));
    lease.serial
}

pub fn visit<M: lanepool::Blocking>(pool: &Pool<Client, M>) -> u64 {
    promptly(|| visit_slowly(pool))
}
