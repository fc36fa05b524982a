//! Groups, virtual networks, subnets, public IPs and NAT gateways, and the rules between them.

use std::collections::BTreeMap;
use std::time::Duration;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::{Outcome, Started, refuse};
use chaos_azure::kinds::*;
use chaos_core::text::plain;

struct Item {
    path: Path,
    kind: &'static Kind,
    /// As it was written, less what Azure works out itself.
    body: Value,
    created: Duration,
    operation: Option<Operation>,
}

struct Operation {
    id: String,
    ends: Duration,
    deletes: bool,
}

pub struct Resources {
    /// By id.
    items: BTreeMap<String, Item>,
    /// Public IPs that a gateway has let go of, with that gateway and the time at which they notice.
    detaching: BTreeMap<String, (String, Duration)>,
    /// In the order of `TIMINGS`.
    timings: [Duration; 4],
    now: Duration,
    operations: u64,
}

fn ranges(value: &Value) -> Outcome<Vec<IpNet>> {
    let texts =
        value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter(|text| !text.is_null());
    texts
        .map(|text| {
            plain(text).parse().or_else(|_| {
                refuse(400, "InvalidAddressPrefixFormat", format!("Address prefix {text} is not formatted correctly."))
            })
        })
        .collect()
}

fn subnet_ranges(body: &Value) -> Outcome<Vec<IpNet>> {
    Ok([ranges(&body["properties"]["addressPrefix"])?, ranges(&body["properties"]["addressPrefixes"])?].concat())
}

impl Resources {
    pub fn new(timings: [Duration; 4]) -> Self {
        Self { items: BTreeMap::new(), detaching: BTreeMap::new(), timings, now: Duration::ZERO, operations: 0 }
    }

