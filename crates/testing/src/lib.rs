//! Shared by the tests of the other crates.

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run. `CHAOS_TEST_SEED` and `PROPTEST_CASES` turn a property test into a fuzzer.
pub fn seeded(cases: u32) -> Config {
    let number = |name: &str| std::env::var(name).ok().and_then(|value| value.parse::<u32>().ok());
    Config {
        cases: number("PROPTEST_CASES").unwrap_or(cases),
        rng_seed: RngSeed::Fixed(number("CHAOS_TEST_SEED").unwrap_or(1).into()),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime").block_on(work)
}
