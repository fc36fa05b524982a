//! AWS's wire protocols, read and written from the API models, on the client's side and the server's.
//!
//! This crate is internal to `chaos`. It has no public API: anything here may change in any release.
//!
//! A request or reply is a [`serde_json::Value`] under the model's member names, as boto3 shows them. Numbers and
//! booleans are typed, blobs are base64 text and timestamps are RFC 3339 text. What the model lacks is kept under
//! [`UNKNOWN`], and is written again by the same protocol.
//!
//! ```
//! use chaos_aws_wire::{Call, Service};
//! use serde_json::json;
//!
//! // A client writes a request.
//! let client = Call::new(Service::named("ec2").unwrap().operation("DescribeVpcs").unwrap());
//! let (head, body) = client.encode_request("eu-west-1", &json!({"VpcIds": ["vpc-1"]}))?.into_parts();
//! assert_eq!(body, "Action=DescribeVpcs&Version=2016-11-15&VpcId.1=vpc-1");
//!
//! // A server recognises it, reads it and answers.
//! let server = Call::recognise(&head, &body);
//! assert_eq!(server.action(), Some("DescribeVpcs"));
//! assert_eq!(server.decode_request(&head, &body)?["VpcIds"][0], "vpc-1");
//! let reply = server.encode_reply(&json!({"Vpcs": [{"VpcId": "vpc-1", "IsDefault": true}]}), "request-1")?;
//! assert_eq!(client.decode_reply(&reply)?["Vpcs"][0]["IsDefault"], true);
//!
//! // Or it refuses.
//! let reply = server.encode_error(&server.throttling(), "request-2");
//! assert_eq!(client.decode_error(&reply).unwrap().code, "RequestLimitExceeded");
//! # Ok::<(), chaos_aws_wire::Error>(())
//! ```

mod bindings;
mod call;
mod checksum;
mod codes;
mod error;
mod error_reply;
mod framing;
mod headers;
mod model;
mod protocol;
mod recognise;
mod reply;
mod request;
mod route;
mod s3;
mod scalar;
mod scope;
mod syntax;
pub mod untyped;

pub use self::call::Call;
pub use self::checksum::digest;
pub use self::error::{ApiError, Error, Result};
pub use self::model::{ErrorShape, Kind, Member, Operation, Paginator, Service, Shape};
pub use self::protocol::Protocol;
pub use self::request::form_parameters;
pub use self::scope::Scope;

/// The key under which a structure keeps the members that the model lacks, as they were on the wire.
pub const UNKNOWN: &str = "$unknown";

/// The largest body that is parsed. It has room for Lambda's 50 MB archive in base64.
pub const MAX_BODY: usize = 80 << 20;

/// The deepest nesting that is read or written. It is also `serde_json`'s limit.
const MAX_DEPTH: usize = 128;
