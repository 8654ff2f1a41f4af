//! Authentic records that an ordinary server does not send.

use std::io::ErrorKind::{ConnectionReset, WouldBlock};

use crate::support::peer::*;
use crate::support::*;

const UNEXPECTED_MESSAGE: u8 = 10;
const RECORD_OVERFLOW: u8 = 22;
const ILLEGAL_PARAMETER: u8 = 47;
const DECODE_ERROR: u8 = 50;

const TICKET: &[u8] = &[4, 0, 0, 3, 1, 2, 3];
const HELLO_REQUEST: &[u8] = &[0; 4];

/// The alert with which a wire refuses what `script` gives.
fn refusal(suite: u16, script: impl FnOnce(&mut Peer) -> Vec<u8>) -> u8 {
    let (mut peer, mut wire, mut socket) = connect(suite);
    socket.input.extend(script(&mut peer));
    assert_eq!(read_all(&mut wire, &mut socket), (vec![], Err(ConnectionReset)));
    match &peer.receive(&mut socket.output)[..] {
        [(ALERT, alert)] if alert[0] == 2 => alert[1],
        other => panic!("not a fatal alert: {other:?}"),
    }
}

/// The application data in what `script` gives, after which the wire must still be open.
fn accepted(suite: u16, script: impl FnOnce(&mut Peer) -> Vec<u8>) -> Vec<u8> {
    let (mut peer, mut wire, mut socket) = connect(suite);
    socket.input.extend(script(&mut peer));
    let (data, end) = read_all(&mut wire, &mut socket);
    assert_eq!((end, socket.output), (Err(WouldBlock), vec![]));
    data
}

#[test]
fn only_so_many_records_in_a_row_may_be_without_data() {
    let cases: [(u16, u8, &[u8]); 7] = [
        (TLS13, DATA, b""),
        (TLS13, ALERT, &[1, 90]),
        (TLS13, HANDSHAKE, TICKET),
        (TLS13, HANDSHAKE, KEY_UPDATE),
        (TLS12, DATA, b""),
        (TLS12, ALERT, &[1, 100]),
        (TLS12, HANDSHAKE, HELLO_REQUEST),
    ];
    for (suite, kind, content) in cases {
        let flood = |peer: &mut Peer, count| {
            let records: Vec<_> = (0..count).flat_map(|_| peer.record(kind, content)).collect();
            [records, peer.record(DATA, b"a")].concat()
        };
        assert_eq!(accepted(suite, |peer| [flood(peer, 256), flood(peer, 1)].concat()), b"aa");
        assert_eq!(refusal(suite, |peer| flood(peer, 257)), UNEXPECTED_MESSAGE);
    }
}

#[test]
fn malformed_content_is_refused() {
    let cases: [(u16, u8, &[u8], u8); 14] = [
        (TLS13, 20, &[1], UNEXPECTED_MESSAGE),
        (TLS13, 0, &[0; 9], UNEXPECTED_MESSAGE),
        (TLS13, HANDSHAKE, &[], UNEXPECTED_MESSAGE),
        (TLS13, HANDSHAKE, &[13, 0, 0, 0], UNEXPECTED_MESSAGE),
        (TLS13, HANDSHAKE, HELLO_REQUEST, UNEXPECTED_MESSAGE),
        (TLS13, HANDSHAKE, &[24, 0, 0, 2, 0, 0], DECODE_ERROR),
        (TLS13, HANDSHAKE, &[24, 0, 0, 1, 2], ILLEGAL_PARAMETER),
        (TLS13, HANDSHAKE, &[24, 0, 0, 1, 0, 4], UNEXPECTED_MESSAGE),
        (TLS13, ALERT, &[], UNEXPECTED_MESSAGE),
        (TLS13, ALERT, &[1, 0, 1, 0], DECODE_ERROR),
        (TLS12, 20, &[1], UNEXPECTED_MESSAGE),
        (TLS12, HANDSHAKE, KEY_UPDATE, UNEXPECTED_MESSAGE),
        (TLS12, HANDSHAKE, &[0, 0, 0, 1, 0], DECODE_ERROR),
        (TLS12, ALERT, &[1], DECODE_ERROR),
    ];
    for (suite, kind, content, alert) in cases {
        assert_eq!(refusal(suite, |peer| peer.record(kind, content)), alert, "{kind} {content:?}");
    }
}

#[test]
fn an_unprotected_close_notify_is_refused() {
    assert_eq!(refusal(TLS13, |_| vec![ALERT, 3, 3, 0, 2, 1, 0]), UNEXPECTED_MESSAGE);
    assert_eq!(refusal(TLS12, |_| vec![ALERT, 3, 3, 0, 2, 1, 0]), 20);
}

#[test]
fn content_is_at_most_16384_bytes() {
    for suite in SUITES {
        assert_eq!(accepted(suite, |peer| peer.record(DATA, &[7; 16384])), [7; 16384]);
        assert_eq!(refusal(suite, |peer| peer.record(DATA, &[7; 16385])), RECORD_OVERFLOW);
    }
}

#[test]
fn an_oversize_record_is_refused_by_its_header() {
    for (suite, longest) in [(TLS13, 16384 + 256), (TLS12, 16384 + 2048)] {
        let header = |length: u16| [&[DATA, 3, 3][..], &length.to_be_bytes()].concat();
        assert_eq!(accepted(suite, |_| header(longest)), []);
        assert_eq!(refusal(suite, |_| header(longest + 1)), RECORD_OVERFLOW);
    }
}

#[test]
fn padding_is_removed() {
    assert_eq!(accepted(TLS13, |peer| peer.server.seal(DATA, b"a\0\x17\0\0\0")), b"a\0");
}

#[test]
fn handshake_messages_may_share_a_record_or_be_split_anywhere() {
    let messages = [TICKET, TICKET, KEY_UPDATE].concat();
    for at in 0..messages.len() {
        let data = accepted(TLS13, |peer| {
            let parts = [&messages[..at], &messages[at..]];
            let parts = parts.iter().filter(|part| !part.is_empty());
            let seal = |part| peer.server.seal(DATA, &[part, &[HANDSHAKE][..]].concat());
            let records: Vec<_> = parts.copied().flat_map(seal).collect();
            peer.server.update();
            [records, peer.record(DATA, b"a")].concat()
        });
        assert_eq!(data, b"a");
    }
}

#[test]
fn only_tls12_allows_data_inside_a_handshake_message() {
    let script = |peer: &mut Peer| [peer.record(HANDSHAKE, &[0]), peer.record(DATA, b"a")].concat();
    assert_eq!(refusal(TLS13, script), UNEXPECTED_MESSAGE);
    assert_eq!(accepted(TLS12, script), b"a");
}

#[test]
fn a_wire_is_not_exported_inside_a_record_or_a_handshake_message() {
    for (content, missing) in [(TICKET, 1), (&TICKET[..5], 0)] {
        let mut peer = Peer::new(TLS13);
        let (mut wire, record) = (peer.idle_wire(), peer.record(HANDSHAKE, content));
        let mut socket = Socket::with_input(&record[..record.len() - missing]);
        assert!(would_block(wire.settle(&mut socket)));
        assert!(!can_export(wire));
    }
}

#[test]
fn input_that_is_held_back_is_announced() {
    let (mut peer, mut wire, mut socket) = connect(TLS13);
    socket.input.extend(peer.record(DATA, b"ab"));
    for has_more in [true, false] {
        assert_eq!(wire.read(&mut socket, &mut [0]).unwrap(), 1);
        assert_eq!((wire.has_input(), socket.input.len()), (has_more, 0));
    }
}
