//! Peering connections between two VPCs of the account, in one region or two.

use ipnet::IpNet;

use super::cidr;
use super::prelude::*;

pub static PEERING: Kind = Kind {
    name: "vpc_peering_connection",
    prefix: "pcx",
    tag_type: "vpc-peering-connection",
    stem: "VpcPeeringConnection",
    describe: "DescribeVpcPeeringConnections",
    set: "vpcPeeringConnectionSet",
    id_field: "vpcPeeringConnectionId",
    id_param: "VpcPeeringConnectionId",
    id_filter: "vpc-peering-connection-id",
    not_found_code: "InvalidVpcPeeringConnectionID.NotFound",
    noun: "vpcPeeringConnection ID",
    uses: &["requesterVpcInfo.vpcId", "accepterVpcInfo.vpcId"],
    disturbs: kinds::ROUTES,
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family { kinds: &[&PEERING], writes: WRITES, actions: ACTIONS };

#[rustfmt::skip]
static WRITES: &[Write] = &[
    write("CreateVpcPeeringConnection", Create(&PEERING, "vpcPeeringConnection.vpcPeeringConnectionId"), &[]),
    write("AcceptVpcPeeringConnection", Change, &["VpcPeeringConnectionId"]),
    write("ModifyVpcPeeringConnectionOptions", Change, &["VpcPeeringConnectionId"]),
    write("DeleteVpcPeeringConnection", Delete, &["VpcPeeringConnectionId"]),
];

const ACTIONS: Actions = &[
    ("CreateVpcPeeringConnection", create),
    ("AcceptVpcPeeringConnection", accept),
    ("ModifyVpcPeeringConnectionOptions", modify),
    ("DeleteVpcPeeringConnection", delete),
    ("DescribeVpcPeeringConnections", describe::<Peering>),
];

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
enum State {
    InitiatingRequest,
    PendingAcceptance,
    Active,
    Failed,
    Deleted,
}

#[derive(Clone, Debug)]
pub struct Peering {
    requester: Side,
    accepter: Side,
    state: State,
}

#[derive(Clone, Debug)]
struct Side {
    vpc: String,
    region: String,
    ranges: Vec<IpNet>,
    resolves_dns: bool,
}

impl Side {
    fn new(vpc: &str, region: &str) -> Self {
        Self { vpc: vpc.into(), region: region.into(), ranges: Vec::new(), resolves_dns: false }
    }

    fn read_ranges(&mut self, region: &Region) {
        let ranges = region.vpcs.find(&self.vpc).into_iter().flat_map(|vpc| &vpc.ranges);
        self.ranges = ranges.map(|(_, range)| *range).filter(|range| range.addr().is_ipv4()).collect();
    }

    fn options(&self) -> Value {
        json!({
            "allowDnsResolutionFromRemoteVpc": self.resolves_dns,
            "allowEgressFromLocalClassicLinkToRemoteVpc": false, "allowEgressFromLocalVpcToRemoteClassicLink": false,
        })
    }

    fn render(&self, region: &Region, state: State) -> Value {
        json!({
            "vpcId": self.vpc, "ownerId": region.account(), "region": self.region, "cidrBlock": self.ranges.first(),
            "cidrBlockSet": Value::from_iter(self.ranges.iter().map(|range| json!({"cidrBlock": range}))),
            "peeringOptions": (state == State::Active).then(|| self.options()),
        })
    }
}

impl Peering {
    pub fn joins(&self, vpc: &str) -> bool {
        matches!(self.state, State::PendingAcceptance | State::Active)
            && (self.requester.vpc == vpc || self.accepter.vpc == vpc)
    }

    /// Lets the accepter's region take up a new request.
    pub fn complete_from(&mut self, region: &Region) {
        if self.state == State::InitiatingRequest {
            self.accepter.read_ranges(region);
            let (ours, theirs) = (&self.requester.ranges, &self.accepter.ranges);
            let fails =
                theirs.is_empty() || ours.iter().any(|own| theirs.iter().any(|other| cidr::overlap(own, other)));
            self.state = if fails { State::Failed } else { State::PendingAcceptance };
        }
    }
}

impl Record for Peering {
    const KIND: &'static Kind = &PEERING;
}

impl Described for Peering {
    const FILTERS: Filters = &[
        ("requester-vpc-info.vpc-id", "requesterVpcInfo.vpcId"),
        ("accepter-vpc-info.vpc-id", "accepterVpcInfo.vpcId"),
        ("status-code", "status.code"),
    ];

    fn table(region: &Region) -> &Table<Self> {
        &region.peerings
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        let message = match self.state {
            State::InitiatingRequest => format!("Initiating Request to {account}", account = region.account()),
            State::PendingAcceptance => format!("Pending Acceptance by {account}", account = region.account()),
            State::Active => "Active".into(),
            State::Failed => "Failed due to incorrect VPC-ID, Account ID, or overlapping CIDR range".into(),
            State::Deleted => format!("Deleted by {account}", account = region.account()),
        };
        json!({
            "vpcPeeringConnectionId": id, "status": {"code": self.state, "message": message},
            "requesterVpcInfo": self.requester.render(region, self.state), "accepterVpcInfo": self.accepter.render(region, self.state),
        })
    }
}

/// Stores a change, and has the other side's region told of it.
fn publish(region: &mut Region, id: &str, peering: Peering) {
    let other = if peering.accepter.region == region.name { &peering.requester } else { &peering.accepter };
    region.to_mirror.push((other.region.clone(), id.into()));
    region.peerings.insert(id, peering);
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    let (vpc, peer) = (params.required("VpcId")?, params.required("PeerVpcId")?);
    region.vpcs.get(vpc)?;
    if params.required("PeerOwnerId").is_ok_and(|owner| owner != region.account()) {
        return Err(ApiError::not_modelled("peering with another account"));
    }
    // Asking again for a pair that is already joined answers with the connection that joins it.
    let existing = region.peerings.iter().find(|(_, own)| own.joins(vpc) && own.joins(peer) && vpc != peer);
    if let Some((id, _)) = existing {
        return Ok(json!({"vpcPeeringConnection": region.show::<Peering>(id)}));
    }
    region.within_quota(Quota::VpcPeeringConnection, || {
        region.peerings.iter().filter(|(_, own)| own.joins(vpc)).count()
    })?;
    let mut requester = Side::new(vpc, &region.name);
    requester.read_ranges(region);
    let accepter = Side::new(peer, params.required("PeerRegion").unwrap_or(&region.name));
    let id = region.new_tagged(Peering::KIND, params);
    publish(region, &id, Peering { requester, accepter, state: State::InitiatingRequest });
    Ok(json!({"vpcPeeringConnection": region.show::<Peering>(&id)}))
}

fn in_state<'a>(region: &Region, params: &'a Params, states: &[State]) -> Outcome<(&'a str, Peering)> {
    let id = params.required("VpcPeeringConnectionId")?;
    match region.peerings.get(id)? {
        peering if states.contains(&peering.state) => Ok((id, peering.clone())),
        _ => refuse("InvalidStateTransition", format!("Invalid state transition for {id}")),
    }
}

