//! Elastic IP addresses.

use super::describe::describe_among;
use super::prelude::*;

pub static ADDRESS: Kind = Kind {
    name: "eip",
    prefix: "eipalloc",
    tag_type: "elastic-ip",
    stem: "Allocation",
    describe: "DescribeAddresses",
    set: "addressesSet",
    id_field: "allocationId",
    id_param: "AllocationId",
    id_filter: "allocation-id",
    not_found_code: "InvalidAllocationID.NotFound",
    noun: "allocation ID",
    page: None,
    mentions: &["instanceId", "networkInterfaceId"],
    serves: &["networkInterfaceId"],
    monthly_usd: 3.65,
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family { kinds: &[&ADDRESS], writes: WRITES, actions: ACTIONS };

#[rustfmt::skip]
static WRITES: &[Write] = &[
    write("AllocateAddress", Create(&ADDRESS, "allocationId"), &[]),
    write("ReleaseAddress", Delete, &["AllocationId", "PublicIp"]),
    write("AssociateAddress", Change, &["AllocationId", "PublicIp", "InstanceId", "NetworkInterfaceId"]),
    write("DisassociateAddress", Change, &["AssociationId", "PublicIp"]),
];

const ACTIONS: Actions = &[
    ("AllocateAddress", allocate),
    ("ReleaseAddress", release),
    ("AssociateAddress", associate),
    ("DisassociateAddress", disassociate),
    ("DescribeAddresses", list),
    ("DescribeAddressesAttribute", attributes),
];

#[derive(Clone, Debug)]
pub struct Address {
    pub ip: String,
    pub binding: Option<Binding>,
    /// The interface of a NAT gateway that has just gone, and that the address has not yet forgotten.
    pub former_interface: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub id: String,
    pub interface: String,
}

impl Record for Address {
    const KIND: &'static Kind = &ADDRESS;
}

impl Described for Address {
    const LISTS_EMPTY_TAGS: bool = false;
    const FILTERS: Filters = &[
        ("public-ip", "publicIp"),
        ("domain", "domain"),
        ("association-id", "associationId"),
        ("instance-id", "instanceId"),
        ("network-interface-id", "networkInterfaceId"),
    ];

    fn table(region: &Region) -> &Table<Self> {
        &region.addresses
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        let binding = self.binding.as_ref();
        let interface = binding.map(|binding| &region.interfaces[&binding.interface]);
        json!({
            "allocationId": id, "publicIp": self.ip, "domain": "vpc", "publicIpv4Pool": "amazon",
            "networkBorderGroup": region.name, "associationId": binding.map(|binding| &binding.id),
            "networkInterfaceId": binding.map(|binding| &binding.interface),
            "networkInterfaceOwnerId": binding.map(|_| region.account()),
            "instanceId": interface.and_then(|interface| interface.instance()),
            "privateIpAddress": interface.map(|interface| interface.ip),
        })
    }
}

/// From 240.0.0.0/4, which is reserved, so that it is nobody's.
pub fn new_public_ip(region: &mut Region) -> String {
    std::net::Ipv4Addr::from(0xf000_0000 | (region.random("ip") as u32 >> 5)).to_string()
}

pub fn bind(region: &mut Region, address: &str, interface: &str) -> String {
    let id = region.new_id("eipassoc");
    region.addresses.update(address, |own| own.binding = Some(Binding { id: id.clone(), interface: interface.into() }));
    region.interfaces.update(interface, |own| (own.address, own.launch_ip) = (Some(address.into()), None));
    id
}

pub fn unbind(region: &mut Region, address: &str) {
    if let Some(binding) = region.addresses.get_mut(address).ok().and_then(|own| own.binding.take()) {
        region.interfaces.update(&binding.interface, |interface| interface.address = None);
    }
}

fn by_ip(region: &Region, ip: &str) -> Outcome<String> {
    match region.addresses.iter().find(|(_, address)| address.ip == ip) {
        Some((id, _)) => Ok(id.clone()),
        None => refuse("InvalidAddress.NotFound", format!("Address '{ip}' not found.")),
    }
}

fn named(region: &Region, params: &Params) -> Outcome<String> {
    match (params.required("AllocationId"), params.required("PublicIp")) {
        (Err(_), Ok(ip)) => by_ip(region, ip),
        (id, _) => id.map(String::from),
    }
}

/// An address that a service holds is not the caller's to move.
fn movable<'a>(region: &'a Region, id: &str) -> Outcome<&'a Address> {
    let address = region.addresses.get(id)?;
    if address.binding.as_ref().is_some_and(|binding| region.interfaces[&binding.interface].is_managed()) {
        return refuse("AuthFailure", "You do not have permission to access the specified resource.");
    }
    Ok(address)
}

