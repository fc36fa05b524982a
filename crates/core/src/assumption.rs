//! What chaos supplied or left out so that a program could run on the embedded cloud.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AssumptionKind {
    LeftOut,
    StandIn,
    RemoteState,
    Variable,
    Account,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Assumption {
    pub kind: AssumptionKind,
    pub address: String,
    pub message: String,
    /// Relative to the program's folder.
    pub file: String,
    pub line: usize,
}

impl std::fmt::Display for Assumption {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.file.as_str() {
            "" => write!(f, "{}: {}", self.address, self.message),
            file => write!(f, "{} ({file}:{}): {}", self.address, self.line, self.message),
        }
    }
}
