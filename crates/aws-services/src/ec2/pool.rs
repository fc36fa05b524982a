//! IPAM pools, their ranges, and allocations, which outlive the VPC that they were made for.

use ipnet::IpNet;

use super::cidr;
use super::describe::{describe_among, filtered};
use super::ipam::State;
use super::prelude::*;

pub static IPAM_POOL: Kind = Kind {
    name: "vpc_ipam_pool",
    prefix: "ipam-pool",
    tag_type: "ipam-pool",
    stem: "IpamPool",
    describe: "DescribeIpamPools",
    set: "ipamPoolSet",
    id_field: "ipamPoolId",
    id_param: "IpamPoolId",
    id_filter: "ipam-pool-id",
    not_found_code: "InvalidIpamPoolId.NotFound",
    noun: "ipam-pool ID",
    page: Some((1, 1000)),
    uses: &["ipamArn", "ipamScopeArn", "sourceIpamPoolId"],
    disturbs: &["vpc_ipam_pool", "vpc_ipam_pool_cidr_allocation"],

    // Every live user of the pool is gone by then; the cascade drops its ranges and lingering allocations.
    delete: Some(|it| ("DeleteIpamPool", json!({"IpamPoolId": it.id(), "Cascade": true}))),
    ..Kind::PLAIN
};

