//! Creating, reading, configuring and deleting each type of resource, one SDK call at a time.

use aws_sdk_ec2::Client;
use aws_sdk_ec2::types::*;
use serde_json::{Value, json};

use super::client::{Failure, found};
use super::rules;
use super::{Attributes, Instance};
use chaos_aws_services::ec2::kinds::Kind;
use chaos_core::text::plain;

/// What a read shows.
pub struct Seen {
    pub readiness: Readiness,
    /// Outputs, and the attributes that can drift.
    pub values: Value,
}

#[derive(PartialEq)]
pub enum Readiness {
    Ready,
    Changing,
    Failed(String),
}

fn sdk_tags(tags: Option<&Value>) -> Vec<Tag> {
    let tags = tags.and_then(Value::as_object).into_iter().flatten();
    tags.map(|(key, value)| Tag::builder().key(key).value(plain(value)).build()).collect()
}

/// Returns the new resource's id.
pub async fn create(ec2: &Client, kind: &str, wanted: &Attributes) -> Result<String, Failure> {
    let (text, number) = (|key| wanted.text(key), |key| wanted.number(key));
    let tags = Some(sdk_tags(wanted.0.get("tags"))).filter(|tags| !tags.is_empty()).zip(Kind::named(kind));
    let tags = tags.map(|(tags, kind)| {
        vec![TagSpecification::builder().resource_type(kind.tag_type.into()).set_tags(Some(tags)).build()]
    });
    let id = match kind {
        "vpc" => {
            let call =
                ec2.create_vpc().set_cidr_block(text("cidr_block")).set_ipv4_ipam_pool_id(text("ipv4_ipam_pool_id"));
            let call = call
                .set_ipv4_netmask_length(number("ipv4_netmask_length"))
                .set_instance_tenancy(wanted.choice("instance_tenancy"));
            call.set_tag_specifications(tags).send().await?.vpc.and_then(|made| made.vpc_id)
        }
        "subnet" => {
            let call = ec2.create_subnet().set_vpc_id(text("vpc_id")).set_cidr_block(text("cidr_block"));
            call.set_availability_zone(text("availability_zone"))
                .set_tag_specifications(tags)
                .send()
                .await?
                .subnet
                .and_then(|made| made.subnet_id)
        }
        "internet_gateway" => ec2
            .create_internet_gateway()
            .set_tag_specifications(tags)
            .send()
            .await?
            .internet_gateway
            .and_then(|made| made.internet_gateway_id),
        "route_table" => {
            let call = ec2.create_route_table().set_vpc_id(text("vpc_id")).set_tag_specifications(tags);
            call.send().await?.route_table.and_then(|made| made.route_table_id)
        }
        "route" => {
            let call = ec2
                .create_route()
                .set_route_table_id(text("route_table_id"))
                .set_destination_cidr_block(text("destination_cidr_block"));
            call.set_gateway_id(text("gateway_id")).set_nat_gateway_id(text("nat_gateway_id")).send().await?;
            text("route_table_id").zip(text("destination_cidr_block")).map(|(table, range)| format!("{table}_{range}"))
        }
        "route_table_association" => {
            ec2.associate_route_table()
                .set_route_table_id(text("route_table_id"))
                .set_subnet_id(text("subnet_id"))
                .send()
                .await?
                .association_id
        }
        "eip" => {
            ec2.allocate_address().domain(DomainType::Vpc).set_tag_specifications(tags).send().await?.allocation_id
        }
        "nat_gateway" => {
            let call =
                ec2.create_nat_gateway().set_subnet_id(text("subnet_id")).set_allocation_id(text("allocation_id"));
            let call = call.set_connectivity_type(wanted.choice("connectivity_type")).set_tag_specifications(tags);
            call.send().await?.nat_gateway.and_then(|made| made.nat_gateway_id)
        }
        "security_group" => {
            let name = text("name").unwrap_or_else(|| format!("chaos-{}", chaos_core::random::random_word(12)));
            let call =
                ec2.create_security_group().set_vpc_id(text("vpc_id")).group_name(name).set_tag_specifications(tags);
            call.description(text("description").unwrap_or("Managed by chaos".into())).send().await?.group_id
        }
        "network_acl" => {
            let call = ec2.create_network_acl().set_vpc_id(text("vpc_id")).set_tag_specifications(tags);
            call.send().await?.network_acl.and_then(|made| made.network_acl_id)
        }
        "vpc_ipam" => {
            let call = ec2.create_ipam().set_description(text("description")).set_tier(wanted.choice("tier"));
            let regions =
                operating_regions(wanted).map(|name| AddIpamOperatingRegion::builder().region_name(name).build());
            call.set_operating_regions(Some(regions.collect()))
                .set_tag_specifications(tags)
                .send()
                .await?
                .ipam
                .and_then(|made| made.ipam_id)
        }
        "vpc_ipam_pool" => {
            let call = ec2
                .create_ipam_pool()
                .set_ipam_scope_id(text("ipam_scope_id"))
                .set_address_family(wanted.choice("address_family"));
            let call = call
                .set_locale(text("locale"))
                .set_source_ipam_pool_id(text("source_ipam_pool_id"))
                .set_description(text("description"));
            let call = call.set_allocation_default_netmask_length(number("allocation_default_netmask_length"));
            call.set_tag_specifications(tags).send().await?.ipam_pool.and_then(|made| made.ipam_pool_id)
        }
        _ => {
            let call = ec2.provision_ipam_pool_cidr().set_ipam_pool_id(text("ipam_pool_id")).set_cidr(text("cidr"));
            let range = call
                .set_netmask_length(number("netmask_length"))
                .send()
                .await?
                .ipam_pool_cidr
                .and_then(|made| made.cidr);
            range.zip(text("ipam_pool_id")).map(|(range, pool)| format!("{range}_{pool}"))
        }
    };
    id.ok_or_else(|| Failure::new("the reply has no id"))
}

