//! What can be read and changed of an instance after its launch. A change is kept as if the launch had asked for it.

use super::describe::filtered;
use super::instance::{Instance, State};
use super::prelude::*;
use super::volume::{self, Volume};
use super::{instance_type, interface, launch_template};

pub static FAMILY: Family = Family {
    kinds: &[],
    writes: &[
        write("ModifyInstanceAttribute", Change, &["InstanceId"]),
        write("ModifyInstanceMetadataOptions", Change, &["InstanceId"]),
        write("ModifyInstanceCreditSpecification", Change, &["InstanceCreditSpecification.InstanceId"]),
        write("MonitorInstances", Change, &["InstanceId"]),
        write("UnmonitorInstances", Change, &["InstanceId"]),
        write("AssociateIamInstanceProfile", Change, &["InstanceId"]),
        write("ReplaceIamInstanceProfileAssociation", Change, &["AssociationId"]),
        write("DisassociateIamInstanceProfile", Change, &["AssociationId"]),
    ],
    actions: &[
        ("DescribeInstanceAttribute", attribute),
        ("ModifyInstanceAttribute", modify),
        ("ModifyInstanceMetadataOptions", modify_metadata),
        ("DescribeInstanceCreditSpecifications", credits),
        ("ModifyInstanceCreditSpecification", modify_credits),
        ("MonitorInstances", |region, params| monitor(region, params, true)),
        ("UnmonitorInstances", |region, params| monitor(region, params, false)),
        ("GetInstanceUefiData", uefi_data),
        ("DescribeIamInstanceProfileAssociations", list_profiles),
        ("AssociateIamInstanceProfile", associate_profile),
        ("ReplaceIamInstanceProfileAssociation", replace_profile),
        ("DisassociateIamInstanceProfile", disassociate_profile),
    ],
};

/// Parameters, with their fields and defaults.
const METADATA: [(&str, &str, &str); 5] = [
    ("HttpTokens", "httpTokens", "required"),
    ("HttpEndpoint", "httpEndpoint", "enabled"),
    ("HttpPutResponseHopLimit", "httpPutResponseHopLimit", "2"),
    ("HttpProtocolIpv6", "httpProtocolIpv6", "disabled"),
    ("InstanceMetadataTags", "instanceMetadataTags", "disabled"),
];
const PROFILE: [&str; 2] = ["IamInstanceProfile.Arn", "IamInstanceProfile.Name"];

impl Instance {
    pub(super) fn show_metadata(&self) -> Value {
        let asked = self.request.under("MetadataOptions");
        let fields = METADATA.map(|(name, field, usual)| (field, asked.required(name).unwrap_or(usual)));
        fields.into_iter().chain([("state", "applied")]).collect()
    }

    pub(super) fn show_monitoring(&self) -> Value {
        json!({"state": if self.request.flag("Monitoring.Enabled") == Some(true) { "enabled" } else { "disabled" }})
    }

    pub(super) fn show_profile(&self, region: &Region) -> Option<Value> {
        let [arn, name] = PROFILE.map(|name| self.request.required(name).ok());
        let by_name = name.map(|name| {
            format!("arn:{}:iam::{account}:instance-profile/{name}", region.partition(), account = region.account())
        });
        let arn = arn.map(String::from).or(by_name).filter(|_| self.state != State::Terminated)?;
        Some(json!({"arn": arn}))
    }
}

fn alive<'a>(region: &'a mut Region, id: &str) -> Outcome<&'a mut Instance> {
    region.instances.get(id)?.primary(region)?;
    region.instances.get_mut(id)
}

