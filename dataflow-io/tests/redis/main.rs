//! Redis Streams and the global bucket, on a real `redis-server`.

mod bucket;
mod claiming;
mod dead_letters;
mod full;
mod outages;
mod proxy;
mod settings;
mod sink;
mod source;
mod support;