/// Listed per pool and never tagged, so only a journal can prove that one is the run's.
pub static IPAM_ALLOCATION: Kind = Kind {
    name: "vpc_ipam_pool_cidr_allocation",
    prefix: "ipam-pool-alloc",
    tag_type: "",
    stem: "IpamPoolAllocation",
    describe: "GetIpamPoolAllocations",
    set: "ipamPoolAllocationSet",
    id_field: "ipamPoolAllocationId",
    id_param: "IpamPoolAllocationId",
    id_filter: "-id",
    not_found_code: "InvalidIpamPoolAllocationId.NotFound",
    noun: "ipamPoolAllocation ID",
    page: Some((1000, 100_000)),
    delete: Some(|it| {
        let params =
            json!({"IpamPoolId": it.handle.source, "IpamPoolAllocationId": it.id(), "Cidr": it.detail["cidr"]});
        ("ReleaseIpamPoolAllocation", params)
    }),
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family { kinds: &[&IPAM_POOL, &IPAM_ALLOCATION], writes: WRITES, actions: ACTIONS };

#[rustfmt::skip]
static WRITES: &[Write] = &[
    write("CreateIpamPool", Create(&IPAM_POOL, "ipamPool.ipamPoolId"), &[]),
    write("ModifyIpamPool", Change, &["IpamPoolId"]),
    write("DeleteIpamPool", Delete, &["IpamPoolId"]),
    write("ProvisionIpamPoolCidr", add("ipamPoolCidrSet", &[("cidr", "ipamPoolCidr.cidr")]), &["IpamPoolId"]),
    write("DeprovisionIpamPoolCidr", Change, &["IpamPoolId"]),
    write("AllocateIpamPoolCidr", Create(&IPAM_ALLOCATION, "ipamPoolAllocation.ipamPoolAllocationId"), &[]),
    write("ReleaseIpamPoolAllocation", Delete, &["IpamPoolAllocationId"]),
];

const ACTIONS: Actions = &[
    ("CreateIpamPool", create),
    ("ModifyIpamPool", modify),
    ("DeleteIpamPool", delete),
    ("DescribeIpamPools", describe::<Pool>),
    ("ProvisionIpamPoolCidr", provision),
    ("DeprovisionIpamPoolCidr", deprovision),
    ("GetIpamPoolCidrs", list_ranges),
    ("AllocateIpamPoolCidr", allocate),
    ("ReleaseIpamPoolAllocation", release),
    ("GetIpamPoolAllocations", list_allocations),
];

const SIZES: [&str; 3] = ["AllocationMinNetmaskLength", "AllocationMaxNetmaskLength", "AllocationDefaultNetmaskLength"];

#[derive(Clone, Debug)]
pub struct Pool {
    pub scope: String,
    source: Option<String>,
    depth: u8,
    state: State,
    family: String,
    locale: String,
    description: Option<String>,
    imports: bool,
    /// In the order of `SIZES`.
    sizes: [Option<i64>; 3],
    ranges: Vec<Range>,
}

#[derive(Clone, Debug)]
struct Range {
    id: String,
    cidr: IpNet,
    netmask: Option<i64>,
    state: RangeState,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
enum RangeState {
    PendingProvision,
    Provisioned,
    PendingDeprovision,
    Deprovisioned,
    FailedDeprovision,
}

#[derive(Clone, Debug)]
pub struct Allocation {
    pub pool: String,
    pub cidr: IpNet,
    /// A VPC or a child pool; `None` for a manual allocation.
    holder: Option<String>,
    description: Option<String>,
}

impl Range {
    fn render(&self) -> Value {
        let failure = (self.state == RangeState::FailedDeprovision)
            .then(|| json!({"message": "The CIDR has one or more allocations."}));
        json!({"ipamPoolCidrId": self.id, "cidr": self.cidr, "state": self.state, "netmaskLength": self.netmask, "failureReason": failure})
    }
}

impl Pool {
    fn held_ranges(&self) -> impl Iterator<Item = &Range> {
        self.ranges.iter().filter(|range| range.state != RangeState::Deprovisioned)
    }
}

impl Record for Pool {
    const KIND: &'static Kind = &IPAM_POOL;

    fn parent(&self) -> Option<&str> {
        Some(&self.scope)
    }
}

impl Described for Pool {
    const FILTERS: Filters = &[
        ("address-family", "addressFamily"),
        ("description", "description"),
        ("locale", "locale"),
        ("source-ipam-pool-id", "sourceIpamPoolId"),
        ("state", "state"),
    ];

    fn table(region: &Region) -> &Table<Self> {
        &region.pools
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        let (scope, [least, most, usual]) = (&region.scopes[&self.scope], self.sizes);
        json!({
            "ipamPoolId": id, "ipamPoolArn": region.arn(Self::KIND, id), "sourceIpamPoolId": self.source,
            "ipamScopeArn": region.arn(&kinds::IPAM_SCOPE, &self.scope), "ipamArn": region.arn(&kinds::IPAM, &scope.ipam),
            "ipamScopeType": if scope.is_public { "public" } else { "private" }, "ipamRegion": region.name,
            "ownerId": region.account(), "locale": self.locale, "poolDepth": self.depth, "state": self.state,
            "description": self.description, "autoImport": self.imports, "addressFamily": self.family,
            "allocationMinNetmaskLength": least, "allocationMaxNetmaskLength": most, "allocationDefaultNetmaskLength": usual,
        })
    }
}

impl Record for Allocation {
    const KIND: &'static Kind = &IPAM_ALLOCATION;

    fn parent(&self) -> Option<&str> {
        Some(&self.pool)
    }
}

impl Described for Allocation {
    const FILTERS: Filters = &[("resource-id", "resourceId"), ("resource-type", "resourceType"), ("cidr", "cidr")];

    fn table(region: &Region) -> &Table<Self> {
        &region.allocations
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        let kind = self.holder.as_deref().and_then(kinds::prefix_of).unwrap_or("custom");
        json!({
            "ipamPoolAllocationId": id, "cidr": self.cidr, "description": self.description, "resourceId": self.holder,
            "resourceType": kind, "resourceRegion": (kind == "vpc").then_some(&region.name), "resourceOwner": region.account(),
        })
    }
}

fn open<'a>(region: &'a Region, id: &str) -> Outcome<&'a Pool> {
    let pool = region.pools.get(id)?;
    pool.state.check(id)?;
    Ok(pool)
}

