//! The wire against rustls.

use std::io::ErrorKind::{ConnectionReset, WouldBlock};

use lanepool_wire::tls::{Direction, Handshake, Suite};
use lanepool_wire::{Question, Wire};
use rustls::{AlertDescription, Error};

use crate::rustls_server::{Server, suites};
use crate::support::peer::{DATA, HANDSHAKE, KEY_UPDATE_REQUEST, SUITES, TLS12, TLS13};
use crate::support::*;

const TLS13_SUITES: [u16; 3] = [0x1301, 0x1302, 0x1303];

fn idle(suite: u16) -> (Server, Box<Wire>, Socket) {
    let mut server = Server::new(suite);
    let handshake = server.log_in();
    let wire = server.take_over(handshake).unwrap();
    (server, wire, Socket::default())
}

fn lent(suite: u16) -> (Server, Box<Wire>, Socket) {
    let (server, mut wire, socket) = idle(suite);
    lend(&mut wire);
    (server, wire, socket)
}

/// Gives the number of bytes that the request took.
fn exchange(server: &mut Server, wire: &mut Wire, socket: &mut Socket) -> usize {
    write_all(wire, socket, b"request");
    let size = socket.output.len();
    assert_eq!(server.receive(socket).unwrap(), b"request");
    socket.input.extend(server.send(b"reply"));
    assert_eq!(read_all(wire, socket), (b"reply".to_vec(), Err(WouldBlock)));
    size
}

/// The sizes in TLS 1.3 of the request in [`exchange`], and of a `KeyUpdate`.
const REQUEST: usize = 22 + 7;
const UPDATE: usize = 22 + 5;

#[test]
fn every_suite_carries_data_and_ends_with_close_notify() {
    assert_eq!(suites().len(), 9);
    for suite in suites() {
        let (mut server, mut wire, mut socket) = lent(suite);
        (0..3).for_each(|_| _ = exchange(&mut server, &mut wire, &mut socket));
        server.tls.send_close_notify();
        socket.input.extend(server.send(b""));
        assert_eq!(read_all(&mut wire, &mut socket), (vec![], Ok(())));
        assert_eq!(server.receive(&mut socket).unwrap(), b"");
        assert!(server.has_close_notify());
    }
}

#[test]
fn every_suite_moves_between_records() {
    for suite in suites() {
        let (mut server, mut wire, mut socket) = idle(suite);
        for _ in 0..3 {
            wire.ask(Question::Ping).unwrap();
            wire.flush(&mut socket).unwrap();
            wire = moved(wire);
            assert_eq!(server.receive(&mut socket).unwrap(), postgres::query("SELECT 1"));
            socket.input.extend(server.send(&postgres::done(b'I')));
            wire.settle(&mut socket).unwrap();
            wire = moved(wire);
        }
        socket.output = wire.into_goodbye();
        assert_eq!(server.receive(&mut socket).unwrap(), postgres::GOODBYE);
        assert!(server.has_close_notify());
    }
}

#[test]
fn a_requested_key_update_is_answered_even_after_a_move() {
    for suite in TLS13_SUITES {
        let (mut server, mut wire, mut socket) = idle(suite);
        server.tls.refresh_traffic_keys().unwrap();
        socket.input.extend(server.send(b""));
        wire.settle(&mut socket).unwrap();
        let mut wire = moved(wire);
        lend(&mut wire);
        assert_eq!(exchange(&mut server, &mut wire, &mut socket), UPDATE + REQUEST);
        for _ in 0..3 {
            server.tls.refresh_traffic_keys().unwrap();
            assert_eq!(exchange(&mut server, &mut wire, &mut socket), REQUEST);
            assert_eq!(exchange(&mut server, &mut wire, &mut socket), UPDATE + REQUEST);
        }
    }
}

#[test]
fn a_key_update_that_requests_none_is_not_answered() {
    for suite in TLS13_SUITES {
        // rustls sends one only in answer to a request, which the wire never makes.
        let (mut server, mut socket) = (Server::new(suite), Socket::default());
        let mut keys = server.keys();
        socket.output = keys.client.seal(DATA, &[KEY_UPDATE_REQUEST, &[HANDSHAKE]].concat());
        keys.client.update();
        socket.input.extend(server.send(b""));
        server.receive(&mut socket).unwrap();
        let answer = server.send(b"request");
        assert_eq!(answer.len(), UPDATE + REQUEST);
        socket.input.extend(answer);

        let mut wire = keys.lent_wire();
        assert_eq!(read_all(&mut wire, &mut socket).0, b"request");
        assert_eq!(exchange(&mut server, &mut wire, &mut socket), REQUEST);
    }
}

#[test]
fn tickets_are_dropped() {
    for suite in TLS13_SUITES {
        let mut server = Server::new(suite);
        let (mut wire, mut socket) =
            (server.keys().idle_wire(), Socket::with_input(&server.send(b"")));
        assert!(!socket.input.is_empty());
        wire.settle(&mut socket).unwrap();
        lend(&mut wire);
        exchange(&mut server, &mut wire, &mut socket);
    }
}

