//! Tests of the `chaos` binary, from outside. Those marked `#[ignore]` are long, and run under `ci/test --full`.

mod accidents;
mod azure;
mod bad_input;
mod ci;
mod clocks;
mod docs;
mod exec;
mod explore;
mod findings;
mod folders;
mod init;
mod kinds;
mod promises;
mod pulumi;
mod real_account;
mod reports;
mod run_folder;
mod scenarios;
mod secrets;
mod servers;
mod services;
mod snapshots;
mod support;
mod sweep;
mod terraform;
