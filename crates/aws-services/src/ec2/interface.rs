//! Network interfaces: a user's, an instance's, or a service's.

use std::collections::HashSet;
use std::net::IpAddr;

use itertools::Itertools;

use super::address;
use super::prelude::*;

pub static INTERFACE: Kind = Kind {
    name: "network_interface",
    prefix: "eni",
    tag_type: "network-interface",
    stem: "NetworkInterface",
    describe: "DescribeNetworkInterfaces",
    set: "networkInterfaceSet",
    id_field: "networkInterfaceId",
    id_param: "NetworkInterfaceId",
    id_filter: "network-interface-id",
    not_found_code: "InvalidNetworkInterfaceID.NotFound",
    noun: "networkInterface ID",
    vpc_filter: Some("vpc-id"),
    uses: &["vpcId", "subnetId", "groupSet.groupId"],
    disturbs: &["route_table", "instance", "eip"],
    detach: |it| {
        texts(&it.detail, "attachment.attachmentId")
            .into_iter()
            .map(|id| ("DetachNetworkInterface", json!({"AttachmentId": id})))
            .collect()
    },
    whole: holder_of,
    ..Kind::PLAIN
};

/// What an interface goes with: the resource that a service made it for, or the instance that will delete it.
fn holder_of(interface: &Value) -> Option<String> {
    // Lambda does not mark its interfaces as managed, yet only Lambda can detach them.
    let is_lambdas = interface["interfaceType"] == "lambda" && interface["status"] == "in-use";
    if interface["requesterManaged"] == "true" || is_lambdas {
        let owner = text(interface, "description")?.rsplit(' ').next()?.to_owned();
        if let ["app" | "net" | "gwy", name, _] = owner.split('/').collect::<Vec<_>>()[..] {
            let zone = text(interface, "availabilityZone")?;
            let region = zone.split_inclusive(|letter: char| letter.is_ascii_digit()).next()?;
            return Some(crate::services::elbv2::balancer::KIND.key(name, region));
        }
        // Most services do not say what they hold one for. It then has a holder that nothing lists, and only lingers.
        return Some(if Kind::of_id(&owner).is_some() { owner } else { format!("the holder of `{owner}`") });
    }
    text(interface, "attachment.instanceId").filter(|_| interface["attachment"]["deleteOnTermination"] == "true")
}

/// On one interface, with the largest instance types.
const MOST_IPV6: i64 = 64;

pub static FAMILY: Family = Family { kinds: &[&INTERFACE], writes: WRITES, actions: ACTIONS };

#[rustfmt::skip]
static WRITES: &[Write] = &[
    write("CreateNetworkInterface", Create(&INTERFACE, "networkInterface.networkInterfaceId"), &[]),
    write("DeleteNetworkInterface", Delete, &["NetworkInterfaceId"]),
    write("ModifyNetworkInterfaceAttribute", Change, &["NetworkInterfaceId"]),
    write("AttachNetworkInterface", Change, &["NetworkInterfaceId", "InstanceId"]),
    write("DetachNetworkInterface", Change, &["AttachmentId"]),
];

const ACTIONS: Actions = &[
    ("CreateNetworkInterface", create),
    ("DeleteNetworkInterface", delete),
    ("DescribeNetworkInterfaces", describe::<Interface>),
    ("ModifyNetworkInterfaceAttribute", modify),
    ("AttachNetworkInterface", attach),
    ("DetachNetworkInterface", detach),
];

#[derive(Clone, Debug)]
pub struct Interface {
    pub vpc: String,
    pub subnet: String,
    pub ip: IpAddr,
    secondary_ips: Vec<IpAddr>,
    ipv6_addresses: Vec<IpAddr>,
    pub groups: Vec<String>,
    description: String,
    pub checks_source: bool,
    pub attachment: Option<Attachment>,
    /// The elastic address associated with it.
    pub address: Option<String>,
    /// The public address that an instance got at launch.
    pub launch_ip: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Attachment {
    id: String,
    /// An instance, NAT gateway or endpoint, or the name of another service.
    pub to: String,
    pub device: i64,
    pub goes_with_instance: bool,
    since: String,
}

/// An interface that has passed every check and can be made.
pub struct Draft(Interface);

impl Draft {
    /// With `groups` empty it gets the VPC's default group; with `None`, no group at all.
    pub fn new(region: &Region, subnet_id: &str, groups: Option<Vec<String>>, ip: Option<&str>) -> Outcome<Self> {
        let subnet = region.subnets.get(subnet_id)?;
        let groups = match groups {
            Some(groups) if groups.is_empty() => vec![region.vpcs[&subnet.vpc].default_group.clone()],
            groups => groups.unwrap_or_default(),
        };
        check_groups(region, subnet_id, &groups)?;
        region.within_quota(Quota::NetworkInterface, || region.interfaces.len())?;
        let ip = free_ip(region, subnet_id, ip, &[])?;
        let (vpc, subnet, description) = (subnet.vpc.clone(), subnet_id.into(), String::new());
        Ok(Self(Interface {
            vpc,
            subnet,
            ip,
            secondary_ips: Vec::new(),
            ipv6_addresses: Vec::new(),
            groups,
            description,
            checks_source: true,
            attachment: None,
            address: None,
            launch_ip: None,
        }))
    }

