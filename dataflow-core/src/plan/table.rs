use std::fmt;

use bytesize::ByteSize;

use super::Plan;

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = vec![["", "bound", "items", "bytes", "can lose"].map(String::from)];
        for group in self.outline() {
            let (node, count) = (group.node, group.count);
            if node.holds > 0 || !node.loses.is_empty() {
                rows.push([
                    printable(&group.title()),
                    group.node.bound().unwrap_or_default(),
                    (node.holds * count).to_string(),
                    size(node.bytes.saturating_mul(count as u64), node.unknown_heap),
                    Vec::from_iter(node.loses.iter().map(|why| why.as_str())).join(", "),
                ]);
            }
        }
        let unknown_heap = self.nodes.iter().any(|node| node.unknown_heap);
        let (items, bytes) = (self.holds().to_string(), size(self.bytes(), unknown_heap));
        rows.push([
            "worst case".into(),
            String::new(),
            items,
            bytes,
            String::new(),
        ]);

        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
        let [a, b, c, d] = [0, 1, 2, 3].map(|column| width(column).unwrap_or(0));
        for [name, bound, items, bytes, loses] in &rows {
            let row = format!("{name:a$}  {bound:b$}  {items:>c$}  {bytes:d$}  {loses}");
            writeln!(f, "{}", row.trim_end())?;
        }
        if unknown_heap {
            writeln!(f, "+ heap: and whatever those items own, which is unknown")?;
        }
        for path in self.paths() {
            let queues = path.waits.iter().map(|(name, _)| name);
            let names = queues
                .filter(|&name| *name != path.sink)
                .chain([&path.sink]);
            let route = printable(&Vec::from_iter(names.map(|name| &**name)).join(" -> "));
            match path.delay() {
                Some(delay) => writeln!(f, "{route}: queues for at most {delay:.1?}")?,
                None => writeln!(f, "{route}: no service rate stated")?,
            }
        }
        for warning in self.warnings() {
            writeln!(f, "warning: {}", printable(&warning.to_string()))?;
        }
        Ok(())
    }
}

fn size(bytes: u64, unknown_heap: bool) -> String {
    format!(
        "{}{}",
        ByteSize(bytes),
        if unknown_heap { " + heap" } else { "" }
    )
}

/// Keeps a name from breaking the table or steering a terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}")
}
