//! Chaos testing for infrastructure as code.
//!
//! The product is the `chaos` binary. This library is for adding a tool of your own to it: implement
//! [`driver::Driver`], and call [`main`] with it. `examples/make_driver.rs` is a complete one.

mod cli;
pub mod driver;
mod explore;
mod report;
mod runner;
mod warp;

pub use cli::main;
