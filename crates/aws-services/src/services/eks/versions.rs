//! The versions of Kubernetes and of add-ons on offer. AWS's calendar of support is not followed.

use super::*;

pub const DEFAULT: &str = "1.35";
const OLDEST: u32 = 10;
const OLDEST_LISTED: u32 = 30;
const NEWEST: u32 = 36;
const STANDARD_SUPPORT: u32 = 34;

pub struct Addon {
    pub name: &'static str,
    /// Empty for one that follows the version of Kubernetes.
    release: &'static str,
    /// Whether it is a deployment, which is unhealthy until a node can run it.
    pub needs_nodes: bool,
}

const fn daemon(name: &'static str, release: &'static str) -> Addon {
    Addon { name, release, needs_nodes: false }
}

const fn deployment(name: &'static str, release: &'static str) -> Addon {
    Addon { name, release, needs_nodes: true }
}

static ADDONS: &[Addon] = &[
    daemon("aws-guardduty-agent", "1.10.0"),
    daemon("aws-mountpoint-s3-csi-driver", "1.15.0"),
    daemon("aws-network-flow-monitoring-agent", "1.0.2"),
    daemon("aws-secrets-store-csi-driver-provider", "2.1.1"),
    daemon("eks-node-monitoring-agent", "1.4.0"),
    daemon("eks-pod-identity-agent", "1.3.8"),
    daemon("fluent-bit", "4.0.2"),
    daemon("kube-proxy", ""),
    daemon("prometheus-node-exporter", "1.9.1"),
    daemon("vpc-cni", "1.20.1"),
    deployment("adot", "0.117.0"),
    deployment("amazon-cloudwatch-observability", "4.3.1"),
    deployment("aws-ebs-csi-driver", "1.48.0"),
    deployment("aws-efs-csi-driver", "2.1.11"),
    deployment("aws-fsx-csi-driver", "1.5.0"),
    deployment("cert-manager", "1.18.2"),
    deployment("coredns", "1.12.3"),
    deployment("external-dns", "0.18.0"),
    deployment("kube-state-metrics", "2.16.0"),
    deployment("metrics-server", "0.8.0"),
    deployment("snapshot-controller", "8.3.0"),
];

/// 33 for `1.33`.
pub fn minor(version: &str) -> Outcome<u32> {
    let minor = version.strip_prefix("1.").and_then(|minor| minor.parse().ok());
    minor
        .filter(|minor| (OLDEST..=NEWEST).contains(minor))
        .map_or_else(|| invalid(format!("unsupported Kubernetes version {version}")), Ok)
}

/// AWS and its marketplace have many more, so one that is not here is not said to be missing.
pub fn addon(name: &str) -> Outcome<&'static Addon> {
    ADDONS.iter().find(|own| own.name == name).map_or_else(|| not_modelled(format!("the add-on {name}")), Ok)
}

impl Addon {
    /// The first build is the default, and the second the newest.
    pub fn version(&self, kubernetes: &str, build: u8) -> String {
        match self.release {
            "" => format!("v{kubernetes}.0-eksbuild.{build}"),
            release => format!("v{release}-eksbuild.{build}"),
        }
    }
}

pub fn of_addons(_: &mut Scene, input: &Value) -> Outcome {
    let kubernetes = input["kubernetesVersion"].as_str().unwrap_or(DEFAULT);
    let show = |addon: &Addon| {
        let versions = [2, 1].map(|build| {
            let fit = json!({"clusterVersion": kubernetes, "platformVersions": ["*"], "defaultVersion": build == 1});
            json!({"addonVersion": addon.version(kubernetes, build), "architecture": ["amd64", "arm64"], "compatibilities": [fit]})
        });
        json!({"addonName": addon.name, "addonVersions": versions, "publisher": "eks", "owner": "aws"})
    };
    let asked = match input["addonName"].as_str() {
        Some(name) => std::slice::from_ref(addon(name)?),
        None => ADDONS,
    };
    Ok(json!({"addons": asked.iter().filter(|_| minor(kubernetes).is_ok()).map(show).collect_vec()}))
}

pub fn of_clusters(_: &mut Scene, input: &Value) -> Outcome {
    let show = |minor: u32| {
        let (version, status) =
            (format!("1.{minor}"), if minor < STANDARD_SUPPORT { "EXTENDED_SUPPORT" } else { "STANDARD_SUPPORT" });
        json!({
            "clusterVersion": version, "clusterType": "eks", "defaultPlatformVersion": "eks.1", "defaultVersion": version == DEFAULT,
            "versionStatus": status, "status": status.to_lowercase().replace('_', "-"), "kubernetesPatchVersion": format!("{version}.0"),
        })
    };
    let asked = path::values(input, "clusterVersions");
    let passes = |own: &Value| {
        ["status", "versionStatus"].iter().all(|at| input[at].is_null() || input[at] == own[at])
            && (asked.is_empty() || asked.contains(&&own["clusterVersion"]))
            && (input["defaultOnly"] != true || own["defaultVersion"] == true)
    };
    Ok(json!({"clusterVersions": (OLDEST_LISTED..=NEWEST).rev().map(show).filter(passes).collect_vec()}))
}
