//! A transit gateway's route tables, with their associations, propagations and static routes.

use std::collections::BTreeMap;

use ipnet::IpNet;

use super::cidr;
use super::describe::filtered;
use super::prelude::*;
use super::transit_attachment::{self, Attachment};
use super::transit_gateway::{self, State, TransitGateway, list};

pub static TRANSIT_TABLE: Kind = Kind {
    name: "ec2_transit_gateway_route_table",
    prefix: "tgw-rtb",
    tag_type: "transit-gateway-route-table",
    tag_param: "TagSpecifications",
    stem: "TransitGatewayRouteTable",
    describe: "DescribeTransitGatewayRouteTables",
    set: "transitGatewayRouteTables",
    id_field: "transitGatewayRouteTableId",
    id_param: TABLE,
    id_filter: "transit-gateway-route-table-id",
    not_found_code: "InvalidRouteTableID.NotFound",
    noun: "transit gateway route table ID",
    uses: &["transitGatewayId"],
    whole: |table| {
        let is_default =
            table["defaultAssociationRouteTable"] == "true" || table["defaultPropagationRouteTable"] == "true";
        text(table, "transitGatewayId").filter(|_| is_default)
    },
    ..Kind::PLAIN
};

const TABLE: &str = "TransitGatewayRouteTableId";
const ATTACHMENT: &str = "TransitGatewayAttachmentId";
const MAKES: Does = Create(&TRANSIT_TABLE, "transitGatewayRouteTable.transitGatewayRouteTableId");

pub static FAMILY: Family = Family {
    kinds: &[&TRANSIT_TABLE],
    writes: &[
        write("CreateTransitGatewayRouteTable", MAKES, &[]),
        write("DeleteTransitGatewayRouteTable", Delete, &[TABLE]),
        write("AssociateTransitGatewayRouteTable", Change, &[ATTACHMENT]),
        write("DisassociateTransitGatewayRouteTable", Change, &[ATTACHMENT]),
        write("EnableTransitGatewayRouteTablePropagation", Change, &[TABLE]),
        write("DisableTransitGatewayRouteTablePropagation", Change, &[TABLE]),
        write("CreateTransitGatewayRoute", Change, &[TABLE]),
        write("DeleteTransitGatewayRoute", Change, &[TABLE]),
    ],
    actions: &[
        ("CreateTransitGatewayRouteTable", create),
        ("DeleteTransitGatewayRouteTable", delete),
        ("DescribeTransitGatewayRouteTables", list::<TransitTable>),
        ("AssociateTransitGatewayRouteTable", associate),
        ("DisassociateTransitGatewayRouteTable", disassociate),
        ("GetTransitGatewayRouteTableAssociations", associations),
        ("EnableTransitGatewayRouteTablePropagation", |region, params| propagate(region, params, true)),
        ("DisableTransitGatewayRouteTablePropagation", |region, params| propagate(region, params, false)),
        ("GetTransitGatewayRouteTablePropagations", propagations),
        ("CreateTransitGatewayRoute", create_route),
        ("DeleteTransitGatewayRoute", delete_route),
        ("SearchTransitGatewayRoutes", search),
    ],
};

#[derive(Clone)]
pub(super) struct TransitTable {
    gateway: String,
    /// Each leads to an attachment, or nowhere.
    routes: BTreeMap<IpNet, Option<String>>,
    created: String,
}

impl Record for TransitTable {
    const KIND: &'static Kind = &TRANSIT_TABLE;

    fn parent(&self) -> Option<&str> {
        Some(&self.gateway)
    }
}

impl Described for TransitTable {
    const PARENT_FILTER: &'static str = "transit-gateway-id";
    const FILTERS: Filters = &[
        ("transit-gateway-id", "transitGatewayId"),
        ("default-association-route-table", "defaultAssociationRouteTable"),
        ("default-propagation-route-table", "defaultPropagationRouteTable"),
        ("state", "state"),
    ];

