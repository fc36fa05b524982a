//! Instances, as far as networking needs them: each has a primary interface and a root volume.

use super::describe::{describe_among, filtered};
use super::interface::{self, Draft, Interface};
use super::prelude::*;
use super::{address, catalog};

pub static INSTANCE: Kind = Kind {
    name: "instance",
    prefix: "i",
    tag_type: "instance",
    stem: "Instance",
    describe: "DescribeInstances",
    set: "instancesSet",
    id_field: "instanceId",
    id_param: "InstanceId",
    id_filter: "instance-id",
    not_found_code: "InvalidInstanceID.NotFound",
    noun: "instance ID",
    vpc_filter: Some("vpc-id"),
    uses: &["vpcId", "subnetId", "groupSet.groupId", "networkInterfaceSet.networkInterfaceId"],
    disturbs: &["route_table", "network_interface", "eip"],
    delete: Some(|it| ("TerminateInstances", json!({"InstanceId": [it.id()]}))),
    monthly_usd: 7.59,
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family { kinds: &[&INSTANCE], writes: WRITES, actions: ACTIONS };

#[rustfmt::skip]
static WRITES: &[Write] = &[
    write("RunInstances", Create(&INSTANCE, "instancesSet.instanceId"), &["NetworkInterface.NetworkInterfaceId"]),
    write("TerminateInstances", Delete, &["InstanceId"]),
    write("ModifyInstanceAttribute", Change, &["InstanceId"]),
];

const ACTIONS: Actions = &[
    ("RunInstances", run),
    ("TerminateInstances", terminate),
    ("DescribeInstances", list),
    ("DescribeInstanceAttribute", attribute),
    ("ModifyInstanceAttribute", modify),
    ("DescribeInstanceCreditSpecifications", credits),
    ("DescribeVolumes", volumes),
    ("GetInstanceUefiData", uefi_data),
];

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
enum State {
    Pending = 0,
    Running = 16,
    ShuttingDown = 32,
    Terminated = 48,
}

impl State {
    fn show(self) -> Value {
        json!({"code": self as u8, "name": self})
    }
}

#[derive(Clone, Debug)]
pub struct Instance {
    vpc: String,
    pub interface: String,
    zone: String,
    state: State,
    launched: String,
    is_protected: bool,
    /// What it was launched with; most of it is only shown back.
    request: Params,
}

impl Instance {
    pub fn primary<'a>(&self, region: &'a Region) -> Outcome<&'a Interface> {
        region.interfaces.get(&self.interface).or(refuse("IncorrectInstanceState", "The instance is terminated."))
    }
}

impl Record for Instance {
    const KIND: &'static Kind = &INSTANCE;

    fn parent(&self) -> Option<&str> {
        Some(&self.vpc)
    }
}

fn volume_of(instance: &str) -> String {
    instance.replacen("i-", "vol-", 1)
}

impl Described for Instance {
    const LISTS_EMPTY_TAGS: bool = false;
    const FILTERS: Filters = &[
        ("vpc-id", "vpcId"),
        ("subnet-id", "subnetId"),
        ("instance-state-name", "instanceState.name"),
        ("client-token", "clientToken"),
        ("image-id", "imageId"),
        ("key-name", "keyName"),
    ];

