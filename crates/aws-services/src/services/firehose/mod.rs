//! Firehose's delivery streams. They take and deliver no records.

use super::prelude::*;

mod destination;

kinds! {
    stream,
}

pub static SERVICE: Service = Service {
    id: "firehose",
    kinds: KINDS,
    data_sources: &["kinesis_firehose_delivery_stream"],
    timings: &[&stream::CREATE, &stream::DELETE, &stream::ENCRYPTION],
    quotas: &[&stream::QUOTA],
    ..Service::PLAIN
};

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse("InvalidArgumentException", message)
}
