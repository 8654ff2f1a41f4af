//! What a PDO driver's requests become, however the bytes are cut up.

use std::io::ErrorKind;

use lanepool_wire::{Session, Wire};

use crate::support::postgres::*;
use crate::support::*;

struct Loan {
    wire: Box<Wire>,
    socket: Socket,
    pool: Pool,
    cache_size: usize,
}

/// Runs `test` with pieces of each size. A PostgreSQL handle's writes are cut up too.
fn on_each_cut(idle: fn() -> Box<Wire>, cache_size: usize, test: impl Fn(Loan)) {
    for longest_read in (1..40).chain([usize::MAX]) {
        let socket = Socket { longest_read, ..Socket::default() };
        let mut loan = Loan { wire: idle(), socket, pool: Pool::default(), cache_size };
        lend_on(&mut loan.wire, loan.pool.terms(cache_size));
        test(loan);
    }
}

impl Loan {
    /// Gives what the server gets.
    fn write(&mut self, request: &[u8]) -> Vec<u8> {
        let is_cut = matches!(self.wire.session(), Session::Postgres(_));
        for piece in request.chunks(if is_cut { self.socket.longest_read } else { usize::MAX }) {
            write_all(&mut self.wire, &mut self.socket, piece);
        }
        self.socket.take_output()
    }

    /// Gives what the handle gets. Like a driver, it reads only when a poll would let it.
    fn read(&mut self, reply: &[u8]) -> Vec<u8> {
        let (mut all, mut buffer) = (Vec::new(), [0; 64]);
        self.socket.input.extend(reply);
        while self.wire.has_input() || !self.socket.input.is_empty() {
            match self.wire.read(&mut self.socket, &mut buffer) {
                Ok(count) => all.extend(&buffer[..count]),
                Err(error) => assert_eq!(error.kind(), ErrorKind::WouldBlock),
            }
        }
        all
    }

    /// The kinds of the messages that the server gets for a request, and that the handle gets back.
    fn trip(&mut self, request: &[u8], kinds_of_reply: &str, status: u8) -> [String; 2] {
        [kinds(&self.write(request)), kinds(&self.read(&reply(kinds_of_reply, status)))]
    }

    fn prepare(&mut self, number: u8) {
        assert_eq!(self.trip(&prepare(number, "SELECT 1"), "", 0), ["", "1Z"]);
    }

    /// Leaves a statement in the cache, and moves the wire to another borrower.
    fn after_miss(mut self) -> Self {
        self.prepare(1);
        assert_eq!(self.trip(&execute(1), "312TDCZ", b'I'), ["CPBDES", "2TDCZ"]);
        give_back(&mut self.wire, &mut self.socket).unwrap();
        let resets = kinds(&self.socket.take_output()).matches(['Q', 'S']).count();
        self.wire = moved(self.wire);
        self.socket.input.extend(done(b'I').repeat(resets));
        self.wire.settle(&mut self.socket).unwrap();
        lend_on(&mut self.wire, self.pool.terms(self.cache_size));
        self
    }
}

#[test]
fn a_statement_is_parsed_with_its_first_run_and_closed_with_the_next_request() {
    on_each_cut(idle, 0, |mut loan| {
        loan.prepare(1);
        assert_eq!(loan.trip(&execute(1), "3N12TDCZ", b'I'), ["CPBDES", "N2TDCZ"]);
        assert_eq!(loan.trip(&execute(1), "2TDCZ", b'I'), ["BDES", "2TDCZ"]);
        assert_eq!(loan.trip(&deallocate(1), "", 0), ["", "CZ"]);
        assert_eq!(loan.trip(&query("SELECT 2"), "3TDCZ", b'I'), ["CQ", "TDCZ"]);
        give_back(&mut loan.wire, &mut loan.socket).unwrap();
    });
}

#[test]
fn a_statement_that_failed_to_parse_is_parsed_again_and_never_closed() {
    on_each_cut(idle, 0, |mut loan| {
        loan.prepare(1);
        for _ in 0..2 {
            assert_eq!(loan.trip(&execute(1), "3EZ", b'I'), ["CPBDES", "EZ"]);
        }
        assert_eq!(loan.trip(&deallocate(1), "", 0), ["", "CZ"]);
        assert_eq!(loan.trip(&query("SELECT 2"), "TDCZ", b'I'), ["Q", "TDCZ"]);
    });
}

#[test]
fn an_answer_waits_for_the_rest_of_a_notification() {
    on_each_cut(idle, 0, |mut loan| {
        let notification = reply("A", 0);
        let mut read = loan.read(&notification[..7]);
        assert!(loan.write(&prepare(1, "SELECT 1")).is_empty() && !loan.wire.has_input());
        read.extend(loan.read(&notification[7..]));
        assert_eq!(kinds(&read), "A1Z");
    });
}