    pub fn catch_up(&mut self, now: Duration) {
        self.now = now;
        self.detaching.retain(|_, (_, ends)| *ends > now);
        let ended = self
            .items
            .iter_mut()
            .filter_map(|(id, item)| Some((id, item.operation.take_if(|operation| operation.ends <= now)?)));
        for deleted in ended.filter(|(_, operation)| operation.deletes).map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            self.items.retain(|id, _| {
                id.strip_prefix(&deleted).is_none_or(|rest| !rest.is_empty() && !rest.starts_with('/'))
            });
        }
    }

    pub fn next_change(&self, now: Duration, is_watched: &dyn Fn(&str) -> bool) -> Option<Duration> {
        let running = self
            .items
            .iter()
            .filter_map(|(id, item)| item.operation.as_ref().filter(|own| is_watched(id) || is_watched(&own.id)));
        let detaching = self.detaching.iter().filter(|(id, _)| is_watched(id)).map(|(_, (_, ends))| *ends);
        running.map(|operation| operation.ends).chain(detaching).filter(|ends| *ends > now).min()
    }

    pub fn is_running(&self, operation: &str) -> bool {
        self.items.values().any(|item| item.operation.as_ref().is_some_and(|own| own.id == operation))
    }

    fn get(&self, path: &Path) -> Outcome<&Item> {
        let group = path.group().filter(|group| !self.items.contains_key(&group.id()));
        match (self.items.get(&path.id()), group) {
            (Some(item), _) => Ok(item),
            (_, Some(group)) => {
                refuse(404, "ResourceGroupNotFound", format!("Resource group '{}' could not be found.", group.name()))
            }
            _ if path.kind() == Some(&SUBNET) => {
                refuse(404, "NotFound", format!("Resource {} not found.", path.written()))
            }
            _ => refuse(
                404,
                "ResourceNotFound",
                format!("The Resource '{NETWORK}/{}/{}' was not found.", path.segment(), path.name()),
            ),
        }
    }

    fn inside(&self, path: &Path) -> impl Iterator<Item = (&String, &Item)> + use<'_> {
        let prefix = path.id() + "/";
        self.items.range(prefix.clone()..).take_while(move |(id, _)| id.starts_with(&prefix))
    }

    /// The items of a kind whose property refers to `path`.
    fn referrers(&self, kind: &Kind, property: &str, path: &Path) -> Vec<&Item> {
        let refers = |item: &&Item| {
            item.kind == kind && referenced(&item.body["properties"][property]).iter().any(|own| own.id() == path.id())
        };
        self.items.values().filter(refers).collect()
    }

    fn holder(&self, address: &Path) -> Option<String> {
        let holder =
            self.referrers(&NAT_GATEWAY, "publicIpAddresses", address).first().map(|gateway| gateway.path.written());
        holder.or_else(|| Some(self.detaching.get(&address.id())?.0.clone()))
    }

    pub fn show(&self, path: &Path) -> Outcome<Value> {
        self.get(path).map(|item| self.render(item))
    }

    fn render(&self, item: &Item) -> Value {
        let (mut shown, path) = (item.body.clone(), &item.path);
        let namespace = if *item.kind == GROUP { "Microsoft.Resources" } else { NETWORK };
        (shown["id"], shown["name"], shown["type"]) =
            (path.written().into(), path.name().into(), format!("{namespace}/{}", item.kind.segment).into());
        let (properties, hash) = (&mut shown["properties"], chaos_core::random::stable_hash(0, &[&path.id()]));
        properties["provisioningState"] =
            item.operation.as_ref().map_or("Succeeded", |own| if own.deletes { "Deleting" } else { "Updating" }).into();
        if ![&GROUP, &SUBNET].contains(&item.kind) {
            properties["resourceGuid"] = format!("{:08x}-0000-4000-8000-{:012x}", hash as u32, hash >> 80).into();
        }
        if *item.kind == VIRTUAL_NETWORK {
            properties["subnets"] = self.inside(path).map(|(_, subnet)| self.render(subnet)).collect();
        } else if *item.kind == NAT_GATEWAY {
            properties["subnets"] = self
                .referrers(&SUBNET, "natGateway", path)
                .iter()
                .map(|subnet| json!({"id": subnet.path.written()}))
                .collect();
        } else if *item.kind == PUBLIC_IP {
            properties["ipAddress"] = format!("203.0.113.{}", hash as u8).into();
            self.holder(path).into_iter().for_each(|holder| properties["natGateway"] = json!({"id": holder}));
        }
        shown
    }

    /// A collection from after an id. The list of all resources is a cache, which can lag.
    pub fn list<'a>(
        &'a self,
        path: &Path,
        after: &str,
    ) -> Outcome<impl Iterator<Item = (&'a String, Value)> + use<'a>> {
        let (kind, after) = (path.kind(), after.to_owned());
        let scope = if kind == Some(&SUBNET) { Some(path.top_level()) } else { path.group() };
        scope.as_ref().map(|scope| self.get(scope)).transpose()?;
        let is_listed = move |item: &Item| match kind {
            Some(kind) => item.kind == kind,
            None => ![&GROUP, &SUBNET].contains(&item.kind) && item.created + self.timings[3] <= self.now,
        };
        let items =
            self.inside(&scope.unwrap_or(Path::parse("/"))).filter(move |(id, item)| **id > after && is_listed(item));
        Ok(items.map(|(id, item)| (id, self.render(item))))
    }

    fn begin(&mut self, path: &Path, deletes: bool) -> Option<String> {
        self.operations += 1;
        let (id, ends) = (
            format!("00000000-0000-4000-8000-{:012x}", self.operations),
            self.now + self.timings[usize::from(deletes)],
        );
        self.items.get_mut(&path.id())?.operation = Some(Operation { id: id.clone(), ends, deletes });
        Some(id)
    }

    fn check_idle(&self, path: &Path) -> Outcome<()> {
        if let Some(group) =
            path.group().and_then(|group| self.items.get(&group.id())).filter(|group| group.operation.is_some())
        {
            return refuse(
                409,
                "ResourceGroupBeingDeleted",
                format!(
                    "The resource group '{}' is in deprovisioning state and cannot perform this operation.",
                    group.path.name()
                ),
            );
        }
        let top = path.top_level();
        let mut family = self
            .items
            .get(&top.id())
            .into_iter()
            .chain(self.inside(&top).map(|(_, item)| item).filter(|item| *item.kind == SUBNET));
        // A repeated PUT supersedes its own first attempt; only a sibling or a delete is in the way.
        match family.any(|item| item.operation.as_ref().is_some_and(|own| own.deletes || item.path.id() != path.id())) {
            true => refuse(
                409,
                "AnotherOperationInProgress",
                "Another operation on this or a dependent resource is in progress.",
            ),
            false => Ok(()),
        }
    }

    fn check_references(&self, path: &Path, references: &Value) -> Outcome<Vec<&Item>> {
        let find = |other: Path| match self.items.get(&other.id()) {
            Some(item) => Ok(item),
            None => refuse(
                400,
                "InvalidResourceReference",
                format!("Resource {} referenced by resource {} was not found.", other.written(), path.written()),
            ),
        };
        referenced(references).into_iter().map(find).collect()
    }

    fn check_subnets(&self, network: &Value, subnets: &[(Path, Value)]) -> Outcome<()> {
        let (space, mut taken) =
            (ranges(&network["properties"]["addressSpace"]["addressPrefixes"])?, Vec::<IpNet>::new());
        for (path, body) in subnets {
            self.check_references(path, &body["properties"]["natGateway"])?;
            for range in subnet_ranges(body)? {
                if !space.iter().any(|outer| outer.contains(&range)) {
                    return refuse(
                        400,
                        "NetcfgSubnetRangeOutsideVnet",
                        format!(
                            "Subnet '{}' is not valid because its IP address range is outside the IP address range of its virtual network.",
                            path.name()
                        ),
                    );
                }
                if taken.iter().any(|other| other.contains(&range) || range.contains(other)) {
                    return refuse(
                        400,
                        "NetcfgSubnetRangesOverlap",
                        format!(
                            "Subnet '{}' is not valid because its IP address range overlaps with that of an existing subnet.",
                            path.name()
                        ),
                    );
                }
                taken.push(range);
            }
        }
        Ok(())
    }

    fn check_addresses(&self, gateway: &Path, body: &Value) -> Outcome<()> {
        for address in self.check_references(gateway, &body["properties"]["publicIpAddresses"])? {
            if let Some(holder) = self.holder(&address.path).filter(|holder| Path::parse(holder).id() != gateway.id()) {
                return refuse(
                    400,
                    "PublicIPAddressInUse",
                    format!(
                        "Resource {} references public IP address {} that is already allocated to resource {holder}.",
                        gateway.written(),
                        address.path.written()
                    ),
                );
            }
            if address.body["sku"]["name"].as_str().is_none_or(|sku| sku == "Basic") {
                return refuse(
                    400,
                    "InvalidRequest",
                    format!("A NAT gateway cannot use the Basic public IP address {}.", address.path.written()),
                );
            }
        }
        Ok(())
    }

    fn store(&mut self, path: &Path, kind: &'static Kind, mut body: Value) {
        if !body["properties"].is_object() {
            body["properties"] = json!({});
        }
        if let Some(location) = body["location"].as_str() {
            body["location"] = location.to_lowercase().replace(' ', "").into();
        }
        let (path, created) =
            self.items.get(&path.id()).map_or((path.clone(), self.now), |old| (old.path.clone(), old.created));
        self.items.insert(path.id(), Item { path, kind, body, created, operation: None });
    }

    pub(super) fn put(&mut self, path: &Path, kind: &'static Kind, mut body: Value) -> Outcome<Started> {
        let parent = if *kind == SUBNET { Some(path.top_level()) } else { path.group().filter(|_| *kind != GROUP) };
        let parent = parent.map(|parent| self.get(&parent).map(|item| item.body.clone())).transpose()?;
        self.check_idle(path)?;
        if *kind != SUBNET && !body["location"].is_string() {
            return refuse(400, "LocationRequired", "The location property is required for this definition.");
        }
        let mut subnets: Vec<(Path, Value)> = self
            .inside(&path.top_level())
            .filter(|(_, item)| *item.kind == SUBNET)
            .map(|(_, item)| (item.path.clone(), item.body.clone()))
            .collect();
        let read_only = if *kind == PUBLIC_IP { "natGateway" } else { "subnets" };
        let inline = body
            .get_mut("properties")
            .and_then(Value::as_object_mut)
            .and_then(|properties| properties.shift_remove(read_only));
        if *kind == SUBNET {
            subnets.retain(|(other, _)| other.id() != path.id());
            subnets.push((path.clone(), body.clone()));
            self.check_subnets(&parent.unwrap_or_default(), &subnets)?;
        } else if *kind == VIRTUAL_NETWORK {
            if let Some(Value::Array(inline)) = inline {
                let place = |subnet: Value| {
                    (Path::parse(&format!("{}/subnets/{}", path.written(), plain(&subnet["name"]))), subnet)
                };
                subnets = inline.into_iter().filter(|subnet| subnet["name"].is_string()).map(place).collect();
            }
            self.check_subnets(&body, &subnets)?;
            self.items.retain(|_, item| *item.kind != SUBNET || item.path.top_level().id() != path.id());
            subnets.into_iter().for_each(|(path, body)| self.store(&path, &SUBNET, body));
        } else if *kind == NAT_GATEWAY {
            self.check_addresses(path, &body)?;
            let held = self.items.get(&path.id()).map(|old| referenced(&old.body["properties"]["publicIpAddresses"]));
            let ends = self.now + self.timings[0] + self.timings[2];
            self.detaching.extend(held.into_iter().flatten().map(|address| (address.id(), (path.written(), ends))));
        }
        let status = if self.items.contains_key(&path.id()) { 200 } else { 201 };
        self.store(path, kind, body);
        let operation = if *kind == GROUP { None } else { self.begin(path, false) };
        Ok(Started { status, body: self.show(path)?, operation, is_group: false })
    }

    pub fn retag(&mut self, path: &Path, body: &Value) -> Outcome<Value> {
        self.get(path)?;
        self.check_idle(path)?;
        if let (Some(item), true) = (self.items.get_mut(&path.id()), body["tags"].is_object()) {
            item.body["tags"] = body["tags"].clone();
        }
        self.show(path)
    }

    pub(super) fn delete(&mut self, path: &Path, kind: &Kind) -> Outcome<Started> {
        let accepted =
            |status, operation| Ok(Started { status, body: Value::Null, operation, is_group: *kind == GROUP });
        match self.get(path).map(|item| &item.operation) {
            Err(error) if error.code == "ResourceGroupNotFound" => return Err(error),
            Err(_) => return accepted(204, None),
            Ok(Some(Operation { id, deletes: true, .. })) => return accepted(202, Some(id.clone())),
            Ok(_) => self.check_idle(path)?,
        }
        if let Some(holder) = self.holder(path) {
            let message = format!(
                "Public IP address {} can not be deleted since it is still allocated to resource {holder}. In order to delete the public IP, disassociate/detach the Public IP address from the resource.",
                path.written()
            );
            return refuse(400, "PublicIPAddressCannotBeDeleted", message);
        }
        if let Some(subnet) = self.referrers(&SUBNET, "natGateway", path).first() {
            return refuse(
                400,
                "CannotDeleteNatGatewayAssociatedToSubnet",
                format!(
                    "Nat gateway {} cannot be deleted, as it is in use by subnet {}.",
                    path.written(),
                    subnet.path.written()
                ),
            );
        }
        accepted(202, self.begin(path, true))
    }
}
