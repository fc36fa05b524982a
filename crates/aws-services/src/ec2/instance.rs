//! Instances, from their start to their end. They run nothing.

use super::describe::describe_among;
use super::interface::{self, Interface};
use super::placement_group::Placement;
use super::prelude::*;
use super::stock::Image;
use super::{address, instance_type, volume};

/// There are no reservations here, so the one that is named is not checked.
const RESERVATION: &str = "CapacityReservationSpecification.CapacityReservationTarget.CapacityReservationId";
const PREFERENCE: &str = "CapacityReservationSpecification.CapacityReservationPreference";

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
    uses: &[
        "vpcId",
        "subnetId",
        "groupSet.groupId",
        "networkInterfaceSet.networkInterfaceId",
        "blockDeviceMapping.ebs.volumeId",
        "placement.groupId",
    ],
    disturbs: &["route_table", "network_interface", "eip", "ebs_volume"],
    delete: Some(|it| ("TerminateInstances", json!({"InstanceId": [it.id()]}))),
    monthly_usd: 7.59,
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family { kinds: &[&INSTANCE], writes: WRITES, actions: ACTIONS };

#[rustfmt::skip]
static WRITES: &[Write] = &[
    write("StopInstances", Change, &["InstanceId"]),
    write("StartInstances", Change, &["InstanceId"]),
    write("TerminateInstances", Delete, &["InstanceId"]),
];

const ACTIONS: Actions = &[
    ("StopInstances", stop),
    ("StartInstances", start),
    ("TerminateInstances", terminate),
    ("DescribeInstances", list),
];

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum State {
    Pending = 0,
    Running = 16,
    ShuttingDown = 32,
    Terminated = 48,
    Stopping = 64,
    Stopped = 80,
}

impl State {
    fn show(self) -> Value {
        json!({"code": self as u8, "name": self})
    }
}

#[derive(Clone)]
pub struct Instance {
    pub(super) vpc: String,
    /// Its primary one, until it is terminated.
    pub interface: String,
    /// Those that are or were attached to it.
    pub(super) volumes: Vec<String>,
    pub(super) zone: String,
    pub(super) image: &'static Image,
    pub(super) placement: Option<Placement>,
    pub(super) wants_public_ip: bool,
    pub(super) state: State,
    pub(super) launched: String,
    /// What it was launched with; most of it is only shown back.
    pub(super) request: Params,
}