#[test]
fn a_cached_statement_moves_with_its_wire_until_the_schema_changes() {
    on_each_cut(idle, 2, |loan| {
        let mut loan = loan.after_miss();
        loan.prepare(1);
        assert_eq!(loan.trip(&execute(1), "2TDCZ", b'I'), ["BDES", "2TDCZ"]);
        assert_eq!(loan.trip(&deallocate(1), "", 0), ["", "CZ"]);
        loan.pool.schema_version.set(1);
        loan.prepare(2);
        assert_eq!(loan.trip(&execute(2), "3312TDCZ", b'I'), ["CCPBDES", "2TDCZ"]);
        assert_eq!(loan.pool.lookups.get(), (1, 2));
    });
}

#[test]
fn a_stale_statement_is_sent_again_when_the_socket_has_room() {
    on_each_cut(idle, 2, |loan| {
        let mut loan = loan.after_miss();
        loan.prepare(1);
        assert_eq!(kinds(&loan.write(&execute(1))), "BDES");
        loan.socket.room = 3;
        assert!(loan.read(&reply("EZ", b'I')).is_empty() && loan.wire.has_output());
        loan.socket.room = usize::MAX;
        assert!(would_block(loan.wire.read(&mut loan.socket, &mut [0])) && !loan.wire.has_output());
        assert_eq!(kinds(&loan.socket.take_output()), "CCPBDES");
        assert_eq!(kinds(&loan.read(&reply("3312TDCZ", b'I'))), "2TDCZ");
    });
}

#[test]
fn a_stale_statement_does_not_fail_its_transaction() {
    on_each_cut(idle, 2, |loan| {
        let mut loan = loan.after_miss();
        loan.trip(&query("BEGIN"), "Z", b'T');
        loan.prepare(1);
        assert_eq!(loan.trip(&execute(1), "12C3EZ", b'E'), ["PBECBPBECDES", ""]);
        assert_eq!(kinds(&loan.socket.take_output()), "QCCPBDES");
        assert_eq!(loan.read(&reply("CCZ3312TDCZ", b'T')), reply("2TDCZ", b'T'));
    });
}

#[test]
fn a_cancelled_statement_is_not_sent_again() {
    on_each_cut(idle, 2, |loan| {
        let mut loan = loan.after_miss();
        loan.prepare(1);
        loan.write(&execute(1));
        let cancelled = [error("ERROR", "57014"), ready(b'I')].concat();
        assert_eq!(loan.read(&cancelled), cancelled);
        assert!(loan.socket.output.is_empty());
    });
}

#[test]
fn a_wire_with_a_hidden_reply_due_is_not_reset() {
    on_each_cut(idle, 2, |loan| {
        let mut loan = loan.after_miss();
        loan.prepare(1);
        loan.trip(&execute(1), "EZ", b'I');
        assert!(is_fatal(give_back(&mut loan.wire, &mut loan.socket)));
    });
}

#[test]
fn a_reset_keeps_the_cache_unless_the_server_may_have_another_statement() {
    for (name, keeps_cache) in [("", true), ("mine", false)] {
        on_each_cut(idle, 2, |loan| {
            let mut loan = loan.after_miss();
            let parse = message(b'P', format!("{name}\0SELECT 2\0\0\0").as_bytes());
            assert_eq!(loan.trip(&[parse, message(b'S', b"")].concat(), "1Z", b'I'), ["PS", "1Z"]);
            give_back(&mut loan.wire, &mut loan.socket).unwrap();
            assert_eq!(statements(&loan.socket.output)[0].contains("DEALLOCATE ALL"), !keeps_cache);
        });
    }
}

#[test]
fn mysql_closes_a_statement_with_the_next_command() {
    on_each_cut(mysql::idle, 0, |mut loan| {
        assert!(loan.write(&mysql::close(1)).is_empty() && !loan.wire.has_output());
        let query = mysql::query("DO 1");
        assert_eq!(loan.write(&query), [mysql::close(1), query].concat());
    });
}

#[test]
fn mysql_repeats_the_reply_to_a_prepare_until_a_setting_changes() {
    on_each_cut(mysql::idle, 2, |mut loan| {
        let (request, reply) = (mysql::prepare("SELECT 1"), mysql::prepared(7));
        assert_eq!([loan.write(&request), loan.read(&reply)], [&request[..], &reply]);
        assert!(loan.write(&mysql::close(7)).is_empty());
        assert_eq!([loan.write(&request), loan.read(&[])], [&[][..], &reply]);
        assert!(loan.write(&mysql::close(7)).is_empty());

        let set = mysql::query("SET NAMES latin1");
        assert_eq!(loan.write(&set), [mysql::close(7), set].concat());
        loan.read(&mysql::ok());
        assert_eq!(loan.write(&request), request);
        assert_eq!(loan.pool.lookups.get(), (1, 2));
    });
}
