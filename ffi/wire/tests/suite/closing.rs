//! How a TLS link ends: alerts in either direction, goodbyes, and abandoned wires.

use std::io::ErrorKind;

use lanepool_wire::{Question, Wire};

use crate::support::peer::*;
use crate::support::*;

const BAD_RECORD_MAC: &[u8] = &[2, 20];

fn forged(peer: &mut Peer) -> Vec<u8> {
    let mut record = peer.record(DATA, b"forged");
    *record.last_mut().unwrap() ^= 1;
    record
}

/// Leaves a write of `length` bytes blocked after `sent` bytes of its records.
fn block_write(wire: &mut Wire, socket: &mut Socket, length: usize, sent: usize) {
    socket.room = sent;
    assert!(would_block(wire.write(socket, &vec![7; length])));
    socket.room = usize::MAX;
}

#[test]
fn close_notify_is_answered_once() {
    for suite in SUITES {
        let (mut peer, mut wire, mut socket) = connect(suite);
        socket.input.extend(peer.record(DATA, b"last"));
        socket.input.extend(peer.record(ALERT, CLOSE_NOTIFY));
        socket.input.extend(peer.record(DATA, b"too late"));
        assert_eq!(read_all(&mut wire, &mut socket), (b"last".to_vec(), Ok(())));
        assert_eq!(read_all(&mut wire, &mut socket), (vec![], Ok(())));
        assert!(is_fatal(wire.write(&mut socket, b"more")));
        assert_eq!(peer.receive(&mut socket.output), [(ALERT, CLOSE_NOTIFY.to_vec())]);
        assert_eq!(wire.into_goodbye(), []);
    }
}

#[test]
fn close_notify_is_an_orderly_end_even_if_the_socket_is_full() {
    let (mut peer, mut wire, mut socket) = connect(TLS13);
    socket.room = 0;
    socket.input.extend(peer.record(ALERT, CLOSE_NOTIFY));
    assert_eq!(read_all(&mut wire, &mut socket), (vec![], Ok(())));
}

#[test]
fn nothing_is_sent_after_a_fatal_alert() {
    for (suite, sent) in [(TLS13, 0), (TLS13, 10), (TLS12, 0), (TLS12, 10)] {
        let (mut peer, mut wire, mut socket) = connect(suite);
        block_write(&mut wire, &mut socket, 1000, sent);
        socket.input.extend(peer.record(ALERT, &[2, 80]));
        assert!(is_fatal(wire.read(&mut socket, &mut [0; 100])));
        assert!(is_fatal(wire.flush(&mut socket)));
        assert_eq!(socket.output.len(), sent);
        assert_eq!(wire.into_goodbye(), []);
    }
}

#[test]
fn an_alert_follows_the_rest_of_a_partly_sent_record() {
    for suite in [TLS13, TLS12] {
        let (mut peer, mut wire, mut socket) = connect(suite);
        block_write(&mut wire, &mut socket, 16384 + 1000, 16384 + 500);
        socket.input.extend(forged(&mut peer));
        assert!(is_fatal(wire.read(&mut socket, &mut [0; 100])));
        let records = peer.receive(&mut socket.output);
        assert_eq!(records[1..], [(DATA, vec![7; 1000]), (ALERT, BAD_RECORD_MAC.to_vec())]);
    }
}

#[test]
fn records_that_were_not_begun_are_dropped_with_the_alert() {
    for (sent, is_error) in [(0, true), (10, true), (16384 + 22, true), (0, false), (10, false)] {
        let (mut peer, mut wire, mut socket) = connect(TLS13);
        block_write(&mut wire, &mut socket, 20000, sent);
        let last = if is_error { forged(&mut peer) } else { peer.record(ALERT, CLOSE_NOTIFY) };
        socket.input.extend(last);
        assert_eq!(read_all(&mut wire, &mut socket).1.is_err(), is_error);
        assert_eq!(socket.output.len(), sent);
    }
}

#[test]
fn a_goodbye_ends_with_close_notify() {
    for suite in SUITES {
        let (mut peer, wire, _) = connect(suite);
        let expected = [(DATA, postgres::GOODBYE.to_vec()), (ALERT, CLOSE_NOTIFY.to_vec())];
        assert_eq!(peer.receive(&mut wire.into_goodbye()), expected);
    }
}

#[test]
fn a_close_in_the_middle_of_a_message_sends_only_close_notify() {
    for suite in [TLS13, TLS12] {
        let (mut peer, mut wire, mut socket) = connect(suite);
        write_all(&mut wire, &mut socket, &postgres::query("SELECT 1")[..7]);
        peer.receive(&mut socket.output);
        assert_eq!(peer.receive(&mut wire.into_goodbye()), [(ALERT, CLOSE_NOTIFY.to_vec())]);
    }
}

#[test]
fn no_goodbye_follows_bytes_that_were_sent_and_not_reported() {
    let (mut peer, mut wire, mut socket) = connect(TLS13);
    block_write(&mut wire, &mut socket, 3, 0);
    wire.flush(&mut socket).unwrap();
    peer.receive(&mut socket.output);
    assert_eq!(peer.receive(&mut wire.into_goodbye()), [(ALERT, CLOSE_NOTIFY.to_vec())]);
}

#[test]
fn a_failed_session_sends_close_notify() {
    for suite in [TLS13, TLS12] {
        let mut peer = Peer::new(suite);
        let mut wire = peer.idle_wire();
        let mut socket = Socket::with_input(&peer.record(DATA, &postgres::error("ERROR", "XX000")));
        wire.ask(Question::Ping).unwrap();
        assert!(is_fatal(wire.settle(&mut socket)));
        assert_eq!(peer.receive(&mut socket.output)[1..], [(ALERT, CLOSE_NOTIFY.to_vec())]);
    }
}

#[test]
fn an_abandoned_wire_gives_and_sends_nothing() {
    for abandon in [Wire::abandon, Wire::abandon_in_child] {
        let (mut peer, mut wire, mut socket) = connect(TLS13);
        socket.input.extend(peer.record(DATA, b"hello world"));
        assert_eq!(wire.read(&mut socket, &mut [0; 2]).unwrap(), 2);
        abandon(&mut wire);
        assert_eq!(read_all(&mut wire, &mut socket), (vec![], Err(ErrorKind::ConnectionReset)));
        assert!(is_fatal(wire.write(&mut socket, b"query")));
        assert!(is_fatal(wire.settle(&mut socket)));
        assert!(wire.is_encrypted());
        assert_eq!((wire.into_goodbye(), socket.output), (vec![], vec![]));

        let mut wire = peer.idle_wire();
        abandon(&mut wire);
        assert!(wire.lend().is_err());
        assert!(!can_export(wire));
    }
}

#[test]
fn an_abandoned_wire_replays_no_greeting() {
    for abandon in [Wire::abandon, Wire::abandon_in_child] {
        let (mut wire, mut socket) = (mysql::idle(), Socket::default());
        wire.lend().unwrap();
        abandon(&mut wire);
        assert!(is_fatal(wire.write(&mut socket, &mysql::packet(1, b"login"))));
        assert!(is_fatal(wire.read(&mut socket, &mut [0; 100])));
    }
}

#[test]
fn a_link_that_has_ended_still_counts_as_encrypted() {
    for alert in [CLOSE_NOTIFY, &[2, 80]] {
        let (mut peer, mut wire, mut socket) = connect(TLS13);
        socket.input.extend(peer.record(ALERT, alert));
        assert!(!would_block(wire.read(&mut socket, &mut [0; 100])));
        assert!(wire.is_encrypted());
    }
    assert!(!postgres::idle().is_encrypted());
}