impl Instance {
    pub(super) fn type_name(&self) -> &str {
        self.request.get("InstanceType").unwrap_or("m1.small")
    }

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

impl Described for Instance {
    const LISTS_EMPTY_TAGS: bool = false;
    const FILTERS: Filters = &[
        ("vpc-id", "vpcId"),
        ("subnet-id", "subnetId"),
        ("instance-state-name", "instanceState.name"),
        ("client-token", "clientToken"),
        ("image-id", "imageId"),
        ("key-name", "keyName"),
        ("instance-type", "instanceType"),
        ("availability-zone", "placement.availabilityZone"),
        ("private-ip-address", "privateIpAddress"),
        ("instance.group-id", "groupSet.groupId"),
        ("placement-group-name", "placement.groupName"),
        ("iam-instance-profile.arn", "iamInstanceProfile.arn"),
        ("block-device-mapping.volume-id", "blockDeviceMapping.ebs.volumeId"),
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
        let volumes = volume::of_instance(region, id).into_iter();
        let volumes = volumes.map(|(volume, own)| json!({"deviceName": own.device, "ebs": own.show(volume)}));
        let placement = self.placement.as_ref();
        json!({
            "instanceId": id, "imageId": asked("ImageId", ""), "instanceState": self.state.show(),
            "instanceType": self.type_name(), "keyName": self.request.get("KeyName"),
            "clientToken": asked("ClientToken", ""), "launchTime": self.launched,
            "architecture": instance_type::architecture(self.type_name()), "iamInstanceProfile": self.show_profile(region),
            "hypervisor": "xen", "virtualizationType": "hvm", "amiLaunchIndex": 0, "productCodes": [], "reason": "",
            "placement": {
                "availabilityZone": self.zone, "tenancy": asked("Placement.Tenancy", "default"),
                "groupName": placement.map_or("", |own| &own.name), "groupId": placement.map(|own| &own.group),
                "partitionNumber": placement.and_then(|own| own.partition),
            },
            "monitoring": self.show_monitoring(), "metadataOptions": self.show_metadata(),
            "vpcId": primary.map(|own| &own.vpc), "subnetId": primary.map(|own| &own.subnet),
            "privateIpAddress": primary.map(|own| own.ip), "privateDnsName": primary.map(Interface::dns_name),
            "ipAddress": primary.and_then(|own| own.public_ip(region)), "dnsName": "",
            "sourceDestCheck": primary.map(|own| own.checks_source),
            "groupSet": interface::show_groups(region, primary.map_or(&[], |own| &own.groups)),
            "networkInterfaceSet": Value::from_iter(interfaces),
            "rootDeviceType": "ebs", "rootDeviceName": self.image.root().device,
            "blockDeviceMapping": Value::from_iter(volumes), "ebsOptimized": asked("EbsOptimized", "false"),
            "hibernationOptions": {"configured": asked("HibernationOptions.Configured", "false")},
            "enclaveOptions": {"enabled": asked("EnclaveOptions.Enabled", "false")},
            "maintenanceOptions": {"autoRecovery": asked("MaintenanceOptions.AutoRecovery", "default")},
            "cpuOptions": self.request.get("CpuOptions.CoreCount").map(|cores| {
                json!({"coreCount": cores, "threadsPerCore": asked("CpuOptions.ThreadsPerCore", "2")})
            }),
            "capacityReservationSpecification": match self.request.get(RESERVATION) {
                Some(id) => json!({"capacityReservationTarget": {"capacityReservationId": id}}),
                None => json!({"capacityReservationPreference": asked(PREFERENCE, "open")}),
            },
            "privateDnsNameOptions": {
                "hostnameType": asked("PrivateDnsNameOptions.HostnameType", "ip-name"),
                "enableResourceNameDnsARecord": asked("PrivateDnsNameOptions.EnableResourceNameDnsARecord", "false"),
                "enableResourceNameDnsAAAARecord": asked("PrivateDnsNameOptions.EnableResourceNameDnsAAAARecord", "false"),
            },
        })
    }
}

pub(super) fn reservation(region: &Region, instances: Value) -> Value {
    let id = instances[0]["instanceId"].as_str().unwrap_or_default().replacen("i-", "r-", 1);
    json!({"reservationId": id, "ownerId": region.account(), "groupSet": [], "instancesSet": instances})
}

/// Each start brings a new public address, unless it has an elastic one.
pub(super) fn boot(region: &mut Region, id: &str) {
    let (interface, wants_ip) = (region.instances[id].interface.clone(), region.instances[id].wants_public_ip);
    if wants_ip && region.interfaces[&interface].address.is_none() {
        let ip = address::new_public_ip(region);
        region.interfaces.update(&interface, |own| own.launch_ip = Some(ip));
    }
    region.instances.update(id, |own| own.state = State::Pending);
    region.after(Timing::InstanceStart, id, |region, id| advance(region, id, State::Pending, State::Running));
}

fn advance(region: &mut Region, id: &str, from: State, to: State) {
    region.instances.update(id, |own| own.state = if own.state == from { to } else { own.state });
}

/// Refuses unless each instance is in one of the `states` and lacks the `protection`, which is an attribute.
fn check_all(region: &Region, params: &Params, verb: &str, states: &[State], protection: Option<&str>) -> Outcome<()> {
    for id in params.list("InstanceId") {
        let instance = region.instances.get(id)?;
        if let Some(name) = protection.filter(|name| instance.request.flag(&format!("Disable{name}")) == Some(true)) {
            let message = format!(
                "The instance '{id}' may not be {verb}. Modify its 'disable{name}' instance attribute and try again."
            );
            return refuse("OperationNotPermitted", message);
        }
        if !states.is_empty() && !states.contains(&instance.state) {
            let message = format!("The instance '{id}' is not in a state from which it can be {verb}.");
            return refuse("IncorrectInstanceState", message);
        }
    }
    Ok(())
}

fn change_all(region: &mut Region, params: &Params, change: fn(&mut Region, &str, State)) -> Outcome {
    let changes = params.list("InstanceId").into_iter().map(|id| {
        let before = region.instances[id].state;
        change(region, id, before);
        json!({"instanceId": id, "previousState": before.show(), "currentState": region.instances[id].state.show()})
    });
    Ok(json!({"instancesSet": Value::from_iter(changes)}))
}

fn stop(region: &mut Region, params: &Params) -> Outcome {
    check_all(region, params, "stopped", &[State::Running, State::Stopping, State::Stopped], Some("ApiStop"))?;
    change_all(region, params, |region, id, state| {
        if state == State::Running {
            advance(region, id, state, State::Stopping);
            region.interfaces.update(&region.instances[id].interface, |own| own.launch_ip = None);
            region.after(Timing::InstanceStop, id, |region, id| advance(region, id, State::Stopping, State::Stopped));
        }
    })
}

fn start(region: &mut Region, params: &Params) -> Outcome {
    check_all(region, params, "started", &[State::Pending, State::Running, State::Stopped], None)?;
    change_all(region, params, |region, id, state| {
        if state == State::Stopped {
            boot(region, id);
        }
    })
}

fn terminate(region: &mut Region, params: &Params) -> Outcome {
    check_all(region, params, "terminated", &[], Some("ApiTermination"))?;
    change_all(region, params, |region, id, state| {
        if !matches!(state, State::ShuttingDown | State::Terminated) {
            advance(region, id, state, State::ShuttingDown);
            region.after(Timing::InstanceTerminate, id, finish_terminating);
        }
    })
}

fn finish_terminating(region: &mut Region, id: &str) {
    for interface in region.interfaces.ids_inside(&region.instances[id].vpc) {
        match region.interfaces[&interface].attachment.as_ref().filter(|own| own.to == id) {
            Some(attachment) if attachment.goes_with_instance => interface::remove(region, &interface),
            Some(_) => region.interfaces.update(&interface, |own| (own.attachment, own.launch_ip) = (None, None)),
            None => {}
        }
    }
    volume::release(region, id);
    region.instances.update(id, |own| (own.state, own.interface) = (State::Terminated, String::new()));
    region.bury(id, |region, id| drop(region.remove(|region| &mut region.instances, id)));
}

fn list(region: &mut Region, params: &Params) -> Outcome {
    let listed = describe_among::<Instance>(region, params, params.owned_list("InstanceId"), None)?;
    let reservations: Value =
        listed["instancesSet"].as_array().into_iter().flatten().map(|own| reservation(region, json!([own]))).collect();
    Ok(json!({"reservationSet": reservations, "nextToken": listed["nextToken"]}))
}