fn attribute(region: &mut Region, params: &Params) -> Outcome {
    let (id, name) = (params.required("InstanceId")?, params.required("Attribute")?);
    let instance = region.instances.get(id)?;
    let asked = &instance.request;
    let value = match name {
        "disableApiTermination" => json!(asked.flag("DisableApiTermination").unwrap_or(false)),
        "disableApiStop" => json!(asked.flag("DisableApiStop").unwrap_or(false)),
        "instanceInitiatedShutdownBehavior" => json!(asked.get("InstanceInitiatedShutdownBehavior").unwrap_or("stop")),
        "instanceType" => json!(instance.type_name()),
        "userData" => json!(asked.get("UserData")),
        "sourceDestCheck" => json!(instance.primary(region)?.checks_source),
        _ => return Err(ApiError::not_modelled(format!("the instance attribute {name}"))),
    };
    Ok(json!({"instanceId": id, name: {"value": value}}))
}

fn modify(region: &mut Region, params: &Params) -> Outcome {
    const WHILE_STOPPED: [&str; 3] = ["InstanceType", "UserData", "EbsOptimized"];
    const AT_ANY_TIME: [&str; 3] = ["DisableApiTermination", "DisableApiStop", "InstanceInitiatedShutdownBehavior"];
    params.without(&["Attribute"])?;
    let (id, given) = (params.required("InstanceId")?, |name: &str| params.get(&format!("{name}.Value")));
    let instance = alive(region, id)?;
    if instance.state != State::Stopped && WHILE_STOPPED.into_iter().any(|name| given(name).is_some()) {
        return refuse("IncorrectInstanceState", format!("The instance '{id}' is not in the 'stopped' state."));
    }
    let own = instance_type::architecture(instance.type_name());
    let fits = |name: &&str| instance_type::exists(name) && instance_type::architecture(name) == own;
    if let Some(name) = given("InstanceType").filter(|name| !fits(name)) {
        return invalid(format!("'{name}' is not a valid instance type for instance '{id}' of architecture '{own}'."));
    }
    launch_template::check_user_data(given("UserData"))?;
    let (primary, mut fates) = (instance.interface.clone(), Vec::new());
    for mapping in params.groups("BlockDeviceMapping") {
        let device = mapping.required("DeviceName")?;
        let Some((volume, _)) = volume::of_instance(region, id).into_iter().find(|(_, own)| own.device == device)
        else {
            return refuse("InvalidInstanceAttributeValue", format!("No device is currently mapped at {device}"));
        };
        fates.extend(mapping.flag("Ebs.DeleteOnTermination").map(|goes| (volume.to_owned(), goes)));
    }
    interface::change(region, &primary, params, params.owned_list("GroupId"))?;
    for (volume, goes) in fates {
        let attachments = &mut region.table_mut::<Volume>().get_mut(&volume)?.attachments;
        attachments.iter_mut().filter(|own| own.instance == id).for_each(|own| own.goes_with_instance = goes);
    }
    let request = &mut region.instances.get_mut(id)?.request;
    for name in WHILE_STOPPED.into_iter().chain(AT_ANY_TIME) {
        given(name).inspect(|value| request.set(name, *value));
    }
    done()
}

fn modify_metadata(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("InstanceId")?;
    let instance = alive(region, id)?;
    for (name, ..) in METADATA {
        params.get(name).inspect(|value| instance.request.set(format!("MetadataOptions.{name}"), *value));
    }
    Ok(json!({"instanceId": id, "instanceMetadataOptions": instance.show_metadata()}))
}

fn monitor(region: &mut Region, params: &Params, is_on: bool) -> Outcome {
    let ids = params.list("InstanceId");
    ids.iter().try_for_each(|id| alive(region, id).map(drop))?;
    ids.iter()
        .for_each(|id| region.instances.update(id, |own| own.request.set("Monitoring.Enabled", is_on.to_string())));
    let shown = ids.iter().map(|id| json!({"instanceId": id, "monitoring": region.instances[id].show_monitoring()}));
    Ok(json!({"instancesSet": Value::from_iter(shown)}))
}

/// No instance has any.
fn uefi_data(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("InstanceId")?;
    region.instances.get(id).map(|_| json!({"instanceId": id}))
}

