//! The peers' channels behind one statically dispatched interface, each in its best form.

use crossfire::{AsyncRx, AsyncTx, MAsyncTx, mpsc, spsc};

use crate::tick::Tick;

pub trait Channel: 'static {
    const NAME: &str;
    type Sender: Send + 'static;

    /// A sender for each of `producers`, and the job of summing all that they send.
    fn open(
        capacity: usize,
        producers: usize,
    ) -> (
        Vec<Self::Sender>,
        impl Future<Output = u64> + Send + 'static,
    );

    fn send(sender: &mut Self::Sender, tick: Tick) -> impl Future<Output = ()> + Send;
}

/// Implements [`Channel`] from a constructor, and a way to receive into a running sum.
macro_rules! channel {
    ($channel:ident, $name:literal, $sender:ty, $open:expr, $send:ident, |$rx:ident, $sum:ident| $drain:block) => {
        pub struct $channel;

        impl Channel for $channel {
            const NAME: &str = $name;
            type Sender = $sender;

            fn open(
                capacity: usize,
                producers: usize,
            ) -> (Vec<$sender>, impl Future<Output = u64> + Send + 'static) {
                #[allow(unused_mut)]
                let (senders, mut $rx) = $open(capacity, producers);
                let drain = async move {
                    let mut $sum = 0;
                    $drain;
                    $sum
                };
                (senders, drain)
            }

            #[inline(always)]
            fn send(sender: &mut $sender, tick: Tick) -> impl Future<Output = ()> + Send {
                futures::FutureExt::map(sender.$send(tick), |sent| assert!(sent.is_ok()))
            }
        }
    };
}

fn cloned<S: Clone, R>(open: fn(usize) -> (S, R)) -> impl Fn(usize, usize) -> (Vec<S>, R) {
    move |capacity, producers| {
        let (sender, receiver) = open(capacity);
        (vec![sender; producers], receiver)
    }
}

type SpscArray = spsc::Array<Tick>;

fn single_producer(capacity: usize, _: usize) -> (Vec<AsyncTx<SpscArray>>, AsyncRx<SpscArray>) {
    let (sender, receiver) = spsc::bounded_async(capacity);
    (vec![sender], receiver)
}

type TokioSender = tokio::sync::mpsc::Sender<Tick>;

channel!(
    Tokio,
    "tokio mpsc",
    TokioSender,
    cloned(tokio::sync::mpsc::channel),
    send,
    |rx, sum| {
        while let Some(tick) = rx.recv().await {
            sum = Tick::add_to(sum, tick);
        }
    }
);

channel!(
    TokioMany,
    "tokio mpsc, recv_many",
    TokioSender,
    cloned(tokio::sync::mpsc::channel),
    send,
    |rx, sum| {
        let mut batch = Vec::with_capacity(1024);
        while rx.recv_many(&mut batch, 1024).await > 0 {
            sum = batch.drain(..).fold(sum, Tick::add_to);
        }
    }
);

channel!(
    Flume,
    "flume",
    flume::Sender<Tick>,
    cloned(flume::bounded),
    send_async,
    |rx, sum| {
        while let Ok(tick) = rx.recv_async().await {
            sum = rx.drain().fold(Tick::add_to(sum, tick), Tick::add_to);
        }
    }
);

channel!(
    Kanal,
    "kanal",
    kanal::AsyncSender<Tick>,
    cloned(kanal::bounded_async),
    send,
    |rx, sum| {
        while let Ok(tick) = rx.recv().await {
            sum = Tick::add_to(sum, tick);
        }
    }
);

channel!(
    KanalDrain,
    "kanal, drain_into",
    kanal::AsyncSender<Tick>,
    cloned(kanal::bounded_async),
    send,
    |rx, sum| {
        let mut batch = Vec::with_capacity(1024);
        while let Ok(tick) = rx.recv().await {
            // A closed channel shows at the next `recv`.
            let _ = rx.drain_into(&mut batch);
            sum = batch.drain(..).fold(Tick::add_to(sum, tick), Tick::add_to);
        }
    }
);

channel!(
    CrossfireMpsc,
    "crossfire mpsc",
    MAsyncTx<mpsc::Array<Tick>>,
    cloned(mpsc::bounded_async),
    send,
    |rx, sum| {
        while let Ok(tick) = rx.recv().await {
            sum = Tick::add_to(sum, tick);
        }
    }
);

channel!(
    CrossfireSpsc,
    "crossfire spsc",
    AsyncTx<SpscArray>,
    single_producer,
    send,
    |rx, sum| {
        while let Ok(tick) = rx.recv().await {
            sum = Tick::add_to(sum, tick);
        }
    }
);

/// Calls the generic function `$contender` for each channel that takes many producers.
macro_rules! for_each_mpsc {
    ($contender:ident($($argument:expr),*)) => {{
        use $crate::channels::*;
        [
            $contender::<Tokio>($($argument),*),
            $contender::<TokioMany>($($argument),*),
            $contender::<Flume>($($argument),*),
            $contender::<Kanal>($($argument),*),
            $contender::<KanalDrain>($($argument),*),
            $contender::<CrossfireMpsc>($($argument),*),
        ]
    }};
}
pub(crate) use for_each_mpsc;
