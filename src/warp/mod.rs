//! The `warp` clock: when Terraform and its providers only sleep, their clocks and the cloud's jump to the next timer.

#[cfg(target_os = "linux")]
mod threads;
#[cfg(target_os = "linux")]
mod vdso;
#[cfg(target_os = "linux")]
mod watcher;

/// Without `/proc` there is always an obstacle, so no warp is ever started.
#[cfg(not(target_os = "linux"))]
mod watcher {
    pub fn obstacle() -> Option<&'static str> {
        Some("it needs Linux on x86-64")
    }

    pub struct Warp;

    impl Warp {
        pub fn start(
            _: chaos_core::clock::Clock,
            _: std::sync::Arc<crate::driver::Activity>,
            _: impl Fn() -> Option<u64>,
        ) -> Self {
            Self
        }
    }
}

pub use self::watcher::{Warp, obstacle};