    fn table(region: &Region) -> &Table<Self> {
        &region.instances
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        let (primary, asked) = (self.primary(region).ok(), |name, usual| self.request.get(name).unwrap_or(usual));
        let interfaces = region.interfaces.inside(&self.vpc).filter(|(_, own)| own.instance() == Some(id));
        let interfaces = interfaces.map(|(interface_id, own)| {
            let mut shown = own.render(interface_id, region);
            // An instance describes its interfaces in fewer words.
            for (path, names) in [
                ("", &["availabilityZone", "requesterManaged"][..]),
                ("/attachment", &["instanceId", "instanceOwnerId"]),
                ("/association", &["allocationId", "associationId"]),
                ("/privateIpAddressesSet/0/association", &["allocationId", "associationId"]),
            ] {
                if let Some(Value::Object(fields)) = shown.pointer_mut(path) {
                    fields.retain(|name, _| !names.contains(&name.as_str()));
                }
            }
            shown
        });
        let root = json!({"volumeId": volume_of(id), "status": "attached", "deleteOnTermination": true});
        json!({
            "instanceId": id, "imageId": asked("ImageId", ""), "instanceState": self.state.show(),
            "instanceType": asked("InstanceType", "m1.small"), "keyName": self.request.get("KeyName"),
            "clientToken": asked("ClientToken", ""), "launchTime": self.launched, "architecture": "x86_64",
            "hypervisor": "xen", "virtualizationType": "hvm", "amiLaunchIndex": 0, "productCodes": [], "reason": "",
            "placement": {"availabilityZone": self.zone, "tenancy": "default", "groupName": ""},
            "monitoring": {"state": if asked("Monitoring.Enabled", "") == "true" { "enabled" } else { "disabled" }},
            "vpcId": primary.map(|own| &own.vpc), "subnetId": primary.map(|own| &own.subnet),
            "privateIpAddress": primary.map(|own| own.ip), "privateDnsName": primary.map(Interface::dns_name),
            "ipAddress": primary.and_then(|own| own.public_ip(region)), "dnsName": "",
            "sourceDestCheck": primary.map(|own| own.checks_source),
            "groupSet": interface::show_groups(region, primary.map_or(&[], |own| &own.groups)),
            "networkInterfaceSet": Value::from_iter(interfaces),
            "rootDeviceType": "ebs", "rootDeviceName": "/dev/xvda", "ebsOptimized": asked("EbsOptimized", "false"),
            "blockDeviceMapping": Value::from_iter(primary.map(|_| json!({"deviceName": "/dev/xvda", "ebs": root}))),
            "metadataOptions": {
                "state": "applied", "httpTokens": asked("MetadataOptions.HttpTokens", "required"),
                "httpEndpoint": asked("MetadataOptions.HttpEndpoint", "enabled"),
                "httpPutResponseHopLimit": asked("MetadataOptions.HttpPutResponseHopLimit", "2"),
                "httpProtocolIpv6": "disabled", "instanceMetadataTags": "disabled",
            },
        })
    }
}

fn reservation(instance: Value) -> Value {
    let id = instance["instanceId"].as_str().unwrap_or_default().replacen("i-", "r-", 1);
    json!({"reservationId": id, "ownerId": ACCOUNT, "groupSet": [], "instancesSet": [instance]})
}

fn run(region: &mut Region, params: &Params) -> Outcome {
    params.without(&["LaunchTemplate", "IamInstanceProfile", "InstanceMarketOptions", "BlockDeviceMapping"])?;
    let nic = params.groups("NetworkInterface").pop().unwrap_or_default();
    nic.without(&["NetworkInterfaceId"])?;
    if params.number("MinCount")?.unwrap_or(1) != 1 {
        return Err(ApiError::not_modelled("launching several instances in one call"));
    }
    catalog::check_image(params.required("ImageId")?)?;
    if let Ok(name) = params.required("KeyName") {
        super::key_pair::by_name(region, name)?;
    }
    let subnet_id = nic.required("SubnetId").or(params.required("SubnetId"));
    let subnet_id = subnet_id.or(refuse("VPCIdNotSpecified", "No default VPC for this user"))?;
    let groups = [params, &nic].iter().flat_map(|from| from.owned_list("SecurityGroupId")).collect();
    let draft =
        Draft::new(region, subnet_id, Some(groups), nic.get("PrivateIpAddress").or(params.get("PrivateIpAddress")))?;
    let subnet = region.subnets[subnet_id].clone();

    let id = region.new_tagged(Instance::KIND, params);
    let interface = draft.make(region, "", params);
    interface::plug(region, &interface, &id, 0);
    if nic.flag("AssociatePublicIpAddress").unwrap_or(subnet.maps_public_ip()) {
        let ip = address::new_public_ip(region);
        region.interfaces.update(&interface, |own| own.launch_ip = Some(ip));
    }
    let (launched, is_protected) = (region.date(), params.flag("DisableApiTermination") == Some(true));
    let (vpc, zone, request) = (subnet.vpc, subnet.zone, params.clone());
    region
        .instances
        .insert(&id, Instance { vpc, interface, zone, state: State::Pending, launched, is_protected, request });
    region.after(Timing::InstanceStart, &id, |region, id| {
        region
            .instances
            .update(id, |own| own.state = if own.state == State::Pending { State::Running } else { own.state });
    });
    Ok(reservation(region.show::<Instance>(&id)))
}

