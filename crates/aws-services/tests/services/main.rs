//! Each service's rules on the embedded cloud, with AWS's own answers.

mod account;
mod declarations;
mod events;
mod logs;
mod scheduler;
mod sns;
mod sqs;
