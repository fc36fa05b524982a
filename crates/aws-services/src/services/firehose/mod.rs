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
    reaches: &[
        Reach { action: "CreateDeliveryStream", at: CREATE_REACHES },
        Reach { action: "UpdateDestination", at: UPDATE_REACHES },
    ],
    timings: &[&stream::CREATE, &stream::DELETE, &stream::ENCRYPTION],
    quotas: &[&stream::QUOTA],
    ..Service::PLAIN
};

/// What it would consume from, and write to.
const CREATE_REACHES: &[&str] = &[
    "KinesisStreamSourceConfiguration.KinesisStreamARN",
    "MSKSourceConfiguration.MSKClusterARN",
    "S3DestinationConfiguration.BucketARN",
    "ExtendedS3DestinationConfiguration.BucketARN",
    "ElasticsearchDestinationConfiguration.DomainARN",
    "AmazonopensearchserviceDestinationConfiguration.DomainARN",
];
const UPDATE_REACHES: &[&str] = &[
    "S3DestinationUpdate.BucketARN",
    "ExtendedS3DestinationUpdate.BucketARN",
    "ElasticsearchDestinationUpdate.DomainARN",
    "AmazonopensearchserviceDestinationUpdate.DomainARN",
];

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse("InvalidArgumentException", message)
}
