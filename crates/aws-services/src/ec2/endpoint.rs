//! VPC endpoints: gateway ones put routes in tables, and interface ones put interfaces in subnets.

use itertools::Itertools;

use super::catalog;
use super::interface::{self, Draft};
use super::prelude::*;

pub static ENDPOINT: Kind = Kind {
    name: "vpc_endpoint",
    prefix: "vpce",
    tag_type: "vpc-endpoint",
    stem: "VpcEndpoint",
    describe: "DescribeVpcEndpoints",
    set: "vpcEndpointSet",
    id_field: "vpcEndpointId",
    id_param: "VpcEndpointId",
    id_filter: "vpc-endpoint-id",
    not_found_code: "InvalidVpcEndpointId.NotFound",
    noun: "vpcEndpoint ID",
    vpc_filter: Some("vpc-id"),
    uses: &["vpcId", "subnetIdSet", "groupSet.groupId", "routeTableIdSet"],
    delete: Some(|it| ("DeleteVpcEndpoints", json!({"VpcEndpointId": [it.id()]}))),
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family { kinds: &[&ENDPOINT], writes: WRITES, actions: ACTIONS };

#[rustfmt::skip]
static WRITES: &[Write] = &[
    write("CreateVpcEndpoint", Create(&ENDPOINT, "vpcEndpoint.vpcEndpointId"), &["RouteTableId"]),
    write("ModifyVpcEndpoint", Change, &["VpcEndpointId", "AddRouteTableId"]),
    write("DeleteVpcEndpoints", Delete, &["VpcEndpointId"]),
];

const ACTIONS: Actions = &[
    ("CreateVpcEndpoint", create),
    ("ModifyVpcEndpoint", modify),
    ("DeleteVpcEndpoints", delete),
    ("DescribeVpcEndpoints", describe::<Endpoint>),
];

const FULL_ACCESS: &str =
    r#"{"Version":"2008-10-17","Statement":[{"Effect":"Allow","Principal":"*","Action":"*","Resource":"*"}]}"#;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Pending,
    Available,
    Deleting,
}

#[derive(Clone, Debug)]
pub struct Endpoint {
    pub vpc: String,
    service: String,
    is_gateway: bool,
    state: State,
    policy: String,
    has_private_dns: bool,
    pub tables: Vec<String>,
    groups: Vec<String>,
    interfaces: Vec<String>,
    created: String,
}

impl Endpoint {
    /// The prefix list that it routes in a table, if it does.
    pub fn prefix_list_in(&self, table: &str) -> Option<String> {
        self.tables.iter().any(|own| own == table).then(|| catalog::prefix_list_id(&self.service))
    }
}

impl Record for Endpoint {
    const KIND: &'static Kind = &ENDPOINT;

    fn parent(&self) -> Option<&str> {
        Some(&self.vpc)
    }
}

impl Described for Endpoint {
    const FILTERS: Filters = &[
        ("vpc-id", "vpcId"),
        ("service-name", "serviceName"),
        ("vpc-endpoint-state", "state"),
        ("vpc-endpoint-type", "vpcEndpointType"),
    ];

    fn table(region: &Region) -> &Table<Self> {
        &region.endpoints
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        let dns_name = format!("{id}.{}.vpce.amazonaws.com", self.service.rsplit('.').take(2).join("."));
        json!({
            "vpcEndpointId": id, "vpcId": self.vpc, "serviceName": self.service, "serviceRegion": region.name,
            "vpcEndpointType": if self.is_gateway { "Gateway" } else { "Interface" }, "state": self.state,
            "policyDocument": self.policy, "privateDnsEnabled": self.has_private_dns, "requesterManaged": false,
            "routeTableIdSet": self.tables, "networkInterfaceIdSet": self.interfaces,
            "subnetIdSet": Value::from_iter(self.interfaces.iter().map(|id| region.interfaces[id].subnet.as_str())),
            "groupSet": interface::show_groups(region, &self.groups), "ipAddressType": "ipv4",
            "dnsOptions": {"dnsRecordIpType": if self.is_gateway { "service-defined" } else { "ipv4" }},
            "dnsEntrySet": Value::from_iter((!self.is_gateway).then(|| json!({"dnsName": dns_name, "hostedZoneId": "Z0EMBEDDED"}))),
            "creationTimestamp": self.created, "ownerId": region.account(),
        })
    }
}

/// Checks that an endpoint can stand as described, and drafts interfaces for its new subnets.
fn check(region: &Region, id: &str, endpoint: &Endpoint, params: &Params, member: &str) -> Outcome<Vec<Draft>> {
    let new_subnets = &params.list(member);
    let vpc = region.vpcs.get(&endpoint.vpc)?;
    let foreign =
        |other: &str| refuse("InvalidParameter", format!("{other} and {} belong to different networks.", endpoint.vpc));
    if if endpoint.is_gateway { !new_subnets.is_empty() } else { !endpoint.tables.is_empty() } {
        return refuse("InvalidParameter", "A gateway endpoint takes route tables, and an interface endpoint subnets.");
    }
    if endpoint.has_private_dns && !vpc.has_dns() {
        let message = format!(
            "Enabling private DNS requires both enableDnsSupport and enableDnsHostnames VPC attributes set to true for {}",
            endpoint.vpc
        );
        return refuse("InvalidParameter", message);
    }
    for table in &endpoint.tables {
        if region.route_tables.get(table)?.vpc != endpoint.vpc {
            return foreign(table);
        }
        let mut rivals = region
            .endpoints
            .inside(&endpoint.vpc)
            .filter(|(other, own)| *other != id && own.service == endpoint.service);
        if let Some(list) = rivals.find_map(|(_, rival)| rival.prefix_list_in(table)) {
            return refuse(
                "RouteAlreadyExists",
                format!("route table {table} already has a route with destination-prefix-list-id {list}"),
            );
        }
    }
    for group in &endpoint.groups {
        if region.groups.get(group)?.vpc != endpoint.vpc {
            return foreign(group);
        }
    }
    let mut zones: Vec<&str> =
        endpoint.interfaces.iter().map(|id| region.subnets[&region.interfaces[id].subnet].zone.as_str()).collect();
    for id in new_subnets {
        match region.subnets.get(id)? {
            subnet if subnet.vpc != endpoint.vpc => return foreign(id),
            subnet if zones.contains(&subnet.zone.as_str()) => {
                return refuse(
                    "DuplicateSubnetsInSameZone",
                    "Found another VPC endpoint subnet in the availability zone.",
                );
            }
            subnet => zones.push(&subnet.zone),
        }
    }
    let chosen = params.groups("SubnetConfiguration");
    let address = |subnet| chosen.iter().find(|own| own.get("SubnetId") == Some(subnet))?.get("Ipv4");
    new_subnets
        .iter()
        .map(|subnet| Draft::new(region, subnet, Some(endpoint.groups.clone()), address(*subnet)))
        .collect()
}

