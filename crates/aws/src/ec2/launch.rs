//! What a launch makes beside its instance. Most of it goes with the instance, and needs no tag of its own.

use anyhow::Result;
use chaos_core::cloud::{ApiError, Call, Params, Resource};
use serde_json::Value;

use super::xml;
use crate::Aws;

#[derive(Default)]
pub struct Leftovers {
    /// A volume stays when the instance goes, so the volumes must be tagged.
    pub has_volume: bool,
    /// Something stays, or is changed, that the run cannot account for.
    pub is_untracked: bool,
}

impl Aws {
    /// Reads the launch template too, since it may ask for whatever the call can.
    pub(crate) async fn leftovers(&self, call: &Call) -> Result<Leftovers> {
        let params = &call.params;
        let keeps_volume = params.all("BlockDeviceMapping.Ebs.DeleteOnTermination").any(|value| value == "false");
        if call.action != "RunInstances" {
            return Ok(Leftovers { has_volume: false, is_untracked: keeps_volume });
        }
        let stays =
            |own: &Params| own.flag("DeleteOnTermination") == Some(false) && own.get("NetworkInterfaceId").is_none();
        let mut found =
            Leftovers { has_volume: keeps_volume, is_untracked: params.groups("NetworkInterface").iter().any(stays) };
        let mut template = params.under("LaunchTemplate");
        if template.is_empty() {
            return Ok(found);
        }
        let version = template.remove("Version").unwrap_or("$Default".into());
        template.set("LaunchTemplateVersion.1", version);
        let versions = match self.ec2(&call.region, "DescribeLaunchTemplateVersions", &template).await {
            Err(error) if error.is::<ApiError>() => Value::Null,
            reply => reply?,
        };
        let Some(data) = xml::items(&versions, "launchTemplateVersionSet.launchTemplateData").pop() else {
            return Ok(Leftovers { is_untracked: true, ..found });
        };
        let says_no = |path| xml::texts(data, path).contains(&"false".into());
        found.has_volume |= says_no("blockDeviceMappingSet.ebs.deleteOnTermination");
        found.is_untracked |= says_no("networkInterfaceSet.deleteOnTermination")
            || xml::text(data, "networkInterfaceSet.networkInterfaceId").is_some();
        Ok(found)
    }
}

/// The volumes that an instance was not launched with.
pub(crate) fn attached_later(instance: &Resource) -> Vec<String> {
    let mappings = xml::items(&instance.detail, "blockDeviceMapping");
    let root = mappings.iter().find(|own| own["deviceName"] == instance.detail["rootDeviceName"]);
    let came_with_root = |own: &Value| {
        root.is_some_and(|root| {
            let is_twin =
                own["ebs"]["attachTime"] == root["ebs"]["attachTime"] && own["ebs"]["deleteOnTermination"] == "true";
            own == *root || is_twin
        })
    };
    mappings.iter().filter(|own| !came_with_root(own)).filter_map(|own| xml::text(own, "ebs.volumeId")).collect()
}
