//! NAT gateways. A create that cannot work is accepted all the same, and ends `failed`.

use super::prelude::*;
use super::{address, interface};

pub static NAT_GATEWAY: Kind = Kind {
    name: "nat_gateway",
    prefix: "nat",
    tag_type: "natgateway",
    stem: "NatGateway",
    describe: "DescribeNatGateways",
    set: "natGatewaySet",
    id_field: "natGatewayId",
    id_param: "NatGatewayId",
    id_filter: "nat-gateway-id",
    not_found_code: "NatGatewayNotFound",
    noun: "natGateway ID",
    vpc_filter: Some("vpc-id"),
    uses: &["vpcId", "subnetId", "natGatewayAddressSet.allocationId"],
    disturbs: kinds::ROUTES,
    monthly_usd: 32.85,
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family { kinds: &[&NAT_GATEWAY], writes: WRITES, actions: ACTIONS };

#[rustfmt::skip]
static WRITES: &[Write] = &[
    write("CreateNatGateway", Create(&NAT_GATEWAY, "natGateway.natGatewayId"), &["AllocationId", "SecondaryAllocationId", "AvailabilityZoneAddress.AllocationId"]),
    write("DeleteNatGateway", Delete, &["NatGatewayId"]),
];

const ACTIONS: Actions =
    &[("CreateNatGateway", create), ("DeleteNatGateway", delete), ("DescribeNatGateways", describe::<Nat>)];

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Pending,
    Available,
    Failed,
    Deleting,
    Deleted,
}

#[derive(Clone, Debug)]
pub struct Nat {
    pub vpc: String,
    subnet: String,
    zone: String,
    /// `None` for a private gateway.
    address: Option<String>,
    interface: Option<String>,
    state: State,
    /// Code and message, shown once it has failed.
    failure: Option<(&'static str, String)>,
    created: String,
}

impl Nat {
    pub fn is_routable(&self) -> bool {
        matches!(self.state, State::Pending | State::Available)
    }
}

impl Record for Nat {
    const KIND: &'static Kind = &NAT_GATEWAY;

    fn parent(&self) -> Option<&str> {
        Some(&self.vpc)
    }
}

impl Described for Nat {
    const FILTERS: Filters = &[("vpc-id", "vpcId"), ("subnet-id", "subnetId"), ("state", "state")];

    fn table(region: &Region) -> &Table<Self> {
        &region.nats
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        let interface_id = self.interface.as_ref().filter(|_| self.state != State::Pending);
        let interface = interface_id.map(|id| &region.interfaces[id]);
        let binding = interface.and_then(|own| region.addresses[own.address.as_ref()?].binding.as_ref());
        let failure = self.failure.as_ref().filter(|_| self.state == State::Failed);
        json!({
            "natGatewayId": id, "vpcId": self.vpc, "subnetId": self.subnet, "state": self.state,
            "createTime": self.created, "availabilityMode": "zonal",
            "connectivityType": if self.address.is_some() { "public" } else { "private" },
            "failureCode": failure.map(|failure| failure.0), "failureMessage": failure.map(|failure| &failure.1),
            "natGatewayAddressSet": [{
                "allocationId": self.address, "networkInterfaceId": interface_id, "isPrimary": true,
                "privateIp": interface.map(|own| own.ip), "publicIp": interface.and_then(|own| own.public_ip(region)),
                "associationId": binding.map(|binding| &binding.id), "status": interface.map(|_| "succeeded"),
            }],
        })
    }
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    params.without(&["SecondaryAllocationId", "SecondaryPrivateIpAddress", "AvailabilityZoneAddress", "VpcId"])?;
    let subnet_id = params.required("SubnetId")?;
    let subnet = region.subnets.get(subnet_id)?.clone();
    let address = match (params.get("ConnectivityType"), params.required("AllocationId")) {
        (Some("private"), _) => None,
        (_, Ok(id)) => Some(id.to_owned()),
        (_, Err(_)) => {
            let message = "The request must include the AllocationId parameter. Add the required parameter and retry the request.";
            return refuse("MissingParameter", message);
        }
    };
    if let Some(id) = address.as_ref().filter(|id| region.addresses.find(id).is_none()) {
        return refuse("InvalidElasticIpID.NotFound", format!("The elastic-ip ID '{id}' does not exist"));
    }
    let counts = |nat: &Nat| nat.zone == subnet.zone && !matches!(nat.state, State::Failed | State::Deleted);
    region.within_quota(Quota::NatGateway, || region.nats.iter().filter(|(_, nat)| counts(nat)).count())?;
    let draft = match interface::Draft::new(region, subnet_id, None, params.get("PrivateIpAddress")) {
        Err(error) if error.code != "InsufficientFreeAddressesInSubnet" => return Err(error),
        draft => draft.ok(),
    };

