//! What a kind of EC2 resource declares. EC2 lists, tags and filters all its kinds alike, so names are nearly enough.

use std::sync::LazyLock;

use chaos_core::cloud::{ApiError, Resource};
use serde_json::Value;

use super::FAMILIES;
pub use super::acl::NETWORK_ACL;
pub use super::address::ADDRESS;
pub use super::dhcp::DHCP_OPTIONS;
pub use super::endpoint::ENDPOINT;
pub use super::flow_log::FLOW_LOG;
pub use super::gateway::{EGRESS_GATEWAY, INTERNET_GATEWAY};
pub use super::group::{GROUP_RULE, SECURITY_GROUP};
pub use super::instance::INSTANCE;
pub use super::interface::INTERFACE;
pub use super::ipam::{IPAM, IPAM_SCOPE};
pub use super::key_pair::KEY_PAIR;
pub use super::launch_template::LAUNCH_TEMPLATE;
pub use super::nat::NAT_GATEWAY;
pub use super::peering::PEERING;
pub use super::placement_group::PLACEMENT_GROUP;
pub use super::pool::{IPAM_ALLOCATION, IPAM_POOL};
pub use super::route::ROUTE_TABLE;
pub use super::subnet::SUBNET;
pub use super::transit_attachment::TRANSIT_ATTACHMENT;
pub use super::transit_gateway::TRANSIT_GATEWAY;
pub use super::volume::VOLUME;
pub use super::vpc::VPC;
pub use super::vpn::{CUSTOMER_GATEWAY, VPN_GATEWAY};

/// An action with its parameters.
pub type Request = (&'static str, Value);

#[derive(Debug)]
pub struct Kind {
    /// The name in suites, findings and quotas.
    pub name: &'static str,
    pub prefix: &'static str,
    /// Its `ResourceType` in a tag specification.
    pub tag_type: &'static str,
    /// The parameter of its create that holds tag specifications.
    pub tag_param: &'static str,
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
    /// The kinds that may use it and that no VPC leads to, each with the filter that finds them by its id.
    pub users: &'static [(&'static str, &'static str)],
    /// The kinds that its delete can change, where AWS does not refuse it instead.
    pub disturbs: &'static [&'static str],
    /// Paths to the ids that it refers to in a rule, a route or an attachment.
    pub mentions: &'static [&'static str],
    /// Paths to the ids that deleting it would change.
    pub serves: &'static [&'static str],
    /// The id of what it goes with, from its description.
    pub whole: fn(&Value) -> Option<String>,
    /// The calls that must come before its delete.
    pub detach: fn(&Resource) -> Vec<Request>,
    /// Its delete, where `stem` and `id_param` do not give it.
    pub delete: Option<fn(&Resource) -> Request>,
    /// About what the smallest one costs while idle, in us-east-1.
    pub monthly_usd: f64,
}

/// A route to something that is deleted turns into a black hole.
pub(super) const ROUTES: &[&str] = &["route_table"];

pub static ALL: LazyLock<Vec<&Kind>> =
    LazyLock::new(|| FAMILIES.iter().flat_map(|family| family.kinds).copied().collect());

pub fn id_in_arn(arn: &str) -> String {
    arn.rsplit('/').next().unwrap_or(arn).into()
}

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
    pub(super) const PLAIN: Self = Self {
        name: "",
        prefix: "",
        tag_type: "",
        tag_param: "TagSpecification",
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
        users: &[],
        disturbs: &[],
        mentions: &[],
        serves: &[],
        whole: |_| None,
        detach: |_| Vec::new(),
        delete: None,
        monthly_usd: 0.0,
    };

    pub fn named(name: &str) -> Option<&'static Kind> {
        ALL.iter().copied().find(|kind| kind.name == name)
    }

    pub fn of_id(id: &str) -> Option<&'static Kind> {
        let prefix = prefix_of(id)?;
        ALL.iter().copied().find(|kind| kind.prefix == prefix)
    }

    pub fn is_taggable(&self) -> bool {
        !self.tag_type.is_empty()
    }

    pub fn is_well_formed(&self, id: &str) -> bool {
        let digits = id.strip_prefix(self.prefix).and_then(|rest| rest.strip_prefix('-'));
        digits.is_some_and(|own| (1..=17).contains(&own.len()) && own.bytes().all(|digit| digit.is_ascii_hexdigit()))
    }

    /// The error for an id that names nothing, which depends on whether it could.
    pub fn missing(&self, id: &str) -> ApiError {
        let code = match self.name {
            _ if self.is_well_formed(id) => return self.not_found(id),
            "security_group" => "InvalidGroupId.Malformed".into(),
            "ebs_volume" => "InvalidVolumeID.Malformed".into(),
            "route_table" | "internet_gateway" | "network_interface" | "network_acl" | "vpc_peering_connection" => {
                format!("Invalid{}Id.Malformed", self.stem)
            }
            "vpc" | "subnet" | "instance" | "nat_gateway" | "security_group_rule" | "launch_template" => {
                self.not_found_code.replace("NotFound", "Malformed")
            }
            _ => return self.not_found(id),
        };
        ApiError::new(400, code, format!("Invalid id: \"{id}\" (expecting \"{}-...\")", self.prefix))
    }

    pub fn not_found(&self, id: &str) -> ApiError {
        let message = if *self == NAT_GATEWAY {
            format!("NAT gateway {id} was not found")
        } else if *self == LAUNCH_TEMPLATE {
            format!("The specified launch template, with template ID {id}, does not exist.")
        } else if *self == PLACEMENT_GROUP {
            format!("The Placement Group '{id}' is unknown.")
        } else if *self == IPAM_ALLOCATION {
            format!("The IPAM pool allocation ({id}) does not exist.")
        } else {
            format!("The {} '{id}' does not exist", self.noun)
        };
        ApiError::new(400, self.not_found_code, message)
    }
}
