//! VPCs and their address ranges.

use std::net::Ipv6Addr;

use ipnet::{IpNet, Ipv6Net};

use super::prelude::*;
use super::{acl, cidr, group, pool, route};

pub static VPC: Kind = Kind {
    name: "vpc",
    prefix: "vpc",
    tag_type: "vpc",
    stem: "Vpc",
    describe: "DescribeVpcs",
    set: "vpcSet",
    id_field: "vpcId",
    id_param: "VpcId",
    id_filter: "vpc-id",
    not_found_code: "InvalidVpcID.NotFound",
    noun: "vpc ID",
    uses: &["dhcpOptionsId"],
    disturbs: &["vpc_peering_connection", "route_table", "security_group", "network_acl"],
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family { kinds: &[&VPC], writes: WRITES, actions: ACTIONS };

#[rustfmt::skip]
static WRITES: &[Write] = &[
    write("CreateVpc", Create(&VPC, "vpc.vpcId"), &[]),
    write("DeleteVpc", Delete, &["VpcId"]),
    write("ModifyVpcAttribute", Change, &["VpcId"]),
    write("AssociateVpcCidrBlock", add("cidrBlockAssociationSet", &[("associationId", "cidrBlockAssociation.associationId")]), &["VpcId"]),
    write("DisassociateVpcCidrBlock", Change, &["AssociationId"]),
];

const ACTIONS: Actions = &[
    ("CreateVpc", create),
    ("DeleteVpc", delete),
    ("DescribeVpcs", describe::<Vpc>),
    ("DescribeVpcAttribute", attribute),
    ("ModifyVpcAttribute", modify),
    ("AssociateVpcCidrBlock", associate),
    ("DisassociateVpcCidrBlock", disassociate),
    ("DescribeVpcClassicLink", retired),
    ("DescribeVpcClassicLinkDnsSupport", retired),
];

const ATTRIBUTES: [(&str, &str); 3] = [
    ("enableDnsSupport", "EnableDnsSupport.Value"),
    ("enableDnsHostnames", "EnableDnsHostnames.Value"),
    ("enableNetworkAddressUsageMetrics", "EnableNetworkAddressUsageMetrics.Value"),
];

#[derive(Clone, Debug)]
pub struct Vpc {
    is_available: bool,
    /// With their association ids. The first is the primary range.
    pub ranges: Vec<(String, IpNet)>,
    tenancy: String,
    /// In the order of `ATTRIBUTES`.
    attributes: [bool; 3],
    pub gateway: Option<String>,
    pub dhcp_options: Option<String>,
    pub main_table: String,
    pub main_association: String,
    pub default_acl: String,
    pub default_group: String,
}

impl Vpc {
    pub fn contains(&self, range: &IpNet) -> bool {
        self.ranges.iter().any(|(_, own)| own.contains(range))
    }

    pub fn has_ipv6(&self) -> bool {
        self.ranges.iter().any(|(_, range)| matches!(range, IpNet::V6(_)))
    }

    pub fn has_dns(&self) -> bool {
        self.attributes[0] && self.attributes[1]
    }
}

impl Record for Vpc {
    const KIND: &'static Kind = &VPC;
}

impl Described for Vpc {
    const PARENT_FILTER: &'static str = "";
    const LISTS_EMPTY_TAGS: bool = false;
    const FILTERS: Filters = &[
        ("cidr", "cidrBlock"),
        ("cidr-block", "cidrBlock"),
        ("cidrBlock", "cidrBlock"),
        ("cidr-block-association.cidr-block", "cidrBlockAssociationSet.cidrBlock"),
        ("cidr-block-association.association-id", "cidrBlockAssociationSet.associationId"),
        ("ipv6-cidr-block-association.association-id", "ipv6CidrBlockAssociationSet.associationId"),
        ("dhcp-options-id", "dhcpOptionsId"),
        ("is-default", "isDefault"),
        ("isDefault", "isDefault"),
        ("owner-id", "ownerId"),
        ("state", "state"),
    ];

    fn table(region: &Region) -> &Table<Self> {
        &region.vpcs
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        let shown = |v6: bool| {
            let ranges = self.ranges.iter().filter(|(_, range)| matches!(range, IpNet::V6(_)) == v6);
            ranges.map(|range| show_range(region, range, "associated")).collect::<Value>()
        };
        json!({
            "vpcId": id, "ownerId": region.account(), "state": if self.is_available { "available" } else { "pending" },
            "cidrBlock": self.ranges[0].1, "cidrBlockAssociationSet": shown(false),
            "ipv6CidrBlockAssociationSet": self.has_ipv6().then(|| shown(true)),
            "dhcpOptionsId": self.dhcp_options.as_deref().unwrap_or("default"),
            "instanceTenancy": self.tenancy, "isDefault": region.defaults.contains(id),
        })
    }
}

fn show_range(region: &Region, entry: &(String, IpNet), state: &str) -> Value {
    if let IpNet::V4(range) = entry.1 {
        return json!({"associationId": entry.0, "cidrBlock": range, "cidrBlockState": {"state": state}});
    }
    let mut shown = cidr::show_ipv6(entry, state);
    shown["ipv6Pool"] = "Amazon".into();
    shown["networkBorderGroup"] = region.name.as_str().into();
    shown
}

/// The IPv4 range that a call asks for, by value or from a pool. Nothing is allocated yet.
fn wanted_range(region: &Region, params: &Params) -> Outcome<IpNet> {
    params.without(&["Ipv6IpamPoolId", "Ipv6Pool", "Ipv6CidrBlock"])?;
    let range = match params.get("Ipv4IpamPoolId") {
        Some(pool) => pool::choose_for_vpc(region, pool, params.get("CidrBlock"), params.number("Ipv4NetmaskLength")?)?,
        None => cidr::parse(params.required("CidrBlock")?, "cidrBlock")?,
    };
    if cidr::is_network_sized(&range) {
        Ok(range)
    } else {
        refuse("InvalidVpc.Range", format!("The CIDR '{range}' is invalid."))
    }
}

fn amazon_range(region: &mut Region) -> IpNet {
    let prefix = 0x2600_1f18_u128 << 96 | (region.random("ipv6") & 0xff_ffff) << 72;
    Ipv6Net::new_assert(Ipv6Addr::from(prefix), 56).into()
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    let range = wanted_range(region, params)?;
    region.within_quota(Quota::Vpc, || super::default_vpc::others_in(region, &region.vpcs))?;
    let id = region.new_tagged(&VPC, params);
    let mut ranges = vec![(region.new_id("vpc-cidr-assoc"), range)];
    if params.flag("AmazonProvidedIpv6CidrBlock") == Some(true) {
        ranges.push((region.new_id("vpc-cidr-assoc"), amazon_range(region)));
    }
    if let Some(pool) = params.get("Ipv4IpamPoolId") {
        pool::allocate_to_vpc(region, pool, range, &id);
    }
    let has_ipv6 = ranges.len() > 1;
    let vpc = Vpc {
        is_available: false,
        ranges,
        tenancy: params.get("InstanceTenancy").unwrap_or("default").into(),
        attributes: [true, false, false],
        gateway: None,
        dhcp_options: None,
        main_table: route::add_table(region, &id, &Params::default()),
        main_association: region.new_id("rtbassoc"),
        default_acl: acl::add_default(region, &id, has_ipv6),
        default_group: group::add_default(region, &id, has_ipv6),
    };
    region.vpcs.insert(&id, vpc);
    region.after(Timing::VpcCreate, &id, |region, id| region.vpcs.update(id, |vpc| vpc.is_available = true));
    Ok(json!({"vpc": region.show::<Vpc>(&id)}))
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("VpcId")?;
    let vpc = region.vpcs.get(id)?.clone();
    let beside_defaults =
        [region.groups.count_inside(id), region.route_tables.count_inside(id), region.acls.count_inside(id)];
    if vpc.gateway.is_some()
        || super::vpn::is_attached_to(region, id)
        || region.subnets.count_inside(id) + region.egress_gateways.count_inside(id) > 0
        || beside_defaults != [1; 3]
        || region.endpoints.count_inside(id) > 0
    {
        return has_dependencies("vpc", id);
    }
    group::remove(region, &vpc.default_group);
    region.remove(|region| &mut region.route_tables, &vpc.main_table);
    region.remove(|region| &mut region.acls, &vpc.default_acl);
    super::peering::end_all(region, id);
    region.remove(|region| &mut region.vpcs, id);
    vpc.ranges.iter().for_each(|(_, range)| pool::release_later(region, id, range));
    done()
}

fn attribute(region: &mut Region, params: &Params) -> Outcome {
    let (id, name) = (params.required("VpcId")?, params.required("Attribute")?);
    let vpc = region.vpcs.get(id)?;
    match ATTRIBUTES.iter().position(|(known, _)| *known == name) {
        Some(index) => Ok(json!({"vpcId": id, name: {"value": vpc.attributes[index]}})),
        None => invalid(format!("Value ({name}) for parameter attribute is invalid. Unknown attribute.")),
    }
}

fn modify(region: &mut Region, params: &Params) -> Outcome {
    let vpc = region.vpcs.get_mut(params.required("VpcId")?)?;
    let changes: Vec<_> =
        (0..).zip(ATTRIBUTES).filter_map(|(index, (_, name))| Some((index, params.flag(name)?))).collect();
    let [(index, value)] = changes[..] else {
        return refuse("InvalidParameterCombination", "Exactly one attribute must be specified.");
    };
    vpc.attributes[index] = value;
    done()
}

fn association_reply(region: &Region, vpc: &str, entry: &(String, IpNet), state: &str) -> Outcome {
    let name = if matches!(entry.1, IpNet::V6(_)) { "ipv6CidrBlockAssociation" } else { "cidrBlockAssociation" };
    Ok(json!({"vpcId": vpc, name: show_range(region, entry, state)}))
}

fn associate(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("VpcId")?;
    let vpc = region.vpcs.get(id)?;
    let range = if params.flag("AmazonProvidedIpv6CidrBlock") == Some(true) {
        amazon_range(region)
    } else {
        let range = wanted_range(region, params)?;
        if vpc.ranges.iter().any(|(_, own)| cidr::overlap(own, &range)) {
            return refuse("CidrConflict", format!("The CIDR '{range}' conflicts with a CIDR of this VPC"));
        }
        if cidr::private_block(&range).is_some_and(|block| Some(block) != cidr::private_block(&vpc.ranges[0].1)) {
            let message = format!(
                "The CIDR '{range}' is restricted. Use a CIDR from the same private address range as the current VPC \
                 CIDR, or use a publicly-routable CIDR."
            );
            return refuse("InvalidVpc.Range", message);
        }
        region
            .within_quota(Quota::VpcCidrBlock, || vpc.ranges.iter().filter(|(_, own)| own.addr().is_ipv4()).count())?;
        if let Some(pool) = params.get("Ipv4IpamPoolId") {
            pool::allocate_to_vpc(region, pool, range, id);
        }
        range
    };
    let entry = (region.new_id("vpc-cidr-assoc"), range);
    region.vpcs.update(id, |vpc| vpc.ranges.push(entry.clone()));
    association_reply(region, id, &entry, "associating")
}

fn disassociate(region: &mut Region, params: &Params) -> Outcome {
    let association = params.required("AssociationId")?;
    let position = |vpc: &Vpc| vpc.ranges.iter().position(|(id, _)| id == association);
    let Some((id, index)) = region.vpcs.iter().find_map(|(id, vpc)| Some((id.clone(), position(vpc)?))) else {
        let message = format!("The vpc CIDR block association ID '{association}' does not exist");
        return refuse("InvalidVpcCidrBlockAssociationID.NotFound", message);
    };
    if index == 0 {
        let message = format!(
            "The vpc CIDR block with association ID {association} may not be disassociated. It is the primary IPv4 CIDR block of the VPC"
        );
        return refuse("OperationNotPermitted", message);
    }
    let range = region.vpcs[&id].ranges[index].1;
    if region.subnets.inside(&id).any(|(_, subnet)| subnet.ranges().any(|own| range.contains(&own))) {
        return refuse(
            "InvalidCidrBlock.InUse",
            format!("The vpc {id} currently has a subnet within CIDR block {range}"),
        );
    }
    let entry = region.vpcs.get_mut(&id)?.ranges.remove(index);
    pool::release_later(region, &id, &range);
    association_reply(region, &id, &entry, "disassociating")
}

fn retired(_: &mut Region, _: &Params) -> Outcome {
    refuse("UnsupportedOperation", "The functionality you requested is not available in this region.")
}
