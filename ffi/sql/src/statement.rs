//! One statement's tokens, each shown to [`Mentions`] as it is taken.

use crate::Dialect;
use crate::effects::*;
use crate::lexer::Lexer;
use crate::mentions::Mentions;
use crate::token::Token;
use crate::verbs;

pub struct Statement<'l, 'a> {
    lexer: &'l mut Lexer<'a>,
    mentions: Mentions<'a>,
    ended: bool,
}

impl<'l, 'a> Statement<'l, 'a> {
    /// Reads up to the next `;` or the end. `None` if there is no token before it.
    pub fn read(lexer: &'l mut Lexer<'a>) -> Option<Effects> {
        let mut statement = Self { mentions: Mentions::new(lexer.dialect), lexer, ended: false };
        let verb = statement.find(|token| !matches!(token, Token::Mark(b'(')))?;
        let mut effects = verbs::judge(verb, &mut statement);
        while statement.advance().is_some() {}

        let Mentions { effects: mentioned, assigns, .. } = statement.mentions;
        if mentioned & !PLACEHOLDERS != 0 {
            effects &= !SETTING;
        }
        Some(effects | mentioned | if assigns { SESSION } else { 0 })
    }

    pub fn dialect(&self) -> Dialect {
        self.lexer.dialect
    }

    /// The next token, or [`Token::Other`] past the end.
    pub fn token(&mut self) -> Token<'a> {
        self.next().unwrap_or(Token::Other)
    }

    /// Inlined into the loop in [`Self::read`], which takes nearly every token.
    #[inline(always)]
    fn advance(&mut self) -> Option<Token<'a>> {
        if self.ended {
            return None;
        }
        let token = self.lexer.next();
        match token {
            Some(token) => self.mentions.see(token),
            None => self.ended = true,
        }
        token
    }
}

impl<'a> Iterator for Statement<'_, 'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.advance()
    }
}