fn operating_regions(attributes: &Attributes) -> impl Iterator<Item = String> {
    attributes.list("operating_regions").iter().map(|region| plain(&region["region_name"]))
}

pub fn filter(name: &str, value: &str) -> Filter {
    Filter::builder().name(name).values(value).build()
}

/// `None` for a tombstone.
fn seen(state: Option<&str>, tags: &[Tag], mut values: Value) -> Option<Seen> {
    let readiness = match state.unwrap_or("available") {
        "deleted" | "delete-complete" | "deprovisioned" => return None,
        state if state.contains("failed") => {
            Readiness::Failed(format!("it is `{state}`. {}", plain(&values["failure"])).trim().into())
        }
        state if state.contains("pending") || state.ends_with("ing") || state.ends_with("in-progress") => {
            Readiness::Changing
        }
        _ => Readiness::Ready,
    };
    values["tags"] = tags.iter().map(|tag| (tag.key().unwrap_or_default(), tag.value())).collect();
    Some(Seen { readiness, values })
}

pub async fn read(ec2: &Client, resource: &Instance) -> Result<Option<Seen>, Failure> {
    let (id, text) = (resource.id.as_str(), |key| resource.attributes.text(key));
    // The first item of a describe, or an early return if there is none.
    macro_rules! first {
        ($call:expr, $list:ident) => {
            match found($call.send().await)?.and_then(|reply| reply.$list?.into_iter().next()) {
                Some(item) => item,
                None => return Ok(None),
            }
        };
    }
    Ok(match resource.kind.name {
        "vpc" => {
            let vpc = first!(ec2.describe_vpcs().vpc_ids(id), vpcs);
            seen(vpc.state().map(VpcState::as_str), vpc.tags(), json!({"cidr_block": vpc.cidr_block}))
        }
        "subnet" => {
            let subnet = first!(ec2.describe_subnets().subnet_ids(id), subnets);
            let values = json!({"availability_zone": subnet.availability_zone, "map_public_ip_on_launch": subnet.map_public_ip_on_launch});
            seen(subnet.state().map(SubnetState::as_str), subnet.tags(), values)
        }
        "internet_gateway" => {
            let gateway = first!(ec2.describe_internet_gateways().internet_gateway_ids(id), internet_gateways);
            seen(
                None,
                gateway.tags(),
                json!({"vpc_id": gateway.attachments().first().and_then(|attachment| attachment.vpc_id())}),
            )
        }
        "route_table" => {
            seen(None, first!(ec2.describe_route_tables().route_table_ids(id), route_tables).tags(), json!({}))
        }
        "route" => {
            let table = first!(
                ec2.describe_route_tables().set_route_table_ids(text("route_table_id").map(|id| vec![id])),
                route_tables
            );
            let route =
                table.routes().iter().find(|route| route.destination_cidr_block == text("destination_cidr_block"));
            route.and_then(|route| {
                seen(None, &[], json!({"gateway_id": route.gateway_id, "nat_gateway_id": route.nat_gateway_id}))
            })
        }
        "route_table_association" => {
            let table = first!(
                ec2.describe_route_tables().filters(filter("association.route-table-association-id", id)),
                route_tables
            );
            let association =
                table.associations().iter().find(|association| association.route_table_association_id() == Some(id));
            association.and_then(|_| seen(None, &[], json!({"route_table_id": table.route_table_id})))
        }
        "eip" => {
            let address = first!(ec2.describe_addresses().allocation_ids(id), addresses);
            seen(None, address.tags(), json!({"allocation_id": id, "public_ip": address.public_ip}))
        }
        "nat_gateway" => {
            let nat = first!(ec2.describe_nat_gateways().nat_gateway_ids(id), nat_gateways);
            let address = nat.nat_gateway_addresses().first();
            let values = json!({
                "public_ip": address.and_then(|own| own.public_ip()), "network_interface_id": address.and_then(|own| own.network_interface_id()),
                "failure": nat.failure_code().map(|code| format!("{code}: {}", nat.failure_message().unwrap_or_default())),
            });
            seen(nat.state().map(NatGatewayState::as_str), nat.tags(), values)
        }
        "security_group" => {
            let group = first!(ec2.describe_security_groups().group_ids(id), security_groups);
            let mut values = rules::group_drift(&group, &resource.attributes);
            values["name"] = json!(group.group_name);
            seen(None, group.tags(), values)
        }
        "network_acl" => {
            let acl = first!(ec2.describe_network_acls().network_acl_ids(id), network_acls);
            seen(None, acl.tags(), rules::acl_drift(&acl, &resource.attributes))
        }
        "vpc_ipam" => {
            let ipam = first!(ec2.describe_ipams().ipam_ids(id), ipams);
            let values = json!({"private_default_scope_id": ipam.private_default_scope_id, "public_default_scope_id": ipam.public_default_scope_id});
            seen(ipam.state().map(IpamState::as_str), ipam.tags(), values)
        }
        "vpc_ipam_pool" => {
            let pool = first!(ec2.describe_ipam_pools().ipam_pool_ids(id), ipam_pools);
            seen(pool.state().map(IpamPoolState::as_str), pool.tags(), json!({"failure": pool.state_message}))
        }
        _ => {
            let wanted = id.split('_').next().unwrap_or_default();
            let range = first!(
                ec2.get_ipam_pool_cidrs().set_ipam_pool_id(text("ipam_pool_id")).filters(filter("cidr", wanted)),
                ipam_pool_cidrs
            );
            let values =
                json!({"cidr": range.cidr, "failure": range.failure_reason().and_then(|reason| reason.message())});
            seen(range.state().map(IpamPoolCidrState::as_str), &[], values)
        }
    })
}

