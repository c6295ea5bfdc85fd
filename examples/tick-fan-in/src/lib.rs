//! examples/tick-fan-in
