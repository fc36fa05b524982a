//! Transit gateways.

use super::describe::describe_among;
use super::prelude::*;
use super::transit_attachment::Attachment;
use super::transit_table::{self, TransitTable};

pub static TRANSIT_GATEWAY: Kind = Kind {
    name: "ec2_transit_gateway",
    prefix: "tgw",
    tag_type: "transit-gateway",
    stem: "TransitGateway",
    describe: "DescribeTransitGateways",
    set: "transitGatewaySet",
    id_field: "transitGatewayId",
    id_param: "TransitGatewayId",
    id_filter: "transit-gateway-id",
    not_found_code: "InvalidTransitGatewayID.NotFound",
    noun: "transit gateway ID",
    users: &[
        ("ec2_transit_gateway_vpc_attachment", "transit-gateway-id"),
        ("ec2_transit_gateway_route_table", "transit-gateway-id"),
    ],
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family {
    kinds: &[&TRANSIT_GATEWAY],
    writes: &[
        write("CreateTransitGateway", Create(&TRANSIT_GATEWAY, "transitGateway.transitGatewayId"), &[]),
        write("ModifyTransitGateway", Change, &["TransitGatewayId"]),
        write("DeleteTransitGateway", Delete, &["TransitGatewayId"]),
    ],
    actions: &[
        ("CreateTransitGateway", create),
        ("ModifyTransitGateway", modify),
        ("DeleteTransitGateway", delete),
        ("DescribeTransitGateways", list::<TransitGateway>),
    ],
};

/// Options that are `enable` or `disable`: each parameter with its default.
pub(super) type Switches = Vec<(&'static str, bool)>;

const ASSOCIATES: &str = "DefaultRouteTableAssociation";
const PROPAGATES: &str = "DefaultRouteTablePropagation";
const SWITCHES: [(&str, bool); 7] = [
    (ASSOCIATES, true),
    (PROPAGATES, true),
    ("AutoAcceptSharedAttachments", false),
    ("VpnEcmpSupport", true),
    ("DnsSupport", true),
    ("SecurityGroupReferencingSupport", false),
    ("MulticastSupport", false),
];

/// The life of a gateway or an attachment.
#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    Pending,
    Available,
    Deleting,
    Deleted,
}

impl State {
    /// Refuses a change to something that is on its way in or out.
    pub fn check(self, kind: &Kind, id: &str) -> Outcome<()> {
        match self {
            Self::Available => Ok(()),
            Self::Deleted => Err(kind.not_found(id)),
            Self::Pending | Self::Deleting => refuse("IncorrectState", format!("{id} is in invalid state")),
        }
    }
}

pub(super) fn switched(mut switches: Switches, params: &Params) -> Outcome<Switches> {
    for (name, is_on) in &mut switches {
        match params.get(&format!("Options.{name}")) {
            Some(value @ ("enable" | "disable")) => *is_on = value == "enable",
            Some(value) => return invalid(format!("Invalid value '{value}' for {name}")),
            None => {}
        }
    }
    Ok(switches)
}

pub(super) fn show_switches(switches: &Switches) -> Value {
    let field = |name: &str| name[..1].to_lowercase() + &name[1..];
    switches.iter().map(|(name, is_on)| (field(name), if *is_on { "enable" } else { "disable" })).collect()
}

/// This family's describes take their ids in the plural.
pub(super) fn list<T: Described>(region: &mut Region, params: &Params) -> Outcome {
    describe_among::<T>(region, params, params.owned_list(&format!("{}s", T::KIND.id_param)), None)
}

#[derive(Clone)]
pub(super) struct TransitGateway {
    pub state: State,
    description: String,
    asn: i64,
    switches: Switches,
    ranges: Vec<String>,
    /// The route table that AWS made for it.
    pub own_table: Option<String>,
    created: String,
}

impl TransitGateway {
    fn table_for(&self, switch: &'static str) -> Option<&str> {
        self.own_table.as_deref().filter(|_| self.switches.contains(&(switch, true)))
    }

    /// The tables that a new attachment is associated with, and propagates to.
    pub fn default_tables(&self) -> [Option<&str>; 2] {
        [ASSOCIATES, PROPAGATES].map(|switch| self.table_for(switch))
    }
}

impl Record for TransitGateway {
    const KIND: &'static Kind = &TRANSIT_GATEWAY;
}

impl Described for TransitGateway {
    const FILTERS: Filters =
        &[("state", "state"), ("owner-id", "ownerId"), ("options.amazon-side-asn", "options.amazonSideAsn")];

    fn table(region: &Region) -> &Table<Self> {
        region.table()
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        let [association, propagation] = self.default_tables();
        let options = json!({
            "amazonSideAsn": self.asn, "transitGatewayCidrBlocks": self.ranges,
            "associationDefaultRouteTableId": association, "propagationDefaultRouteTableId": propagation,
        });
        json!({
            "transitGatewayId": id, "transitGatewayArn": region.arn(&TRANSIT_GATEWAY, id), "state": self.state,
            "ownerId": region.account(), "description": self.description, "creationTime": self.created,
            "options": crate::path::merged(options, &show_switches(&self.switches)),
        })
    }
}

pub(super) fn available<'a>(region: &'a Region, id: &str) -> Outcome<&'a TransitGateway> {
    let gateway = TransitGateway::table(region).get(id)?;
    gateway.state.check(&TRANSIT_GATEWAY, id).map(|()| gateway)
}