    let id = region.new_tagged(Nat::KIND, params);
    let interface =
        draft.map(|draft| draft.make(region, &format!("Interface for NAT Gateway {id}"), &Params::default()));
    if let Some(interface) = &interface {
        interface::plug(region, interface, &id, 1);
        region.interfaces.update(interface, |own| own.checks_source = false);
    }
    let (vpc, zone, created) = (subnet.vpc, subnet.zone, region.date());
    let nat =
        Nat { vpc, subnet: subnet_id.into(), zone, address, interface, state: State::Pending, failure: None, created };
    region.nats.insert(&id, nat);
    region.after(Timing::NatCreate, &id, finish_creating);
    Ok(json!({"natGateway": region.show::<Nat>(&id), "clientToken": null}))
}

fn obstacle(region: &Region, nat: &Nat) -> Option<(&'static str, String)> {
    if nat.interface.is_none() {
        let message = "Subnet has insufficient free addresses to create this NAT gateway";
        return Some(("InsufficientFreeAddressesInSubnet", message.into()));
    }
    let id = nat.address.as_ref()?;
    match region.addresses.find(id) {
        None => Some((
            "InvalidAllocationID.NotFound",
            format!("Elastic IP address {id} could not be associated with this NAT gateway"),
        )),
        Some(address) if address.binding.is_some() => {
            Some(("Resource.AlreadyAssociated", format!("Elastic IP address {id} is already associated")))
        }
        Some(_) if region.vpcs[&nat.vpc].gateway.is_none() => {
            Some(("Gateway.NotAttached", format!("Network {} has no Internet gateway attached", nat.vpc)))
        }
        Some(_) => None,
    }
}

fn finish_creating(region: &mut Region, id: &str) {
    let Some(nat) = region.nats.find(id).filter(|nat| nat.state == State::Pending).cloned() else { return };
    if let Some(failure) = obstacle(region, &nat) {
        region.nats.update(id, |nat| nat.failure = Some(failure));
        return end(region, id, State::Failed);
    }
    if let Some((address, interface)) = nat.address.zip(nat.interface) {
        address::bind(region, &address, &interface);
    }
    region.nats.update(id, |nat| nat.state = State::Available);
}

fn end(region: &mut Region, id: &str, state: State) {
    if let Some(interface) = region.nats.get_mut(id).ok().and_then(|nat| nat.interface.take()) {
        if let Some(address) = region.interfaces[&interface].address.clone() {
            region.addresses.update(&address, |address| address.former_interface = Some(interface.clone()));
            region.after(Timing::NatAddressRelease, &address, |region, id| {
                region.addresses.update(id, |address| address.former_interface = None);
            });
        }
        interface::remove(region, &interface);
    }
    region.nats.update(id, |nat| nat.state = state);
    region.bury(id, |region, id| drop(region.remove(|region| &mut region.nats, id)));
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("NatGatewayId")?;
    let nat = region.nats.get_mut(id)?;
    match nat.state {
        State::Deleting | State::Deleted => {}
        State::Failed => nat.state = State::Deleted,
        State::Pending | State::Available => {
            nat.state = State::Deleting;
            region.after(Timing::NatDelete, id, |region, id| end(region, id, State::Deleted));
        }
    }
    Ok(json!({"natGatewayId": id}))
}
