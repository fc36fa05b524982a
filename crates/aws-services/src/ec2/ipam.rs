//! IPAMs and their scopes.

use super::pool;
use super::prelude::*;

pub static IPAM: Kind = Kind {
    name: "vpc_ipam",
    prefix: "ipam",
    tag_type: "ipam",
    stem: "Ipam",
    describe: "DescribeIpams",
    set: "ipamSet",
    id_field: "ipamId",
    id_param: "IpamId",
    id_filter: "ipam-id",
    not_found_code: "InvalidIpamId.NotFound",
    noun: "ipam ID",
    page: Some((1, 1000)),
    ..Kind::PLAIN
};

pub static IPAM_SCOPE: Kind = Kind {
    name: "vpc_ipam_scope",
    prefix: "ipam-scope",
    tag_type: "ipam-scope",
    stem: "IpamScope",
    describe: "DescribeIpamScopes",
    set: "ipamScopeSet",
    id_field: "ipamScopeId",
    id_param: "IpamScopeId",
    id_filter: "ipam-scope-id",
    not_found_code: "InvalidIpamScopeId.NotFound",
    noun: "ipam-scope ID",
    page: Some((1, 1000)),
    uses: &["ipamArn"],
    whole: |scope| text(scope, "ipamArn").filter(|_| scope["isDefault"] == "true").map(|arn| kinds::id_in_arn(&arn)),
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family { kinds: &[&IPAM, &IPAM_SCOPE], writes: WRITES, actions: ACTIONS };

#[rustfmt::skip]
static WRITES: &[Write] = &[
    write("CreateIpam", Create(&IPAM, "ipam.ipamId"), &[]),
    write("ModifyIpam", Change, &["IpamId"]),
    write("DeleteIpam", Delete, &["IpamId"]),
    write("CreateIpamScope", Create(&IPAM_SCOPE, "ipamScope.ipamScopeId"), &[]),
    write("DeleteIpamScope", Delete, &["IpamScopeId"]),
];

const ACTIONS: Actions = &[
    ("CreateIpam", create),
    ("ModifyIpam", modify),
    ("DeleteIpam", delete),
    ("DescribeIpams", describe::<Ipam>),
    ("CreateIpamScope", create_scope),
    ("DeleteIpamScope", delete_scope),
    ("DescribeIpamScopes", describe::<Scope>),
];

/// The states of an IPAM, scope or pool.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    CreateInProgress,
    CreateComplete,
    ModifyComplete,
    DeleteInProgress,
}

impl State {
    pub fn finish_creating(&mut self) {
        if *self == Self::CreateInProgress {
            *self = Self::CreateComplete;
        }
    }

    /// Refuses to build on, or change, what is being deleted.
    pub fn check(self, id: &str) -> Outcome<()> {
        if self == Self::DeleteInProgress {
            refuse("IncorrectState", format!("{id} is being deleted."))
        } else {
            Ok(())
        }
    }
}

#[derive(Clone, Debug)]
pub struct Ipam {
    state: State,
    description: Option<String>,
    tier: String,
    pub regions: Vec<String>,
    private_scope: String,
    public_scope: String,
}

#[derive(Clone, Debug)]
pub struct Scope {
    pub ipam: String,
    pub state: State,
    description: Option<String>,
    pub is_public: bool,
    is_default: bool,
}

impl Record for Ipam {
    const KIND: &'static Kind = &IPAM;
}

impl Described for Ipam {
    const FILTERS: Filters = &[("state", "state"), ("description", "description"), ("owner-id", "ownerId")];

    fn table(region: &Region) -> &Table<Self> {
        &region.ipams
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        json!({
            "ipamId": id, "ipamArn": region.arn(Self::KIND, id), "ipamRegion": region.name, "ownerId": region.account(),
            "state": self.state, "description": self.description, "tier": self.tier, "enablePrivateGua": false,
            "publicDefaultScopeId": self.public_scope, "privateDefaultScopeId": self.private_scope,
            "scopeCount": region.scopes.count_inside(id), "meteredAccount": "ipam-owner",
            "operatingRegionSet": Value::from_iter(self.regions.iter().map(|name| json!({"regionName": name}))),
            "defaultResourceDiscoveryId": id.replace("ipam-", "ipam-res-disco-"),
            "defaultResourceDiscoveryAssociationId": id.replace("ipam-", "ipam-res-disco-assoc-"),
            "resourceDiscoveryAssociationCount": 1,
        })
    }
}

impl Record for Scope {
    const KIND: &'static Kind = &IPAM_SCOPE;

    fn parent(&self) -> Option<&str> {
        Some(&self.ipam)
    }
}

impl Described for Scope {
    const FILTERS: Filters =
        &[("ipam-arn", "ipamArn"), ("ipam-scope-type", "ipamScopeType"), ("is-default", "isDefault")];

