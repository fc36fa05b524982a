//! The codec, through its own interface.

mod botocore;
mod errors;
mod fuzz;
mod limits;
mod models;
mod moto;
mod recognition;
mod replies;
mod rewriting;
mod s3;
mod support;
