/// The 48-byte item of every scenario.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tick {
    pub sequence: u64,
    pub instrument: u64,
    pub bid: u64,
    pub ask: u64,
    pub bid_size: u64,
    pub ask_size: u64,
}

const _: () = assert!(size_of::<Tick>() == 48);

impl Tick {
    #[inline(always)]
    pub fn new(sequence: u64) -> Self {
        let noise = sequence.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        Self {
            sequence,
            instrument: (noise * 1000) >> 32,
            bid: noise,
            ask: noise + 3,
            bid_size: sequence ^ 0xFF,
            ask_size: sequence | 1,
        }
    }

    /// Adds every field to `sum`, so that none can be optimised away. Order does not matter.
    #[inline(always)]
    pub fn add_to(sum: u64, tick: Self) -> u64 {
        let prices = tick.bid ^ tick.ask ^ tick.instrument;
        sum.wrapping_add(prices.wrapping_add(tick.sequence + tick.bid_size + tick.ask_size))
    }
}

/// Share number `part` of `parts` equal shares of `items` ticks.
pub fn share(items: u64, part: u64, parts: u64) -> impl Iterator<Item = Tick> {
    (items * part / parts..items * (part + 1) / parts).map(Tick::new)
}

pub fn ticks(items: u64) -> impl Iterator<Item = Tick> {
    share(items, 0, 1)
}

/// An item of one of the sizes that the scenarios try.
pub trait Item: Clone + Send + Sync + Unpin + 'static {
    const NAME: &str;

    fn of(tick: Tick) -> Self;

    fn add_to(sum: u64, item: Self) -> u64;
}

impl Item for u64 {
    const NAME: &str = "8B";

    #[inline(always)]
    fn of(tick: Tick) -> Self {
        tick.bid
    }

    #[inline(always)]
    fn add_to(sum: u64, item: Self) -> u64 {
        sum.wrapping_add(item)
    }
}

impl Item for Tick {
    const NAME: &str = "48B";

    #[inline(always)]
    fn of(tick: Tick) -> Self {
        tick
    }

    #[inline(always)]
    fn add_to(sum: u64, item: Self) -> u64 {
        Self::add_to(sum, item)
    }
}

impl Item for Box<Tick> {
    const NAME: &str = "heap";

    #[inline(always)]
    fn of(tick: Tick) -> Self {
        Self::new(tick)
    }

    #[inline(always)]
    fn add_to(sum: u64, item: Self) -> u64 {
        Tick::add_to(sum, *item)
    }
}