/// Keeps it, with a route table of its own if its options call for one.
fn put(region: &mut Region, id: &str, mut gateway: TransitGateway) -> Outcome {
    if gateway.own_table.is_none()
        && [ASSOCIATES, PROPAGATES].iter().any(|name| gateway.switches.contains(&(name, true)))
    {
        gateway.own_table = Some(transit_table::add(region, id, &Params::default()));
    }
    region.table_mut().insert(id, gateway);
    Ok(json!({"transitGateway": region.show::<TransitGateway>(id)}))
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    let gateway = TransitGateway {
        state: State::Pending,
        description: params.owned("Description").unwrap_or_default(),
        asn: super::vpn::amazon_asn(&params.under("Options"))?,
        switches: switched(SWITCHES.into(), params)?,
        ranges: params.owned_list("Options.TransitGatewayCidrBlocks"),
        own_table: None,
        created: region.date(),
    };
    let standing = || TransitGateway::table(region).iter().filter(|(_, own)| own.state != State::Deleted).count();
    region.within_quota(Quota::Ec2TransitGateway, standing)?;
    let id = region.new_tagged(&TRANSIT_GATEWAY, params);
    region.after(Timing::TransitGatewayCreate, &id, |region, id| {
        region.table_mut::<TransitGateway>().update(id, |own| own.state = State::Available);
    });
    put(region, &id, gateway)
}

fn modify(region: &mut Region, params: &Params) -> Outcome {
    let (id, options) = (params.required("TransitGatewayId")?, params.under("Options"));
    options.without(&["AssociationDefaultRouteTableId", "PropagationDefaultRouteTableId"])?;
    let mut gateway = available(region, id)?.clone();
    if options.get("AmazonSideAsn").is_some() {
        gateway.asn = super::vpn::amazon_asn(&options)?;
    }
    gateway.switches = switched(gateway.switches, params)?;
    gateway.description = params.owned("Description").unwrap_or(gateway.description);
    gateway.ranges.retain(|range| !options.list("RemoveTransitGatewayCidrBlocks").contains(&range.as_str()));
    gateway.ranges.extend(options.owned_list("AddTransitGatewayCidrBlocks"));
    put(region, id, gateway)
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("TransitGatewayId")?;
    let own_table = available(region, id)?.own_table.as_ref();
    let attachments = Attachment::table(region).inside(id).filter(|(_, own)| own.state != State::Deleted);
    let attachments: Vec<_> = attachments.map(|(id, _)| id.clone()).collect();
    let mut tables = TransitTable::table(region).ids_inside(id);
    tables.retain(|table| Some(table) != own_table);
    for (what, ids) in [("VPC Attachments", attachments), ("Transit Gateway Route Tables", tables)] {
        if !ids.is_empty() {
            return refuse("IncorrectState", format!("{id} has non-deleted {what}: {}.", ids.join(", ")));
        }
    }
    region.table_mut::<TransitGateway>().update(id, |own| own.state = State::Deleting);
    region.after(Timing::TransitGatewayDelete, id, |region, id| {
        for table in TransitTable::table(region).ids_inside(id) {
            region.remove(Region::table_mut::<TransitTable>, &table);
        }
        region.table_mut::<TransitGateway>().update(id, |own| (own.state, own.own_table) = (State::Deleted, None));
        super::flow_log::end_all(region, id);
        region.bury(id, |region, id| drop(region.remove(Region::table_mut::<TransitGateway>, id)));
    });
    Ok(json!({"transitGateway": region.show::<TransitGateway>(id)}))
}
