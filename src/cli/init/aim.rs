//! Choosing the call that a first suite's faults strike, and foreseeing what they will leave behind.

use std::path::Path;

use chaos_hcl::{Block, Index, Scope, Values};

pub struct Create {
    /// Terraform's type.
    resource: &'static str,
    pub call: &'static str,
    /// The type in findings.
    pub kind: &'static str,
    /// How many leak when the reply is lost. A kill always leaks one.
    pub leaks_on_lost_reply: &'static str,
    /// What it stands in. If the program makes that too, a leak blocks the destroy in ways that are hard to foresee.
    container: Option<&'static str>,
}

const fn create(resource: &'static str, call: &'static str, kind: &'static str) -> Create {
    Create { resource, call, kind, leaks_on_lost_reply: "1", container: None }
}

pub const VPC: Create = create("aws_vpc", "CreateVpc", "vpc");

/// The best come first: those that need nothing else, and that no client token protects.
static CREATES: [Create; 10] = [
    VPC,
    create("aws_eip", "AllocateAddress", "eip"),
    create("aws_internet_gateway", "CreateInternetGateway", "internet_gateway"),
    create("aws_key_pair", "ImportKeyPair", "key_pair"),
    create("aws_vpc_dhcp_options", "CreateDhcpOptions", "vpc_dhcp_options"),
    Create { leaks_on_lost_reply: "0", ..create("aws_vpc_ipam", "CreateIpam", "vpc_ipam") },
    Create { container: Some("aws_vpc"), ..create("aws_subnet", "CreateSubnet", "subnet") },
    Create { container: Some("aws_vpc"), ..create("aws_security_group", "CreateSecurityGroup", "security_group") },
    // Some versions of azurerm repeat a PUT, which makes no twin, and others give up.
    Create {
        leaks_on_lost_reply: "\"0..1\"",
        ..create("azurerm_resource_group", "resourceGroups.put", "resource_group")
    },
    Create {
        leaks_on_lost_reply: "\"0..1\"",
        container: Some("azurerm_resource_group"),
        ..create("azurerm_public_ip", "publicIPAddresses.put", "public_ip")
    },
];

pub struct Aim {
    pub create: &'static Create,
    /// The resource that makes the call, and where it is declared.
    pub source: String,
    /// Whether the leak of that one resource is all that a fault will cause.
    pub is_foreseen: bool,
}

/// The resources that `count` and `for_each` do not switch off, with whether they are known to be on.
pub fn made<'a>(index: &'a Index, inputs: &'a Values) -> Vec<(Scope<'a>, &'a Block, bool)> {
    let declared =
        index.scopes(inputs).flat_map(|scope| scope.module().blocks("resource").map(move |block| (scope, block)));
    let enabled = declared.map(|(scope, block)| (scope, block, scope.is_enabled(block)));
    enabled
        .filter(|(.., is_on)| *is_on != Some(false))
        .map(|(scope, block, is_on)| (scope, block, is_on.is_some()))
        .collect()
}

pub fn choose(made: &[(Scope, &Block, bool)], project: &Path) -> Option<Aim> {
    let of_type = |resource: &'static str| made.iter().filter(move |(_, block, _)| block.label() == resource);
    // A leaked VPC keeps its range, and so blocks the pool that it came from.
    let draws_on_a_pool = |(scope, block, _): &(Scope, &Block, bool)| {
        let is_set = |name: &&str| {
            block.attributes.contains_key(*name) && scope.attribute(block, name).is_none_or(|pool| !pool.is_null())
        };
        ["ipv4_ipam_pool_id", "ipv6_ipam_pool_id"].iter().any(is_set)
    };
    let candidates = CREATES.iter().flat_map(|create| {
        let is_tangled = of_type(create.resource).any(draws_on_a_pool)
            || create.container.is_some_and(|container| of_type(container).next().is_some());
        of_type(create.resource).map(move |(scope, block, is_certain)| (is_tangled, !is_certain, create, scope, block))
    });
    let (is_tangled, _, create, scope, block) =
        candidates.min_by_key(|(is_tangled, is_doubtful, ..)| (*is_tangled, *is_doubtful))?;
    let file = block.place.file.strip_prefix(project).unwrap_or(&block.place.file);
    let source = format!("{} ({}:{})", scope.module().address_of(block), file.display(), block.place.line);
    Some(Aim { create, source: chaos_core::text::one_line(&source), is_foreseen: !is_tangled })
}
