//! CloudWatch Logs.

use super::prelude::*;

kinds! {
    group,
}

pub static SERVICE: Service = Service {
    id: "logs",
    kinds: KINDS,
    data_sources: &["cloudwatch_log_group", "cloudwatch_log_groups"],
    invalid: "InvalidParameterException",
    quotas: &[&group::QUOTA],
    ..Service::PLAIN
};

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(SERVICE.invalid, message)
}
