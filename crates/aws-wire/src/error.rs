//! What can go wrong in reading and writing.

use std::fmt::Display;

pub use chaos_core::cloud::ApiError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// [`Call::refusal`](crate::Call::refusal) turns any of these into the error that AWS would send.
/// No message quotes a member's value, which may be a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The service's own answer, or for a checksum or a chunk the one that S3 would give.
    #[error(transparent)]
    Api(#[from] ApiError),
    /// Something else answered, such as a proxy, so nothing is known about the call.
    #[error("not a reply to {action}: {found}")]
    NotAReply { action: String, found: String },
    #[error("the body is malformed: {0}")]
    Malformed(String),
    /// A value does not fit the model. `path` is dotted, and empty for the whole value.
    #[error("{} {problem}", if path.is_empty() { "the value" } else { path })]
    Invalid { path: String, problem: String },
    #[error("the value is nested more than {} deep", crate::MAX_DEPTH)]
    TooDeep,
    #[error("the body is larger than {limit} bytes")]
    TooLarge { limit: usize },
    #[error("{0} is not a known operation")]
    UnknownOperation(String),
    #[error("the members of {0} are not modelled")]
    NoShapes(String),
}

impl Error {
    pub(crate) fn invalid(problem: impl Into<String>) -> Self {
        Self::Invalid { path: String::new(), problem: problem.into() }
    }

    pub(crate) fn malformed(reason: impl Display) -> Self {
        Self::Malformed(reason.to_string())
    }
}

pub(crate) trait Within {
    /// Puts a member's name or an item's number before the path of an invalid value.
    fn within(self, step: impl Display) -> Self;
}

impl<T> Within for Result<T> {
    fn within(self, step: impl Display) -> Self {
        self.map_err(|error| match error {
            Error::Invalid { path, problem } if path.is_empty() => Error::Invalid { path: step.to_string(), problem },
            Error::Invalid { path, problem } => Error::Invalid { path: format!("{step}.{path}"), problem },
            other => other,
        })
    }
}
