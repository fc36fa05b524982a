//! Instance types. The API model says which exist, and their sizes follow from their names by AWS's convention.

use std::sync::LazyLock;

use super::catalog::{zone_id, zones};
use super::describe::filtered;
use super::launch_template::operation;
use super::prelude::*;

pub static FAMILY: Family = Family {
    kinds: &[],
    writes: &[],
    actions: &[("DescribeInstanceTypes", list), ("DescribeInstanceTypeOfferings", offerings)],
};

static NAMES: LazyLock<&[String]> = LazyLock::new(|| {
    let launch = operation("RunInstances").ok().and_then(|launch| launch.input().ok());
    launch.and_then(|input| input.member("InstanceType")).map_or(&[], |member| &member.shape().values)
});

pub(super) fn exists(name: &str) -> bool {
    NAMES.iter().any(|known| known == name)
}

/// A `g` after the generation marks a Graviton processor.
pub(super) fn architecture(name: &str) -> &'static str {
    let after_series = name.trim_start_matches(char::is_alphabetic);
    let is_arm = name.starts_with("a1.") || after_series.trim_start_matches(char::is_numeric).starts_with('g');
    if is_arm { "arm64" } else { "x86_64" }
}

pub(super) fn is_burstable(name: &str) -> bool {
    name.strip_prefix('t').is_some_and(|rest| rest.starts_with(char::is_numeric))
}

/// Processors, and memory in MiB.
fn capacity(name: &str) -> (u32, u32) {
    let size = name.split_once('.').map_or("", |(_, size)| size);
    let eighths = match size {
        "nano" => 1,
        "micro" => 2,
        "small" => 4,
        "medium" => 8,
        "large" => 16,
        "xlarge" => 32,
        _ => 32 * size.trim_start_matches("metal-").trim_end_matches(char::is_alphabetic).parse().unwrap_or(24),
    };
    let per_processor = match name.chars().next() {
        Some('c' | 'a') => 2048,
        Some('r' | 'i' | 'z') => 8192,
        Some('x') => 16_384,
        _ => 4096,
    };
    let least = if is_burstable(name) && (!name.starts_with("t2.") || size == "medium") { 2 } else { 1 };
    ((eighths / 8).max(least), eighths * per_processor / 8)
}

fn show(name: &str) -> Value {
    let ((processors, memory), architecture) = (capacity(name), architecture(name));
    let threads = if architecture == "arm64" || processors == 1 || name.starts_with("t2.") { 1 } else { 2 };
    json!({
        "instanceType": name, "burstablePerformanceSupported": is_burstable(name), "bareMetal": name.contains("metal"),
        "supportedUsageClasses": ["on-demand", "spot"], "supportedRootDeviceTypes": ["ebs"],
        "supportedVirtualizationTypes": ["hvm"], "processorInfo": {"supportedArchitectures": [architecture]},
        "vCpuInfo": {"defaultVCpus": processors, "defaultCores": processors / threads, "defaultThreadsPerCore": threads},
        "memoryInfo": {"sizeInMiB": memory}, "ebsInfo": {"encryptionSupport": "supported"},
        "networkInfo": {"maximumNetworkCards": 1, "defaultNetworkCardIndex": 0, "efaSupported": false},
        "placementGroupInfo": {"supportedStrategies": ["partition", "spread"]},
    })
}

fn list(_: &mut Region, params: &Params) -> Outcome {
    let mut names = params.list("InstanceType");
    if let Some(name) = names.iter().find(|name| !exists(name)) {
        return refuse("InvalidInstanceType", format!("The following supplied instance types do not exist: [{name}]"));
    }
    if names.is_empty() {
        names.extend(NAMES.iter().map(String::as_str));
    }
    let known = &[
        ("instance-type", "instanceType"),
        ("burstable-performance-supported", "burstablePerformanceSupported"),
        ("processor-info.supported-architecture", "processorInfo.supportedArchitectures"),
        ("vcpu-info.default-vcpus", "vCpuInfo.defaultVCpus"),
        ("memory-info.size-in-mib", "memoryInfo.sizeInMiB"),
    ];
    Ok(json!({"instanceTypeSet": filtered(params, known, names.into_iter().map(show))?}))
}

/// Every type is offered everywhere.
fn offerings(region: &mut Region, params: &Params) -> Outcome {
    let kind = params.get("LocationType").unwrap_or("region");
    let places = match kind {
        "region" => vec![region.name.clone()],
        "availability-zone" => zones(&region.name),
        "availability-zone-id" => zones(&region.name).iter().map(|zone| zone_id(zone)).collect(),
        _ => return Err(ApiError::not_modelled(format!("the location type {kind}"))),
    };
    let all = itertools::iproduct!(NAMES.iter(), &places)
        .map(|(name, place)| json!({"instanceType": name, "locationType": kind, "location": place}));
    let known = &[("instance-type", "instanceType"), ("location", "location")];
    Ok(json!({"instanceTypeOfferingSet": filtered(params, known, all)?}))
}
