//! Turning signals into a cancellation: the first one cleans up, and the second stops at once.

use anyhow::Result;
use futures::future::select_all;
use itertools::Itertools;
use nix::sys::signal::Signal;
use tokio::signal::unix::{SignalKind, signal};

use crate::report::warn;
use crate::runner::Cancel;

pub fn cancel_on_signals() -> Result<Cancel> {
    let mut kinds = vec![SignalKind::interrupt(), SignalKind::terminate()];
    // `nohup` starts us with hang-ups ignored, and listening for them would undo that.
    kinds.extend((!crate::driver::process::syscalls::is_ignored(Signal::SIGHUP)).then(SignalKind::hangup));
    let mut listeners: Vec<_> = kinds.into_iter().map(signal).try_collect()?;
    let cancel = Cancel::default();
    let stages = [
        (cancel.gently.clone(), "Cancelling: stopping the tools and cleaning up. Interrupt again to stop at once."),
        (cancel.at_once.clone(), "Stopping at once."),
    ];
    tokio::spawn(async move {
        for (stage, message) in stages {
            select_all(listeners.iter_mut().map(|listener| Box::pin(listener.recv()))).await;
            warn(&format!("\n{message}"));
            stage.cancel();
        }
    });
    Ok(cancel)
}
