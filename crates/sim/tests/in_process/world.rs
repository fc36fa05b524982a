//! A scenario on an account that others use too, with a gateway and a sweep but no tool.

use std::sync::{Arc, LazyLock};

use anyhow::Result;
use async_trait::async_trait;
use http::{Request, Response};
use itertools::Itertools;
use parking_lot::Mutex;
use serde_json::Value;

use crate::script::Script;
use chaos_aws::Aws;
use chaos_aws::ec2::xml;
use chaos_core::cloud::{Allow, Cloud, Grant, Owner, Params, Reply, Session};
use chaos_core::transport::{Body, Transport, collect, response, whole};
use chaos_engine::gateway::{Authority, Gateway, Pace, Wiring};
use chaos_engine::journal::{self, Event, Header, JOURNAL, Journal};
use chaos_engine::sweep::{Order, Outcome, Whose};
use chaos_sim::{Embedded, Settings};

type Meddling = Box<dyn FnMut(&str, &Params) -> Option<Response<bytes::Bytes>> + Send>;

/// The way to an account with two regions, on which something else may answer first.
struct Path {
    cloud: Arc<dyn Embedded>,
    meddling: Mutex<Meddling>,
}

#[async_trait]
impl Transport for Path {
    async fn send(&self, request: Request<Body>) -> Result<Response<Body>> {
        let (head, body) = request.into_parts();
        let body = collect(body).await?;
        let params = Params::decode(&body);
        let call = chaos_aws_wire::Call::recognise(&head, &body);
        let action = call.action().unwrap();
        let regions = "<DescribeRegionsResponse><regionInfo><item><regionName>eu-west-1</regionName></item>\
                       <item><regionName>us-east-1</regionName></item></regionInfo></DescribeRegionsResponse>";
        let early = self.meddling.lock()(action, &params);
        let early = early.or((action == "DescribeRegions").then(|| response(200, "text/xml", regions)));
        Ok(early.unwrap_or_else(|| self.cloud.answer(Request::from_parts(head, body))).map(whole))
    }
}

pub fn refusal(status: u16, code: &str) -> Option<Response<bytes::Bytes>> {
    let error =
        format!("<Response><Errors><Error><Code>{code}</Code><Message>no</Message></Error></Errors></Response>");
    Some(response(status, "text/xml", error))
}

/// A scenario of the run `ours`, and an account that others use too.
pub struct World {
    /// Reaches the account directly, as everyone else does.
    pub others: Script,
    path: Arc<Path>,
    pub cloud: Arc<Aws>,
    session: Arc<dyn Session>,
    gateway: Gateway,
    pub journal: Arc<Journal>,
    pub folder: tempfile::TempDir,
    /// The ids of what the tool made.
    pub made: Vec<String>,
    /// Unless empty, the only kinds that a sweep looks at.
    pub kinds: Vec<String>,
}

impl World {
    pub async fn new(allowed: &[&str]) -> Self {
        Self::with(allowed, Settings::default()).await
    }

    pub async fn with(allowed: &[&str], settings: Settings) -> Self {
        static AUTHORITY: LazyLock<Arc<Authority>> = LazyLock::new(|| Arc::new(Authority::new().unwrap()));
        let others = Script::new(Settings { no_quotas: true, instant: true, ..settings });
        let path = Arc::new(Path { cloud: others.account.clone(), meddling: Mutex::new(Box::new(|_, _| None)) });
        let (cloud, clock, region) = (Arc::new(others.cloud_over(path.clone())), others.clock.clone(), "us-east-1");
        let owner = Owner { run: "ours".into(), scenario: "scenario".into(), expires: "2020-01-01T00:00:00Z".into() };
        let allow = Allow { patterns: allowed.iter().map(ToString::to_string).collect(), is_embedded: false };
        let session = cloud.clone().open(Grant { owner: owner.clone(), region: region.into(), allow: allow.clone() });
        let header = Header {
            version: 1,
            owner: owner.clone(),
            started: humantime::format_rfc3339(clock.date()).to_string(),
            region: region.into(),
            clock: chaos_core::clock::Mode::Skip,
            // This spares the disk its syncs. A sweep that is ordered afterwards does not go by it.
            is_embedded: true,
            scenario: Default::default(),
        };
        let folder = tempfile::tempdir().unwrap();
        let journal = Arc::new(Journal::create(folder.path(), header, clock.clone()).unwrap());
        let setup = Wiring {
            session: session.clone(),
            journal: journal.clone(),
            authority: AUTHORITY.clone(),
            clock,
            allow,
            owner,
            seed: 0,
            pace: Pace::Others,
            remembers_reads: false,
        };
        let gateway = Gateway::start(setup).await.unwrap();
        Self { others, path, cloud, session, gateway, journal, folder, made: Vec::new(), kinds: Vec::new() }
    }

    /// One line of a script, through the gateway.
    pub async fn try_tool(&mut self, line: &str) -> Option<Reply> {
        let (name, call) = line.trim().split_once(" = ").map_or((None, line.trim()), |(name, call)| (Some(name), call));
        let mut words = call.split_whitespace();
        let action = words.next().unwrap();
        let params: Value = words
            .map(|pair| pair.split_once('=').unwrap())
            .map(|(key, value)| (key, self.others.fill(value)))
            .collect();
        let request = self.session.compose(action, &params, "us-east-1").unwrap();
        let reply = self.others.clock.drive(self.gateway.call(request)).await?;
        self.made.extend(reply.created.iter().map(|handle| handle.id.clone()));
        self.others.ids.extend(name.map(String::from).zip(reply.marker.as_ref().map(|marker| marker.value.clone())));
        Some(reply)
    }

