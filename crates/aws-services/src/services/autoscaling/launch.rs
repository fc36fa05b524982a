//! What a group launches from: a launch configuration, a launch template, or a policy that mixes instance types.

use super::*;

const CONFIGURATION: &str = "LaunchConfigurationName";
const MIXED: &str = "MixedInstancesPolicy";
const MIXED_TEMPLATE: &str = "MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification";
const OVERRIDES: &str = "MixedInstancesPolicy.LaunchTemplate.Overrides";
pub const SOURCES: [&str; 3] = [CONFIGURATION, "LaunchTemplate", MIXED];

pub fn is_profile(scene: &Scene, reference: &str) -> bool {
    crate::services::kind_named("iam_instance_profile").is_some_and(|kind| scene.referred(kind, reference).is_some())
}

/// A launch template's version, in EC2's wire names.
pub fn template_version(scene: &mut Scene, id: &Value, name: &Value, version: &Value) -> Outcome {
    let mut input = json!({"LaunchTemplateVersion": [version.as_str().unwrap_or("$Default")]});
    match id.as_str() {
        Some(id) => input["LaunchTemplateId"] = id.into(),
        None => input["LaunchTemplateName"] = name.clone(),
    }
    Ok(scene.call("ec2:DescribeLaunchTemplateVersions", &input)?["launchTemplateVersionSet"][0].take())
}

/// Checks the one source that the call gives, and drops the group's others.
pub fn settle(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    let Ok(source) = SOURCES.into_iter().filter(|member| !input[member].is_null()).exactly_one() else {
        return invalid(
            "Valid requests must contain either LaunchTemplate, LaunchConfigurationName, InstanceId or MixedInstancesPolicy parameter.",
        );
    };
    SOURCES.iter().filter(|other| **other != source).for_each(|other| group.fields[other] = Value::Null);
    match source {
        CONFIGURATION => scene.named(&launch_configuration::KIND, input).map(drop),
        MIXED => settle_mixed(scene, &mut group.fields),
        _ => settle_template(scene, &mut group.fields[source]),
    }
}

fn settle_mixed(scene: &mut Scene, fields: &mut Value) -> Outcome<()> {
    settle_template(scene, path::place(fields, MIXED_TEMPLATE))?;
    let overrides = path::place(fields, OVERRIDES).as_array_mut().into_iter().flatten();
    for template in overrides.filter_map(|own| own.get_mut("LaunchTemplateSpecification")) {
        settle_template(scene, template)?;
    }
    let distribution = &mut fields[MIXED]["InstancesDistribution"];
    let has_pools = distribution["SpotAllocationStrategy"].as_str().is_none_or(|own| own == "lowest-price");
    let usual = json!({
        "OnDemandAllocationStrategy": "prioritized", "OnDemandBaseCapacity": 0, "OnDemandPercentageAboveBaseCapacity": 100,
        "SpotAllocationStrategy": "lowest-price", "SpotInstancePools": has_pools.then_some(2),
    });
    *distribution = path::merged(usual, distribution);
    Ok(())
}

/// AWS tries the template out, and shows both its id and its name.
fn settle_template(scene: &mut Scene, named: &mut Value) -> Outcome<()> {
    let unfit = |why: &str| invalid(format!("You must use a valid fully-formed launch template. {why}"));
    let version =
        match template_version(scene, &named["LaunchTemplateId"], &named["LaunchTemplateName"], &named["Version"]) {
            Ok(version) => version,
            Err(error) => return unfit(&error.message),
        };
    let Some(image) = path::text(&version, "launchTemplateData.imageId") else {
        return unfit("The request must contain the parameter ImageId");
    };
    if !image.starts_with("resolve:ssm:")
        && let Err(error) = scene.call("ec2:DescribeImages", &json!({"ImageId": [image]}))
    {
        return unfit(&error.message);
    }
    for (member, what) in [("name", "name"), ("arn", "ARN")] {
        let profile = path::text(&version["launchTemplateData"]["iamInstanceProfile"], member);
        if let Some(profile) = profile.filter(|own| !is_profile(scene, own)) {
            return unfit(&format!(
                "Value ({profile}) for parameter iamInstanceProfile.{member} is invalid. Invalid IAM Instance Profile {what}"
            ));
        }
    }
    named["LaunchTemplateId"] = version["launchTemplateId"].clone();
    named["LaunchTemplateName"] = version["launchTemplateName"].clone();
    Ok(())
}

