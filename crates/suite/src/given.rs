//! What `given` makes without the `sdk` driver: a kind of a service beyond EC2, or a whole Terraform folder.

use serde_json::Value;

use super::ResourceSpec;
use super::catalog::ResourceType;

/// What a suite can refer to of one.
pub const ATTRIBUTES: [&str; 2] = ["id", "arn"];
/// The keys that are not members of the call.
pub const OWN_KEYS: [&str; 3] = ["type", "name", "depends_on"];

/// Its type, unless the `sdk` driver builds that.
pub fn called_type(spec: &ResourceSpec) -> Option<&str> {
    spec.get("type").and_then(Value::as_str).filter(|name| ResourceType::named(name).is_none())
}

/// `queue_name` and `QueueName` are the same member.
pub fn member_for<'a>(key: &str, members: &'a [String]) -> Option<&'a str> {
    members.iter().map(String::as_str).find(|member| member.eq_ignore_ascii_case(&key.replace('_', "")))
}

/// The key under which an entry names a Terraform folder.
pub const STACK: &str = "terraform";

pub fn stack_dir(spec: &ResourceSpec) -> Option<&std::path::Path> {
    spec.get(STACK).and_then(Value::as_str).filter(|_| !spec.contains_key("type")).map(std::path::Path::new)
}

pub fn is_built_by_sdk(spec: &ResourceSpec) -> bool {
    called_type(spec).is_none() && stack_dir(spec).is_none()
}
