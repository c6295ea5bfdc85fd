//! The peers' channels behind one statically dispatched interface, each in its best form.

use crossfire::{AsyncRx, AsyncTx, MAsyncTx, mpsc, spsc};

use crate::tick::Item;

pub trait Channel<T>: 'static {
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

    fn send(sender: &mut Self::Sender, item: T) -> impl Future<Output = ()> + Send;
}

/// Implements [`Channel`] from a constructor, and a way to receive into a running sum.
macro_rules! channel {
    ($channel:ident, $name:literal, $sender:ty, $open:expr, $send:ident, |$rx:ident, $sum:ident| $drain:block) => {
        pub struct $channel;

        impl<T: Item> Channel<T> for $channel {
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
            fn send(sender: &mut $sender, item: T) -> impl Future<Output = ()> + Send {
                futures::FutureExt::map(sender.$send(item), |sent| assert!(sent.is_ok()))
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

type SpscEnds<T> = (Vec<AsyncTx<spsc::Array<T>>>, AsyncRx<spsc::Array<T>>);

fn single_producer<T: Item>(capacity: usize, _: usize) -> SpscEnds<T> {
    let (sender, receiver) = spsc::bounded_async(capacity);
    (vec![sender], receiver)
}

type TokioSender<T> = tokio::sync::mpsc::Sender<T>;

channel!(
    Tokio,
    "tokio mpsc",
    TokioSender<T>,
    cloned(tokio::sync::mpsc::channel),
    send,
    |rx, sum| {
        while let Some(item) = rx.recv().await {
            sum = T::add_to(sum, item);
        }
    }
);

channel!(
    TokioMany,
    "tokio mpsc, recv_many",
    TokioSender<T>,
    cloned(tokio::sync::mpsc::channel),
    send,
    |rx, sum| {
        let mut batch = Vec::with_capacity(1024);
        while rx.recv_many(&mut batch, 1024).await > 0 {
            sum = batch.drain(..).fold(sum, T::add_to);
        }
    }
);

channel!(
    Flume,
    "flume",
    flume::Sender<T>,
    cloned(flume::bounded),
    send_async,
    |rx, sum| {
        while let Ok(item) = rx.recv_async().await {
            sum = rx.drain().fold(T::add_to(sum, item), T::add_to);
        }
    }
);

channel!(
    Kanal,
    "kanal",
    kanal::AsyncSender<T>,
    cloned(kanal::bounded_async),
    send,
    |rx, sum| {
        while let Ok(item) = rx.recv().await {
            sum = T::add_to(sum, item);
        }
    }
);

channel!(
    KanalDrain,
    "kanal, drain_into",
    kanal::AsyncSender<T>,
    cloned(kanal::bounded_async),
    send,
    |rx, sum| {
        let mut batch = Vec::with_capacity(1024);
        while let Ok(item) = rx.recv().await {
            // A closed channel shows at the next `recv`.
            let _ = rx.drain_into(&mut batch);
            sum = batch.drain(..).fold(T::add_to(sum, item), T::add_to);
        }
    }
);

channel!(
    CrossfireMpsc,
    "crossfire mpsc",
    MAsyncTx<mpsc::Array<T>>,
    cloned(mpsc::bounded_async),
    send,
    |rx, sum| {
        while let Ok(item) = rx.recv().await {
            sum = T::add_to(sum, item);
        }
    }
);

channel!(
    CrossfireSpsc,
    "crossfire spsc",
    AsyncTx<spsc::Array<T>>,
    single_producer,
    send,
    |rx, sum| {
        while let Ok(item) = rx.recv().await {
            sum = T::add_to(sum, item);
        }
    }
);

/// Calls the generic function `$contender` for each channel that takes many producers.
macro_rules! for_each_mpsc {
    ($contender:ident::<$item:ty>($($argument:expr),*)) => {{
        use $crate::channels::*;
        [
            $contender::<Tokio, $item>($($argument),*),
            $contender::<TokioMany, $item>($($argument),*),
            $contender::<Flume, $item>($($argument),*),
            $contender::<Kanal, $item>($($argument),*),
            $contender::<KanalDrain, $item>($($argument),*),
            $contender::<CrossfireMpsc, $item>($($argument),*),
        ]
    }};
}
pub(crate) use for_each_mpsc;
