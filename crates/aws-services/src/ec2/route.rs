//! Route tables, routes and associations.

use super::prelude::*;
use super::transit_gateway::State;
use super::vpn::VpnGateway;
use super::{cidr, subnet, transit_attachment};

pub static ROUTE_TABLE: Kind = Kind {
    name: "route_table",
    prefix: "rtb",
    tag_type: "route-table",
    stem: "RouteTable",
    describe: "DescribeRouteTables",
    set: "routeTableSet",
    id_field: "routeTableId",
    id_param: "RouteTableId",
    id_filter: "route-table-id",
    not_found_code: "InvalidRouteTableID.NotFound",
    noun: "routeTable ID",
    vpc_filter: Some("vpc-id"),
    uses: &["vpcId"],
    page: Some((5, 100)),
    disturbs: &["vpc_endpoint"],
    detach: |it| {
        texts(&it.detail, "associationSet.routeTableAssociationId")
            .into_iter()
            .map(|id| ("DisassociateRouteTable", json!({"AssociationId": id})))
            .collect()
    },
    whole: |table| text(table, "vpcId").filter(|_| texts(table, "associationSet.main").contains(&"true".into())),
    mentions: &[
        "routeSet.gatewayId",
        "routeSet.natGatewayId",
        "routeSet.egressOnlyInternetGatewayId",
        "routeSet.vpcPeeringConnectionId",
        "routeSet.networkInterfaceId",
        "routeSet.instanceId",
        "routeSet.transitGatewayId",
        "propagatingVgwSet.gatewayId",
        "routeSet.destinationPrefixListId",
    ],
    serves: &["associationSet.subnetId", "associationSet.gatewayId"],
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family { kinds: &[&ROUTE_TABLE], writes: WRITES, actions: ACTIONS };

const ADDS_ROUTE: Does = add(
    "routeSet",
    &[
        ("destinationCidrBlock", "DestinationCidrBlock"),
        ("destinationIpv6CidrBlock", "DestinationIpv6CidrBlock"),
        ("destinationPrefixListId", "DestinationPrefixListId"),
    ],
);

#[rustfmt::skip]
static WRITES: &[Write] = &[
    write("CreateRouteTable", Create(&ROUTE_TABLE, "routeTable.routeTableId"), &[]),
    write("DeleteRouteTable", Delete, &["RouteTableId"]),
    write("CreateRoute", ADDS_ROUTE, &["RouteTableId"]),
    write("ReplaceRoute", Change, &["RouteTableId"]),
    write("DeleteRoute", Change, &["RouteTableId"]),
    write("AssociateRouteTable", add("associationSet", &[("routeTableAssociationId", "associationId")]), &["SubnetId", "GatewayId"]),
    write("ReplaceRouteTableAssociation", add("associationSet", &[("routeTableAssociationId", "newAssociationId")]), &["AssociationId"]),
    write("DisassociateRouteTable", Change, &["AssociationId"]),
];

const ACTIONS: Actions = &[
    ("CreateRouteTable", create),
    ("DeleteRouteTable", delete),
    ("DescribeRouteTables", describe::<RouteTable>),
    ("CreateRoute", create_route),
    ("ReplaceRoute", replace_route),
    ("DeleteRoute", delete_route),
    ("AssociateRouteTable", associate),
    ("ReplaceRouteTableAssociation", replace_association),
    ("DisassociateRouteTable", disassociate),
];

/// Parameters, and the fields that show them.
const DESTINATIONS: [(&str, &str); 2] =
    [("DestinationCidrBlock", "destinationCidrBlock"), ("DestinationIpv6CidrBlock", "destinationIpv6CidrBlock")];
const TARGETS: [&str; 7] = [
    "GatewayId",
    "TransitGatewayId",
    "NatGatewayId",
    "EgressOnlyInternetGatewayId",
    "VpcPeeringConnectionId",
    "NetworkInterfaceId",
    "InstanceId",
];

#[derive(Clone, Debug)]
pub struct RouteTable {
    pub vpc: String,
    routes: Vec<Route>,
    /// The VPN gateway that propagates its routes here.
    pub propagating: Option<String>,
}

#[derive(Clone, Debug)]
struct Route {
    destination: ipnet::IpNet,
    target: String,
}

impl Record for RouteTable {
    const KIND: &'static Kind = &ROUTE_TABLE;

    fn parent(&self) -> Option<&str> {
        Some(&self.vpc)
    }
}

impl Described for RouteTable {
    const FILTERS: Filters = &[
        ("vpc-id", "vpcId"),
        ("owner-id", "ownerId"),
        ("association.main", "associationSet.main"),
        ("association.route-table-association-id", "associationSet.routeTableAssociationId"),
        ("association.route-table-id", "associationSet.routeTableId"),
        ("association.subnet-id", "associationSet.subnetId"),
        ("association.gateway-id", "associationSet.gatewayId"),
        ("route.destination-cidr-block", "routeSet.destinationCidrBlock"),
        ("route.gateway-id", "routeSet.gatewayId"),
        ("route.nat-gateway-id", "routeSet.natGatewayId"),
        ("route.state", "routeSet.state"),
    ];

    fn table(region: &Region) -> &Table<Self> {
        &region.route_tables
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        let vpc = &region.vpcs[&self.vpc];
        let local = vpc.ranges.iter().map(|(_, range)| {
            json!({destination_field(range): range, "gatewayId": "local", "state": "active", "origin": "CreateRouteTable"})
        });
        let to_services = region.endpoints.inside(&self.vpc).filter_map(|(endpoint_id, endpoint)| {
            let list = endpoint.prefix_list_in(id)?;
            Some(json!({"destinationPrefixListId": list, "gatewayId": endpoint_id, "state": "active", "origin": "CreateRoute"}))
        });
        let routes: Value =
            local.chain(self.routes.iter().map(|route| route.render(region, &self.vpc))).chain(to_services).collect();
        let association = |association: &str, subnet: Option<&str>| {
            json!({
                "routeTableAssociationId": association, "routeTableId": id, "subnetId": subnet, "main": subnet.is_none(),
                "associationState": {"state": "associated"},
            })
        };
        let main = (vpc.main_table == id).then(|| association(&vpc.main_association, None));
        let explicit = region.subnets.inside(&self.vpc).filter_map(|(subnet_id, subnet)| {
            subnet.table.as_ref().filter(|own| own.with == id).map(|own| association(&own.id, Some(subnet_id)))
        });
        json!({
            "routeTableId": id, "vpcId": self.vpc, "ownerId": region.account(), "routeSet": routes,
            "associationSet": Value::from_iter(main.into_iter().chain(explicit)),
            "propagatingVgwSet": Value::from_iter(self.propagating.iter().map(|id| json!({"gatewayId": id}))),
        })
    }
}

fn destination_field(range: &ipnet::IpNet) -> &'static str {
    DESTINATIONS[usize::from(range.addr().is_ipv6())].1
}

