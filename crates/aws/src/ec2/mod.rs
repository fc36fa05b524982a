//! EC2, whose kinds share one way to list, filter and tag, and whose ids are never used twice.

pub mod form;
pub(crate) mod inventory;
mod launch;
mod ownership;
mod surroundings;
mod teardown;
mod writes;
pub mod xml;

pub(crate) use self::writes::Writes;
