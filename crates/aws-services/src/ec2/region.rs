//! Everything in one region, and what all its resources share: ids, tags, client tokens, quotas and time.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::prelude::*;
use super::tags::{self, Tags};
use super::*;
use crate::by_type::ByType;
use crate::ec2::actions::write_named;
use chaos_core::clock::FOREVER;
use chaos_core::random::stable_hash;

/// How long something deleted or failed stays listed.
const TOMBSTONE: Duration = Duration::from_secs(3600);

#[derive(Clone, Default)]
pub struct Region {
    pub name: String,
    pub vpcs: Table<vpc::Vpc>,
    pub subnets: Table<subnet::Subnet>,
    pub gateways: Table<gateway::Gateway>,
    pub egress_gateways: Table<gateway::EgressGateway>,
    pub route_tables: Table<route::RouteTable>,
    pub addresses: Table<address::Address>,
    pub nats: Table<nat::Nat>,
    pub interfaces: Table<interface::Interface>,
    pub groups: Table<group::Group>,
    pub rules: Table<group::Rule>,
    pub acls: Table<acl::Acl>,
    pub instances: Table<instance::Instance>,
    pub key_pairs: Table<key_pair::KeyPair>,
    pub endpoints: Table<endpoint::Endpoint>,
    pub peerings: Table<peering::Peering>,
    pub dhcp_options: Table<dhcp::DhcpOptions>,
    pub ipams: Table<ipam::Ipam>,
    pub scopes: Table<ipam::Scope>,
    pub pools: Table<pool::Pool>,
    pub allocations: Table<pool::Allocation>,
    /// The tables that have no field of their own.
    others: ByType,
    pub tags: HashMap<String, Tags>,
    /// The subnet of each route table and network ACL association.
    pub associations: BTreeMap<String, String>,
    /// The ids of the default VPC, its subnets and its gateway.
    pub defaults: BTreeSet<String>,
    /// The mode of VPC Block Public Access, once it has been set.
    pub public_access_block: Option<String>,
    /// Peerings that changed, with the other region that must hear of it.
    pub to_mirror: Vec<(String, String)>,
    settings: Arc<Settings>,
    agenda: BTreeMap<(Duration, u64), Transition>,
    scheduled: u64,
    /// By action and token: the parameters, and the reply.
    tokens: BTreeMap<(String, String), (Params, Value)>,
    minted: HashMap<u128, u64>,
    pub moment: Moment,
}

/// The call being served.
#[derive(Clone, Debug, Default)]
pub struct Moment {
    now: Duration,
    date: Option<SystemTime>,
    /// Ids derive from what was asked for, so that they do not depend on the order of parallel calls.
    request: String,
}

#[derive(Clone)]
struct Transition {
    subject: String,
    finish: fn(&mut Region, &str),
    /// Nobody waits for a tombstone to go.
    is_awaited: bool,
}

impl Region {
    pub fn new(name: &str, settings: Arc<Settings>) -> Self {
        let unhindered = Settings {
            seed: settings.seed,
            account: settings.account.clone(),
            instant: true,
            no_quotas: true,
            ..Settings::default()
        };
        let mut region = Self { name: name.into(), settings: Arc::new(unhindered), ..Self::default() };
        if !settings.no_default_vpc {
            default_vpc::add(&mut region).expect("nothing refuses a VPC in an empty region");
        }
        Self { settings, ..region }
    }

    pub fn account(&self) -> &str {
        crate::account_of(&self.settings)
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Finishes the transitions that are due, each at its own time.
    pub fn catch_up(&mut self, now: Duration, date: SystemTime) {
        self.moment.date = Some(date);
        while let Some(entry) = self.agenda.first_entry().filter(|entry| entry.key().0 <= now) {
            self.moment.now = entry.key().0;
            let transition = entry.remove();
            self.moment.request.clone_from(&transition.subject);
            (transition.finish)(self, &transition.subject);
        }
        self.moment.now = now;
    }

    pub fn perform(&mut self, action: &str, handler: Handler, params: &Params) -> Outcome {
        let Some(write) = write_named(action) else { return handler(self, params) };
        let creates = if let Does::Create(kind, path) = write.does { Some((kind, path)) } else { None };
        let token = params.get("ClientToken").map(|token| (action.to_owned(), token.to_owned()));
        if let Some((first, reply)) = token.as_ref().and_then(|token| self.tokens.get(token)) {
            if first != params {
                return refuse("IdempotentParameterMismatch", "The client token was used with other parameters.");
            }
            return Ok(self.refreshed(reply.clone(), creates));
        }
        if token.as_ref().is_some_and(|(_, token)| token.len() > 64 || !token.is_ascii()) {
            return invalid("The client token must be at most 64 ASCII characters.");
        }
        tags::check_specifications(params, creates.map(|(kind, _)| kind))?;
        self.moment.request = request_identity(action, params);
        let mut reply = handler(self, params)?;
        if let Some(token) = token {
            if reply.get("clientToken").is_some() {
                reply["clientToken"] = token.1.as_str().into();
            }
            self.tokens.insert(token, (params.clone(), reply.clone()));
        }
        Ok(reply)
    }

    /// A repeated create answers with the resource as it is now.
    fn refreshed(&self, mut reply: Value, creates: Option<(&Kind, &str)>) -> Value {
        let Some((kind, (wrapper, _))) = creates.and_then(|(kind, path)| Some((kind, path.split_once('.')?))) else {
            return reply;
        };
        let by_id = |id: &str| Params::from_iter([(format!("{}.1", kind.id_param), id)]);
        let listed = reply[wrapper][kind.id_field].as_str().zip(HANDLERS.get(kind.describe));
        // Describing takes `&mut`, though it changes nothing; repeats are rare enough for a copy.
        if let Some(Ok(listed)) = listed.map(|(id, describe)| describe(&mut self.clone(), &by_id(id)))
            && let Some(current) = listed[kind.set].get(0)
        {
            reply[wrapper] = current.clone();
        }
        reply
    }

    pub fn table<T: Clone + Send + 'static>(&self) -> &Table<T> {
        self.others.get().unwrap_or(const { &Table::EMPTY })
    }

