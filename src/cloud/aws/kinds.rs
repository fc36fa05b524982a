//! The kinds of EC2 resource that are tracked: how each is named on the wire, listed and deleted.

use crate::cloud::ApiError;

#[derive(Debug)]
pub struct Kind {
    /// The name in suites, findings and quotas.
    pub name: &'static str,
    pub prefix: &'static str,
    /// Its `ResourceType` in a tag specification.
    pub tag_type: &'static str,
    /// The stem of its actions and parameters: `Vpc` gives `DeleteVpc`, `DescribeVpcs` and `VpcId`.
    pub stem: &'static str,
    pub describe: &'static str,
    /// The list in the describe reply, and the id's element in each item.
    pub set: &'static str,
    pub id_field: &'static str,
    pub id_param: &'static str,
    pub id_filter: &'static str,
    /// The filter that finds it by VPC.
    pub vpc_filter: Option<&'static str>,
    /// The smallest and largest `MaxResults`, if it is paged.
    pub page: Option<(usize, usize)>,
    pub not_found_code: &'static str,
    /// What the NotFound message calls it.
    pub noun: &'static str,
    /// Paths to the ids that cannot be deleted while it exists.
    pub uses: &'static [&'static str],
    /// The kinds that its delete can change, where AWS does not refuse it instead.
    pub disturbs: &'static [&'static str],
}

const PLAIN: Kind = Kind {
    name: "",
    prefix: "",
    tag_type: "",
    stem: "",
    describe: "",
    set: "",
    id_field: "",
    id_param: "",
    id_filter: "",
    vpc_filter: None,
    page: Some((5, 1000)),
    not_found_code: "",
    noun: "",
    uses: &[],
    disturbs: &[],
};
/// A route to something that is deleted turns into a black hole.
const ROUTES: &[&str] = &["route_table"];
const IN_VPC: Kind = Kind { vpc_filter: Some("vpc-id"), uses: &["vpcId"], ..PLAIN };
const OF_IPAM: Kind = Kind { page: Some((1, 1000)), ..PLAIN };

/// Declares a kind whose wire names follow EC2's usual pattern, with exceptions after the semicolon.
macro_rules! kind {
    ($constant:ident, $name:literal, $prefix:literal, $dashed:literal, $stem:literal, $camel:literal, $base:ident
     $(; $($field:ident: $value:expr),+)?) => {
        pub static $constant: Kind = Kind {
            $($($field: $value,)+)?
            ..Kind {
                name: $name,
                prefix: $prefix,
                tag_type: $dashed,
                stem: $stem,
                describe: concat!("Describe", $stem, "s"),
                set: concat!($camel, "Set"),
                id_field: concat!($camel, "Id"),
                id_param: concat!($stem, "Id"),
                id_filter: concat!($dashed, "-id"),
                not_found_code: concat!("Invalid", $stem, "ID.NotFound"),
                noun: concat!($camel, " ID"),
                ..$base
            }
        };
    };
}

kind!(VPC, "vpc", "vpc", "vpc", "Vpc", "vpc", PLAIN; uses: &["dhcpOptionsId"],
    disturbs: &["vpc_peering_connection", "route_table", "security_group", "network_acl"]);
kind!(SUBNET, "subnet", "subnet", "subnet", "Subnet", "subnet", IN_VPC);
kind!(INTERNET_GATEWAY, "internet_gateway", "igw", "internet-gateway", "InternetGateway", "internetGateway", PLAIN;
    vpc_filter: Some("attachment.vpc-id"), uses: &["attachmentSet.vpcId"], disturbs: ROUTES);
kind!(EGRESS_GATEWAY, "egress_only_internet_gateway", "eigw", "egress-only-internet-gateway",
    "EgressOnlyInternetGateway", "egressOnlyInternetGateway", PLAIN;
    id_filter: "", page: Some((5, 255)), not_found_code: "InvalidGatewayID.NotFound", uses: &["attachmentSet.vpcId"],
    disturbs: ROUTES);
kind!(ROUTE_TABLE, "route_table", "rtb", "route-table", "RouteTable", "routeTable", IN_VPC; page: Some((5, 100)),
    disturbs: &["vpc_endpoint"]);
kind!(ADDRESS, "eip", "eipalloc", "allocation", "Allocation", "allocation", PLAIN;
    tag_type: "elastic-ip", describe: "DescribeAddresses", set: "addressesSet", page: None);
kind!(NAT_GATEWAY, "nat_gateway", "nat", "nat-gateway", "NatGateway", "natGateway", IN_VPC;
    tag_type: "natgateway", not_found_code: "NatGatewayNotFound",
    uses: &["vpcId", "subnetId", "natGatewayAddressSet.allocationId"], disturbs: ROUTES);
kind!(INTERFACE, "network_interface", "eni", "network-interface", "NetworkInterface", "networkInterface", IN_VPC;
    uses: &["vpcId", "subnetId", "groupSet.groupId"], disturbs: &["route_table", "instance", "eip"]);
kind!(SECURITY_GROUP, "security_group", "sg", "group", "SecurityGroup", "group", IN_VPC;
    tag_type: "security-group", set: "securityGroupInfo", id_param: "GroupId",
    not_found_code: "InvalidGroup.NotFound", noun: "security group");
