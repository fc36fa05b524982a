//! The resource types that `resources` and `given` may use, under the Terraform AWS provider's names.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Text,
    Cidr,
    Flag,
    Number,
    Texts,
    Tags,
    /// A list of maps with these keys.
    Blocks(&'static [Attribute]),
}

#[derive(Debug, PartialEq)]
pub struct Attribute {
    pub name: &'static str,
    pub shape: Shape,
    pub is_required: bool,
    /// Whether a change means a new resource.
    pub replaces: bool,
}

#[derive(Debug, PartialEq)]
pub struct ResourceType {
    pub name: &'static str,
    pub attributes: &'static [Attribute],
    /// What can be referred to besides `id` and the attributes.
    pub outputs: &'static [&'static str],
}

const fn optional(name: &'static str, shape: Shape) -> Attribute {
    Attribute { name, shape, is_required: false, replaces: false }
}

const fn required(name: &'static str, shape: Shape) -> Attribute {
    Attribute { is_required: true, ..optional(name, shape) }
}

const fn fixed(attribute: Attribute) -> Attribute {
    Attribute { replaces: true, ..attribute }
}

use Shape::*;

const TAGS: Attribute = optional("tags", Tags);
const VPC_ID: Attribute = fixed(required("vpc_id", Text));
const DESCRIPTION: Attribute = optional("description", Text);
const GROUP_RULES: Shape = Blocks(&[
    required("protocol", Text),
    required("from_port", Number),
    required("to_port", Number),
    optional("cidr_blocks", Texts),
    optional("security_groups", Texts),
    optional("self", Flag),
    DESCRIPTION,
]);
const ACL_RULES: Shape = Blocks(&[
    required("rule_no", Number),
    required("action", Text),
    required("protocol", Text),
    required("cidr_block", Cidr),
    required("from_port", Number),
    required("to_port", Number),
]);

const fn kind(name: &'static str, attributes: &'static [Attribute], outputs: &'static [&'static str]) -> ResourceType {
    ResourceType { name, attributes, outputs }
}

#[rustfmt::skip]
pub static TYPES: [ResourceType; 13] = [
    kind("vpc", &[
        fixed(optional("cidr_block", Cidr)), fixed(optional("ipv4_ipam_pool_id", Text)),
        fixed(optional("ipv4_netmask_length", Number)), fixed(optional("instance_tenancy", Text)),
        optional("enable_dns_support", Flag), optional("enable_dns_hostnames", Flag), TAGS,
    ], &["main_route_table_id", "default_route_table_id", "default_security_group_id", "default_network_acl_id"]),
    kind("subnet", &[
        VPC_ID, fixed(required("cidr_block", Cidr)), fixed(optional("availability_zone", Text)),
        optional("map_public_ip_on_launch", Flag), TAGS,
    ], &[]),
    kind("internet_gateway", &[optional("vpc_id", Text), TAGS], &[]),
    kind("route_table", &[VPC_ID, TAGS], &[]),
    kind("route", &[
        fixed(required("route_table_id", Text)), fixed(required("destination_cidr_block", Cidr)),
        optional("gateway_id", Text), optional("nat_gateway_id", Text),
    ], &[]),
    kind("route_table_association", &[fixed(required("subnet_id", Text)), required("route_table_id", Text)], &[]),
    kind("eip", &[fixed(optional("domain", Text)), TAGS], &["allocation_id", "public_ip"]),
    kind("nat_gateway", &[
        fixed(required("subnet_id", Text)), fixed(optional("allocation_id", Text)),
        fixed(optional("connectivity_type", Text)), TAGS,
    ], &["public_ip", "network_interface_id"]),
    kind("security_group", &[
        VPC_ID, fixed(optional("name", Text)), fixed(DESCRIPTION),
        optional("ingress", GROUP_RULES), optional("egress", GROUP_RULES), TAGS,
    ], &[]),
    kind("network_acl", &[
        VPC_ID, optional("subnet_ids", Texts), optional("ingress", ACL_RULES), optional("egress", ACL_RULES), TAGS,
    ], &[]),
    kind("vpc_ipam", &[
        optional("operating_regions", Blocks(&[required("region_name", Text)])),
        optional("tier", Text), optional("cascade", Flag), DESCRIPTION, TAGS,
    ], &["private_default_scope_id", "public_default_scope_id"]),
    kind("vpc_ipam_pool", &[
        fixed(required("ipam_scope_id", Text)), fixed(required("address_family", Text)), fixed(optional("locale", Text)),
        fixed(optional("source_ipam_pool_id", Text)), optional("allocation_default_netmask_length", Number),
        optional("cascade", Flag), DESCRIPTION, TAGS,
    ], &[]),
    kind("vpc_ipam_pool_cidr", &[
        fixed(required("ipam_pool_id", Text)), fixed(optional("cidr", Cidr)), fixed(optional("netmask_length", Number)),
    ], &[]),
];

/// Keys that every resource takes.
pub const COMMON_KEYS: [&str; 4] = ["type", "depends_on", "create_before_destroy", "timeouts"];

/// Types that need one of two attributes.
pub const EITHER: [(&str, [&str; 2]); 4] = [
    ("vpc", ["cidr_block", "ipv4_ipam_pool_id"]),
    ("route", ["gateway_id", "nat_gateway_id"]),
    ("nat_gateway", ["allocation_id", "connectivity_type"]),
    ("vpc_ipam_pool_cidr", ["cidr", "netmask_length"]),
];

impl ResourceType {
    pub fn named(name: &str) -> Option<&'static Self> {
        TYPES.iter().find(|kind| kind.name == name)
    }

    pub fn attribute(&self, name: &str) -> Option<&'static Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn referable(&self) -> impl Iterator<Item = &'static str> {
        let scalars = self.attributes.iter().filter(|attribute| !matches!(attribute.shape, Tags | Blocks(_)));
        ["id"].into_iter().chain(self.outputs.iter().copied()).chain(scalars.map(|attribute| attribute.name))
    }
}