    /// A call of any service through the gateway.
    pub async fn typed(&self, action: &str, input: &Value) -> Reply {
        self.others
            .clock
            .drive(self.gateway.call(self.session.compose(action, input, "us-east-1").unwrap()))
            .await
            .unwrap()
    }

    pub async fn tool(&mut self, script: &str) -> &mut Self {
        for line in script.lines().filter(|line| !line.trim().is_empty() && !line.contains("wait ")) {
            assert_eq!(self.try_tool(line).await.unwrap().error, None, "{line}");
        }
        self
    }

    pub async fn assert_refused(&mut self, line: &str, reason: &str) {
        let before = self.others.snapshot();
        let error = self.try_tool(line).await.unwrap().error.unwrap_or_else(|| panic!("{line} passed"));
        assert!(error.code == "RefusedByChaos" && error.message.contains(&self.others.fill(reason)), "{line}: {error}");
        assert_eq!(self.others.snapshot(), before, "{line}");
    }

    pub fn meddle(&self, meddling: impl FnMut(&str, &Params) -> Option<Response<bytes::Bytes>> + Send + 'static) {
        *self.path.meddling.lock() = Box::new(meddling);
    }

    /// Gives a name to the id at `field` of the first thing that has `value` at `path`.
    pub fn name(&mut self, name: &str, (path, value): (&str, &str), field: &str) {
        let (snapshot, value) = (self.others.snapshot(), self.others.fill(value));
        let found = snapshot.values().filter(|item| xml::texts(item, path).contains(&value));
        self.others.ids.insert(name.into(), found.filter_map(|item| xml::text(item, field)).next().unwrap());
    }

    /// Ends the journal, and sweeps with what `damage` leaves of it.
    pub async fn sweep_with(&self, damage: impl FnOnce(String) -> Option<String>) -> Outcome {
        self.sweep_as(Whose::Run("ours".into()), false, damage).await
    }

    pub async fn sweep_as(
        &self,
        whose: Whose,
        takes_likely: bool,
        damage: impl FnOnce(String) -> Option<String>,
    ) -> Outcome {
        self.journal.append(Event::End { cancelled: false });
        let file = self.folder.path().join(JOURNAL);
        let journal = damage(std::fs::read_to_string(&file).unwrap());
        std::fs::write(file, journal.clone().unwrap_or_default()).unwrap();
        let order = Order {
            takes_likely,
            whose,
            journals: vec![journal::read(self.folder.path()).unwrap()],
            has_all_journals: journal.is_some(),
            was_clean_before: false,
            regions: Vec::new(),
            kinds: self.kinds.clone(),
            limit: Some(200),
        };
        let (mut outcome, clock) = (Outcome::default(), &self.others.clock);
        clock.drive(order.carry_out(&*self.cloud, clock, &mut outcome, |_| ())).await.unwrap();
        outcome
    }

    pub async fn sweep(&self) -> Outcome {
        self.sweep_with(Some).await
    }

    pub fn stands(&self, name: &str) -> bool {
        self.others.snapshot().contains_key(&self.others.ids[name])
    }

    #[track_caller]
    pub fn assert_swept(&self, outcome: &Outcome) {
        assert!(outcome.is_clean(), "{outcome:?}");
        assert_eq!(self.others.snapshot().into_keys().collect_vec(), Vec::<String>::new());
    }

    #[track_caller]
    pub fn assert_left(&self, outcome: &Outcome, name: &str, reason: &str) {
        let row = outcome.left().find(|row| row.handle.id == self.others.ids[name]);
        let said = row.and_then(|row| row.reason.clone()).unwrap_or_default();
        assert!(self.stands(name) && said.contains(&self.others.fill(reason)), "{outcome:?}");
    }
}

pub const VPC: &str = "vpc = CreateVpc CidrBlock=10.0.0.0/16";
pub const THEIR_VPC: &str = "theirs = CreateVpc CidrBlock=10.9.0.0/16";
pub const HOST: &str = "host = RunInstances ImageId=ami-12345678 SubnetId=$subnet";
pub const THEIR_PEERING: &str = "pcx = CreateVpcPeeringConnection VpcId=$theirs PeerVpcId=$vpc";

pub fn nonsense(which: usize) -> Response<bytes::Bytes> {
    static DEEP: LazyLock<String> = LazyLock::new(|| "<a>".repeat(50_000) + &"</a>".repeat(50_000));
    match which % 6 {
        0 => response(200, "text/html", "<html><body>Please log in</body></html>"),
        1 => response(302, "text/xml", "<DescribeVpcsResponse/>"),
        2 => response(200, "text/xml", "<DescribeImagesResponse><imagesSet/></DescribeImagesResponse>"),
        3 => response(200, "text/xml", ""),
        4 => response(404, "text/html", "<html>Not Found</html>"),
        _ => response(200, "text/xml", DEEP.as_str()),
    }
}