kind!(NETWORK_ACL, "network_acl", "acl", "network-acl", "NetworkAcl", "networkAcl", IN_VPC);
kind!(INSTANCE, "instance", "i", "instance", "Instance", "instance", IN_VPC;
    set: "instancesSet", uses: &["vpcId", "subnetId", "groupSet.groupId", "networkInterfaceSet.networkInterfaceId"],
    disturbs: &["route_table", "network_interface", "eip"]);
kind!(KEY_PAIR, "key_pair", "key", "key-pair", "KeyPair", "keyPair", PLAIN;
    set: "keySet", page: None, not_found_code: "InvalidKeyPair.NotFound", noun: "key pair");
kind!(ENDPOINT, "vpc_endpoint", "vpce", "vpc-endpoint", "VpcEndpoint", "vpcEndpoint", IN_VPC;
    not_found_code: "InvalidVpcEndpointId.NotFound",
    uses: &["vpcId", "subnetIdSet", "groupSet.groupId", "routeTableIdSet"]);
kind!(PEERING, "vpc_peering_connection", "pcx", "vpc-peering-connection", "VpcPeeringConnection",
    "vpcPeeringConnection", PLAIN; uses: &["requesterVpcInfo.vpcId", "accepterVpcInfo.vpcId"], disturbs: ROUTES);
kind!(DHCP_OPTIONS, "vpc_dhcp_options", "dopt", "dhcp-options", "DhcpOptions", "dhcpOptions", PLAIN;
    describe: "DescribeDhcpOptions", not_found_code: "InvalidDhcpOptionID.NotFound", noun: "dhcpOption ID");
kind!(IPAM, "vpc_ipam", "ipam", "ipam", "Ipam", "ipam", OF_IPAM; not_found_code: "InvalidIpamId.NotFound");
kind!(IPAM_SCOPE, "vpc_ipam_scope", "ipam-scope", "ipam-scope", "IpamScope", "ipamScope", OF_IPAM;
    not_found_code: "InvalidIpamScopeId.NotFound", noun: "ipam-scope ID", uses: &["ipamArn"]);
kind!(IPAM_POOL, "vpc_ipam_pool", "ipam-pool", "ipam-pool", "IpamPool", "ipamPool", OF_IPAM;
    not_found_code: "InvalidIpamPoolId.NotFound", noun: "ipam-pool ID",
    uses: &["ipamArn", "ipamScopeArn", "sourceIpamPoolId"], disturbs: &["vpc_ipam_pool", "vpc_ipam_pool_cidr_allocation"]);
// Listed per pool and never tagged, so only a journal can prove that one is the run's.
kind!(IPAM_ALLOCATION, "vpc_ipam_pool_cidr_allocation", "ipam-pool-alloc", "", "IpamPoolAllocation",
    "ipamPoolAllocation", PLAIN; describe: "GetIpamPoolAllocations", page: Some((1000, 100_000)),
    not_found_code: "InvalidIpamPoolAllocationId.NotFound");
// Always part of its group, so it is not in `ALL`.
kind!(GROUP_RULE, "security_group_rule", "sgr", "security-group-rule", "SecurityGroupRule", "securityGroupRule", PLAIN;
    not_found_code: "InvalidSecurityGroupRuleId.NotFound", noun: "security group rule ID");

pub static ALL: [&Kind; 19] = [
    &VPC,
    &SUBNET,
    &INTERNET_GATEWAY,
    &EGRESS_GATEWAY,
    &ROUTE_TABLE,
    &ADDRESS,
    &NAT_GATEWAY,
    &INTERFACE,
    &SECURITY_GROUP,
    &NETWORK_ACL,
    &INSTANCE,
    &KEY_PAIR,
    &ENDPOINT,
    &PEERING,
    &DHCP_OPTIONS,
    &IPAM,
    &IPAM_SCOPE,
    &IPAM_POOL,
    &IPAM_ALLOCATION,
];

/// Types that exist only inside another resource. They can be counted, and go with what holds them.
pub const HELD_TYPES: [&str; 3] = ["route", "route_table_association", "vpc_ipam_pool_cidr"];

/// What precedes the hexadecimal part of an id.
pub fn prefix_of(id: &str) -> Option<&str> {
    let (prefix, digits) = id.rsplit_once('-')?;
    (digits.len() >= 8 && digits.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(prefix)
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Kind {
    pub fn named(name: &str) -> Option<&'static Kind> {
        ALL.into_iter().find(|kind| kind.name == name)
    }

    pub fn of_id(id: &str) -> Option<&'static Kind> {
        let prefix = prefix_of(id)?;
        ALL.into_iter().find(|kind| kind.prefix == prefix)
    }

    pub fn is_taggable(&self) -> bool {
        !self.tag_type.is_empty()
    }

    pub fn not_found(&self, id: &str) -> ApiError {
        let message = if *self == NAT_GATEWAY {
            format!("NAT gateway {id} was not found")
        } else if *self == IPAM_ALLOCATION {
            format!("The IPAM pool allocation ({id}) does not exist.")
        } else {
            format!("The {} '{id}' does not exist", self.noun)
        };
        ApiError::new(400, self.not_found_code, message)
    }
}
