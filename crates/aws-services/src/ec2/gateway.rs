//! Internet gateways, ordinary and egress-only.

use super::describe::describe_among;
use super::prelude::*;

pub static INTERNET_GATEWAY: Kind = Kind {
    name: "internet_gateway",
    prefix: "igw",
    tag_type: "internet-gateway",
    stem: "InternetGateway",
    describe: "DescribeInternetGateways",
    set: "internetGatewaySet",
    id_field: "internetGatewayId",
    id_param: "InternetGatewayId",
    id_filter: "internet-gateway-id",
    not_found_code: "InvalidInternetGatewayID.NotFound",
    noun: "internetGateway ID",
    vpc_filter: Some("attachment.vpc-id"),
    uses: &["attachmentSet.vpcId"],
    disturbs: kinds::ROUTES,
    detach: |it| {
        texts(&it.detail, "attachmentSet.vpcId")
            .into_iter()
            .map(|id| ("DetachInternetGateway", json!({"InternetGatewayId": it.id(), "VpcId": id})))
            .collect()
    },
    ..Kind::PLAIN
};

pub static EGRESS_GATEWAY: Kind = Kind {
    name: "egress_only_internet_gateway",
    prefix: "eigw",
    tag_type: "egress-only-internet-gateway",
    stem: "EgressOnlyInternetGateway",
    describe: "DescribeEgressOnlyInternetGateways",
    set: "egressOnlyInternetGatewaySet",
    id_field: "egressOnlyInternetGatewayId",
    id_param: "EgressOnlyInternetGatewayId",
    id_filter: "",
    not_found_code: "InvalidGatewayID.NotFound",
    noun: "egressOnlyInternetGateway ID",
    page: Some((5, 255)),
    uses: &["attachmentSet.vpcId"],
    disturbs: kinds::ROUTES,
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family { kinds: &[&INTERNET_GATEWAY, &EGRESS_GATEWAY], writes: WRITES, actions: ACTIONS };

#[rustfmt::skip]
static WRITES: &[Write] = &[
    write("CreateInternetGateway", Create(&INTERNET_GATEWAY, "internetGateway.internetGatewayId"), &[]),
    write("AttachInternetGateway", add("attachmentSet", &[("vpcId", "VpcId")]), &["InternetGatewayId"]),
    write("DetachInternetGateway", Change, &["InternetGatewayId"]),
    write("DeleteInternetGateway", Delete, &["InternetGatewayId"]),
    write("CreateEgressOnlyInternetGateway", Create(&EGRESS_GATEWAY, "egressOnlyInternetGateway.egressOnlyInternetGatewayId"), &[]),
    write("DeleteEgressOnlyInternetGateway", Delete, &["EgressOnlyInternetGatewayId"]),
];

const ACTIONS: Actions = &[
    ("CreateInternetGateway", create),
    ("AttachInternetGateway", attach),
    ("DetachInternetGateway", detach),
    ("DeleteInternetGateway", delete),
    ("DescribeInternetGateways", describe::<Gateway>),
    ("CreateEgressOnlyInternetGateway", create_egress),
    ("DeleteEgressOnlyInternetGateway", delete_egress),
    ("DescribeEgressOnlyInternetGateways", describe_egress),
];

#[derive(Clone, Debug)]
pub struct Gateway {
    pub vpc: Option<String>,
}

impl Record for Gateway {
    const KIND: &'static Kind = &INTERNET_GATEWAY;

    /// Attaching and detaching replace the record, so that the index follows.
    fn parent(&self) -> Option<&str> {
        self.vpc.as_deref()
    }
}

impl Described for Gateway {
    const PARENT_FILTER: &'static str = "attachment.vpc-id";
    const FILTERS: Filters = &[
        ("attachment.vpc-id", "attachmentSet.vpcId"),
        ("attachment.state", "attachmentSet.state"),
        ("owner-id", "ownerId"),
    ];

    fn table(region: &Region) -> &Table<Self> {
        &region.gateways
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        let attachments: Value = self.vpc.iter().map(|vpc| json!({"vpcId": vpc, "state": "available"})).collect();
        json!({"internetGatewayId": id, "ownerId": region.account(), "attachmentSet": attachments})
    }
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    region.within_quota(Quota::InternetGateway, || super::default_vpc::others_in(region, &region.gateways))?;
    let id = region.new_tagged(Gateway::KIND, params);
    region.gateways.insert(&id, Gateway { vpc: None });
    Ok(json!({"internetGateway": region.show::<Gateway>(&id)}))
}

fn set_attached(region: &mut Region, id: &str, vpc: &str, is_attached: bool) -> Outcome {
    region.gateways.remove(id);
    region.gateways.insert(id, Gateway { vpc: is_attached.then(|| vpc.into()) });
    region.vpcs.update(vpc, |vpc| vpc.gateway = is_attached.then(|| id.into()));
    done()
}

fn attach(region: &mut Region, params: &Params) -> Outcome {
    let (id, vpc) = (params.required("InternetGatewayId")?, params.required("VpcId")?);
    match (&region.gateways.get(id)?.vpc, &region.vpcs.get(vpc)?.gateway) {
        (Some(other), _) => {
            refuse("Resource.AlreadyAssociated", format!("resource {id} is already attached to network {other}"))
        }
        (_, Some(_)) => invalid(format!("Network {vpc} already has an internet gateway attached")),
        (None, None) => set_attached(region, id, vpc, true),
    }
}

fn detach(region: &mut Region, params: &Params) -> Outcome {
    let (id, vpc) = (params.required("InternetGatewayId")?, params.required("VpcId")?);
    if region.gateways.get(id)?.vpc.as_deref() != Some(vpc) {
        return refuse("Gateway.NotAttached", format!("resource {id} is not attached to network {vpc}"));
    }
    if region.interfaces.inside(vpc).any(|(_, interface)| interface.public_ip(region).is_some()) {
        let message = format!(
            "Network {vpc} has some mapped public address(es). Please unmap those public address(es) before detaching \
             the gateway."
        );
        return refuse("DependencyViolation", message);
    }
    set_attached(region, id, vpc, false)
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("InternetGatewayId")?;
    if region.gateways.get(id)?.vpc.is_some() {
        return has_dependencies("internetGateway", id);
    }
    region.remove(|region| &mut region.gateways, id);
    done()
}

#[derive(Clone, Debug)]
pub struct EgressGateway {
    pub vpc: String,
}

impl Record for EgressGateway {
    const KIND: &'static Kind = &EGRESS_GATEWAY;

    fn parent(&self) -> Option<&str> {
        Some(&self.vpc)
    }
}

impl Described for EgressGateway {
    const FILTERS: Filters = &[];

    fn table(region: &Region) -> &Table<Self> {
        &region.egress_gateways
    }

    fn render(&self, id: &str, _: &Region) -> Value {
        json!({"egressOnlyInternetGatewayId": id, "attachmentSet": [{"vpcId": self.vpc, "state": "attached"}]})
    }
}

fn create_egress(region: &mut Region, params: &Params) -> Outcome {
    let vpc = params.required("VpcId")?;
    region.vpcs.get(vpc)?;
    if region.egress_gateways.count_inside(vpc) > 0 {
        return invalid(format!("Network {vpc} already has an egress-only internet gateway attached"));
    }
    region.within_quota(Quota::EgressOnlyInternetGateway, || region.egress_gateways.len())?;
    let id = region.new_tagged(EgressGateway::KIND, params);
    region.egress_gateways.insert(&id, EgressGateway { vpc: vpc.into() });
    Ok(json!({"egressOnlyInternetGateway": region.show::<EgressGateway>(&id), "clientToken": null}))
}

fn delete_egress(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("EgressOnlyInternetGatewayId")?;
    region.egress_gateways.get(id)?;
    region.remove(|region| &mut region.egress_gateways, id);
    Ok(json!({"returnCode": true}))
}

/// Unlike other kinds, an unknown id is left out and is no error.
fn describe_egress(region: &mut Region, params: &Params) -> Outcome {
    let asked = params.owned_list(EgressGateway::KIND.id_param);
    let known: Vec<String> = asked.iter().filter(|id| region.egress_gateways.find(id).is_some()).cloned().collect();
    if known.is_empty() && !asked.is_empty() {
        return Ok(json!({EgressGateway::KIND.set: []}));
    }
    describe_among::<EgressGateway>(region, params, known, None)
}