fn terminate(region: &mut Region, params: &Params) -> Outcome {
    let ids = params.list("InstanceId");
    for id in &ids {
        if region.instances.get(id)?.is_protected {
            let message = format!(
                "The instance '{id}' may not be terminated. Modify its 'disableApiTermination' instance attribute and try again."
            );
            return refuse("OperationNotPermitted", message);
        }
    }
    let mut changes = Vec::new();
    for id in ids {
        let before = region.instances[id].state;
        if matches!(before, State::Pending | State::Running) {
            region.instances.update(id, |own| own.state = State::ShuttingDown);
            region.after(Timing::InstanceTerminate, id, finish_terminating);
        }
        changes.push(json!({"instanceId": id, "previousState": before.show(), "currentState": region.instances[id].state.show()}));
    }
    Ok(json!({"instancesSet": changes}))
}

fn finish_terminating(region: &mut Region, id: &str) {
    let instance = region.instances[id].clone();
    interface::remove(region, &instance.interface);
    region
        .interfaces
        .update_inside(&instance.vpc, |own| drop(own.attachment.take_if(|attachment| attachment.to == id)));
    region.instances.update(id, |own| own.state = State::Terminated);
    region.bury(id, |region, id| drop(region.remove(|region| &mut region.instances, id)));
}

fn list(region: &mut Region, params: &Params) -> Outcome {
    let listed = describe_among::<Instance>(region, params, params.owned_list("InstanceId"), None)?;
    let reservations: Value =
        listed["instancesSet"].as_array().into_iter().flatten().cloned().map(reservation).collect();
    Ok(json!({"reservationSet": reservations, "nextToken": listed["nextToken"]}))
}

fn attribute(region: &mut Region, params: &Params) -> Outcome {
    let (id, name) = (params.required("InstanceId")?, params.required("Attribute")?);
    let instance = region.instances.get(id)?;
    let value = match name {
        "disableApiTermination" => json!(instance.is_protected),
        "disableApiStop" => json!(instance.request.flag("DisableApiStop").unwrap_or(false)),
        "instanceInitiatedShutdownBehavior" => {
            json!(instance.request.get("InstanceInitiatedShutdownBehavior").unwrap_or("stop"))
        }
        "userData" => json!(instance.request.get("UserData")),
        "sourceDestCheck" => json!(instance.primary(region)?.checks_source),
        _ => return Err(ApiError::not_modelled(format!("the instance attribute {name}"))),
    };
    Ok(json!({"instanceId": id, name: {"value": value}}))
}

fn modify(region: &mut Region, params: &Params) -> Outcome {
    params.without(&["InstanceType", "UserData", "BlockDeviceMapping", "Attribute"])?;
    let id = params.required("InstanceId")?;
    let instance = region.instances.get(id)?;
    instance.primary(region)?;
    interface::change(region, &instance.interface.clone(), params, params.owned_list("GroupId"))?;
    region.instances.update(id, |own| {
        own.is_protected = params.flag("DisableApiTermination.Value").unwrap_or(own.is_protected);
        for name in ["DisableApiStop", "InstanceInitiatedShutdownBehavior"] {
            params.get(&format!("{name}.Value")).inspect(|value| own.request.set(name, *value));
        }
    });
    done()
}

/// No instance has any.
fn uefi_data(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("InstanceId")?;
    region.instances.get(id).map(|_| json!({"instanceId": id}))
}

fn credits(region: &mut Region, params: &Params) -> Outcome {
    let show = |id| {
        let credits = region.instances.get(id)?.request.get("CreditSpecification.CpuCredits").unwrap_or("standard");
        Ok(json!({"instanceId": id, "cpuCredits": credits}))
    };
    Ok(
        json!({"instanceCreditSpecificationSet": params.list("InstanceId").into_iter().map(show).collect::<Outcome<Value>>()?}),
    )
}

fn volumes(region: &mut Region, params: &Params) -> Outcome {
    let wanted = params.owned_list("VolumeId");
    let with_volume = region.instances.iter().filter(|(_, own)| own.state != State::Terminated);
    let volumes = with_volume.filter(|(id, _)| wanted.is_empty() || wanted.contains(&volume_of(id))).map(|(id, own)| {
        json!({
            "volumeId": volume_of(id), "size": 8, "volumeType": "gp3", "iops": 3000, "throughput": 125, "encrypted": false,
            "status": "in-use", "availabilityZone": own.zone, "createTime": own.launched,
            "attachmentSet": [{
                "volumeId": volume_of(id), "instanceId": id, "device": "/dev/xvda", "status": "attached",
                "deleteOnTermination": true,
            }],
        })
    });
    let known = &[("volume-id", "volumeId"), ("attachment.instance-id", "attachmentSet.instanceId")];
    Ok(json!({"volumeSet": filtered(params, known, volumes)?}))
}