/// How much of the capacity an instance, or an override, stands for.
pub fn weight(own: &Value) -> i64 {
    own["WeightedCapacity"].as_str().and_then(|text| text.parse().ok()).unwrap_or(1).max(1)
}

/// Launches one instance in one of the group's `Places`. Returns it as the group shows it.
pub fn run(scene: &mut Scene, group: &Record, place: &Value) -> Outcome {
    let (mut request, mut shown) = match scene.find(&launch_configuration::KIND, group.text(CONFIGURATION)) {
        Some(own) => (from_configuration(&own.fields, place), json!({CONFIGURATION: own.id})),
        None => from_template(scene, group, place)?,
    };
    request["Placement"] = json!({"AvailabilityZone": place["zone"], "GroupName": group.fields["PlacementGroup"]});
    let reply = scene.call("ec2:RunInstances", &request)?;
    shown["InstanceId"] = reply["instancesSet"][0]["instanceId"].clone();
    shown["InstanceType"] = reply["instancesSet"][0]["instanceType"].clone();
    shown["AvailabilityZone"] = place["zone"].clone();
    Ok(shown)
}

fn from_configuration(own: &Value, place: &Value) -> Value {
    let (ids, names): (Vec<_>, Vec<_>) =
        path::texts(own, "SecurityGroups").into_iter().partition(|group| group.starts_with("sg-"));
    let profile = own["IamInstanceProfile"].as_str();
    let naming = if profile.is_some_and(|own| own.starts_with("arn:")) { "Arn" } else { "Name" };
    json!({
        "ImageId": own["ImageId"], "InstanceType": own["InstanceType"], "KeyName": path::text(own, "KeyName"),
        "IamInstanceProfile": {naming: profile}, "BlockDeviceMapping": own["BlockDeviceMappings"],
        "SubnetId": place["subnet"], "SecurityGroupId": ids, "SecurityGroup": names,
        "NetworkInterface": [{"DeviceIndex": 0, "AssociatePublicIpAddress": own["AssociatePublicIpAddress"]}],
    })
}

/// Of several instance types it takes the lightest, which can meet the capacity most closely.
fn from_template(scene: &mut Scene, group: &Record, place: &Value) -> Outcome<(Value, Value)> {
    let choice =
        path::items(&group.fields, OVERRIDES).into_iter().min_by_key(|own| weight(own)).unwrap_or(&Value::Null);
    let templates = [&choice["LaunchTemplateSpecification"], path::at(&group.fields, MIXED_TEMPLATE)];
    let named = templates.into_iter().find(|own| !own.is_null()).unwrap_or(&group.fields["LaunchTemplate"]);
    let version = template_version(scene, &named["LaunchTemplateId"], &Value::Null, &named["Version"])?;
    let mut template =
        json!({"LaunchTemplateId": version["launchTemplateId"], "Version": version["versionNumber"].to_string()});
    let mut request =
        json!({"LaunchTemplate": template, "InstanceType": choice["InstanceType"], "SubnetId": place["subnet"]});
    if let Some(name) =
        version["launchTemplateData"]["imageId"].as_str().and_then(|own| own.strip_prefix("resolve:ssm:"))
    {
        request["ImageId"] = scene.call("ssm:GetParameter", &json!({"Name": name}))?["Parameter"]["Value"].take();
    }
    template["LaunchTemplateName"] = version["launchTemplateName"].clone();
    Ok((request, json!({"LaunchTemplate": template, "WeightedCapacity": choice["WeightedCapacity"]})))
}