/// The ids of what came with a VPC, which take calls of their own to learn.
pub async fn vpc_defaults(ec2: &Client, id: &str) -> Result<Value, Failure> {
    let in_vpc = || filter("vpc-id", id);
    let tables =
        ec2.describe_route_tables().filters(in_vpc()).filters(filter("association.main", "true")).send().await?;
    let groups =
        ec2.describe_security_groups().filters(in_vpc()).filters(filter("group-name", "default")).send().await?;
    let table = tables.route_tables().first().and_then(|table| table.route_table_id());
    Ok(json!({
        "main_route_table_id": table, "default_route_table_id": table, "default_network_acl_id": rules::default_acl(ec2, id).await?,
        "default_security_group_id": groups.security_groups().first().and_then(|group| group.group_id()),
    }))
}

/// Brings what can change in place from `current` to `wanted`. Returns the id, which an association changes.
pub async fn configure(ec2: &Client, current: &Instance, wanted: &Attributes) -> Result<String, Failure> {
    let (id, before) = (current.id.as_str(), &current.attributes);
    let differs = |keys: &[&str]| keys.iter().any(|key| before.0.get(*key) != wanted.0.get(*key));
    let flag = |key, usual| AttributeBooleanValue::builder().value(wanted.flag(key).unwrap_or(usual)).build();
    if differs(&["tags"]) {
        let (old, new) = (sdk_tags(before.0.get("tags")), sdk_tags(wanted.0.get("tags")));
        let dropped: Vec<Tag> = old.into_iter().filter(|tag| new.iter().all(|kept| kept.key != tag.key)).collect();
        if !dropped.is_empty() {
            ec2.delete_tags().resources(id).set_tags(Some(dropped)).send().await?;
        }
        if !new.is_empty() {
            ec2.create_tags().resources(id).set_tags(Some(new)).send().await?;
        }
    }
    match current.kind.name {
        "vpc" => {
            if differs(&["enable_dns_support"]) {
                ec2.modify_vpc_attribute()
                    .vpc_id(id)
                    .enable_dns_support(flag("enable_dns_support", true))
                    .send()
                    .await?;
            }
            if differs(&["enable_dns_hostnames"]) {
                ec2.modify_vpc_attribute()
                    .vpc_id(id)
                    .enable_dns_hostnames(flag("enable_dns_hostnames", false))
                    .send()
                    .await?;
            }
        }
        "subnet" if differs(&["map_public_ip_on_launch"]) => {
            ec2.modify_subnet_attribute()
                .subnet_id(id)
                .map_public_ip_on_launch(flag("map_public_ip_on_launch", false))
                .send()
                .await?;
        }
        "internet_gateway" if differs(&["vpc_id"]) => {
            detach(ec2, current).await?;
            if let Some(vpc) = wanted.text("vpc_id") {
                ec2.attach_internet_gateway().internet_gateway_id(id).vpc_id(vpc).send().await?;
            }
        }
        "route" if differs(&["gateway_id", "nat_gateway_id"]) => {
            let call = ec2
                .replace_route()
                .set_route_table_id(wanted.text("route_table_id"))
                .set_gateway_id(wanted.text("gateway_id"));
            call.set_destination_cidr_block(wanted.text("destination_cidr_block"))
                .set_nat_gateway_id(wanted.text("nat_gateway_id"))
                .send()
                .await?;
        }
        "route_table_association" if differs(&["route_table_id"]) => {
            let call = ec2
                .replace_route_table_association()
                .association_id(id)
                .set_route_table_id(wanted.text("route_table_id"));
            return Ok(call.send().await?.new_association_id.unwrap_or_default());
        }
        "security_group" => rules::configure_group(ec2, id, wanted).await?,
        "network_acl" if differs(&["ingress", "egress", "subnet_ids"]) => rules::configure_acl(ec2, id, wanted).await?,
        "vpc_ipam" if differs(&["description", "tier", "operating_regions"]) => {
            let only_in =
                |a, b| operating_regions(a).filter(move |name| operating_regions(b).all(|other| other != *name));
            let added = only_in(wanted, before).map(|name| AddIpamOperatingRegion::builder().region_name(name).build());
            let removed =
                only_in(before, wanted).map(|name| RemoveIpamOperatingRegion::builder().region_name(name).build());
            let call = ec2
                .modify_ipam()
                .ipam_id(id)
                .set_description(wanted.text("description"))
                .set_tier(wanted.choice("tier"));
            let call = call
                .set_add_operating_regions(Some(added.collect()))
                .set_remove_operating_regions(Some(removed.collect()));
            call.send().await?;
        }
        "vpc_ipam_pool" if differs(&["description", "allocation_default_netmask_length"]) => {
            let call = ec2.modify_ipam_pool().ipam_pool_id(id).set_description(wanted.text("description"));
            call.set_allocation_default_netmask_length(wanted.number("allocation_default_netmask_length"))
                .send()
                .await?;
        }
        _ => {}
    }
    Ok(id.into())
}