fn allocate(region: &mut Region, params: &Params) -> Outcome {
    params.without(&["IpamPoolId", "Address", "CustomerOwnedIpv4Pool"])?;
    region.within_quota(Quota::Eip, || region.addresses.len())?;
    let (id, ip) = (region.new_tagged(Address::KIND, params), new_public_ip(region));
    let address = Address { ip, binding: None, former_interface: None };
    let reply = address.render(&id, region);
    region.addresses.insert(&id, address);
    Ok(reply)
}

fn release(region: &mut Region, params: &Params) -> Outcome {
    let id = named(region, params)?;
    let address = movable(region, &id)?;
    if let Some(interface) = &address.former_interface {
        return Err(kinds::INTERFACE.not_found(interface));
    }
    if address.binding.is_some() {
        return refuse("InvalidIPAddress.InUse", format!("Address {} is in use.", address.ip));
    }
    region.remove(|region| &mut region.addresses, &id);
    done()
}

fn associate(region: &mut Region, params: &Params) -> Outcome {
    let id = named(region, params)?;
    let address = movable(region, &id)?;
    let interface_id = match params.required("NetworkInterfaceId") {
        Ok(interface) => interface.to_owned(),
        Err(_) => region.instances.get(params.required("InstanceId")?)?.interface.clone(),
    };
    let interface = region.interfaces.get(&interface_id)?;
    if interface.is_managed() {
        return refuse("AuthFailure", "You do not have permission to access the specified resource.");
    }
    if region.vpcs[&interface.vpc].gateway.is_none() {
        return refuse(
            "Gateway.NotAttached",
            format!("Network {} is not attached to any internet gateway", interface.vpc),
        );
    }
    if let (Some(binding), Some(false)) = (&address.binding, params.flag("AllowReassociation")) {
        return refuse(
            "Resource.AlreadyAssociated",
            format!("resource {id} is already associated with associate-id {}", binding.id),
        );
    }
    for displaced in interface.address.clone().into_iter().chain([id.clone()]) {
        unbind(region, &displaced);
    }
    Ok(json!({"associationId": bind(region, &id, &interface_id)}))
}

fn disassociate(region: &mut Region, params: &Params) -> Outcome {
    let id = match params.get("AssociationId") {
        None => by_ip(region, params.required("PublicIp")?)?,
        Some(wanted) => {
            match region.addresses.iter().find(|(_, own)| own.binding.as_ref().is_some_and(|own| own.id == wanted)) {
                Some((id, _)) => id.clone(),
                None => {
                    return refuse(
                        "InvalidAssociationID.NotFound",
                        format!("The association ID '{wanted}' does not exist"),
                    );
                }
            }
        }
    };
    movable(region, &id)?;
    unbind(region, &id);
    done()
}

fn list(region: &mut Region, params: &Params) -> Outcome {
    let mut ids = params.owned_list("AllocationId");
    for ip in params.list("PublicIp") {
        ids.push(by_ip(region, ip)?);
    }
    describe_among::<Address>(region, params, ids, None)
}

/// Only addresses with a reverse DNS record are listed, and none has one.
fn attributes(region: &mut Region, params: &Params) -> Outcome {
    params.list("AllocationId").into_iter().try_for_each(|id| region.addresses.get(id).map(drop))?;
    Ok(json!({"addressSet": []}))
}