fn credits(region: &mut Region, params: &Params) -> Outcome {
    let show = |id| {
        let instance = region.instances.get(id)?;
        let is_unlimited =
            instance_type::is_burstable(instance.type_name()) && !instance.type_name().starts_with("t2.");
        let usual = if is_unlimited { "unlimited" } else { "standard" };
        Ok(
            json!({"instanceId": id, "cpuCredits": instance.request.get("CreditSpecification.CpuCredits").unwrap_or(usual)}),
        )
    };
    let shown: Value = params.list("InstanceId").into_iter().map(show).collect::<Outcome<_>>()?;
    Ok(json!({"instanceCreditSpecificationSet": shown}))
}

fn modify_credits(region: &mut Region, params: &Params) -> Outcome {
    let (mut changed, mut failed) = (Vec::new(), Vec::new());
    for asked in params.groups("InstanceCreditSpecification") {
        let id = asked.get("InstanceId").unwrap_or_default();
        let outcome = alive(region, id).and_then(|instance| {
            if !instance_type::is_burstable(instance.type_name()) {
                return refuse("InstanceCreditSpecification.NotSupported", "The instance type has no CPU credits.");
            }
            asked.required("CpuCredits").map(|credits| instance.request.set("CreditSpecification.CpuCredits", credits))
        });
        match outcome {
            Ok(()) => changed.push(json!({"instanceId": id})),
            Err(error) => {
                failed.push(json!({"instanceId": id, "error": {"code": error.code, "message": error.message}}))
            }
        }
    }
    Ok(
        json!({"successfulInstanceCreditSpecificationSet": changed, "unsuccessfulInstanceCreditSpecificationSet": failed}),
    )
}

fn show_association(region: &Region, id: &str) -> Option<Value> {
    Some(json!({
        "associationId": id.replacen("i-", "iip-assoc-", 1), "instanceId": id, "state": "associated",
        "iamInstanceProfile": region.instances.find(id)?.show_profile(region)?,
    }))
}

fn instance_of(region: &Region, association: &str) -> Outcome<String> {
    let id = association.strip_prefix("iip-assoc-").map(|digits| format!("i-{digits}"));
    let message = format!("An invalid association-id of '{association}' was given");
    id.filter(|id| show_association(region, id).is_some())
        .map_or_else(|| refuse("InvalidAssociationID.NotFound", message), Ok)
}

fn list_profiles(region: &mut Region, params: &Params) -> Outcome {
    let asked =
        params.list("AssociationId").into_iter().map(|id| instance_of(region, id)).collect::<Outcome<Vec<_>>>()?;
    let wanted = region.instances.iter().filter(|(id, _)| asked.is_empty() || asked.contains(id));
    let shown = wanted.filter_map(|(id, _)| show_association(region, id));
    let known = &[("instance-id", "instanceId"), ("state", "state")];
    Ok(json!({"iamInstanceProfileAssociationSet": filtered(params, known, shown)?}))
}

fn set_profile(region: &mut Region, id: &str, params: &Params) -> Outcome {
    params.required(PROFILE[1]).or(params.required(PROFILE[0]))?;
    let instance = alive(region, id)?;
    PROFILE.into_iter().for_each(|name| instance.request.set(name, params.get(name).unwrap_or_default()));
    Ok(json!({"iamInstanceProfileAssociation": show_association(region, id)}))
}

fn associate_profile(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("InstanceId")?;
    if show_association(region, id).is_some() {
        return refuse("IncorrectState", format!("There is an existing association for instance {id}"));
    }
    set_profile(region, id, params)
}

fn replace_profile(region: &mut Region, params: &Params) -> Outcome {
    let id = instance_of(region, params.required("AssociationId")?)?;
    set_profile(region, &id, params)
}

fn disassociate_profile(region: &mut Region, params: &Params) -> Outcome {
    let id = instance_of(region, params.required("AssociationId")?)?;
    let shown = show_association(region, &id).map(|own| crate::path::merged(own, &json!({"state": "disassociating"})));
    region.instances.update(&id, |own| PROFILE.into_iter().for_each(|name| drop(own.request.remove(name))));
    Ok(json!({"iamInstanceProfileAssociation": shown}))
}
