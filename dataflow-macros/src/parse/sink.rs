//! The end of a chain that runs it.

use syn::parse::ParseStream;
use syn::{Ident, Result, Token, token};

use super::{call, keyword};
use crate::errors::mistake;
use crate::syntax::{Sink, Thread};

/// An operator or a module may be called `sink` too.
pub fn is_next(input: ParseStream) -> bool {
    let is_operator = input.peek2(token::Paren) || input.peek2(Token![::]);
    (input.peek(keyword::sink) && !is_operator)
        || (input.peek(keyword::lossless) && input.peek2(keyword::sink))
}

/// `lossless sink name on_own_thread: operator(..)`
pub fn sink(input: ParseStream) -> Result<Sink> {
    let is_lossless = input.parse::<Option<keyword::lossless>>()?.is_some();
    let keyword: keyword::sink = input.parse()?;
    let name = input.parse::<Option<Ident>>()?;
    let thread = thread(input)?;
    let (Some(name), Some(_)) = (name, input.parse::<Option<Token![:]>>()?) else {
        return Err(mistake(
            keyword,
            "this sink has no name",
            "write `sink name: for_each(..)`",
        ));
    };
    Ok(Sink {
        name,
        is_lossless,
        thread,
        call: call::operator(input)?,
    })
}

fn thread(input: ParseStream) -> Result<Thread> {
    if input.parse::<Option<keyword::on_own_thread>>()?.is_none() {
        Ok(Thread::Shared)
    } else if input.parse::<Option<Token![if]>>()?.is_none() {
        Ok(Thread::Own)
    } else {
        input.parse().map(Thread::OwnIf)
    }
}
