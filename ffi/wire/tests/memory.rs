//! Large messages pass in bounded memory. The one test measures its own process.

#![cfg(target_os = "linux")]

mod support;

use lanepool_wire::Wire;
use support::peer::{DATA, Peer, TLS13};
use support::*;

/// The longest that MySQL allows in one packet.
const LENGTH: usize = 0xff_ffff;
const PIECE: [u8; 16384] = [b'x'; 16384];

/// The most that this process has had resident, and has had mapped, in KiB.
fn peaks() -> [usize; 2] {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    ["VmHWM:", "VmPeak:"].map(|name| {
        let mut words = status.split_whitespace().skip_while(|word| *word != name);
        words.nth(1).unwrap().parse().unwrap()
    })
}

fn pieces(header: &[u8], length: usize) -> impl Iterator<Item = &[u8]> {
    let body =
        (0..length).step_by(PIECE.len()).map(move |at| &PIECE[..PIECE.len().min(length - at)]);
    std::iter::once(header).chain(body)
}

fn send(mut wire: Box<Wire>, header: &[u8]) {
    let mut socket = Socket::default();
    lend(&mut wire);
    for piece in pieces(header, LENGTH) {
        write_all(&mut wire, &mut socket, piece);
        assert!(socket.take_output() == piece);
    }
}

fn receive(mut wire: Box<Wire>, header: &[u8]) {
    lend(&mut wire);
    for piece in pieces(header, LENGTH) {
        assert!(read_all(&mut wire, &mut Socket::with_input(piece)).0 == piece);
    }
}

#[test]
fn large_messages_are_not_kept() {
    let before = peaks();

    // The second length is never reached, and must not be reserved either.
    for length in [LENGTH as u32 + 4, i32::MAX as u32] {
        let header = |kind: u8| [&[kind][..], &length.to_be_bytes()].concat();
        b"QPBd".iter().for_each(|&kind| send(postgres::idle(), &header(kind)));
        b"DESKZ".iter().for_each(|&kind| receive(postgres::idle(), &header(kind)));
    }
    send(mysql::idle(), &[0xff, 0xff, 0xff, 0]);
    receive(mysql::idle(), &[0xff, 0xff, 0xff, 1]);

    // A row in answer to the pool's own question.
    let (mut wire, start) = (mysql::new(), mysql::result("a", 1, &[]));
    let header = [&start[..start.len() - 9], &[0xff, 0xff, 0xff, 4]].concat();
    for piece in pieces(&header, LENGTH) {
        assert!(would_block(wire.settle(&mut Socket::with_input(piece))));
    }

    // Under TLS one write takes only a part, and what has been read is not kept.
    let mut peer = Peer::new(TLS13);
    let (mut wire, mut socket) = (peer.lent_wire(), Socket::default());
    assert_eq!(wire.write(&mut socket, &vec![0; 1 << 20]).unwrap(), 64 << 10);
    for piece in pieces(b"D\x7f\xff\xff\xff", 5 << 20) {
        socket.input.extend(peer.record(DATA, piece));
        assert!(read_all(&mut wire, &mut socket).0 == piece);
    }

    let [resident, mapped] = peaks();
    assert!(resident - before[0] < 4 << 10, "{before:?} KiB became {resident} resident");
    assert!(mapped - before[1] < 256 << 10, "{before:?} KiB became {mapped} mapped");
}
