//! combining