    /// With the addresses that a call lists for it. `primary` is the one that it names elsewhere, if any.
    pub fn as_asked(
        region: &Region,
        subnet: &str,
        groups: Vec<String>,
        asked: &Params,
        primary: Option<&str>,
    ) -> Outcome<Self> {
        asked.without(&["Ipv6Addresses", "Ipv4Prefix", "Ipv4PrefixCount", "Ipv6Prefix", "Ipv6PrefixCount"])?;
        let mut listed = asked.groups("PrivateIpAddresses");
        listed.sort_by_key(|own| own.flag("Primary") != Some(true));
        let mut named = primary.into_iter().chain(listed.iter().filter_map(|own| own.get("PrivateIpAddress"))).unique();
        let mut draft = Self::new(region, subnet, Some(groups), named.next())?;
        let unnamed = (0..asked.number("SecondaryPrivateIpAddressCount")?.unwrap_or_default()).map(|_| None);
        for wanted in named.map(Some).chain(unnamed) {
            let ip = free_ip(region, subnet, wanted, &draft.0.ips().collect_vec())?;
            draft.0.secondary_ips.push(ip);
        }
        draft.0.ipv6_addresses = free_ipv6(region, subnet, asked.number("Ipv6AddressCount")?.unwrap_or_default())?;
        Ok(draft)
    }

    pub fn make(mut self, region: &mut Region, description: &str, params: &Params) -> String {
        let id = region.new_tagged(Interface::KIND, params);
        self.0.description = description.into();
        region.subnets.update(&self.0.subnet, |subnet| subnet.used += 1 + self.0.secondary_ips.len());
        region.interfaces.insert(&id, self.0);
        id
    }
}

/// The address that is wanted, or else the subnet's first that neither an interface nor `reserved` has.
fn free_ip(region: &Region, subnet_id: &str, wanted: Option<&str>, reserved: &[IpAddr]) -> Outcome<IpAddr> {
    let subnet = &region.subnets[subnet_id];
    let others = region.interfaces.inside(&subnet.vpc).flat_map(|(_, other)| other.ips());
    let taken: HashSet<IpAddr> = others.chain(reserved.iter().copied()).collect();
    match wanted.map(|ip| ip.parse().ok().filter(|ip| subnet.usable().any(|own| own == *ip))) {
        Some(None) => invalid("Address does not fall within the subnet's address range"),
        Some(Some(ip)) if taken.contains(&ip) => {
            refuse("InvalidIPAddress.InUse", "The specified address is already in use.")
        }
        Some(Some(ip)) => Ok(ip),
        None => match subnet.usable().find(|ip| !taken.contains(ip)) {
            Some(ip) => Ok(ip),
            None => refuse(
                "InsufficientFreeAddressesInSubnet",
                format!("There are not enough free addresses in subnet '{subnet_id}'."),
            ),
        },
    }
}

fn free_ipv6(region: &Region, subnet_id: &str, count: i64) -> Outcome<Vec<IpAddr>> {
    let subnet = &region.subnets[subnet_id];
    match (count, subnet.ranges().nth(1)) {
        (0, _) => Ok(Vec::new()),
        (1..=MOST_IPV6, Some(range)) => {
            let taken: HashSet<_> =
                region.interfaces.inside(&subnet.vpc).flat_map(|(_, own)| &own.ipv6_addresses).collect();
            Ok(range.hosts().skip(4).filter(|ip| !taken.contains(ip)).take(count as usize).collect())
        }
        (_, Some(_)) => invalid(format!("Value ({count}) for parameter ipv6AddressCount is invalid.")),
        (_, None) => invalid("Subnet does not contain any IPv6 CIDR block ranges"),
    }
}

pub fn check_groups(region: &Region, subnet: &str, groups: &[String]) -> Outcome<()> {
    for (index, group) in groups.iter().enumerate() {
        if region.groups.get(group)?.vpc != region.subnets[subnet].vpc {
            return refuse(
                "InvalidParameter",
                format!("Security group {group} and subnet {subnet} belong to different networks."),
            );
        }
        region.within_quota(Quota::NetworkInterfaceGroup, || index)?;
    }
    Ok(())
}

pub fn plug(region: &mut Region, interface: &str, to: &str, device: i64) -> String {
    let id = region.new_id(if to.starts_with("i-") { "eni-attach" } else { "ela-attach" });
    let attachment =
        Attachment { id: id.clone(), to: to.into(), device, goes_with_instance: false, since: region.date() };
    region.interfaces.update(interface, |own| own.attachment = Some(attachment));
    id
}

impl super::Regions {
    pub(crate) fn detach_interface(&mut self, region: &str, id: &str) {
        self.region(region).interfaces.update(id, |interface| interface.attachment = None);
    }
}

pub fn remove(region: &mut Region, id: &str) {
    if let Some(address) = region.interfaces.find(id).and_then(|interface| interface.address.clone()) {
        address::unbind(region, &address);
    }
    if let Some(interface) = region.remove(|region| &mut region.interfaces, id) {
        region.subnets.update(&interface.subnet, |subnet| subnet.used -= 1 + interface.secondary_ips.len());
    }
}

pub fn show_groups(region: &Region, groups: &[String]) -> Value {
    let known = groups.iter().filter_map(|id| Some((id, region.groups.find(id)?)));
    known.map(|(id, group)| json!({"groupId": id, "groupName": group.name})).collect()
}

impl Interface {
    fn ips(&self) -> impl Iterator<Item = IpAddr> {
        [self.ip].into_iter().chain(self.secondary_ips.iter().copied())
    }

