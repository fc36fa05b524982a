//! Interfaces that another service holds in the caller's subnets, with all that a balancer asks of one.

use super::address;
use super::interface::{Draft, plug};
use super::prelude::*;

pub struct HeldInterface<'a> {
    pub service: &'a str,
    pub subnet: &'a str,
    /// With an empty list it gets the VPC's default group; with `None`, no group at all.
    pub groups: Option<Vec<String>>,
    pub description: &'a str,
    pub private_address: Option<&'a str>,
    pub public_address: Option<PublicAddress<'a>>,
}

#[derive(Clone, Copy)]
pub enum PublicAddress<'a> {
    Automatic,
    /// By its allocation id.
    Elastic(&'a str),
}

impl super::Regions {
    /// Makes an interface that only the service can detach.
    pub(crate) fn hold(&mut self, region: &str, held: HeldInterface) -> Outcome<String> {
        let region = self.region(region);
        if let Some(PublicAddress::Elastic(allocation)) = held.public_address
            && region.addresses.get(allocation)?.binding.is_some()
        {
            return refuse("Resource.AlreadyAssociated", format!("resource {allocation} is already associated"));
        }
        let draft = Draft::new(region, held.subnet, held.groups, held.private_address)?;
        let id = draft.make(region, held.description, &Params::default());
        plug(region, &id, held.service, 1);
        match held.public_address {
            Some(PublicAddress::Elastic(allocation)) => drop(address::bind(region, allocation, &id)),
            Some(PublicAddress::Automatic) => {
                let ip = address::new_public_ip(region);
                region.interfaces.update(&id, |interface| interface.launch_ip = Some(ip));
            }
            None => {}
        }
        Ok(id)
    }
}
