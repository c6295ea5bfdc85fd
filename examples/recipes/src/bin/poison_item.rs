//! One order can never be booked. It gets three attempts and a dead letter, and the rest go on.

use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::resilience::{DeadLetter, Failure, Retry};

type Letter = DeadLetter<&'static str, String>;

/// Stands for a remote service, which crashes on one order.
async fn book(order: &str) -> Result<u32, Failure<String>> {
    let quantity = order
        .parse()
        .map_err(|error| Failure::Permanent(format!("malformed: {error}")))?;
    tokio::time::sleep(Duration::from_millis(1)).await;
    match quantity {
        13 => Err(Failure::Transient("500 Internal Server Error".into())),
        _ => Ok(quantity),
    }
}

/// Gives the quantity that was booked, and the orders that were not.
async fn book_all() -> Result<(u32, Vec<Letter>), Error> {
    let retry = Retry::new(
        capacity!(3),
        Duration::from_millis(10),
        Duration::from_secs(1),
    );
    let (booked, dead) = from_iter(["10", "13", "20", "ten", "30"])
        .map_async_retry(capacity!(4), retry, book)
        .dead_letters(["booked", "dead"]);

    let booked = booked.bounded(capacity!(64), Wait);
    let dead = dead.bounded(capacity!(16), Wait);
    let keep = |mut letters: Vec<_>, letter| {
        letters.push(letter);
        letters
    };

    let mut graph = Graph::new();
    let total = graph.sink("total", booked.fold(0, |total, quantity| total + quantity));
    let letters = graph.sink("keep", dead.fold(Vec::new(), keep));
    graph.run()?.wait().await?;
    Ok((total.await?, letters.await?))
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let (total, letters) = book_all().await?;
    println!("booked a quantity of {total}");
    for letter in letters {
        println!("order {:?}: {letter}", letter.item);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[tokio::test(start_paused = true)]
    async fn bad_orders_are_set_aside_and_the_rest_are_booked() {
        let (total, letters) = super::book_all().await.unwrap();
        let dead = Vec::from_iter(letters.iter().map(|letter| (letter.item, letter.attempts)));
        assert_eq!((total, dead), (60, vec![("13", 3), ("ten", 1)]));
    }
}
