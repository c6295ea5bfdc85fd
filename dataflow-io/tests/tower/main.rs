//! The layers in front of an axum router, and a service as a stage.

mod layers;
mod stage;