    pub fn instance(&self) -> Option<&str> {
        self.attachment.as_ref().map(|attachment| attachment.to.as_str()).filter(|to| to.starts_with("i-"))
    }

    pub fn is_managed(&self) -> bool {
        self.attachment.is_some() && self.instance().is_none()
    }

    pub fn public_ip<'a>(&'a self, region: &'a Region) -> Option<&'a str> {
        self.address.as_ref().map(|id| region.addresses[id].ip.as_str()).or(self.launch_ip.as_deref())
    }

    pub fn dns_name(&self) -> String {
        format!("ip-{}.ec2.internal", self.ip.to_string().replace('.', "-"))
    }
}

impl Record for Interface {
    const KIND: &'static Kind = &INTERFACE;

    fn parent(&self) -> Option<&str> {
        Some(&self.vpc)
    }
}

impl Described for Interface {
    const FILTERS: Filters = &[
        ("vpc-id", "vpcId"),
        ("subnet-id", "subnetId"),
        ("group-id", "groupSet.groupId"),
        ("description", "description"),
        ("status", "status"),
        ("interface-type", "interfaceType"),
        ("private-ip-address", "privateIpAddress"),
        ("requester-id", "requesterId"),
        ("requester-managed", "requesterManaged"),
        ("attachment.attachment-id", "attachment.attachmentId"),
        ("attachment.instance-id", "attachment.instanceId"),
        ("attachment.instance-owner-id", "attachment.instanceOwnerId"),
        ("association.allocation-id", "association.allocationId"),
    ];

