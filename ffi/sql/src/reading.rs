//! A whole text under one combination of modes, and the sum of several such readings.

use crate::Dialect;
use crate::effects::*;
use crate::lexer::Lexer;
use crate::modes::Modes;
use crate::statement::Statement;

const ENDING: Effects = ENDS_TRANSACTION | ROLLBACK;

pub struct Reading {
    /// [`SETTING`] here means that no statement is anything else.
    effects: Effects,
    /// A hash of where the statements start.
    boundaries: u64,
    unterminated: bool,
    pub doubts: Modes,
}

impl Reading {
    pub fn of(dialect: Dialect, text: &[u8], modes: Modes) -> Self {
        let mut lexer = Lexer::new(dialect, text, modes);
        let mut reading = Self { effects: SETTING, boundaries: 0, unterminated: false, doubts: 0 };
        let mut statements = 0usize;
        loop {
            let start = lexer.position() as u64;
            let statement = Statement::read(&mut lexer);
            let conditionals = core::mem::take(&mut lexer.conditionals);
            if let Some(effects) = statement {
                reading.add(effects);
            }
            if statement.is_some() || conditionals > 0 {
                statements += 1;
                reading.boundaries = (reading.boundaries ^ start).wrapping_mul(0x100_0000_01b3);
            }
            // A server may run one and skip the other, which no reading tries.
            lexer.obscure |= conditionals > 1;
            if lexer.is_done() {
                break;
            }
        }
        if statements > 1 {
            reading.effects &= !ENDING;
        }
        if lexer.obscure {
            reading.give_up();
        }
        Self { unterminated: lexer.unterminated, doubts: lexer.doubts, ..reading }
    }

    fn add(&mut self, effects: Effects) {
        self.effects = (self.effects | effects) & !SETTING | self.effects & effects & SETTING;
    }

    /// Keeps every risk of either reading, and only the promises of both.
    pub fn merge(&mut self, other: &Self) {
        let disputed = self.effects ^ other.effects;
        self.add(other.effects);
        if disputed & ENDING != 0 {
            self.effects &= !ENDING;
        }
        if disputed & PLACEHOLDERS != 0 {
            self.effects &= !SETTING;
        }
        if self.boundaries != other.boundaries {
            self.give_up();
        }
        // A server rejects the statement that it cannot finish reading, so `'it\'s'` need not pin.
        self.unterminated &= other.unterminated;
        self.doubts |= other.doubts;
    }

    pub fn give_up(&mut self) {
        self.effects = self.effects & !(SETTING | ENDING) | UNSURE;
    }

    pub fn verdict(mut self) -> Effects {
        if self.unterminated {
            self.give_up();
        }
        if self.effects & SESSION == 0 { self.effects & !SETTING } else { self.effects }
    }
}