async fn detach(ec2: &Client, gateway: &Instance) -> Result<(), Failure> {
    if let Some(vpc) = gateway.attributes.text("vpc_id") {
        found(ec2.detach_internet_gateway().internet_gateway_id(&gateway.id).vpc_id(vpc).send().await)?;
    }
    Ok(())
}

/// Says whether there was anything to delete.
pub async fn delete(ec2: &Client, resource: &Instance) -> Result<bool, Failure> {
    let (id, text) = (resource.id.as_str(), |key| resource.attributes.text(key));
    let cascade = resource.attributes.flag("cascade");
    macro_rules! send {
        ($call:expr) => {
            found($call.send().await)?.is_some()
        };
    }
    Ok(match resource.kind.name {
        "vpc" => send!(ec2.delete_vpc().vpc_id(id)),
        "subnet" => send!(ec2.delete_subnet().subnet_id(id)),
        "internet_gateway" => {
            detach(ec2, resource).await?;
            send!(ec2.delete_internet_gateway().internet_gateway_id(id))
        }
        "route_table" => send!(ec2.delete_route_table().route_table_id(id)),
        "route" => send!(
            ec2.delete_route()
                .set_route_table_id(text("route_table_id"))
                .set_destination_cidr_block(text("destination_cidr_block"))
        ),
        "route_table_association" => send!(ec2.disassociate_route_table().association_id(id)),
        "eip" => match ec2.release_address().allocation_id(id).send().await.map_err(Failure::from) {
            // This names the interface of a NAT that has just gone. The address is still there.
            Err(failure) if failure.is("InvalidNetworkInterfaceID.NotFound", "") => return Err(failure),
            result => found(result)?.is_some(),
        },
        "nat_gateway" => send!(ec2.delete_nat_gateway().nat_gateway_id(id)),
        "security_group" => send!(ec2.delete_security_group().group_id(id)),
        "network_acl" => {
            found(rules::move_subnets(ec2, id, &[]).await)?;
            send!(ec2.delete_network_acl().network_acl_id(id))
        }
        "vpc_ipam" => send!(ec2.delete_ipam().ipam_id(id).set_cascade(cascade)),
        "vpc_ipam_pool" => send!(ec2.delete_ipam_pool().ipam_pool_id(id).set_cascade(cascade)),
        _ => send!(
            ec2.deprovision_ipam_pool_cidr()
                .set_ipam_pool_id(text("ipam_pool_id"))
                .set_cidr(id.split('_').next().map(Into::into))
        ),
    })
}

/// Whether a pool still holds a range for a VPC.
pub async fn is_allocated(ec2: &Client, pool: &str, vpc: &str) -> Result<bool, Failure> {
    let allocations = found(ec2.get_ipam_pool_allocations().ipam_pool_id(pool).send().await)?;
    Ok(allocations.is_some_and(|reply| {
        reply.ipam_pool_allocations().iter().any(|allocation| allocation.resource_id() == Some(vpc))
    }))
}