/// A free range of a pool, by value or by size, outside `avoided`.
fn choose(region: &Region, id: &str, wanted: Option<&str>, bits: Option<i64>, avoided: &[IpNet]) -> Outcome<IpNet> {
    let pool = open(region, id)?;
    let taken: Vec<IpNet> =
        region.allocations.inside(id).map(|(_, own)| own.cidr).chain(avoided.iter().copied()).collect();
    let usable = pool
        .ranges
        .iter()
        .filter(|range| matches!(range.state, RangeState::Provisioned | RangeState::FailedDeprovision));
    let mut spaces = usable.map(|range| range.cidr);
    let found = match (wanted.map(|text| cidr::parse(text, "cidr")).transpose()?, bits.or(pool.sizes[2])) {
        (Some(range), _) => spaces
            .any(|space| space.contains(&range))
            .then_some(range)
            .filter(|range| !taken.iter().any(|used| cidr::overlap(used, range))),
        (None, Some(bits)) => spaces.find_map(|space| cidr::first_free(&space, bits.try_into().ok()?, &taken)),
        (None, None) => return refuse("MissingParameter", "Either a CIDR or a netmask length must be specified."),
    };
    let allowed = pool.sizes[0].unwrap_or(0)..=pool.sizes[1].unwrap_or(128);
    match found {
        Some(range) if allowed.contains(&range.prefix_len().into()) => Ok(range),
        Some(_) => invalid("The netmask length is outside the pool's allocation rules."),
        None => invalid("The allocation size is too big for the pool."),
    }
}

pub fn choose_for_vpc(region: &Region, id: &str, wanted: Option<&str>, bits: Option<i64>) -> Outcome<IpNet> {
    if open(region, id)?.locale != region.name {
        return refuse("UnsupportedOperation", format!("The locale of the pool {id} is not {}.", region.name));
    }
    choose(region, id, wanted, bits, &[])
}

fn add_allocation(
    region: &mut Region,
    pool: &str,
    cidr: IpNet,
    holder: Option<&str>,
    description: Option<String>,
) -> String {
    let id = region.new_id(Allocation::KIND.prefix);
    region.allocations.insert(&id, Allocation { pool: pool.into(), cidr, holder: holder.map(Into::into), description });
    id
}

pub fn allocate_to_vpc(region: &mut Region, pool: &str, cidr: IpNet, vpc: &str) {
    add_allocation(region, pool, cidr, Some(vpc), None);
}

fn allocation_for(region: &Region, holder: &str, cidr: &IpNet) -> Option<String> {
    let mut all = region.allocations.iter();
    all.find(|(_, own)| own.holder.as_deref() == Some(holder) && own.cidr == *cidr).map(|(id, _)| id.clone())
}

pub fn release_later(region: &mut Region, vpc: &str, cidr: &IpNet) {
    if let Some(id) = allocation_for(region, vpc, cidr) {
        region.after(Timing::IpamRelease, &id, |region, id| drop(region.allocations.remove(id)));
    }
}

/// Gives a pool's range back to the pool that it came from.
fn hand_back(region: &mut Region, id: &str, cidr: &IpNet) {
    allocation_for(region, id, cidr).and_then(|allocation| region.allocations.remove(&allocation));
}

fn children(region: &Region, id: &str) -> Vec<String> {
    region.pools.iter().filter(|(_, pool)| pool.source.as_deref() == Some(id)).map(|(id, _)| id.clone()).collect()
}

pub fn remove(region: &mut Region, id: &str) {
    children(region, id).iter().for_each(|child| remove(region, child));
    region.allocations.ids_inside(id).iter().for_each(|allocation| drop(region.allocations.remove(allocation)));
    let removed = region.remove(|region| &mut region.pools, id);
    removed.iter().flat_map(|pool| &pool.ranges).for_each(|range| hand_back(region, id, &range.cidr));
}