    fn table(region: &Region) -> &Table<Self> {
        region.table()
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        let [associates, propagates] = self.is_default(id, region);
        json!({
            "transitGatewayRouteTableId": id, "transitGatewayId": self.gateway, "state": "available",
            "defaultAssociationRouteTable": associates, "defaultPropagationRouteTable": propagates, "creationTime": self.created,
        })
    }
}

impl TransitTable {
    fn is_default(&self, id: &str, region: &Region) -> [bool; 2] {
        TransitGateway::table(region)[&self.gateway].default_tables().map(|own| own == Some(id))
    }
}

pub(super) fn add(region: &mut Region, gateway: &str, params: &Params) -> String {
    let (id, created) = (region.new_tagged(&TRANSIT_TABLE, params), region.date());
    region.table_mut().insert(&id, TransitTable { gateway: gateway.into(), routes: BTreeMap::new(), created });
    id
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    let gateway = params.required("TransitGatewayId")?;
    transit_gateway::available(region, gateway)?;
    let id = add(region, gateway, params);
    Ok(json!({"transitGatewayRouteTable": region.show::<TransitTable>(&id)}))
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required(TABLE)?;
    let table = TransitTable::table(region).get(id)?.clone();
    if table.is_default(id, region).contains(&true) {
        return refuse("IncorrectState", format!("{id} is set as default route table for {}", table.gateway));
    }
    if Attachment::table(region).inside(&table.gateway).any(|(_, own)| own.table.as_deref() == Some(id)) {
        return refuse("IncorrectState", format!("{id} has associated attachments"));
    }
    let shown = crate::path::merged(table.render(id, region), &json!({"state": "deleting"}));
    region.table_mut::<Attachment>().update_inside(&table.gateway, |own| _ = own.propagations.remove(id));
    region.table_mut::<TransitGateway>().update(&table.gateway, |own| _ = own.own_table.take_if(|own| own == id));
    region.remove(Region::table_mut::<TransitTable>, id);
    Ok(json!({"transitGatewayRouteTable": shown}))
}

/// The table's id, the attachment's, and the attachment, which must be of the same gateway.
fn pair<'a, 'b>(region: &'a mut Region, params: &'b Params) -> Outcome<(&'b str, &'b str, &'a mut Attachment)> {
    let (table, id) = (params.required(TABLE)?, params.required(ATTACHMENT)?);
    if TransitTable::table(region).get(table)?.gateway != transit_attachment::available(region, id)?.gateway {
        return invalid(format!("{table} and {id} belong to different transit gateways"));
    }
    Ok((table, id, region.table_mut::<Attachment>().get_mut(id)?))
}

fn show_link(table: Option<&str>, id: &str, attachment: &Attachment, state: Option<&str>) -> Value {
    json!({
        "transitGatewayRouteTableId": table, "transitGatewayAttachmentId": id, "resourceId": attachment.vpc,
        "resourceType": "vpc", "state": state,
    })
}

fn associate(region: &mut Region, params: &Params) -> Outcome {
    let (table, id, attachment) = pair(region, params)?;
    if attachment.table.is_some() {
        let message = format!("Transit Gateway Attachment {id} is already associated to a route table.");
        return refuse("Resource.AlreadyAssociated", message);
    }
    attachment.table = Some(table.into());
    Ok(json!({"association": show_link(Some(table), id, attachment, Some("associating"))}))
}

fn disassociate(region: &mut Region, params: &Params) -> Outcome {
    let (table, id, attachment) = pair(region, params)?;
    if attachment.table.take_if(|own| own == table).is_none() {
        return refuse("InvalidAssociation.NotFound", format!("{id} is not associated with {table}"));
    }
    Ok(json!({"association": show_link(Some(table), id, attachment, Some("disassociating"))}))
}

fn propagate(region: &mut Region, params: &Params, is_on: bool) -> Outcome {
    let (table, id, attachment) = pair(region, params)?;
    if is_on && !attachment.propagations.insert(table.into()) {
        let message = format!("Propagation {id} already exists in Transit Gateway Route Table {table}.");
        return refuse("TransitGatewayRouteTablePropagation.Duplicate", message);
    }
    if !is_on && !attachment.propagations.remove(table) {
        return refuse("TransitGatewayRouteTablePropagation.NotFound", format!("{id} does not propagate to {table}"));
    }
    Ok(json!({"propagation": show_link(Some(table), id, attachment, Some(if is_on { "enabled" } else { "disabled" }))}))
}

