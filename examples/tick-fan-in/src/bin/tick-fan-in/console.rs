//! All that reaches the terminal: the report on standard output, and the rest on standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anyhow::{Result, bail};
use comfy_table::{CellAlignment, Table, presets};
use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

/// The form of the report.
#[derive(Clone, Copy)]
pub enum Style {
    Tables,
    Json,
}

pub fn print(report: &(impl Display + Serialize), style: Style) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let written = match style {
        Style::Tables => write!(out, "{report}"),
        Style::Json => serde_json::to_writer(&mut out, report)
            .map_err(io::Error::from)
            .and_then(|()| writeln!(out)),
    };
    match written.and_then(|()| out.flush()) {
        // A reader that leaves early, as `head` does, has what it wanted.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            bail!("the report cannot be written: {error}")
        }
        _ => Ok(()),
    }
}

/// Writes the program's own words to standard error.
pub fn say(text: &str) {
    // If standard error has gone, there is nowhere left to say so.
    let _ = writeln!(io::stderr(), "{text}");
}

/// Writes `label: message` to standard error. The message may quote the input.
pub fn note(label: &str, message: impl Display) {
    say(&format!("{label}: {}", printable(message)));
}

/// Sends the warnings and errors that are logged, here or in a library, to standard error.
pub fn show_warnings() {
    // A graph's failure is the command's error, and is shown as that.
    let wanted = Targets::new()
        .with_default(LevelFilter::WARN)
        .with_target("dataflow::graph", LevelFilter::OFF);
    tracing_subscriber::fmt()
        .with_target(false)
        .with_writer(io::stderr)
        .log_internal_errors(false)
        .finish()
        .with(wanted)
        .init();
}

/// A bar on standard error, if that is a terminal. It is a spinner if there is no `length`.
pub fn progress_bar(length: Option<u64>) -> ProgressBar {
    let (bar, template) = match length {
        Some(length) => (ProgressBar::new(length), "{bar:30} {percent:>3}% {msg}"),
        None => (ProgressBar::no_length(), "{spinner} {elapsed} {msg}"),
    };
    bar.with_style(ProgressStyle::with_template(template).expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear)
}

/// A heading, and how the cells below it line up.
#[derive(Clone, Copy)]
pub enum Column<'a> {
    Text(&'a str),
    Number(&'a str),
}

pub fn table<const N: usize>(
    columns: [Column<'_>; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(columns.map(|(Column::Text(heading) | Column::Number(heading))| heading))
        .add_rows(rows.into_iter().map(|row| row.map(printable)));
    for (cells, column) in table.column_iter_mut().zip(columns) {
        cells.set_padding((0, 2));
        if let Column::Number(_) = column {
            cells.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

/// With its digits grouped.
pub fn count(number: u64) -> String {
    HumanCount(number).to_string()
}

pub fn or_dash(value: Option<impl Display>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

/// Escapes what a terminal would obey or reorder, since symbols and file names come from outside.
pub fn printable(text: impl Display) -> String {
    let mut shown = String::new();
    for c in text.to_string().chars() {
        if c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}