fn sizes(params: &Params, current: [Option<i64>; 3]) -> Outcome<[Option<i64>; 3]> {
    Ok([
        params.number(SIZES[0])?.or(current[0]),
        params.number(SIZES[1])?.or(current[1]),
        params.number(SIZES[2])?.or(current[2]),
    ])
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    params.without(&["SourceResource", "AllocationResourceTag"])?;
    let (scope_id, source) = (params.required("IpamScopeId")?, params.owned("SourceIpamPoolId"));
    let scope = region.scopes.get(scope_id)?;
    scope.state.check(scope_id)?;
    let locale = params.required("Locale").unwrap_or("None").to_owned();
    if locale != "None" && !region.ipams[&scope.ipam].regions.contains(&locale) {
        return invalid(format!("The locale {locale} is not an operating region of the IPAM."));
    }
    let depth = match source.as_ref().map(|source| open(region, source)).transpose()? {
        Some(source) if source.scope != scope_id => return invalid("The source pool is in another scope."),
        Some(source) if source.depth == 10 => {
            return refuse("ResourceLimitExceeded", "Pools may be nested at most 10 deep.");
        }
        source => source.map_or(1, |source| source.depth + 1),
    };
    region.within_quota(Quota::VpcIpamPool, || region.pools.count_inside(scope_id))?;
    let pool = Pool {
        scope: scope_id.into(),
        source,
        depth,
        state: State::CreateInProgress,
        family: params.required("AddressFamily")?.into(),
        locale,
        description: params.owned("Description"),
        imports: params.flag("AutoImport").unwrap_or(false),
        sizes: sizes(params, [None; 3])?,
        ranges: Vec::new(),
    };
    let id = region.new_tagged(Pool::KIND, params);
    region.pools.insert(&id, pool);
    region.after(Timing::IpamChange, &id, |region, id| region.pools.update(id, |pool| pool.state.finish_creating()));
    Ok(json!({"ipamPool": region.show::<Pool>(&id)}))
}

fn modify(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("IpamPoolId")?;
    let sizes = sizes(params, open(region, id)?.sizes)?;
    region.pools.update(id, |pool| {
        (pool.sizes, pool.state) = (sizes, State::ModifyComplete);
        pool.description = params.owned("Description").or(pool.description.take());
        pool.imports = params.flag("AutoImport").unwrap_or(pool.imports);
    });
    Ok(json!({"ipamPool": region.show::<Pool>(id)}))
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("IpamPoolId")?;
    let has_ranges = open(region, id)?.held_ranges().next().is_some();
    if params.flag("Cascade") == Some(true) && region.scopes[&region.pools[id].scope].is_public {
        return refuse(
            "InvalidParameterCombination",
            "The cascade option cannot be used with a pool in the public scope.",
        );
    }
    if params.flag("Cascade") != Some(true) {
        if has_ranges {
            let message = format!(
                "The specified action is not valid for {id}. There are one or more pool cidrs provisioned in the pool."
            );
            return refuse("DependencyViolation", message);
        }
        if !children(region, id).is_empty() {
            return has_dependencies("ipam-pool", id);
        }
    }
    region.pools.update(id, |pool| pool.state = State::DeleteInProgress);
    region.after(Timing::IpamChange, id, remove);
    Ok(json!({"ipamPool": region.show::<Pool>(id)}))
}

/// Finishes whatever change of a pool's ranges is under way.
fn settle_ranges(region: &mut Region, id: &str) {
    let Some(mut ranges) = region.pools.find(id).map(|pool| pool.ranges.clone()) else { return };
    for range in &mut ranges {
        let is_used = region.allocations.inside(id).any(|(_, own)| range.cidr.contains(&own.cidr));
        range.state = match range.state {
            RangeState::PendingProvision => RangeState::Provisioned,
            RangeState::PendingDeprovision if is_used => RangeState::FailedDeprovision,
            RangeState::PendingDeprovision => {
                hand_back(region, id, &range.cidr);
                RangeState::Deprovisioned
            }
            settled => settled,
        };
    }
    region.pools.update(id, |pool| pool.ranges = ranges);
}

