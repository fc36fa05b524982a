//! A VPC's attachment to a transit gateway. It holds an interface in each of its subnets.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::describe::filtered;
use super::interface::{self, Draft};
use super::prelude::*;
use super::transit_gateway::{self, State, Switches, list, show_switches, switched};

pub static TRANSIT_ATTACHMENT: Kind = Kind {
    name: "ec2_transit_gateway_vpc_attachment",
    prefix: "tgw-attach",
    tag_type: "transit-gateway-attachment",
    tag_param: "TagSpecifications",
    stem: "TransitGatewayVpcAttachment",
    describe: "DescribeTransitGatewayVpcAttachments",
    set: "transitGatewayVpcAttachments",
    id_field: "transitGatewayAttachmentId",
    id_param: "TransitGatewayAttachmentId",
    id_filter: "transit-gateway-attachment-id",
    not_found_code: "InvalidTransitGatewayAttachmentID.NotFound",
    noun: "transit gateway attachment ID",
    vpc_filter: Some("vpc-id"),
    uses: &["vpcId", "subnetIds", "transitGatewayId"],
    monthly_usd: 36.5,
    ..Kind::PLAIN
};

const MAKES: Does = Create(&TRANSIT_ATTACHMENT, "transitGatewayVpcAttachment.transitGatewayAttachmentId");

pub static FAMILY: Family = Family {
    kinds: &[&TRANSIT_ATTACHMENT],
    writes: &[
        // It puts the VPC's routes into the gateway's default table.
        write("CreateTransitGatewayVpcAttachment", MAKES, &["TransitGatewayId"]),
        write("ModifyTransitGatewayVpcAttachment", Change, &["TransitGatewayAttachmentId"]),
        write("DeleteTransitGatewayVpcAttachment", Delete, &["TransitGatewayAttachmentId"]),
    ],
    actions: &[
        ("CreateTransitGatewayVpcAttachment", create),
        ("ModifyTransitGatewayVpcAttachment", modify),
        ("DeleteTransitGatewayVpcAttachment", delete),
        ("DescribeTransitGatewayVpcAttachments", list::<Attachment>),
        ("DescribeTransitGatewayAttachments", list_of_any_type),
    ],
};

const SWITCHES: [(&str, bool); 4] = [
    ("DnsSupport", true),
    ("SecurityGroupReferencingSupport", true),
    ("Ipv6Support", false),
    ("ApplianceModeSupport", false),
];

#[derive(Clone)]
pub(super) struct Attachment {
    pub gateway: String,
    pub vpc: String,
    pub state: State,
    /// Subnets, each with its interface.
    ports: Vec<(String, String)>,
    switches: Switches,
    /// The route table that it is associated with.
    pub table: Option<String>,
    /// Those that it propagates to.
    pub propagations: BTreeSet<String>,
    created: String,
}

impl Record for Attachment {
    const KIND: &'static Kind = &TRANSIT_ATTACHMENT;

    fn parent(&self) -> Option<&str> {
        Some(&self.gateway)
    }
}

impl Described for Attachment {
    const PARENT_FILTER: &'static str = "transit-gateway-id";
    const FILTERS: Filters = &[("transit-gateway-id", "transitGatewayId"), ("vpc-id", "vpcId"), ("state", "state")];

    fn table(region: &Region) -> &Table<Self> {
        region.table()
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        json!({
            "transitGatewayAttachmentId": id, "transitGatewayId": self.gateway, "vpcId": self.vpc, "vpcOwnerId": region.account(),
            "state": self.state, "subnetIds": self.ports.iter().map(|(subnet, _)| subnet).collect_vec(),
            "creationTime": self.created, "options": show_switches(&self.switches),
        })
    }
}

/// The state of the attachment that joins the two, if one does.
pub(super) fn between(region: &Region, gateway: &str, vpc: &str) -> Option<State> {
    let mut own = Attachment::table(region).inside(gateway).map(|(_, own)| own);
    own.find(|own| own.vpc == vpc && own.state != State::Deleted).map(|own| own.state)
}

pub(super) fn available<'a>(region: &'a Region, id: &str) -> Outcome<&'a Attachment> {
    let attachment = Attachment::table(region).get(id)?;
    attachment.state.check(&TRANSIT_ATTACHMENT, id).map(|()| attachment)
}

fn drafts(region: &Region, vpc: &str, kept: &[&str], added: &[&str]) -> Outcome<Vec<(String, Draft)>> {
    let subnets = kept.iter().chain(added).map(|id| region.subnets.get(id)).collect::<Outcome<Vec<_>>>()?;
    if subnets.is_empty() || subnets.iter().any(|subnet| subnet.vpc != vpc) {
        return invalid(format!("An attachment needs at least one subnet, and all must belong to {vpc}."));
    }
    if !subnets.iter().map(|subnet| &subnet.zone).all_unique() {
        return refuse("DuplicateSubnetsInSameZone", "Duplicate Subnets for same AZ");
    }
    added.iter().map(|id| Ok((id.to_string(), Draft::new(region, id, None, None)?))).collect()
}