#[test]
fn large_messages_pass_through_a_narrow_socket() {
    for suite in SUITES {
        let (mut server, mut wire, mut socket) = lent(suite);
        let mut rng = fastrand::Rng::with_seed(suite.into());
        let message: Vec<_> = (0..150_000).map(|_| rng.u8(..)).collect();
        let (mut rest, mut received, mut blocked) = (&message[..], Vec::new(), 0);
        while !rest.is_empty() {
            socket.room = rng.usize(..9000);
            match wire.write(&mut socket, &rest[..rest.len().min(rng.usize(1..100_000))]) {
                Ok(count) => rest = &rest[count..],
                Err(error) if error.kind() == WouldBlock => blocked += 1,
                Err(error) => panic!("{error}"),
            }
            received.extend(server.receive(&mut socket).unwrap());
        }
        assert!(received == message && blocked > 10);

        received.clear();
        for piece in server.send(&message).chunks(rng.usize(1000..40_000)) {
            socket.input.extend(piece);
            let mut buffer = vec![0; rng.usize(1..100_000)];
            while let Ok(count) = wire.read(&mut socket, &mut buffer) {
                received.extend_from_slice(&buffer[..count]);
            }
        }
        assert!(received == message);
    }
}

#[test]
fn a_change_to_any_byte_of_a_record_is_refused() {
    for suite in SUITES {
        let (mut server, wire, _) = idle(suite);
        let (state, record) = (wire.export(&[], ROOM).ok().unwrap(), server.send(b"reply"));
        let read = |input: &[u8]| {
            let mut wire = Wire::import(&state).unwrap();
            lend(&mut wire);
            // The zeros complete a record whose length has grown.
            read_all(&mut wire, &mut Socket::with_input(&[input, &[0; 300]].concat()))
        };
        assert_eq!(read(&record).0, b"reply");
        for at in 0..record.len() {
            let mut changed = record.clone();
            changed[at] ^= 1;
            assert_eq!(read(&changed), (vec![], Err(ConnectionReset)), "{suite:x} at {at}");
        }
    }
}

#[test]
fn a_repeated_or_missing_record_is_refused_with_an_alert() {
    for (suite, second) in SUITES.into_iter().flat_map(|suite| [(suite, 0), (suite, 2)]) {
        let (mut server, mut wire, mut socket) = lent(suite);
        let records = [b"a", b"b", b"c"].map(|data| server.send(data));
        socket.input.extend(records[0].iter().chain(&records[second]));
        assert_eq!(read_all(&mut wire, &mut socket), (b"a".to_vec(), Err(ConnectionReset)));
        let alert = Error::AlertReceived(AlertDescription::BadRecordMac);
        assert_eq!(server.receive(&mut socket), Err(alert));
    }
}

#[test]
fn an_end_without_close_notify_is_an_error() {
    for (suite, kept) in
        [TLS13, TLS12].into_iter().flat_map(|it| [0, 3, 5, 20].map(|kept| (it, kept)))
    {
        let (mut server, mut wire, mut socket) = lent(suite);
        socket.input.extend(server.send(b"whole"));
        socket.input.extend(&server.send(b"cut short")[..kept]);
        socket.is_closed = true;
        assert_eq!(read_all(&mut wire, &mut socket), (b"whole".to_vec(), Err(ConnectionReset)));
    }
}

#[test]
fn an_oversize_record_is_refused_with_an_alert() {
    for suite in [TLS13, TLS12] {
        let (mut server, mut wire, mut socket) = lent(suite);
        socket.input.extend([DATA, 3, 3, 0xff, 0xff]);
        assert!(is_fatal(wire.read(&mut socket, &mut [0; 100])));
        let alert = Error::AlertReceived(AlertDescription::RecordOverflow);
        assert_eq!(server.receive(&mut socket), Err(alert));
    }
}

#[test]
fn keys_that_may_have_changed_are_not_taken_over() {
    let (hello_request, ticket, key_update) = (0, 4, 24);
    let cases = [
        (TLS13, ticket, true),
        (TLS13, key_update, false),
        (TLS12, ticket, false),
        (TLS12, hello_request, false),
    ];
    for (suite, message, is_taken) in cases {
        let mut server = Server::new(suite);
        let mut handshake = server.log_in();
        handshake.note_message(message);
        assert_eq!(server.take_over(handshake).is_some(), is_taken, "{suite:x} {message}");
    }
}

#[test]
fn a_take_over_needs_both_secrets_and_a_record_each_way() {
    use Direction::{FromClient, FromServer};
    let is_taken = |server_secret: &str, records: &[Direction]| {
        let mut handshake = Handshake::default();
        handshake.note_key(format!("CLIENT_TRAFFIC_SECRET_0 00 {}", "11".repeat(32)).as_bytes());
        handshake.note_key(format!("SERVER_TRAFFIC_SECRET_0 00 {server_secret}").as_bytes());
        handshake.finish();
        records.iter().for_each(|&direction| handshake.note_record(direction));
        handshake.take_over(Suite::new(TLS13).unwrap(), &[0; 32]).is_some()
    };
    let secret = "22".repeat(32);
    assert!(is_taken(&secret, &[FromClient, FromServer]));
    assert!(!is_taken(&secret, &[FromClient]) && !is_taken(&secret, &[FromServer]));
    for wrong in ["", &"22".repeat(48), &"2x".repeat(32)] {
        assert!(!is_taken(wrong, &[FromClient, FromServer]));
    }
    let cbc = 0xc027;
    assert_eq!(Suite::new(cbc), None);
}