impl Route {
    fn render(&self, region: &Region, vpc: &str) -> Value {
        let field = Kind::of_id(&self.target)
            .filter(|kind| ![&kinds::INTERNET_GATEWAY, &kinds::VPN_GATEWAY].contains(kind))
            .map_or("gatewayId", |kind| kind.id_field);
        let instance = region.interfaces.find(&self.target).and_then(|interface| interface.instance());
        json!({
            destination_field(&self.destination): self.destination, field: self.target,
            "instanceId": instance, "instanceOwnerId": instance.map(|_| region.account()),
            "state": if leads_from(region, &self.target, vpc) == Ok(true) { "active" } else { "blackhole" },
            "origin": "CreateRoute",
        })
    }
}

/// Whether a target can be reached from a VPC, or why it does not exist.
fn leads_from(region: &Region, target: &str, vpc: &str) -> Outcome<bool> {
    Ok(match kinds::prefix_of(target).unwrap_or_default() {
        "igw" => region.gateways.get(target)?.vpc.as_deref() == Some(vpc),
        "eigw" => region.egress_gateways.get(target)?.vpc == vpc,
        "eni" => region.interfaces.get(target)?.vpc == vpc,
        "pcx" => region.peerings.get(target)?.joins(vpc),
        "vgw" => VpnGateway::table(region).get(target)?.is_on(vpc),
        // Until the VPC is attached, AWS says that the gateway does not exist.
        "tgw" => match transit_attachment::between(region, target, vpc) {
            Some(State::Available | State::Deleting) => true,
            _ => return Err(kinds::TRANSIT_GATEWAY.not_found(target)),
        },
        "nat" => match region.nats.find(target).filter(|nat| nat.is_routable()) {
            Some(nat) => nat.vpc == vpc,
            None => {
                return refuse("InvalidNatGatewayID.NotFound", format!("The natGateway ID '{target}' does not exist"));
            }
        },
        _ => return refuse("InvalidGatewayID.NotFound", format!("The gateway ID '{target}' does not exist")),
    })
}