fn put(region: &mut Region, id: &str, mut attachment: Attachment, drafts: Vec<(String, Draft)>) -> Outcome {
    for (subnet, draft) in drafts {
        let description = format!("Network Interface for Transit Gateway Attachment {id}");
        let interface = draft.make(region, &description, &Params::default());
        interface::plug(region, &interface, id, 1);
        attachment.ports.push((subnet, interface));
    }
    region.table_mut().insert(id, attachment);
    Ok(json!({"transitGatewayVpcAttachment": region.show::<Attachment>(id)}))
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    let (gateway, vpc) = (params.required("TransitGatewayId")?, params.required("VpcId")?);
    let [table, propagation] =
        transit_gateway::available(region, gateway)?.default_tables().map(|own| own.map(String::from));
    region.vpcs.get(vpc)?;
    if between(region, gateway, vpc).is_some() {
        let message = format!("{gateway} has non-deleted Transit Gateway Attachments with same VPC ID.");
        return refuse("DuplicateTransitGatewayAttachment", message);
    }
    let drafts = drafts(region, vpc, &[], &params.list("SubnetIds"))?;
    let attachment = Attachment {
        gateway: gateway.into(),
        vpc: vpc.into(),
        state: State::Pending,
        ports: Vec::new(),
        switches: switched(SWITCHES.into(), params)?,
        table,
        propagations: propagation.into_iter().collect(),
        created: region.date(),
    };
    let id = region.new_tagged(&TRANSIT_ATTACHMENT, params);
    region.after(Timing::TransitAttachmentCreate, &id, |region, id| {
        region.table_mut::<Attachment>().update(id, |own| own.state = State::Available);
    });
    put(region, &id, attachment, drafts)
}

fn modify(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("TransitGatewayAttachmentId")?;
    let (mut attachment, removed) = (available(region, id)?.clone(), params.owned_list("RemoveSubnetIds"));
    let dropped = attachment.ports.extract_if(.., |(subnet, _)| removed.contains(subnet)).collect_vec();
    let kept = attachment.ports.iter().map(|(subnet, _)| subnet.as_str()).collect_vec();
    let drafts = drafts(region, &attachment.vpc, &kept, &params.list("AddSubnetIds"))?;
    attachment.switches = switched(attachment.switches, params)?;
    dropped.iter().for_each(|(_, interface)| interface::remove(region, interface));
    put(region, id, attachment, drafts)
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("TransitGatewayAttachmentId")?;
    available(region, id)?;
    region.table_mut::<Attachment>().update(id, |own| own.state = State::Deleting);
    region.after(Timing::TransitAttachmentDelete, id, |region, id| {
        for (_, interface) in Attachment::table(region)[id].ports.clone() {
            interface::remove(region, &interface);
        }
        region.table_mut::<Attachment>().update(id, |own| {
            (own.state, own.table, own.ports, own.propagations) = (State::Deleted, None, Vec::new(), BTreeSet::new());
        });
        super::flow_log::end_all(region, id);
        region.bury(id, |region, id| drop(region.remove(Region::table_mut::<Attachment>, id)));
    });
    Ok(json!({"transitGatewayVpcAttachment": region.show::<Attachment>(id)}))
}

fn list_of_any_type(region: &mut Region, params: &Params) -> Outcome {
    let (asked, table) = (params.list("TransitGatewayAttachmentIds"), Attachment::table(region));
    asked.iter().try_for_each(|id| table.get(id).map(drop))?;
    let shown = table.iter().filter(|(id, _)| asked.is_empty() || asked.contains(&id.as_str())).map(|(id, own)| {
        json!({
            "transitGatewayAttachmentId": id, "transitGatewayId": own.gateway, "transitGatewayOwnerId": region.account(),
            "resourceOwnerId": region.account(), "resourceType": "vpc", "resourceId": own.vpc, "state": own.state,
            "association": own.table.as_ref().map(|table| json!({"transitGatewayRouteTableId": table, "state": "associated"})),
            "creationTime": own.created, "tagSet": region.show::<Attachment>(id)["tagSet"],
        })
    });
    let known = &[
        ("transit-gateway-attachment-id", "transitGatewayAttachmentId"),
        ("transit-gateway-id", "transitGatewayId"),
        ("resource-id", "resourceId"),
        ("resource-type", "resourceType"),
        ("state", "state"),
    ];
    Ok(json!({"transitGatewayAttachments": filtered(params, known, shown)?}))
}
