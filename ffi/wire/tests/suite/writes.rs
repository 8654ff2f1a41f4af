//! What the wire seals: retried writes, sequence numbers, and the limit for one key.

use lanepool_wire::Question;

use crate::support::peer::*;
use crate::support::*;

const RECORDS_PER_KEY: u64 = 1 << 24;

fn data(records: Vec<Record>) -> Vec<u8> {
    records.into_iter().filter(|it| it.0 == DATA).flat_map(|it| it.1).collect()
}

#[test]
fn a_blocked_write_may_be_retried_with_fewer_bytes() {
    let (mut peer, mut wire, mut socket) = connect(TLS13);
    let query = postgres::query(&format!("SELECT '{}'", "x".repeat(10000)));
    socket.room = 0;
    assert!(would_block(wire.write(&mut socket, &query)));
    socket.room = usize::MAX;
    assert_eq!(wire.write(&mut socket, &query[..8192]).unwrap(), 8192);
    let rest = [&query[8192..], &query].concat();
    assert_eq!(wire.write(&mut socket, &rest).unwrap(), query.len() - 8192);
    write_all(&mut wire, &mut socket, &query);
    assert_eq!(data(peer.receive(&mut socket.output)), query.repeat(2));

    // The session has heard each byte once, too.
    socket.input.extend(peer.record(DATA, &postgres::done(b'I').repeat(2)));
    assert_eq!(read_all(&mut wire, &mut socket).0, postgres::done(b'I').repeat(2));
    give_back(&mut wire, &mut socket).unwrap();
}

#[test]
fn a_write_that_is_cut_short_anywhere_is_sealed_once() {
    for suite in SUITES {
        let (mut peer, mut wire, mut socket) = connect(suite);
        for room in 0..26 {
            socket.room = room;
            assert!(would_block(wire.write(&mut socket, b"hello")));
            assert!(would_block(wire.write(&mut socket, b"hello")) && wire.has_output());
            socket.room = usize::MAX;
            assert_eq!(wire.write(&mut socket, b"hello, world").unwrap(), 5);
            assert_eq!(peer.receive(&mut socket.output), [(DATA, b"hello".to_vec())]);
        }
    }
}

#[test]
fn a_wire_with_unsent_records_is_not_exported_and_says_no_goodbye() {
    for room in [0, 1, 30] {
        let (mut wire, mut socket) = (Peer::new(TLS13).idle_wire(), Socket::default());
        socket.room = room;
        wire.ask(Question::Ping).unwrap();
        assert!(would_block(wire.flush(&mut socket)));
        let wire = wire.export(&[], ROOM).expect_err("a record is pending");
        assert_eq!(wire.into_goodbye(), []);
    }
}

#[test]
fn a_loan_whose_write_was_cut_short_is_not_reset() {
    for is_flushed in [false, true] {
        let (_, mut wire, mut socket) = connect(TLS13);
        socket.room = 10;
        assert!(would_block(wire.write(&mut socket, &postgres::query("SELECT 1"))));
        socket.room = usize::MAX;
        if is_flushed {
            wire.flush(&mut socket).unwrap();
        }
        assert!(is_fatal(give_back(&mut wire, &mut socket)));
        assert!(!can_export(wire));
    }
}

#[test]
fn sequence_numbers_go_on_across_exports_and_refused_exports() {
    for suite in SUITES {
        let mut peer = Peer::new(suite);
        let (mut wire, mut socket) = (peer.idle_wire(), Socket::default());
        for _ in 0..3 {
            wire.ask(Question::Ping).unwrap();
            wire.flush(&mut socket).unwrap();
            wire = moved(wire.export(&[], 10).expect_err("it does not fit"));
            assert_eq!(data(peer.receive(&mut socket.output)), postgres::query("SELECT 1"));
            socket.input.extend(peer.record(DATA, &postgres::done(b'I')));
            wire.settle(&mut socket).unwrap();
        }
    }
}

#[test]
fn a_key_is_updated_at_its_record_limit() {
    for suite in SUITES {
        let mut peer = Peer::new(suite);
        peer.client.sequence = RECORDS_PER_KEY - 1;
        let (mut wire, mut socket) = (peer.lent_wire(), Socket::default());
        write_all(&mut wire, &mut socket, &[7; 2 * 16384 + 1]);
        let kinds: Vec<_> = peer.receive(&mut socket.output).iter().map(|it| it.0).collect();
        match peer.client.is_tls13() {
            true => assert_eq!(kinds, [DATA, HANDSHAKE, DATA, DATA]),
            false => assert_eq!(kinds, [DATA; 3]),
        }
    }
}

#[test]
fn sequence_numbers_do_not_wrap() {
    let mut peer = Peer::new(TLS12);
    (peer.client.sequence, peer.server.sequence) = (u64::MAX - 1, u64::MAX);
    let (mut writer, mut reader) = (peer.lent_wire(), peer.lent_wire());
    let mut socket = Socket::default();
    write_all(&mut writer, &mut socket, b"last");
    assert!(is_fatal(writer.write(&mut socket, b"one too many")));
    assert_eq!(peer.receive(&mut socket.output), [(DATA, b"last".to_vec())]);

    socket.input.extend(peer.record(DATA, b"one too many"));
    assert!(is_fatal(reader.read(&mut socket, &mut [0; 100])));
}

#[test]
fn requests_for_a_key_update_are_answered_once_before_the_next_data() {
    let (mut peer, mut wire, mut socket) = connect(TLS13);
    (0..3).for_each(|_| socket.input.extend(peer.record(HANDSHAKE, KEY_UPDATE_REQUEST)));
    assert!(would_block(wire.read(&mut socket, &mut [0; 100])));
    write_all(&mut wire, &mut socket, b"a");
    write_all(&mut wire, &mut socket, b"b");
    let expected = [(HANDSHAKE, KEY_UPDATE.to_vec()), (DATA, b"a".to_vec()), (DATA, b"b".to_vec())];
    assert_eq!(peer.receive(&mut socket.output), expected);
}
