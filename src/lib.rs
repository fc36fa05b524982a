//! Chaos testing for infrastructure as code.
//!
//! The product is the `chaos` binary. This library is for adding a tool of your own to it: implement
//! [`driver::Driver`], and call [`main`] with it. `examples/make_driver.rs` is a complete one.

mod cli;
mod clock;
mod cloud;
pub mod driver;
mod explore;
mod gateway;
mod hcl;
mod journal;
mod judge;
mod platform;
mod report;
mod rest;
mod runner;
mod secrets;
mod sim;
mod suite;
mod sweep;
mod sys;
#[cfg(test)]
mod testing;
mod text;
mod transport;
mod warp;

pub use cli::main;