fn store(region: &mut Region, id: &str, mut endpoint: Endpoint, drafts: Vec<Draft>) {
    for draft in drafts {
        let interface = draft.make(region, &format!("VPC Endpoint Interface {id}"), &Params::default());
        interface::plug(region, &interface, id, 1);
        endpoint.interfaces.push(interface);
    }
    endpoint
        .interfaces
        .iter()
        .for_each(|id| region.interfaces.update(id, |own| own.groups.clone_from(&endpoint.groups)));
    region.endpoints.insert(id, endpoint);
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    let (vpc, service) = (params.required("VpcId")?, params.required("ServiceName")?);
    let is_gateway = params.get("VpcEndpointType").is_none_or(|kind| kind == "Gateway");
    catalog::check_service(&region.name, service, is_gateway)?;
    let mut groups = params.owned_list("SecurityGroupId");
    if groups.is_empty() && !is_gateway {
        groups.push(region.vpcs.get(vpc)?.default_group.clone());
    }
    let endpoint = Endpoint {
        vpc: vpc.into(),
        service: service.into(),
        is_gateway,
        state: State::Pending,
        policy: params.required("PolicyDocument").unwrap_or(FULL_ACCESS).into(),
        has_private_dns: !is_gateway && params.flag("PrivateDnsEnabled").unwrap_or(true),
        tables: params.owned_list("RouteTableId"),
        groups,
        interfaces: Vec::new(),
        created: region.date(),
    };
    let drafts = check(region, "", &endpoint, params, "SubnetId")?;
    let (quota, timing) = match is_gateway {
        true => (Quota::VpcEndpoint, Timing::GatewayEndpointCreate),
        false => (Quota::VpcInterfaceEndpoint, Timing::InterfaceEndpointCreate),
    };
    let counts = |own: &Endpoint| own.is_gateway == is_gateway && (is_gateway || own.vpc == vpc);
    region.within_quota(quota, || region.endpoints.iter().filter(|(_, own)| counts(own)).count())?;
    let id = region.new_tagged(Endpoint::KIND, params);
    store(region, &id, endpoint, drafts);
    region.after(timing, &id, |region, id| {
        region
            .endpoints
            .update(id, |own| own.state = if own.state == State::Pending { State::Available } else { own.state });
    });
    Ok(json!({"vpcEndpoint": region.show::<Endpoint>(&id), "clientToken": null}))
}

fn modify(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("VpcEndpointId")?;
    let mut endpoint = region.endpoints.get(id)?.clone();
    for (list, name) in [(&mut endpoint.tables, "RouteTableId"), (&mut endpoint.groups, "SecurityGroupId")] {
        let removed = params.owned_list(&format!("Remove{name}"));
        *list = list
            .drain(..)
            .chain(params.owned_list(&format!("Add{name}")))
            .filter(|id| !removed.contains(id))
            .unique()
            .collect();
    }
    endpoint.has_private_dns = params.flag("PrivateDnsEnabled").unwrap_or(endpoint.has_private_dns);
    let reset = params.flag("ResetPolicy").filter(|reset| *reset).map(|_| FULL_ACCESS.into());
    endpoint.policy = params.owned("PolicyDocument").or(reset).unwrap_or(endpoint.policy);
    let left = params.owned_list("RemoveSubnetId");
    let unplugged: Vec<String> =
        endpoint.interfaces.extract_if(.., |id| left.contains(&region.interfaces[&*id].subnet)).collect();
    let drafts = check(region, id, &endpoint, params, "AddSubnetId")?;
    unplugged.iter().for_each(|id| interface::remove(region, id));
    store(region, id, endpoint, drafts);
    done()
}

/// A batch: what cannot be deleted is listed in a successful reply.
fn delete(region: &mut Region, params: &Params) -> Outcome {
    let mut unsuccessful = Vec::new();
    for id in params.list("VpcEndpointId") {
        match region.endpoints.get_mut(id) {
            Err(error) => unsuccessful.push(
                json!({"resourceId": id, "error": {"code": "InvalidVpcEndpoint.NotFound", "message": error.message}}),
            ),
            Ok(endpoint) => {
                endpoint.state = State::Deleting;
                region.after(Timing::EndpointDelete, id, |region, id| {
                    let removed = region.remove(|region| &mut region.endpoints, id);
                    removed.iter().flat_map(|own| &own.interfaces).for_each(|id| interface::remove(region, id));
                });
            }
        }
    }
    Ok(json!({"unsuccessful": unsuccessful}))
}