fn accept(region: &mut Region, params: &Params) -> Outcome {
    let (id, peering) = in_state(region, params, &[State::PendingAcceptance, State::Active])?;
    if peering.accepter.region != region.name {
        return refuse(
            "OperationNotPermitted",
            format!("Incorrect region ({}) specified for this request.", region.name),
        );
    }
    publish(region, id, Peering { state: State::Active, ..peering });
    Ok(json!({"vpcPeeringConnection": region.show::<Peering>(id)}))
}

fn modify(region: &mut Region, params: &Params) -> Outcome {
    let (id, mut peering) = in_state(region, params, &[State::Active])?;
    for (side, name) in [(&mut peering.requester, "Requester"), (&mut peering.accepter, "Accepter")] {
        let wanted = params.flag(&format!("{name}PeeringConnectionOptions.AllowDnsResolutionFromRemoteVpc"));
        side.resolves_dns = wanted.unwrap_or(side.resolves_dns);
    }
    let reply = json!({
        "requesterPeeringConnectionOptions": peering.requester.options(),
        "accepterPeeringConnectionOptions": peering.accepter.options(),
    });
    publish(region, id, peering);
    Ok(reply)
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let (id, peering) = in_state(region, params, &[State::PendingAcceptance, State::Active, State::Deleted])?;
    publish(region, id, Peering { state: State::Deleted, ..peering });
    done()
}

/// A VPC that is deleted takes its peerings along.
pub fn end_all(region: &mut Region, vpc: &str) {
    let joined = region.peerings.iter().filter(|(_, own)| own.joins(vpc));
    for (id, peering) in joined.map(|(id, own)| (id.clone(), own.clone())).collect::<Vec<_>>() {
        publish(region, &id, Peering { state: State::Deleted, ..peering });
    }
}
