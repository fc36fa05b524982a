//! Subnets. Each holds its own route table and network ACL association.

use std::net::IpAddr;

use ipnet::IpNet;

use super::prelude::*;
use super::{catalog, cidr};

pub static SUBNET: Kind = Kind {
    name: "subnet",
    prefix: "subnet",
    tag_type: "subnet",
    stem: "Subnet",
    describe: "DescribeSubnets",
    set: "subnetSet",
    id_field: "subnetId",
    id_param: "SubnetId",
    id_filter: "subnet-id",
    not_found_code: "InvalidSubnetID.NotFound",
    noun: "subnet ID",
    vpc_filter: Some("vpc-id"),
    uses: &["vpcId"],
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family { kinds: &[&SUBNET], writes: WRITES, actions: ACTIONS };

#[rustfmt::skip]
static WRITES: &[Write] = &[
    write("CreateSubnet", Create(&SUBNET, "subnet.subnetId"), &[]),
    write("DeleteSubnet", Delete, &["SubnetId"]),
    write("ModifySubnetAttribute", Change, &["SubnetId"]),
    write("AssociateSubnetCidrBlock", Change, &["SubnetId"]),
    write("DisassociateSubnetCidrBlock", Change, &["AssociationId"]),
];

const ACTIONS: Actions = &[
    ("CreateSubnet", create),
    ("DeleteSubnet", delete),
    ("DescribeSubnets", describe::<Subnet>),
    ("ModifySubnetAttribute", modify),
    ("AssociateSubnetCidrBlock", associate),
    ("DisassociateSubnetCidrBlock", disassociate),
];

const FLAGS: [&str; 5] = [
    "MapPublicIpOnLaunch.Value",
    "AssignIpv6AddressOnCreation.Value",
    "EnableDns64.Value",
    "EnableResourceNameDnsARecordOnLaunch.Value",
    "EnableResourceNameDnsAAAARecordOnLaunch.Value",
];

#[derive(Clone, Debug)]
pub struct Association {
    pub id: String,
    pub with: String,
}

#[derive(Clone, Debug)]
pub struct Subnet {
    pub vpc: String,
    pub range: IpNet,
    ipv6: Option<(String, IpNet)>,
    pub zone: String,
    /// In the order of `FLAGS`.
    flags: [bool; 5],
    hostname_type: String,
    pub table: Option<Association>,
    pub acl: Association,
    /// How many of its addresses interfaces hold.
    pub used: usize,
}

impl Subnet {
    pub fn ranges(&self) -> impl Iterator<Item = IpNet> {
        [Some(self.range), self.ipv6.as_ref().map(|(_, range)| *range)].into_iter().flatten()
    }

    pub fn maps_public_ip(&self) -> bool {
        self.flags[0]
    }

    /// AWS reserves the first four addresses and the last.
    pub fn usable(&self) -> impl Iterator<Item = IpAddr> + use<> {
        self.range.hosts().skip(3)
    }

    pub fn free(&self) -> usize {
        (1 << (32 - self.range.prefix_len())) - 5 - self.used
    }
}

impl Record for Subnet {
    const KIND: &'static Kind = &SUBNET;

    fn parent(&self) -> Option<&str> {
        Some(&self.vpc)
    }
}

impl Described for Subnet {
    const LISTS_EMPTY_TAGS: bool = false;
    const FILTERS: Filters = &[
        ("vpc-id", "vpcId"),
        ("cidr", "cidrBlock"),
        ("cidr-block", "cidrBlock"),
        ("cidrBlock", "cidrBlock"),
        ("availability-zone", "availabilityZone"),
        ("availabilityZone", "availabilityZone"),
        ("availability-zone-id", "availabilityZoneId"),
        ("availabilityZoneId", "availabilityZoneId"),
        ("default-for-az", "defaultForAz"),
        ("defaultForAz", "defaultForAz"),
        ("map-public-ip-on-launch", "mapPublicIpOnLaunch"),
        ("ipv6-cidr-block-association.association-id", "ipv6CidrBlockAssociationSet.associationId"),
        ("owner-id", "ownerId"),
        ("state", "state"),
    ];

    fn table(region: &Region) -> &Table<Self> {
        &region.subnets
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        let [public, ipv6, dns64, a_record, aaaa_record] = self.flags;
        json!({
            "subnetId": id, "subnetArn": region.arn(Self::KIND, id), "state": "available", "ownerId": region.account(),
            "vpcId": self.vpc, "cidrBlock": self.range,
            "ipv6CidrBlockAssociationSet": Value::from_iter(self.ipv6.iter().map(|entry| cidr::show_ipv6(entry, "associated"))),
            "availableIpAddressCount": self.free(),
            "availabilityZone": self.zone, "availabilityZoneId": catalog::zone_id(&self.zone),
            "defaultForAz": region.defaults.contains(id), "mapPublicIpOnLaunch": public, "mapCustomerOwnedIpOnLaunch": false,
            "assignIpv6AddressOnCreation": ipv6, "enableDns64": dns64, "ipv6Native": false,
            "privateDnsNameOptionsOnLaunch": {
                "hostnameType": self.hostname_type,
                "enableResourceNameDnsARecord": a_record, "enableResourceNameDnsAAAARecord": aaaa_record,
            },
        })
    }
}

fn checked_range(region: &Region, vpc: &str, text: &str, is_ipv6: bool) -> Outcome<IpNet> {
    let range = cidr::parse(text, if is_ipv6 { "ipv6CidrBlock" } else { "cidrBlock" })?;
    let is_sized = if is_ipv6 {
        range.addr().is_ipv6() && matches!(range.prefix_len(), 56 | 60 | 64)
    } else {
        cidr::is_network_sized(&range)
    };
    if !is_sized || !region.vpcs.get(vpc)?.contains(&range) {
        return refuse("InvalidSubnet.Range", format!("The CIDR '{text}' is invalid."));
    }
    if region.subnets.inside(vpc).flat_map(|(_, other)| other.ranges()).any(|other| cidr::overlap(&other, &range)) {
        return refuse("InvalidSubnet.Conflict", format!("The CIDR '{text}' conflicts with another subnet"));
    }
    Ok(range)
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    params.without(&["Ipv6Native", "Ipv4IpamPoolId", "Ipv6IpamPoolId", "OutpostArn"])?;
    let vpc = params.required("VpcId")?;
    let default_acl = region.vpcs.get(vpc)?.default_acl.clone();
    let range = checked_range(region, vpc, params.required("CidrBlock")?, false)?;
    let ipv6 = params.get("Ipv6CidrBlock").map(|text| checked_range(region, vpc, text, true)).transpose()?;
    let zones = catalog::zones(&region.name);
    let wanted = ["AvailabilityZone", "AvailabilityZoneId"].into_iter().find_map(|name| params.required(name).ok());
    let is_wanted = |zone: &&String| wanted.is_none_or(|wanted| *zone == wanted || catalog::zone_id(zone) == wanted);
    let Some(zone) = zones.iter().find(is_wanted).cloned() else {
        return invalid(format!(
            "Value ({}) for parameter availabilityZone is invalid. Subnets can currently only be created in the \
             following availability zones: {}.",
            wanted.unwrap_or_default(),
            zones.join(", ")
        ));
    };
    region.within_quota(Quota::Subnet, || region.subnets.count_inside(vpc))?;
    let id = region.new_tagged(&SUBNET, params);
    let subnet = Subnet {
        vpc: vpc.into(),
        range,
        ipv6: ipv6.map(|range| (region.new_id("subnet-cidr-assoc"), range)),
        zone,
        flags: [false; 5],
        hostname_type: "ip-name".into(),
        table: None,
        acl: new_association(region, "aclassoc", &id, &default_acl),
        used: 0,
    };
    region.subnets.insert(&id, subnet);
    Ok(json!({"subnet": region.show::<Subnet>(&id)}))
}

pub fn new_association(region: &mut Region, prefix: &str, subnet: &str, with: &str) -> Association {
    let id = region.new_id(prefix);
    region.associations.insert(id.clone(), subnet.into());
    Association { id, with: with.into() }
}

/// The subnet of a route table's or network ACL's association.
pub fn associated(region: &Region, prefix: &str, association: &str) -> Outcome<String> {
    match region.associations.get(association).filter(|_| association.starts_with(prefix)) {
        Some(subnet) => Ok(subnet.clone()),
        None => refuse("InvalidAssociationID.NotFound", format!("The association ID '{association}' does not exist")),
    }
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("SubnetId")?;
    let subnet = region.subnets.get(id)?.clone();
    if subnet.used > 0 {
        return has_dependencies("subnet", id);
    }
    for association in subnet.table.iter().chain([&subnet.acl]) {
        region.associations.remove(&association.id);
    }
    region.remove(|region| &mut region.subnets, id);
    done()
}

fn modify(region: &mut Region, params: &Params) -> Outcome {
    let subnet = region.subnets.get_mut(params.required("SubnetId")?)?;
    for (flag, name) in subnet.flags.iter_mut().zip(FLAGS) {
        *flag = params.flag(name).unwrap_or(*flag);
    }
    if let Some(hostname_type) = params.owned("PrivateDnsHostnameTypeOnLaunch") {
        subnet.hostname_type = hostname_type;
    }
    done()
}

fn associate(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("SubnetId")?;
    let subnet = region.subnets.get(id)?;
    let range = checked_range(region, &subnet.vpc, params.required("Ipv6CidrBlock")?, true)?;
    if subnet.ipv6.is_some() {
        return refuse("CidrLimitExceeded", format!("The subnet {id} already has an IPv6 CIDR block."));
    }
    let entry = (region.new_id("subnet-cidr-assoc"), range);
    region.subnets.update(id, |subnet| subnet.ipv6 = Some(entry.clone()));
    Ok(json!({"subnetId": id, "ipv6CidrBlockAssociation": cidr::show_ipv6(&entry, "associating")}))
}

fn disassociate(region: &mut Region, params: &Params) -> Outcome {
    let association = params.required("AssociationId")?;
    let entry = |subnet: &Subnet| subnet.ipv6.clone().filter(|(id, _)| id == association);
    let Some((id, entry)) = region.subnets.iter().find_map(|(id, subnet)| Some((id.clone(), entry(subnet)?))) else {
        let message = format!("The subnet CIDR block association ID '{association}' does not exist");
        return refuse("InvalidSubnetCidrBlockAssociationID.NotFound", message);
    };
    region.subnets.update(&id, |subnet| subnet.ipv6 = None);
    Ok(json!({"subnetId": id, "ipv6CidrBlockAssociation": cidr::show_ipv6(&entry, "disassociating")}))
}