fn provision(region: &mut Region, params: &Params) -> Outcome {
    let (id, netmask) = (params.required("IpamPoolId")?, params.number("NetmaskLength")?);
    let pool = open(region, id)?;
    region.within_quota(Quota::VpcIpamPoolCidr, || pool.held_ranges().count())?;
    let cidr = match pool.source.clone() {
        Some(source) => {
            let cidr = choose(region, &source, params.get("Cidr"), netmask, &[])?;
            add_allocation(region, &source, cidr, Some(id), None);
            cidr
        }
        None => {
            // Amazon would choose the range.
            params.without(&["NetmaskLength"])?;
            let cidr = cidr::parse(params.required("Cidr")?, "cidr")?;
            let in_scope = region.pools.inside(&pool.scope).flat_map(|(_, other)| other.held_ranges());
            if in_scope.map(|range| range.cidr).any(|other| cidr::overlap(&other, &cidr)) {
                return invalid(format!(
                    "The CIDR {cidr} overlaps with a CIDR that is already provisioned in the scope."
                ));
            }
            cidr
        }
    };
    let range = Range { id: region.new_id("ipam-pool-cidr"), cidr, netmask, state: RangeState::PendingProvision };
    let reply = json!({"ipamPoolCidr": range.render()});
    region.pools.update(id, |pool| {
        pool.ranges.retain(|old| old.cidr != cidr);
        pool.ranges.push(range);
    });
    region.after(Timing::IpamChange, id, settle_ranges);
    Ok(reply)
}

fn deprovision(region: &mut Region, params: &Params) -> Outcome {
    let (id, cidr) = (params.required("IpamPoolId")?, cidr::parse(params.required("Cidr")?, "cidr")?);
    let Some(range) = region.pools.get_mut(id)?.ranges.iter_mut().find(|range| range.cidr == cidr) else {
        return invalid(format!("The CIDR {cidr} is not provisioned in the pool."));
    };
    if !matches!(range.state, RangeState::Provisioned | RangeState::FailedDeprovision) {
        return refuse("IncorrectState", format!("The CIDR {cidr} cannot be deprovisioned in its current state."));
    }
    range.state = RangeState::PendingDeprovision;
    let reply = json!({"ipamPoolCidr": range.render()});
    region.after(Timing::IpamChange, id, settle_ranges);
    Ok(reply)
}

fn list_ranges(region: &mut Region, params: &Params) -> Outcome {
    let ranges = region.pools.get(params.required("IpamPoolId")?)?.ranges.iter().map(Range::render);
    let known = &[("cidr", "cidr"), ("state", "state"), ("ipam-pool-cidr-id", "ipamPoolCidrId")];
    Ok(json!({"ipamPoolCidrSet": filtered(params, known, ranges)?}))
}

fn allocate(region: &mut Region, params: &Params) -> Outcome {
    let pool = params.required("IpamPoolId")?;
    let avoided: Vec<IpNet> = params
        .list("DisallowedCidr")
        .into_iter()
        .map(|text| cidr::parse(text, "disallowedCidr"))
        .collect::<Outcome<_>>()?;
    let cidr = choose(region, pool, params.get("Cidr"), params.number("NetmaskLength")?, &avoided)?;
    if params.flag("PreviewNextCidr") == Some(true) {
        return Ok(
            json!({"ipamPoolAllocation": {"cidr": cidr, "resourceType": "custom", "resourceOwner": region.account()}}),
        );
    }
    let id = add_allocation(region, pool, cidr, None, params.owned("Description"));
    Ok(json!({"ipamPoolAllocation": region.show::<Allocation>(&id)}))
}

fn allocation_in<'a>(region: &'a Region, params: &Params, id: &str) -> Outcome<&'a Allocation> {
    let pool = params.required("IpamPoolId")?;
    region.pools.get(pool)?;
    region.allocations.find(id).filter(|own| own.pool == pool).ok_or_else(|| Allocation::KIND.not_found(id))
}

fn release(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("IpamPoolAllocationId")?;
    if allocation_in(region, params, id)?.holder.is_some() {
        return invalid("Only manual allocations can be released.");
    }
    region.allocations.remove(id);
    Ok(json!({"success": true}))
}

fn list_allocations(region: &mut Region, params: &Params) -> Outcome {
    let (pool, id) = (params.required("IpamPoolId")?, params.owned("IpamPoolAllocationId"));
    region.pools.get(pool)?;
    if let Some(id) = &id {
        allocation_in(region, params, id)?;
    }
    describe_among::<Allocation>(region, params, id.into_iter().collect(), Some(pool))
}
