//! A rustls server in memory, with a rustls client in the place of the driver's OpenSSL.
//!
//! Only the records after the handshake are under test, so the server's signature is a dummy. That
//! gives the suites for RSA without an RSA key.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

use lanepool_wire::Wire;
use lanepool_wire::tls::{Direction, Handshake, Suite};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::ring;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::sign::{CertifiedKey, Signer, SigningKey, SingleCertAndKey};
use rustls::{ClientConfig, ClientConnection, Connection, ServerConfig, ServerConnection};
use rustls::{DigitallySignedStruct, Error, SignatureAlgorithm, SignatureScheme};

use crate::support::peer::Peer;
use crate::support::{Socket, postgres};

/// The numbers of all the suites that rustls has.
pub fn suites() -> Vec<u16> {
    ring::ALL_CIPHER_SUITES.iter().map(|suite| suite.suite().into()).collect()
}

#[derive(Clone, Copy, Debug)]
struct Dummy(SignatureAlgorithm, SignatureScheme);

impl SigningKey for Dummy {
    fn choose_scheme(&self, _: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        Some(Box::new(*self))
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        self.0
    }
}

impl Signer for Dummy {
    fn sign(&self, _: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(vec![1])
    }

    fn scheme(&self) -> SignatureScheme {
        self.1
    }
}

impl ServerCertVerifier for Dummy {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        vec![self.1]
    }
}

#[derive(Debug, Default)]
struct KeyLog(Mutex<Vec<String>>);

impl rustls::KeyLog for KeyLog {
    fn log(&self, label: &str, random: &[u8], secret: &[u8]) {
        let line = format!("{label} {} {}", hex::encode(random), hex::encode(secret));
        self.0.lock().unwrap().push(line);
    }
}

fn output(from: &mut Connection) -> Vec<u8> {
    let mut bytes = Vec::new();
    while from.wants_write() {
        from.write_tls(&mut bytes).unwrap();
    }
    bytes
}

/// Gives the application data in `bytes`.
fn deliver(mut bytes: &[u8], to: &mut Connection) -> Result<Vec<u8>, Error> {
    let mut data = Vec::new();
    while !bytes.is_empty() {
        assert_ne!(to.read_tls(&mut bytes).unwrap(), 0, "bytes follow close_notify");
        let start = data.len();
        data.resize(start + to.process_new_packets()?.plaintext_bytes_to_read(), 0);
        to.reader().read_exact(&mut data[start..]).unwrap();
    }
    Ok(data)
}

pub struct Server {
    pub tls: Connection,
    client: Connection,
    suite: u16,
    random: [u8; 32],
    key_log: Vec<String>,
}

impl Server {
    /// Runs a handshake. The tickets of TLS 1.3 have yet to be sent.
    pub fn new(suite: u16) -> Self {
        #[allow(deprecated, reason = "the kind of key exchange does not bear on the records")]
        let mut provider = ring::default_provider();
        provider.cipher_suites.retain(|it| u16::from(it.suite()) == suite);
        let versions = [provider.cipher_suites[0].version()];
        let dummy = Arc::new(match suite {
            0xc02f | 0xc030 | 0xcca8 => {
                Dummy(SignatureAlgorithm::RSA, SignatureScheme::RSA_PSS_SHA256)
            }
            _ => Dummy(SignatureAlgorithm::ECDSA, SignatureScheme::ECDSA_NISTP256_SHA256),
        });
        let (provider, key_log) = (Arc::new(provider), Arc::new(KeyLog::default()));
        let key = CertifiedKey::new(vec![vec![1].into()], dummy.clone());
        let server = ServerConfig::builder_with_provider(provider.clone())
            .with_protocol_versions(&versions)
            .unwrap()
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(SingleCertAndKey::from(key)));
        let mut client = ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(&versions)
            .unwrap()
            .dangerous()
            .with_custom_certificate_verifier(dummy)
            .with_no_client_auth();
        client.key_log = key_log.clone();

        let name = "localhost".try_into().unwrap();
        let mut client = ClientConnection::new(Arc::new(client), name).unwrap().into();
        let mut tls = Connection::from(ServerConnection::new(Arc::new(server)).unwrap());
        tls.set_buffer_limit(None);
        let mut random = None;
        loop {
            deliver(&output(&mut client), &mut tls).unwrap();
            if !client.is_handshaking() {
                break;
            }
            let flight = output(&mut tls);
            // It follows the headers of the first record and of `ServerHello`, and the version.
            random.get_or_insert_with(|| flight[11..43].try_into().unwrap());
            deliver(&flight, &mut client).unwrap();
        }
        let key_log = key_log.0.lock().unwrap().clone();
        Self { tls, client, suite, random: random.unwrap(), key_log }
    }

    /// Has the client log in with two requests, and gives what a watch on it has seen.
    pub fn log_in(&mut self) -> Handshake {
        let mut handshake = Handshake::default();
        self.key_log.iter().for_each(|line| handshake.note_key(line.as_bytes()));
        handshake.note_record(Direction::FromClient);
        handshake.note_message(20);
        handshake.finish();
        let mut pass = |from: &mut Connection, to: &mut Connection, direction| {
            from.writer().write_all(b"login").unwrap();
            let bytes = output(from);
            assert_eq!(deliver(&bytes, to).unwrap(), b"login");
            let mut rest = &bytes[..];
            while let [_, _, _, high, low, ref body @ ..] = *rest {
                rest = &body[u16::from_be_bytes([high, low]).into()..];
                handshake.note_record(direction);
            }
        };
        pass(&mut self.client, &mut self.tls, Direction::FromClient);
        pass(&mut self.tls, &mut self.client, Direction::FromServer);
        pass(&mut self.client, &mut self.tls, Direction::FromClient);
        handshake
    }

    /// An idle PostgreSQL wire.
    pub fn take_over(&self, handshake: Handshake) -> Option<Box<Wire>> {
        let records = handshake.take_over(Suite::new(self.suite).unwrap(), &self.random)?;
        Some(postgres::idle_with(Some(records)))
    }

    /// The keys of TLS 1.3 as the handshake has left them.
    pub fn keys(&self) -> Peer {
        let secret = |label| {
            let line = self.key_log.iter().find(|line| line.starts_with(label)).unwrap();
            hex::decode(line.rsplit(' ').next().unwrap()).unwrap()
        };
        Peer::with_secrets(self.suite, &secret("CLIENT_TRAFFIC"), &secret("SERVER_TRAFFIC"))
    }

    /// The server's pending records, and then those of `data`.
    pub fn send(&mut self, data: &[u8]) -> Vec<u8> {
        self.tls.writer().write_all(data).unwrap();
        output(&mut self.tls)
    }

    pub fn receive(&mut self, socket: &mut Socket) -> Result<Vec<u8>, Error> {
        deliver(&socket.take_output(), &mut self.tls)
    }

    pub fn has_close_notify(&mut self) -> bool {
        self.tls.process_new_packets().unwrap().peer_has_closed()
    }
}