pub fn add_table(region: &mut Region, vpc: &str, params: &Params) -> String {
    let id = region.new_tagged(RouteTable::KIND, params);
    region.route_tables.insert(&id, RouteTable { vpc: vpc.into(), routes: Vec::new(), propagating: None });
    id
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    let vpc = params.required("VpcId")?;
    region.vpcs.get(vpc)?;
    region.within_quota(Quota::RouteTable, || region.route_tables.count_inside(vpc))?;
    let id = add_table(region, vpc, params);
    Ok(json!({"routeTable": region.show::<RouteTable>(&id), "clientToken": null}))
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("RouteTableId")?;
    let vpc = region.route_tables.get(id)?.vpc.clone();
    let is_associated = |(_, subnet): (_, &subnet::Subnet)| subnet.table.as_ref().is_some_and(|own| own.with == id);
    if region.vpcs[&vpc].main_table == id || region.subnets.inside(&vpc).any(is_associated) {
        return has_dependencies("routeTable", id);
    }
    region.endpoints.update_inside(&vpc, |endpoint| endpoint.tables.retain(|table| table != id));
    region.remove(|region| &mut region.route_tables, id);
    done()
}

/// The table, the destination, and the index of the route that has it.
fn locate<'a>(region: &Region, params: &'a Params) -> Outcome<(&'a str, ipnet::IpNet, Option<usize>)> {
    params.without(&["DestinationPrefixListId"])?;
    let id = params.required("RouteTableId")?;
    let table = region.route_tables.get(id)?;
    let (name, field) =
        DESTINATIONS.into_iter().find(|(name, _)| params.required(name).is_ok()).unwrap_or(DESTINATIONS[0]);
    let destination = cidr::parse(params.required(name)?, field)?;
    Ok((id, destination, table.routes.iter().position(|route| route.destination == destination)))
}

fn checked_target(region: &Region, params: &Params, table: &str) -> Outcome<String> {
    params.without(&["VpcEndpointId", "LocalGatewayId", "CarrierGatewayId", "CoreNetworkArn"])?;
    let named: Vec<&str> = TARGETS.into_iter().filter_map(|name| params.required(name).ok()).collect();
    let [target] = named[..] else {
        return refuse(
            "InvalidParameterCombination",
            format!("The request must contain exactly one of {}", TARGETS.join(", ")),
        );
    };
    let target = match params.required("InstanceId") {
        Ok(instance) => region.instances.get(instance)?.interface.as_str(),
        Err(_) => target,
    };
    if leads_from(region, target, &region.route_tables[table].vpc)? {
        return Ok(target.into());
    }
    let noun = if target.starts_with("eni-") { "interface" } else { "network gateway" };
    invalid(format!("route table {table} and {noun} {target} belong to different networks"))
}

fn is_local(region: &Region, table: &str, destination: &ipnet::IpNet) -> bool {
    region.vpcs[&region.route_tables[table].vpc].ranges.iter().any(|(_, range)| range == destination)
}