    fn table(region: &Region) -> &Table<Self> {
        &region.scopes
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        json!({
            "ipamScopeId": id, "ipamScopeArn": region.arn(Self::KIND, id), "ipamArn": region.arn(Ipam::KIND, &self.ipam),
            "ipamRegion": region.name, "ownerId": region.account(), "state": self.state, "description": self.description,
            "ipamScopeType": if self.is_public { "public" } else { "private" }, "isDefault": self.is_default,
            "poolCount": region.pools.count_inside(id),
        })
    }
}

fn region_names(params: &Params, list: &str) -> Vec<String> {
    params.groups(list).iter().filter_map(|entry| entry.owned("RegionName")).collect()
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    let regions = region_names(params, "OperatingRegion");
    if !regions.is_empty() && !regions.contains(&region.name) {
        return invalid(format!("The operating regions must include the IPAM's own region, {}.", region.name));
    }
    region.within_quota(Quota::VpcIpam, || region.ipams.len())?;
    let id = region.new_tagged(Ipam::KIND, params);
    let [private_scope, public_scope] = [false, true].map(|is_public| {
        let scope_id = region.new_untagged(Scope::KIND);
        let scope =
            Scope { ipam: id.clone(), state: State::CreateComplete, description: None, is_public, is_default: true };
        region.scopes.insert(&scope_id, scope);
        scope_id
    });
    let (description, tier) = (params.owned("Description"), params.get("Tier").unwrap_or("advanced").into());
    region
        .ipams
        .insert(&id, Ipam { state: State::CreateInProgress, description, tier, regions, private_scope, public_scope });
    region.after(Timing::IpamChange, &id, |region, id| region.ipams.update(id, |ipam| ipam.state.finish_creating()));
    Ok(json!({"ipam": region.show::<Ipam>(&id)}))
}

fn modify(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("IpamId")?;
    let ipam = region.ipams.get_mut(id)?;
    ipam.state.check(id)?;
    ipam.state = State::ModifyComplete;
    ipam.description = params.owned("Description").or(ipam.description.take());
    params.get("Tier").inspect(|tier| ipam.tier = (*tier).into());
    ipam.regions.extend(region_names(params, "AddOperatingRegion"));
    ipam.regions.retain(|name| !region_names(params, "RemoveOperatingRegion").contains(name));
    Ok(json!({"ipam": region.show::<Ipam>(id)}))
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let (id, cascades) = (params.required("IpamId")?, params.flag("Cascade") == Some(true));
    region.ipams.get(id)?.state.check(id)?;
    let blocks = |(scope_id, scope): (&String, &Scope)| {
        let has_pools = region.pools.count_inside(scope_id) > 0;
        if cascades { has_pools && scope.is_public } else { has_pools || !scope.is_default }
    };
    if region.scopes.inside(id).any(blocks) {
        return has_dependencies("ipam", id);
    }
    region.ipams.update(id, |ipam| ipam.state = State::DeleteInProgress);
    region.scopes.update_inside(id, |scope| scope.state = State::DeleteInProgress);
    region.after(Timing::IpamChange, id, |region, id| {
        for scope in region.scopes.ids_inside(id) {
            region.pools.ids_inside(&scope).iter().for_each(|id| pool::remove(region, id));
            region.remove(|region| &mut region.scopes, &scope);
        }
        region.remove(|region| &mut region.ipams, id);
    });
    Ok(json!({"ipam": region.show::<Ipam>(id)}))
}

fn create_scope(region: &mut Region, params: &Params) -> Outcome {
    let ipam = params.required("IpamId")?;
    region.ipams.get(ipam)?.state.check(ipam)?;
    region.within_quota(Quota::VpcIpamScope, || region.scopes.count_inside(ipam))?;
    let (id, description) = (region.new_tagged(Scope::KIND, params), params.owned("Description"));
    region.scopes.insert(
        &id,
        Scope { ipam: ipam.into(), state: State::CreateInProgress, description, is_public: false, is_default: false },
    );
    region.after(Timing::IpamChange, &id, |region, id| region.scopes.update(id, |scope| scope.state.finish_creating()));
    Ok(json!({"ipamScope": region.show::<Scope>(&id)}))
}

fn delete_scope(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("IpamScopeId")?;
    let scope = region.scopes.get(id)?;
    scope.state.check(id)?;
    if scope.is_default {
        return invalid("A default scope cannot be deleted.");
    }
    if region.pools.count_inside(id) > 0 {
        return has_dependencies("ipam-scope", id);
    }
    region.scopes.update(id, |scope| scope.state = State::DeleteInProgress);
    region.after(Timing::IpamChange, id, |region, id| drop(region.remove(|region| &mut region.scopes, id)));
    Ok(json!({"ipamScope": region.show::<Scope>(id)}))
}
