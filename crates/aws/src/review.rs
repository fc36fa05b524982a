//! Whose resources a write would change, and what the safety rules make of that.

use chaos_core::cloud::{Allow, ApiError, Call, Effect, Handle};

#[derive(Default)]
pub struct Review {
    /// Keys.
    pub ours: Vec<String>,
    /// Each with the reason.
    pub foreign: Vec<(Handle, String)>,
    /// What a read does not show yet may be someone else's, so the write is not forwarded. Nor is one that AWS never allows.
    pub missing: Vec<(Handle, ApiError)>,
    /// What AWS would say of something of ours that no read shows.
    pub gone: Option<ApiError>,
    /// Not even `--allow` overrides this.
    pub kept: Option<String>,
    /// Whether it changes something that an untracked write made.
    pub touches_untracked: bool,
    /// What the cloud made for something that it deletes, and may leave behind.
    pub may_stay: Vec<Handle>,
}

/// Why a write does not go to the cloud.
pub enum Stop {
    Refused(String),
    /// The gateway answers as the cloud would.
    Answered(ApiError),
}

impl Review {
    pub fn judge(&self, call: &Call, allow: &Allow) -> Result<Effect, Stop> {
        match (&self.kept, self.foreign.first(), self.missing.first()) {
            (Some(reason), ..) => return Err(Stop::Refused(reason.clone())),
            _ if allow.names(call) => {}
            (_, Some((_, reason)), _) => return Err(Stop::Refused(Allow::why_foreign(call, reason))),
            (.., Some((_, error))) => return Err(Stop::Answered(error.clone())),
            _ => {}
        }
        let (foreign, missing) = (self.foreign.iter().map(|own| &own.0), self.missing.iter().map(|own| &own.0));
        let foreign: Vec<Handle> = foreign.chain(missing).cloned().collect();
        let untracked = self.touches_untracked || !foreign.is_empty();
        Ok(Effect { foreign, untracked, if_denied: self.gone.clone().map(Box::new), ..Effect::default() })
    }
}
