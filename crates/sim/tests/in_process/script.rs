//! An embedded account that tests drive with short scripts.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use chaos_aws::ec2::{form, xml};
use chaos_aws::{Aws, Keys};
use chaos_aws_services::ACCOUNT;
use chaos_aws_services::ec2::{actions, kinds};
use chaos_core::clock::{Clock, Mode};
use chaos_core::cloud::{ApiError, Params};
use chaos_sim::aws::Account;
use chaos_sim::{Embedded, Settings};
use http::Request;
use itertools::Itertools;
use serde_json::Value;

/// An account driven by scripts. A line is `[name =] Action Param=value…`; `$name` stands for a saved id, and
/// `wait 90s` lets time pass. After `=>` comes the error, or `path=value` pairs that the reply must hold.
pub struct Script {
    pub account: Arc<Account>,
    pub clock: Clock,
    pub ids: HashMap<String, String>,
    /// Added to every create.
    pub tags: Vec<(&'static str, String)>,
}

pub const NETWORK: &str = "
    vpc = CreateVpc CidrBlock=10.0.0.0/16
    subnet = CreateSubnet VpcId=$vpc CidrBlock=10.0.1.0/24
    igw = CreateInternetGateway
    AttachInternetGateway InternetGatewayId=$igw VpcId=$vpc
    table = CreateRouteTable VpcId=$vpc
    link = AssociateRouteTable RouteTableId=$table SubnetId=$subnet
    eip = AllocateAddress
    sg = CreateSecurityGroup VpcId=$vpc GroupName=web GroupDescription=web";
pub const NAT: &str = "nat = CreateNatGateway SubnetId=$subnet AllocationId=$eip";
pub const POOL: &str = "
    ipam = CreateIpam OperatingRegion.1.RegionName=us-east-1
    scope = CreateIpamScope IpamId=$ipam
    pool = CreateIpamPool IpamScopeId=$scope AddressFamily=ipv4 Locale=us-east-1
    ProvisionIpamPoolCidr IpamPoolId=$pool Cidr=172.20.0.0/16
    wait 1m";

impl Script {
    /// Without a default VPC, so that a listing shows only what a script has made.
    pub fn new(settings: Settings) -> Self {
        Self::exactly(Settings { no_default_vpc: true, ..settings })
    }

    pub fn exactly(settings: Settings) -> Self {
        let clock = Clock::new(Mode::Skip);
        Self { account: Arc::new(Account::new(settings, clock.clone())), clock, ids: HashMap::new(), tags: Vec::new() }
    }

    pub fn cloud_over(&self, transport: Arc<dyn chaos_core::transport::Transport>) -> Aws {
        Aws::new(ACCOUNT, "us-east-1", Keys::fixed("key", "secret"), transport, self.clock.clone())
    }

    pub fn fill(&self, text: &str) -> String {
        regex::Regex::new(r"\$([a-z]\w*)")
            .unwrap()
            .replace_all(text, |found: &regex::Captures| self.ids[&found[1]].clone())
            .into()
    }

    pub fn send(&self, action: &str, mut params: Params) -> Result<Value, ApiError> {
        if let Some(actions::Does::Create(kind, _)) = actions::write_named(action).map(|write| write.does)
            && kind.is_taggable()
            && !self.tags.is_empty()
        {
            params.set(format!("{}.1.ResourceType", kind.tag_param), kind.tag_type);
            for (number, (key, value)) in (1..).zip(&self.tags) {
                params.set(format!("{}.1.Tag.{number}.Key", kind.tag_param), *key);
                params.set(format!("{}.1.Tag.{number}.Value", kind.tag_param), value);
            }
        }
        let (call, head, body) = form::request("ec2", "us-east-1", action, &params).unwrap();
        let reply = self.account.answer(Request::from_parts(head, body));
        call.decode_error(&reply).map_or_else(|| Ok(xml::parse(reply.body()).unwrap()), Err)
    }

    pub fn run(&mut self, script: &str) -> &mut Self {
        for line in script.lines().map(str::trim).filter(|line| !line.is_empty()) {
            if let Some(duration) = line.strip_prefix("wait ") {
                self.clock.jump(humantime::parse_duration(duration).unwrap());
                continue;
            }
            let (name, rest) = line.split_once(" = ").map_or((None, line), |(name, rest)| (Some(name), rest));
            let (call, expected) = rest.split_once(" => ").unwrap_or((rest, ""));
            let (action, params) = call.split_once(' ').unwrap_or((call, ""));
            let params = params
                .split_whitespace()
                .map(|pair| pair.split_once('=').unwrap())
                .map(|(key, value)| (key, self.fill(value)))
                .collect();
            match self.send(action, params) {
                Err(error) => assert!(
                    !expected.is_empty() && error.to_string().starts_with(&self.fill(expected)),
                    "{line}\ngot {error}"
                ),
                Ok(reply) => {
                    for pair in expected.split_whitespace() {
                        let (path, value) = pair.split_once('=').unwrap_or_else(|| panic!("{line}\nwas accepted"));
                        assert_eq!(xml::texts(&reply, path).join(","), self.fill(value), "{line}");
                    }
                    let made = actions::write_named(action).and_then(|write| {
                        if let actions::Does::Create(_, path) = write.does { Some(path) } else { None }
                    });
                    let id = [made.unwrap_or("associationId"), "cidrBlockAssociation.associationId"]
                        .iter()
                        .find_map(|path| xml::text(&reply, path));
                    self.ids.extend(name.map(|name| (name.into(), id.unwrap())));
                }
            }
        }
        self
    }

    /// Everything that describes show, by id.
    pub fn snapshot(&self) -> BTreeMap<String, Value> {
        let of_kind = |kind: &'static kinds::Kind| {
            let reply = self.send(kind.describe, Params::default()).unwrap();
            let items =
                xml::items(&reply, if *kind == kinds::INSTANCE { "reservationSet.instancesSet" } else { kind.set });
            items.into_iter().map(|item| (xml::text(item, kind.id_field).unwrap(), item.clone())).collect_vec()
        };
        let is_live = |item: &Value| {
            ["state", "instanceState.name", "status.code"]
                .iter()
                .all(|path| !matches!(xml::text(item, path).as_deref(), Some("deleted" | "failed" | "terminated")))
        };
        kinds::ALL
            .iter()
            .copied()
            .filter(|kind| kind.is_taggable())
            .flat_map(of_kind)
            .filter(|(_, item)| is_live(item) && item["ownerId"] != "AWS")
            .collect()
    }
}