fn create_route(region: &mut Region, params: &Params) -> Outcome {
    let (id, destination, existing) = locate(region, params)?;
    let target = checked_target(region, params, id)?;
    if existing.is_some() || is_local(region, id, &destination) {
        return refuse("RouteAlreadyExists", format!("The route identified by {destination} already exists."));
    }
    region.within_quota(Quota::Route, || region.route_tables[id].routes.len())?;
    region.route_tables.update(id, |table| table.routes.push(Route { destination, target }));
    done()
}

fn replace_route(region: &mut Region, params: &Params) -> Outcome {
    let (id, destination, existing) = locate(region, params)?;
    let target = checked_target(region, params, id)?;
    let Some(index) = existing else {
        return invalid(format!(
            "There is no route defined for '{destination}' in the route table. Use CreateRoute instead."
        ));
    };
    region.route_tables.update(id, |table| table.routes[index].target = target);
    done()
}

fn delete_route(region: &mut Region, params: &Params) -> Outcome {
    match locate(region, params)? {
        (id, _, Some(index)) => region.route_tables.update(id, |table| drop(table.routes.remove(index))),
        (id, range, None) if is_local(region, id, &range) => {
            return invalid(format!("cannot remove local route {range} in route table {id}"));
        }
        (id, range, None) => {
            return refuse(
                "InvalidRoute.NotFound",
                format!("no route with destination-cidr-block {range} in route table {id}"),
            );
        }
    }
    done()
}

fn link(region: &mut Region, subnet: &str, table: &str) -> String {
    let association = subnet::new_association(region, "rtbassoc", subnet, table);
    let id = association.id.clone();
    region.subnets.update(subnet, |subnet| subnet.table = Some(association));
    id
}

fn associate(region: &mut Region, params: &Params) -> Outcome {
    params.without(&["GatewayId"])?;
    let (table, subnet_id) = (params.required("RouteTableId")?, params.required("SubnetId")?);
    let (vpc, subnet) = (&region.route_tables.get(table)?.vpc, region.subnets.get(subnet_id)?);
    if *vpc != subnet.vpc {
        return invalid(format!("route table {table} and subnet {subnet_id} belong to different networks"));
    }
    let id = match &subnet.table {
        Some(own) if own.with == table => own.id.clone(),
        Some(_) => {
            let message =
                format!("the specified association for route table {table} conflicts with an existing association");
            return refuse("Resource.AlreadyAssociated", message);
        }
        None => link(region, subnet_id, table),
    };
    Ok(json!({"associationId": id, "associationState": {"state": "associated"}}))
}

fn vpc_of_main(region: &Region, association: &str) -> Option<String> {
    let is_explicit = region.associations.contains_key(association);
    region
        .vpcs
        .iter()
        .take_while(|_| !is_explicit)
        .find(|(_, vpc)| vpc.main_association == association)
        .map(|(id, _)| id.clone())
}

fn replace_association(region: &mut Region, params: &Params) -> Outcome {
    let (old, table) = (params.required("AssociationId")?, params.required("RouteTableId")?);
    let (vpc, subnet) = match vpc_of_main(region, old) {
        Some(vpc) => (vpc, None),
        None => subnet::associated(region, "rtbassoc", old).map(|id| (region.subnets[&id].vpc.clone(), Some(id)))?,
    };
    if region.route_tables.get(table)?.vpc != vpc {
        return invalid(format!("route table association {old} and route table {table} belong to different networks"));
    }
    region.associations.remove(old);
    let new = match subnet {
        Some(subnet) => link(region, &subnet, table),
        None => {
            let new = region.new_id("rtbassoc");
            region.vpcs.update(&vpc, |vpc| (vpc.main_table, vpc.main_association) = (table.into(), new.clone()));
            new
        }
    };
    Ok(json!({"newAssociationId": new, "associationState": {"state": "associated"}}))
}

fn disassociate(region: &mut Region, params: &Params) -> Outcome {
    let association = params.required("AssociationId")?;
    if vpc_of_main(region, association).is_some() {
        return invalid(format!("cannot disassociate the main route table association {association}"));
    }
    let subnet = subnet::associated(region, "rtbassoc", association)?;
    region.associations.remove(association);
    region.subnets.update(&subnet, |subnet| subnet.table = None);
    done()
}