fn links(
    region: &Region,
    params: &Params,
    state: &str,
    is_linked: fn(&Attachment, &str) -> bool,
) -> Outcome<Vec<Value>> {
    let table = params.required(TABLE)?;
    let all = Attachment::table(region).inside(&TransitTable::table(region).get(table)?.gateway);
    let shown = all.filter(|(_, own)| is_linked(own, table)).map(|(id, own)| show_link(None, id, own, Some(state)));
    let known = &[
        ("transit-gateway-attachment-id", "transitGatewayAttachmentId"),
        ("resource-id", "resourceId"),
        ("resource-type", "resourceType"),
    ];
    filtered(params, known, shown)
}

fn associations(region: &mut Region, params: &Params) -> Outcome {
    Ok(json!({"associations": links(region, params, "associated", |own, table| own.table.as_deref() == Some(table))?}))
}

fn propagations(region: &mut Region, params: &Params) -> Outcome {
    let found = links(region, params, "enabled", |own, table| own.propagations.contains(table))?;
    Ok(json!({"transitGatewayRouteTablePropagations": found}))
}

fn show_route(region: &Region, range: &IpNet, target: Option<&str>, kind: &str) -> Value {
    let attachment = target.and_then(|id| Attachment::table(region).find(id)).filter(|own| own.state != State::Deleted);
    json!({
        "destinationCidrBlock": range, "type": kind, "state": if attachment.is_some() { "active" } else { "blackhole" },
        "transitGatewayAttachments": target.zip(attachment).map(|(id, own)| [show_link(None, id, own, None)]),
    })
}

fn create_route(region: &mut Region, params: &Params) -> Outcome {
    let (id, range) =
        (params.required(TABLE)?, cidr::parse(params.required("DestinationCidrBlock")?, "destinationCidrBlock")?);
    let target = if params.flag("Blackhole") == Some(true) { None } else { Some(pair(region, params)?.1) };
    let routes = &mut region.table_mut::<TransitTable>().get_mut(id)?.routes;
    if routes.contains_key(&range) {
        return refuse(
            "RouteAlreadyExists",
            format!("Route {range} already exists in Transit Gateway Route Table {id}."),
        );
    }
    routes.insert(range, target.map(String::from));
    Ok(json!({"route": show_route(region, &range, target, "static")}))
}

fn delete_route(region: &mut Region, params: &Params) -> Outcome {
    let (id, range) =
        (params.required(TABLE)?, cidr::parse(params.required("DestinationCidrBlock")?, "destinationCidrBlock")?);
    if region.table_mut::<TransitTable>().get_mut(id)?.routes.remove(&range).is_none() {
        return refuse("InvalidRoute.NotFound", format!("The route {range} does not exist in {id}"));
    }
    Ok(json!({"route": {"destinationCidrBlock": range, "type": "static", "state": "deleted"}}))
}

fn search(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required(TABLE)?;
    let table = TransitTable::table(region).get(id)?;
    let fixed = table.routes.iter().map(|(range, target)| show_route(region, range, target.as_deref(), "static"));
    let mut routes: Vec<Value> = fixed.collect();
    for (source, own) in
        Attachment::table(region).inside(&table.gateway).filter(|(_, own)| own.propagations.contains(id))
    {
        let ranges = region.vpcs[&own.vpc].ranges.iter().filter(|(_, range)| !table.routes.contains_key(range));
        routes.extend(ranges.map(|(_, range)| show_route(region, range, Some(source), "propagated")));
    }
    let known = &[
        ("type", "type"),
        ("state", "state"),
        ("route-search.exact-match", "destinationCidrBlock"),
        ("attachment.transit-gateway-attachment-id", "transitGatewayAttachments.transitGatewayAttachmentId"),
    ];
    Ok(json!({"routeSet": filtered(params, known, routes)?, "additionalRoutesAvailable": false}))
}
