//! The first thing that chaos did to a scenario, which its findings are put down to.

use chaos_suite::Inject;

use crate::journal::{self, Cause, Entry, Event};

/// Faults that look the same to the tool are one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blow {
    LostAnswer,
    Stop,
    Error,
    OldRead,
}

impl Blow {
    pub fn of(inject: Inject) -> Self {
        match inject {
            Inject::DropReply | Inject::ErrorAfter | Inject::Reset | Inject::Late => Self::LostAnswer,
            Inject::Hide | Inject::Stale => Self::OldRead,
            Inject::Error | Inject::Throttle | Inject::DropRequest | Inject::Delay | Inject::Meanwhile => Self::Error,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Strike {
    pub step: usize,
    pub blow: Blow,
    /// The service and action of the write that it struck, or that came last before it.
    pub write: Option<(String, String)>,
}

impl Strike {
    pub fn first_in(entries: &[Entry]) -> Option<Self> {
        let blow = |entry: &Entry| match &entry.event {
            Event::Call(call) if call.signal.is_some() => Some((call.step, Blow::Stop)),
            Event::Call(call) => Some((call.step, Blow::of(call.fault.as_ref()?.inject))),
            Event::Signal { step, cause: Cause::Interrupt, .. } => Some((*step, Blow::Stop)),
            _ => None,
        };
        let (position, (step, blow)) = entries.iter().enumerate().find_map(|(at, entry)| Some((at, blow(entry)?)))?;
        let write = journal::calls(&entries[..=position]).rfind(|call| call.call.write);
        Some(Self { step, blow, write: write.map(|own| (own.call.service.clone(), own.call.action.clone())) })
    }
}