    fn table(region: &Region) -> &Table<Self> {
        &region.interfaces
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        let holder = self.attachment.as_ref().map_or("", |attachment| &attachment.to);
        let service = if holder == "application_load_balancer" { "amazon-elb" } else { "amazon-aws" };
        let kind = match self.attachment.as_ref().and_then(|attachment| kinds::prefix_of(&attachment.to)) {
            Some("nat") => "nat_gateway",
            Some("vpce") => "vpc_endpoint",
            Some("tgw-attach") => "transit_gateway",
            _ if self.attachment.as_ref().is_some_and(|attachment| attachment.to == "lambda") => "lambda",
            _ if holder == "network_load_balancer" || holder == "gateway_load_balancer" => holder,
            _ => "interface",
        };
        let attachment = self.attachment.as_ref().map(|attachment| {
            json!({
                "attachmentId": attachment.id, "instanceId": self.instance(), "deviceIndex": attachment.device,
                "instanceOwnerId": if self.is_managed() { service } else { region.account() }, "networkCardIndex": 0,
                "status": "attached", "attachTime": attachment.since, "deleteOnTermination": attachment.goes_with_instance,
            })
        });
        let association = self.public_ip(region).map(|ip| {
            let binding = self.address.as_ref().and_then(|id| region.addresses[id].binding.as_ref());
            json!({
                "publicIp": ip, "publicDnsName": "", "ipOwnerId": if binding.is_some() { region.account() } else { "amazon" },
                "allocationId": self.address, "associationId": binding.map(|binding| &binding.id),
            })
        });
        let primary = json!({
            "privateIpAddress": self.ip, "privateDnsName": self.dns_name(), "primary": true, "association": association,
        });
        let secondary = self.secondary_ips.iter().map(|ip| json!({"privateIpAddress": ip, "primary": false}));
        json!({
            "networkInterfaceId": id, "subnetId": self.subnet, "vpcId": self.vpc, "ownerId": region.account(),
            "availabilityZone": region.subnets[&self.subnet].zone, "description": self.description,
            "requesterManaged": self.is_managed(), "interfaceType": kind, "macAddress": "02:00:00:00:00:01",
            "status": if self.attachment.is_some() { "in-use" } else { "available" },
            "privateIpAddress": self.ip, "privateDnsName": self.dns_name(), "sourceDestCheck": self.checks_source,
            "groupSet": show_groups(region, &self.groups), "attachment": attachment, "association": association,
            "privateIpAddressesSet": Value::from_iter([primary].into_iter().chain(secondary)),
            "ipv6AddressesSet": Value::from_iter(self.ipv6_addresses.iter().map(|ip| json!({"ipv6Address": ip}))),
        })
    }
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    let (subnet, groups) = (params.required("SubnetId")?, params.owned_list("SecurityGroupId"));
    let draft = Draft::as_asked(region, subnet, groups, params, params.get("PrivateIpAddress"))?;
    let id = draft.make(region, params.get("Description").unwrap_or_default(), params);
    let mut shown = region.show::<Interface>(&id);
    shown["status"] = "pending".into();
    Ok(json!({"networkInterface": shown, "clientToken": null}))
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("NetworkInterfaceId")?;
    if region.interfaces.get(id)?.attachment.is_some() {
        return invalid(format!("Network interface '{id}' is currently in use."));
    }
    remove(region, id);
    done()
}

fn modify(region: &mut Region, params: &Params) -> Outcome {
    params.without(&["Attachment"])?;
    change(region, params.required("NetworkInterfaceId")?, params, params.owned_list("SecurityGroupId"))
}

/// Sets what a call names of an interface's groups, description and source check.
pub fn change(region: &mut Region, id: &str, params: &Params, groups: Vec<String>) -> Outcome {
    check_groups(region, &region.interfaces.get(id)?.subnet, &groups)?;
    let interface = region.interfaces.get_mut(id)?;
    if !groups.is_empty() {
        interface.groups = groups;
    }
    if let Some(description) = params.owned("Description.Value") {
        interface.description = description;
    }
    interface.checks_source = params.flag("SourceDestCheck.Value").unwrap_or(interface.checks_source);
    done()
}

fn attach(region: &mut Region, params: &Params) -> Outcome {
    let (id, instance) = (params.required("NetworkInterfaceId")?, params.required("InstanceId")?);
    let (interface, primary) = (region.interfaces.get(id)?, region.instances.get(instance)?.primary(region)?);
    let device = params.number("DeviceIndex")?.unwrap_or_default();
    if interface.attachment.is_some() {
        return refuse("InvalidNetworkInterface.InUse", format!("Interface: [{id}] in use."));
    }
    if device < 1 || primary.vpc != interface.vpc {
        return invalid(format!("Interface {id} cannot be attached to instance {instance} at device index {device}."));
    }
    Ok(json!({"attachmentId": plug(region, id, instance, device), "networkCardIndex": 0}))
}

fn detach(region: &mut Region, params: &Params) -> Outcome {
    let wanted = params.required("AttachmentId")?;
    let mut attached = region.interfaces.iter().filter_map(|(id, own)| Some((id.clone(), own.attachment.clone()?)));
    let found = attached.find(|(_, attachment)| attachment.id == wanted);
    drop(attached);
    match found {
        None => refuse("InvalidAttachmentID.NotFound", format!("The attachment ID '{wanted}' does not exist")),
        Some(_) if wanted.starts_with("ela-") => {
            refuse("OperationNotPermitted", "You are not allowed to manage 'ela-attach' attachments.")
        }
        Some((_, Attachment { device: 0, .. })) => refuse(
            "OperationNotPermitted",
            "The network interface at device index 0 and networkCard index 0 cannot be detached.",
        ),
        Some((id, _)) => {
            region.interfaces.update(&id, |interface| interface.attachment = None);
            done()
        }
    }
}
