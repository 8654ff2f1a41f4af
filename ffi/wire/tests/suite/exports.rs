//! When a wire can be exported, and what can be imported.

use lanepool_wire::{Exported, Wire};

use crate::support::peer::{Peer, SUITES};
use crate::support::*;

fn idle_wires() -> impl Iterator<Item = Box<Wire>> {
    let encrypted = SUITES.map(|suite| Peer::new(suite).idle_wire());
    [postgres::idle(), mysql::idle()].into_iter().chain(encrypted)
}

fn state(wire: Box<Wire>) -> Exported {
    wire.export(&[], ROOM).ok().unwrap()
}

#[test]
fn an_export_needs_room_for_its_prefix_and_all_of_the_state() {
    for state in idle_wires().map(state) {
        let wire = Wire::import(&state).unwrap();
        let wire = wire.export(b"abc", state.len() + 2).expect_err("a byte is missing");
        assert_eq!(
            *wire.export(b"abc", state.len() + 3).ok().unwrap(),
            [b"abc", &state[..]].concat()
        );
    }
}

#[test]
fn an_export_never_outgrows_its_first_allocation() {
    let plain = state(postgres::idle());
    for suite in SUITES {
        assert_eq!(state(Peer::new(suite).idle_wire()).capacity(), plain.capacity());
    }
}

#[test]
fn a_lent_wire_is_not_exported() {
    for mut wire in idle_wires() {
        let steps = [|it: &mut Wire| it.lend().unwrap(), Wire::begin_session, Wire::end_session];
        for step in steps {
            step(&mut wire);
            wire = wire.export(&[], ROOM).expect_err("it has a handle");
        }
    }
}

#[test]
fn a_mysql_wire_with_a_value_of_over_255_bytes_stays_and_is_still_lent() {
    for (length, is_exported) in [(255, true), (256, false)] {
        let (value, mut login) = ("x".repeat(length), mysql::LOGIN);
        login[3] = Some(&value);
        let outcome = mysql::idle_with(&login).export(&[], ROOM);
        assert_eq!(outcome.map_err(|mut wire| wire.lend().unwrap()).is_ok(), is_exported);
    }
}

#[test]
fn a_long_parameter_of_postgres_moves_and_can_be_replaced() {
    let mut wire = postgres::idle();
    for value in [&"x".repeat(4000), "UTC"] {
        let parameter = postgres::parameter("TimeZone", value);
        wire.settle(&mut Socket::with_input(&parameter)).unwrap();
        let state = state(wire);
        let greeting = lend(&mut Wire::import(&state).unwrap());
        assert!(greeting[9..].starts_with(&parameter));
        assert_eq!(postgres::kinds(&greeting), "RSSKZ");
        wire = Wire::import(&state).unwrap();
    }
}

#[test]
fn a_mysql_wire_is_not_exported_once_the_replies_to_its_reset_have_begun() {
    let replies = mysql::reset_replies(7).concat();
    for at in 0..=replies.len() {
        let (mut wire, mut socket) = (mysql::idle(), Socket::default());
        lend(&mut wire);
        write_all(&mut wire, &mut socket, &mysql::query("DO 1"));
        give_back(&mut wire, &mut socket).unwrap();
        socket.input.extend(&replies[..at]);
        assert_eq!(wire.settle(&mut socket).is_ok(), at == replies.len());
        assert_eq!(can_export(wire), at == 0 || at == replies.len(), "at {at}");
    }
}

#[test]
fn a_state_that_is_too_short_or_too_long_is_not_imported() {
    for state in idle_wires().map(state) {
        (0..state.len()).for_each(|at| assert!(Wire::import(&state[..at]).is_none()));
        assert!(Wire::import(&[&state[..], &[0]].concat()).is_none());
    }
}