    pub fn table_mut<T: Clone + Send + 'static>(&mut self) -> &mut Table<T> {
        self.others.get_mut()
    }

    pub fn random(&mut self, purpose: &str) -> u128 {
        let base = stable_hash(self.settings.seed, &[&self.name, purpose, &self.moment.request]);
        let repeats = self.minted.entry(base).or_default();
        *repeats += 1;
        if *repeats == 1 { base } else { stable_hash(*repeats, &[&base.to_string()]) }
    }

    pub fn new_id(&mut self, prefix: &str) -> String {
        format!("{prefix}-0{:016x}", self.random(prefix) as u64)
    }

    /// An id for a new resource, carrying the tags that the call specifies for its kind.
    pub fn new_tagged(&mut self, kind: &Kind, params: &Params) -> String {
        let id = self.new_id(kind.prefix);
        self.tags.insert(id.clone(), tags::specified(params, kind));
        id
    }

    /// An id for something that comes with another resource, and inherits no tags.
    pub fn new_untagged(&mut self, kind: &Kind) -> String {
        self.new_tagged(kind, &Params::default())
    }

    pub fn remove<T: Described>(&mut self, table: fn(&mut Self) -> &mut Table<T>, id: &str) -> Option<T> {
        flow_log::end_all(self, id);
        public_access::end_all(self, id);
        self.tags.remove(id);
        table(self).remove(id)
    }

    pub fn show<T: Described>(&self, id: &str) -> Value {
        let mut shown = T::table(self)[id].render(id, self);
        if let Some(tags) = self.tags.get(id).filter(|tags| !tags.is_empty() || T::LISTS_EMPTY_TAGS) {
            shown["tagSet"] = tags.iter().map(|(key, value)| json!({"key": key, "value": value})).collect();
        }
        shown
    }

    pub fn date(&self) -> String {
        humantime::format_rfc3339_millis(self.moment.date.unwrap_or(SystemTime::UNIX_EPOCH)).to_string()
    }

    pub fn partition(&self) -> &'static str {
        crate::partition_of(&self.name)
    }

    pub fn arn(&self, kind: &Kind, id: &str) -> String {
        let region = if kind.prefix.starts_with("ipam") { "" } else { &self.name };
        format!("arn:{}:ec2:{region}:{account}:{}/{id}", self.partition(), kind.tag_type, account = self.account())
    }

    /// Refuses one more when `used` are there already.
    pub fn within_quota(&self, quota: Quota, used: impl FnOnce() -> usize) -> Outcome<()> {
        let (usual, code, _) = quota.facts();
        match self.settings.quota(quota.into(), usual) {
            Some(limit) if used() >= limit => refuse(code, quota.message(limit)),
            _ => Ok(()),
        }
    }

    pub fn after(&mut self, timing: Timing, subject: &str, finish: fn(&mut Region, &str)) {
        self.schedule(self.settings.timing(timing.into(), timing.usual()), subject, finish, true);
    }

    pub fn bury(&mut self, subject: &str, remove: fn(&mut Region, &str)) {
        self.schedule(TOMBSTONE, subject, remove, false);
    }

    fn schedule(&mut self, delay: Duration, subject: &str, finish: fn(&mut Region, &str), is_awaited: bool) {
        self.scheduled += 1;
        let transition = Transition { subject: subject.into(), finish, is_awaited };
        self.agenda.insert((self.moment.now + delay.min(FOREVER), self.scheduled), transition);
    }

    pub fn next_change(&self, now: Duration, is_watched: &dyn Fn(&str) -> bool) -> Option<Duration> {
        let mut pending = self.agenda.range((now, 0)..);
        pending.find(|(_, next)| next.is_awaited && is_watched(&next.subject)).map(|((at, _), _)| *at)
    }
}

/// What tells a request from its siblings, without what differs from one execution to the next.
fn request_identity(action: &str, params: &Params) -> String {
    let is_stable = |name: &str| {
        !name.starts_with("Tag") && !matches!(name, "ClientToken" | "GroupName" | "KeyName" | "LaunchTemplateName")
    };
    let mut identity = action.to_owned();
    identity
        .extend(params.iter().filter(|(name, _)| is_stable(name)).flat_map(|(name, value)| ["&", name, "=", value]));
    let tags = tags::specifications(params).into_iter().flat_map(|specification| specification.groups("Tag"));
    identity.extend(tags.filter(|tag| tag.get("Key") == Some("Name")).filter_map(|tag| tag.owned("Value")));
    identity
}
