//! A service: its names, hosts, operations and errors.

use std::fmt;
use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;

use super::shape::Shapes;
use super::{Operation, SERVICES, SOUND, unpack};
use crate::Protocol;

static ALL: LazyLock<Vec<Service>> = LazyLock::new(|| serde_json::from_str(SERVICES).expect(SOUND));

/// How the names of a partition's regions start, and its domain. The last matches any region.
const PARTITIONS: [(&str, &str); 4] =
    [("cn-", "amazonaws.com.cn"), ("us-gov-", "amazonaws.com"), ("eusc-de-", "amazonaws.eu"), ("", "amazonaws.com")];

/// One of AWS's APIs. It is always held as `&'static Service`.
#[derive(Deserialize)]
pub struct Service {
    id: String,
    signing_name: String,
    endpoint_prefix: String,
    version: String,
    protocols: Vec<Protocol>,
    #[serde(default)]
    pub(crate) target_prefix: String,
    /// The attribute that declares its XML namespace.
    pub(crate) namespace: Option<String>,
    /// It once spoke the query protocol, and still sends that protocol's error codes in a header.
    #[serde(default)]
    pub(crate) query_compatible: bool,
    #[serde(default)]
    endpoints: Vec<Endpoint>,
    api: [usize; 2],
    shapes: Option<[usize; 2]>,
    #[serde(skip)]
    unpacked_api: OnceLock<Api>,
    #[serde(skip)]
    unpacked_shapes: OnceLock<Shapes>,
}

/// A host that does not follow the usual pattern.
#[derive(Deserialize)]
pub(super) struct Endpoint {
    #[serde(default)]
    partition: String,
    host: String,
    signing_region: Option<String>,
}

#[derive(Deserialize)]
struct Api {
    /// Sorted by name.
    operations: Vec<Operation>,
    errors: Vec<ErrorShape>,
}

/// An error that the model declares.
#[derive(Debug, Deserialize)]
pub struct ErrorShape {
    name: String,
    code: Option<String>,
    pub(crate) status: Option<u16>,
    #[serde(default)]
    pub(crate) capital_message: bool,
}

impl ErrorShape {
    /// The shape's name, such as `QueueDoesNotExist`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The code that SDKs report, such as `AWS.SimpleQueueService.NonExistentQueue`.
    pub fn code(&self) -> &str {
        self.code.as_deref().unwrap_or(&self.name)
    }
}

impl Service {
    /// Every service, sorted by id.
    pub fn all() -> &'static [Self] {
        &ALL
    }

    /// By botocore's id (`stepfunctions`), or else by signing name (`states`), preferring a service with shapes.
    pub fn named(name: &str) -> Option<&'static Self> {
        let by_id = ALL.iter().find(|service| service.id == name);
        by_id.or_else(|| Self::signing_as(name).min_by_key(|service| !service.has_shapes()))
    }

    /// All the services that share a signing name.
    pub fn signing_as(name: &str) -> impl Iterator<Item = &'static Self> {
        ALL.iter().filter(move |service| service.signing_name == name)
    }

    /// botocore's name for it, such as `elbv2`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its name in a signature's scope, such as `elasticloadbalancing`.
    pub fn signing_name(&self) -> &str {
        &self.signing_name
    }

    /// How its hosts start, such as `api.ecr`.
    pub fn endpoint_prefix(&self) -> &str {
        &self.endpoint_prefix
    }

    /// The API version, such as `2016-11-15`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The protocols that it speaks.
    pub fn protocols(&self) -> &[Protocol] {
        &self.protocols
    }

    /// Whether its requests and replies can be read and written. Calls and errors can be for any service.
    pub fn has_shapes(&self) -> bool {
        self.shapes.is_some()
    }

    /// The host that serves a region.
    pub fn host(&self, region: &str) -> String {
        Endpoint::host_in(&self.endpoints, region)
            .unwrap_or_else(|| format!("{}.{region}.{}", self.endpoint_prefix, partition_of(region).1))
    }

    /// The region to sign for: the given one, unless the service is global.
    pub fn signing_region<'a>(&'a self, region: &'a str) -> &'a str {
        Endpoint::find(&self.endpoints, region)
            .and_then(|endpoint| endpoint.signing_region.as_deref())
            .unwrap_or(region)
    }

    /// Every operation, sorted by name.
    pub fn operations(&'static self) -> &'static [Operation] {
        &self.api().operations
    }

    pub fn operation(&'static self, name: &str) -> Option<&'static Operation> {
        let operations = self.operations();
        operations.binary_search_by(|operation| operation.name().cmp(name)).ok().map(|index| &operations[index])
    }

    /// Every error that the model declares. EC2's declares none, and S3's few.
    pub fn errors(&'static self) -> &'static [ErrorShape] {
        &self.api().errors
    }

    /// A declared error, by its code or else by its shape's name.
    pub fn error(&'static self, code: &str) -> Option<&'static ErrorShape> {
        let errors = self.errors();
        errors.iter().find(|error| error.code() == code).or_else(|| errors.iter().find(|error| error.name == code))
    }

    pub(crate) fn is_s3(&self) -> bool {
        self.id == "s3"
    }

    pub(super) fn shapes(&self) -> Option<&Shapes> {
        self.shapes.map(|place| self.unpacked_shapes.get_or_init(|| Shapes::new(unpack(place))))
    }

    fn api(&'static self) -> &'static Api {
        self.unpacked_api.get_or_init(|| {
            let mut api: Api = serde_json::from_str(&unpack(self.api)).expect(SOUND);
            api.operations.iter_mut().for_each(|operation| operation.service = Some(self));
            api
        })
    }
}

impl Endpoint {
    fn find<'a>(all: &'a [Self], region: &str) -> Option<&'a Self> {
        all.iter().find(|endpoint| endpoint.partition == partition_of(region).0)
    }

    pub(super) fn host_in(all: &[Self], region: &str) -> Option<String> {
        Some(Self::find(all, region)?.host.replace("{region}", region))
    }
}

fn partition_of(region: &str) -> (&'static str, &'static str) {
    PARTITIONS.into_iter().find(|(start, _)| region.starts_with(start)).expect("the last matches any region")
}

impl PartialEq for Service {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Service {}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Call;

    #[test]
    fn recognising_a_call_unpacks_only_its_own_service_and_no_shapes() {
        // No other unit test uses these services, which share a signing name.
        let request = http::Request::post("/").header("x-amz-target", "DynamoDB_20120810.GetItem");
        let call = Call::recognise_as("dynamodb", &request.body(()).unwrap().into_parts().0, b"");
        assert_eq!(format!("{:?}", call.operation().unwrap()), "dynamodb:GetItem");
        assert!(call.service().unwrap().unpacked_shapes.get().is_none());
        assert!(Service::named("dynamodbstreams").unwrap().unpacked_api.get().is_none());
    }
}
