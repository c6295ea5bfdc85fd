use std::fmt::Write;

use super::outline::Group;
use super::{Plan, Role};

impl Plan {
    /// The graph as a Mermaid flowchart. Stages are boxes, and edges are thick arrows that carry
    /// their bounds and policies, dotted where they can lose items.
    pub fn to_mermaid(&self) -> String {
        let groups = self.outline();
        let is_edge = |position: usize| matches!(groups[position].node.role, Role::Edge { .. });
        // An edge is drawn from the one box that feeds it, or else from a junction of its own.
        let sole_input = |position: usize| match Vec::from_iter(&groups[position].inputs)[..] {
            [&input] if is_edge(position) && !is_edge(input) => Some(input),
            _ => None,
        };
        let mut lines = vec!["flowchart LR".to_owned()];
        for (position, group) in groups.iter().enumerate() {
            if sole_input(position).is_some() {
                continue;
            }
            lines.push(match group.node.role {
                Role::Edge { .. } => format!("n{position}((\" \"))"),
                Role::Bridge { .. } => format!("n{position}[[\"{}\"]]", label(group)),
                Role::Sink { .. } => format!("n{position}([\"{}\"])", label(group)),
                Role::Stage => format!("n{position}[\"{}\"]", label(group)),
            });
            for &input in &group.inputs {
                let from = sole_input(input).unwrap_or(input);
                let arrow = match &groups[input] {
                    _ if !is_edge(input) => "-->".to_owned(),
                    edge if edge.node.loses.is_empty() => format!("==>|\"{}\"|", label(edge)),
                    edge => format!("-.->|\"{}\"|", label(edge)),
                };
                lines.push(format!("n{from} {arrow} n{position}"));
            }
        }
        lines.join("\n    ") + "\n"
    }
}

fn label(group: &Group) -> String {
    let lines = [Some(group.title()), group.node.bound()]
        .into_iter()
        .flatten();
    lines
        .map(|line| escape(&line))
        .collect::<Vec<_>>()
        .join("<br>")
}

/// Writes all that Mermaid, Markdown or HTML could read as syntax as an entity code.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        // Between two letters or digits these are no syntax, so `from_iter` stays readable.
        let joins_a_word = "_-.".contains(c)
            && text[..at].ends_with(char::is_alphanumeric)
            && text[at + 1..].starts_with(char::is_alphanumeric);
        if c.is_alphanumeric() || " ,/".contains(c) || joins_a_word {
            escaped.push(c);
        } else {
            let _ = write!(escaped, "#{};", u32::from(c));
        }
    }
    // An empty label is a syntax error.
    if escaped.is_empty() {
        " ".into()
    } else {
        escaped
    }
}
