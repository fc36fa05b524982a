//! Both promises, held against the gateway and the sweep together: nothing foreign changes, and clean means gone.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use http::{Request, Response};
use itertools::Itertools;
use parking_lot::Mutex;
use proptest::prelude::*;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::{Order, Outcome, Whose};
use crate::cloud::aws::{Aws, xml};
use crate::cloud::{Allow, Cloud, Grant, Owner, Params, Reply, Session};
use crate::gateway::{Authority, Gateway, Pace, Setup};
use crate::journal::{self, Event, Header, JOURNAL, Journal};
use crate::sim::aws::tests::{NAT, NETWORK, POOL, Script};
use crate::sim::{Embedded, Settings};
use crate::testing::block_on;
use crate::transport::{Body, Transport, collect, response, whole};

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
        let action = params.get("Action").unwrap();
        let regions = "<DescribeRegionsResponse><regionInfo><item><regionName>eu-west-1</regionName></item>\
                       <item><regionName>us-east-1</regionName></item></regionInfo></DescribeRegionsResponse>";
        let early = self.meddling.lock()(action, &params);
        let early = early.or((action == "DescribeRegions").then(|| response(200, "text/xml", regions)));
        Ok(early.unwrap_or_else(|| self.cloud.answer(Request::from_parts(head, body))).map(whole))
    }
}

fn refusal(status: u16, code: &str) -> Option<Response<bytes::Bytes>> {
    let error =
        format!("<Response><Errors><Error><Code>{code}</Code><Message>no</Message></Error></Errors></Response>");
    Some(response(status, "text/xml", error))
}

/// A scenario of the run `ours`, and an account that others use too.
struct World {
    /// Reaches the account directly, as everyone else does.
    others: Script,
    path: Arc<Path>,
    cloud: Arc<Aws>,
    session: Arc<dyn Session>,
    gateway: Gateway,
    journal: Arc<Journal>,
    folder: tempfile::TempDir,
    /// The ids of what the tool made.
    made: Vec<String>,
}

impl World {
    async fn new(allowed: &[&str]) -> Self {
        Self::with(allowed, Settings::default()).await
    }

    async fn with(allowed: &[&str], settings: Settings) -> Self {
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
            clock: crate::clock::Mode::Skip,
            // This only spares the disk its syncs.
            is_embedded: true,
            scenario: Default::default(),
        };
        let folder = tempfile::tempdir().unwrap();
        let journal = Arc::new(Journal::create(folder.path(), header, clock.clone()).unwrap());
        let setup = Setup {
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
        Self { others, path, cloud, session, gateway, journal, folder, made: Vec::new() }
    }

    /// One line of a script, through the gateway.
    async fn try_tool(&mut self, line: &str) -> Option<Reply> {
        let (name, call) = line.trim().split_once(" = ").map_or((None, line.trim()), |(name, call)| (Some(name), call));
        let mut words = call.split_whitespace();
        let action = words.next().unwrap();
        let params: Value = words
            .map(|pair| pair.split_once('=').unwrap())
            .map(|(key, value)| (key, self.others.fill(value)))
            .collect();
        let request = self.session.compose(action, &params).unwrap();
        let reply = self.others.clock.drive(self.gateway.call(request)).await?;
        self.made.extend(reply.created.iter().map(|handle| handle.id.clone()));
        self.others.ids.extend(name.map(String::from).zip(reply.marker.as_ref().map(|marker| marker.value.clone())));
        Some(reply)
    }

    async fn tool(&mut self, script: &str) -> &mut Self {
        for line in script.lines().filter(|line| !line.trim().is_empty() && !line.contains("wait ")) {
            assert_eq!(self.try_tool(line).await.unwrap().error, None, "{line}");
        }
        self
    }

    async fn assert_refused(&mut self, line: &str, reason: &str) {
        let before = self.others.snapshot();
        let error = self.try_tool(line).await.unwrap().error.unwrap_or_else(|| panic!("{line} passed"));
        assert!(error.code == "RefusedByChaos" && error.message.contains(&self.others.fill(reason)), "{line}: {error}");
        assert_eq!(self.others.snapshot(), before, "{line}");
    }

    fn meddle(&self, meddling: impl FnMut(&str, &Params) -> Option<Response<bytes::Bytes>> + Send + 'static) {
        *self.path.meddling.lock() = Box::new(meddling);
    }

    /// Gives a name to the id at `field` of the first thing that has `value` at `path`.
    fn name(&mut self, name: &str, (path, value): (&str, &str), field: &str) {
        let (snapshot, value) = (self.others.snapshot(), self.others.fill(value));
        let found = snapshot.values().filter(|item| xml::texts(item, path).contains(&value));
        self.others.ids.insert(name.into(), found.filter_map(|item| xml::text(item, field)).next().unwrap());
    }

    /// Ends the journal, and sweeps with what `damage` leaves of it.
    async fn sweep_with(&self, damage: impl FnOnce(String) -> Option<String>) -> Outcome {
        self.journal.append(Event::End { cancelled: false });
        let file = self.folder.path().join(JOURNAL);
        let journal = damage(std::fs::read_to_string(&file).unwrap());
        std::fs::write(file, journal.clone().unwrap_or_default()).unwrap();
        let order = Order {
            whose: Whose::Run("ours".into()),
            journals: vec![journal::read(self.folder.path()).unwrap()],
            has_all_journals: journal.is_some(),
            was_clean_before: false,
            regions: Vec::new(),
            kinds: Vec::new(),
            limit: Some(200),
        };
        let (mut outcome, clock) = (Outcome::default(), &self.others.clock);
        clock.drive(order.carry_out(&*self.cloud, clock, &mut outcome, |_| ())).await.unwrap();
        outcome
    }

    async fn sweep(&self) -> Outcome {
        self.sweep_with(Some).await
    }

    fn stands(&self, name: &str) -> bool {
        self.others.snapshot().contains_key(&self.others.ids[name])
    }

    #[track_caller]
    fn assert_swept(&self, outcome: &Outcome) {
        assert!(outcome.is_clean(), "{outcome:?}");
        assert_eq!(self.others.snapshot().into_keys().collect_vec(), Vec::<String>::new());
    }

    #[track_caller]
    fn assert_left(&self, outcome: &Outcome, name: &str, reason: &str) {
        let row = outcome.left().find(|row| row.handle.id == self.others.ids[name]);
        let said = row.and_then(|row| row.reason.clone()).unwrap_or_default();
        assert!(self.stands(name) && said.contains(&self.others.fill(reason)), "{outcome:?}");
    }
}

const VPC: &str = "vpc = CreateVpc CidrBlock=10.0.0.0/16";
const THEIR_VPC: &str = "theirs = CreateVpc CidrBlock=10.9.0.0/16";
const HOST: &str = "host = RunInstances ImageId=ami-12345678 SubnetId=$subnet";
const THEIR_PEERING: &str = "pcx = CreateVpcPeeringConnection VpcId=$theirs PeerVpcId=$vpc";

#[tokio::test]
async fn a_glob_lifts_no_ownership_and_an_exact_name_is_journalled_with_what_it_changed() {
    let mut world = World::new(&["ec2:*", "*:Delete*", "ec2:DeleteVp?", "ec2:ModifyVpcAttribute"]).await;
    world.others.run(THEIR_VPC);
    world.assert_refused("DeleteVpc VpcId=$theirs", "$theirs does not belong to this run").await;
    world.assert_refused("ModifyVpcTenancy VpcId=$theirs", "only `--allow ec2:ModifyVpcTenancy`").await;
    world.assert_refused("DeleteVolume VolumeId=vol-0123456789abcdef0", "not the id of anything").await;
    world.tool("ModifyVpcAttribute VpcId=$theirs EnableDnsHostnames.Value=true").await;
    let verdict = crate::judge::judge(&Default::default(), &journal::read(world.folder.path()).unwrap());
    assert_eq!(verdict.foreign_changed, [world.others.fill("vpc $theirs (ModifyVpcAttribute)")]);
}

#[tokio::test]
async fn a_glob_lets_the_tool_undo_its_own_untracked_write() {
    let mut world = World::new(&["ec2:*Volume"]).await;
    world.meddle(|action, _| {
        let body = format!("<{action}Response><volumeId>vol-0123456789abcdef0</volumeId></{action}Response>");
        Some(response(200, "text/xml", body))
    });
    world.tool("CreateVolume Size=1\nDeleteVolume VolumeId=vol-0123456789abcdef0").await;
}

#[tokio::test]
async fn run_tags_can_be_neither_forged_nor_removed_whatever_is_allowed() {
    let mut world = World::new(&["ec2:CreateTags", "ec2:DeleteTags", "ec2:CreateVpc", "ec2:CreateVolume"]).await;
    world.tool(VPC).await;
    for key in ["chaos:run", "chaos:scenario", "CHAOS:Expires", "chaos:first-table"] {
        let specification = format!("TagSpecification.1.ResourceType=vpc TagSpecification.1.Tag.1.Key={key}");
        for line in [
            format!("CreateVpc CidrBlock=10.1.0.0/16 {specification}"),
            format!("CreateVolume {specification}"),
            format!("CreateTags ResourceId.1=$vpc Tag.1.Key={key} Tag.1.Value=other"),
            format!("DeleteTags ResourceId.1=$vpc Tag.1.Key={key}"),
        ] {
            world.assert_refused(&line, "only chaos may write the tag").await;
        }
    }
    world.assert_refused("DeleteTags ResourceId.1=$vpc", "deleting all tags").await;
}

#[tokio::test]
async fn what_is_kept_is_spared_also_beside_something_foreign_or_inside_a_vpc() {
    let mut world = World::new(&["ec2:CreateTags", "ec2:DeleteVpc"]).await;
    world.tool(VPC).await.name("group", ("groupName", "default"), "groupId");
    world.others.run(THEIR_VPC).run("CreateTags ResourceId.1=$group Tag.1.Key=chaos:keep");
    world.assert_refused("CreateTags ResourceId.1=$theirs ResourceId.2=$group Tag.1.Key=a", "chaos:keep").await;
    world.assert_refused("DeleteVpc VpcId=$vpc", "$group, which is tagged chaos:keep").await;
    world.assert_left(&world.sweep().await, "vpc", "$group, which is tagged chaos:keep");
}

#[tokio::test]
async fn a_create_that_may_be_a_replay_never_makes_someone_elses_resource_ours() {
    let mut world = World::new(&[]).await;
    let allocate = "AllocateIpamPoolCidr IpamPoolId=$pool NetmaskLength=24 ClientToken=fixed";
    world.others.run(POOL).run(&format!("first = {allocate}")).run(THEIR_VPC).run(VPC).run(THEIR_PEERING);
    let before = world.others.snapshot();
    world.tool(&format!("own = {allocate}\nagain = {allocate}")).await;
    world.tool("CreateVpcPeeringConnection VpcId=$vpc PeerVpcId=$theirs").await;
    assert_eq!(world.made, [world.others.ids["own"].clone(), world.others.ids["own"].clone()]);
    let table = world.try_tool("CreateRouteTable VpcId=$vpc ClientToken=fixed").await.unwrap();
    assert_eq!(xml::parse(table.body.bytes()).unwrap()["clientToken"], "fixed");

    assert!(world.sweep().await.is_clean());
    assert_eq!(world.others.snapshot(), before);
    world.others.run("GetIpamPoolAllocations IpamPoolId=$pool => ipamPoolAllocationSet.ipamPoolAllocationId=$first");
}

#[tokio::test]
async fn neither_the_tool_nor_the_sweep_takes_something_foreign_along() {
    let their_interface = "it = CreateNetworkInterface SubnetId=$subnet
        AttachNetworkInterface NetworkInterfaceId=$it InstanceId=$host DeviceIndex=1";
    let their_route =
        "it = CreateRouteTable VpcId=$vpc\nCreateRoute RouteTableId=$it DestinationCidrBlock=0.0.0.0/0 GatewayId=$igw";
    let their_main_table = "it = CreateRouteTable VpcId=$vpc
        ReplaceRouteTableAssociation AssociationId=$main RouteTableId=$it\nDeleteRouteTable RouteTableId=$first";
    let (terminate, delete_vpc) = ("TerminateInstances InstanceId.1=$host", "DeleteVpc VpcId=$vpc");
    for (intrusion, delete, ours) in [
        (&*format!("{THEIR_VPC}\nit = CreateVpcPeeringConnection VpcId=$theirs PeerVpcId=$vpc"), delete_vpc, "vpc"),
        ("it = AllocateAddress\nAssociateAddress AllocationId=$it InstanceId=$host", terminate, "host"),
        (their_interface, terminate, "host"),
        (their_route, "DetachInternetGateway InternetGatewayId=$igw VpcId=$vpc", "igw"),
        (their_main_table, delete_vpc, "vpc"),
    ] {
        let mut world = World::new(&["ec2:*"]).await;
        world.tool(VPC).await.name("main", ("associationSet.main", "true"), "associationSet.routeTableAssociationId");
        world.name("first", ("associationSet.main", "true"), "routeTableId");
        world.tool(NETWORK.split_once("/16").unwrap().1).await.tool(HOST).await.others.run(intrusion);
        let before = world.others.snapshot().remove(&world.others.ids["it"]).unwrap();
        world.assert_refused(delete, "would also change $it").await;
        world.assert_left(&world.sweep().await, ours, "$it, which is not ours");
        assert_eq!(world.others.snapshot()[&world.others.ids["it"]], before);
    }
}

#[tokio::test]
async fn a_vpc_whose_main_table_the_tool_replaced_is_swept_by_its_tags_alone() {
    let mut world = World::new(&[]).await;
    world.tool(VPC).await.name("main", ("associationSet.main", "true"), "associationSet.routeTableAssociationId");
    world
        .tool(
            "table = CreateRouteTable VpcId=$vpc\nReplaceRouteTableAssociation AssociationId=$main RouteTableId=$table",
        )
        .await;
    world.assert_swept(&world.sweep_with(|_| None).await);
}

#[tokio::test]
async fn a_table_of_ours_that_became_a_foreign_vpcs_main_one_is_not_forgotten() {
    let mut world = World::new(&[]).await;
    world.others.run(THEIR_VPC);
    world.name("main", ("associationSet.main", "true"), "associationSet.routeTableAssociationId");
    world.tool("table = CreateRouteTable VpcId=$theirs").await;
    world.others.run("ReplaceRouteTableAssociation AssociationId=$main RouteTableId=$table");
    world.assert_left(&world.sweep().await, "table", "blocked by $theirs");
}

#[tokio::test]
async fn a_journalled_resource_goes_if_its_tags_are_removed_and_is_reported_if_another_run_takes_it() {
    for change in ["DeleteTags Tag.1.Key=chaos:run", "DeleteTags", "CreateTags Tag.1.Key=chaos:scenario Tag.1.Value=x"]
    {
        let mut world = World::new(&[]).await;
        world.tool(VPC).await.others.run(&format!("{change} ResourceId.1=$vpc"));
        let owner = Owner { run: "ours".into(), scenario: "scenario".into(), ..Owner::default() };
        let claim = world.journal.view(|entries| super::Claim::of_scenario(&owner, entries));
        assert_eq!(claim.look(&*world.cloud).await.len(), 1, "{change}");
        world.assert_swept(&world.sweep().await);
    }
    let mut world = World::new(&[]).await;
    world.tool(VPC).await.others.run("CreateTags ResourceId.1=$vpc Tag.1.Key=chaos:run Tag.1.Value=other");
    world.assert_refused("DeleteVpc VpcId=$vpc", "does not belong").await;
    world.assert_left(&world.sweep().await, "vpc", "someone has changed its tags (chaos:run now says `other`)");
}

#[tokio::test]
async fn a_journal_that_is_cut_at_a_line_end_or_has_its_regions_blanked_is_swept_by_tag() {
    let damages: [fn(String) -> Option<String>; 2] = [
        |journal| journal.lines().next().map(|start| format!("{start}\n")),
        |journal| Some(journal.replace("us-east-1", "***")),
    ];
    for damage in damages {
        let mut world = World::new(&[]).await;
        world.tool(NETWORK).await;
        world.assert_swept(&world.sweep_with(damage).await);
    }
}

fn nonsense(which: usize) -> Response<bytes::Bytes> {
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

#[tokio::test]
async fn only_that_actions_reply_counts() {
    for which in 0..6 {
        let mut world = World::new(&[]).await;
        world.tool(VPC).await.meddle(move |_, _| Some(nonsense(which)));
        assert!(world.sweep().await.doubts[0].contains("a listing failed for vpc in us-east-1"), "{which}");
    }
    let mut world = World::new(&[]).await;
    world.meddle(|_, _| Some(nonsense(0)));
    assert!(world.try_tool(VPC).await.is_none());
    let verdict = crate::judge::judge(&Default::default(), &journal::read(world.folder.path()).unwrap());
    assert!(verdict.reason.unwrap().contains("is not a reply to CreateVpc, but a document named <html>"));
}

#[tokio::test]
async fn a_listing_that_fails_is_named_and_spares_only_what_it_could_protect() {
    for (failing, status, stays) in
        [("DescribeIpams", 500, 0), ("DescribeNatGateways", 403, 0), ("DescribeVpcPeeringConnections", 403, 1)]
    {
        let mut world = World::new(&[]).await;
        world.tool(NETWORK).await.meddle(move |action, _| refusal(status, "Nope").filter(|_| action == failing));
        let outcome = world.sweep_with(|_| None).await;
        assert!(outcome.doubts[0].contains(&format!("{failing} in us-east-1")), "{outcome:?}");
        assert_eq!((outcome.rows.len(), outcome.left().count(), usize::from(world.stands("vpc"))), (6, stays, stays));
    }
}

#[tokio::test]
async fn an_address_that_lags_behind_its_nat_is_waited_for() {
    let timings = BTreeMap::from([("nat_address_release".into(), Duration::from_secs(120))]);
    let mut world = World::with(&[], Settings { timings, ..Settings::default() }).await;
    world.tool(NETWORK).await.tool(NAT).await.tool("DeleteNatGateway NatGatewayId=$nat").await;
    // At first the address still names the interface, and is not the caller's to touch.
    let lagging = world.others.fill(
        "<DescribeAddressesResponse><addressesSet><item><allocationId>$eip</allocationId><associationId>eipassoc-01234567</associationId>\
         <networkInterfaceId>eni-01234567</networkInterfaceId></item></addressesSet></DescribeAddressesResponse>",
    );
    let mut refusals = 0;
    world.meddle(move |action, _| match action {
        "DescribeAddresses" if refusals < 3 => Some(response(200, "text/xml", lagging.clone())),
        "DisassociateAddress" => refusal(401, "AuthFailure").inspect(|_| refusals += 1),
        _ => None,
    });
    world.assert_swept(&world.sweep().await);
}

#[tokio::test]
async fn a_pool_in_the_public_scope_goes_without_a_cascade() {
    let mut world = World::new(&[]).await;
    world.tool("ipam = CreateIpam OperatingRegion.1.RegionName=us-east-1").await;
    world.name("public", ("ipamId", "$ipam"), "publicDefaultScopeId");
    world.tool("pool = CreateIpamPool IpamScopeId=$public AddressFamily=ipv4\nProvisionIpamPoolCidr IpamPoolId=$pool Cidr=198.51.100.0/24").await;
    world.others.run("DeleteIpamPool IpamPoolId=$pool Cascade=true => InvalidParameterCombination");
    world.assert_swept(&world.sweep().await);
}

#[tokio::test]
async fn a_policy_that_denies_deleting_what_is_gone_does_not_show_the_tool_a_denial() {
    let mut world = World::new(&[]).await;
    world.tool(VPC).await.meddle(|action, _| refusal(403, "UnauthorizedOperation").filter(|_| action == "DeleteVpc"));
    assert_eq!(world.try_tool("DeleteVpc VpcId=$vpc").await.unwrap().error.unwrap().code, "UnauthorizedOperation");
    world.others.run("DeleteVpc VpcId=$vpc");
    assert_eq!(world.try_tool("DeleteVpc VpcId=$vpc").await.unwrap().error.unwrap().code, "InvalidVpcID.NotFound");
}

/// What the tool builds on its VPC and subnet.
const EXTRAS: [&str; 4] = [
    "AllocateAddress",
    "CreateRouteTable VpcId=$vpc ClientToken=fixed",
    "CreateSecurityGroup VpcId=$vpc GroupName=web GroupDescription=web",
    "CreateVpcPeeringConnection VpcId=$theirs PeerVpcId=$vpc",
];
/// What others build there before it.
const INTRUSIONS: [&str; 3] = [
    THEIR_PEERING,
    "CreateNetworkInterface SubnetId=$subnet",
    "it = CreateRouteTable VpcId=$vpc ClientToken=fixed\nReplaceRouteTableAssociation AssociationId=$main RouteTableId=$it",
];
const MISTAKES: [&str; 5] = [
    "DeleteVpc VpcId=$theirs",
    "ReleaseAddress AllocationId=$address",
    "CreateTags ResourceId.1=$vpc ResourceId.2=$theirs Tag.1.Key=a",
    "DeleteSubnet SubnetId=$subnet",
    "DeleteVpc VpcId=$vpc",
];
const RETAGGINGS: [&str; 4] = [
    "DeleteTags Tag.1.Key=chaos:run",
    "DeleteTags Tag.1.Key=chaos:scenario",
    "CreateTags Tag.1.Key=chaos:run Tag.1.Value=other",
    "CreateTags Tag.1.Key=chaos:scenario Tag.1.Value=other",
];

/// Returns whether the sweep said clean.
async fn mixed_case(seed: u64) -> Result<bool, TestCaseError> {
    let (mut random, mut world) = (StdRng::seed_from_u64(seed), World::new(&["ec2:*"]).await);
    let look_alikes = [("chaos:run", "ours-2"), ("chaos:scenario", "scenario"), ("Name", "ours")];
    world.tool(VPC).await.tool("subnet = CreateSubnet VpcId=$vpc CidrBlock=10.0.1.0/24").await;
    world.name("main", ("associationSet.main", "true"), "associationSet.routeTableAssociationId");
    let born_with_ours = world.others.snapshot();
    world.others.tags =
        look_alikes.into_iter().filter(|_| random.random()).map(|(key, value)| (key, value.into())).collect();
    world.others.run(THEIR_VPC).run("address = AllocateAddress");
    world.others.run(&INTRUSIONS.iter().filter(|_| random.random_bool(0.15)).join("\n"));
    let mut foreign: HashMap<String, Value> = world.others.snapshot().into_iter().collect();
    foreign.retain(|id, _| !born_with_ours.contains_key(id));

    for line in EXTRAS.iter().chain(&MISTAKES).filter(|_| random.random_bool(0.4)).collect_vec() {
        world.try_tool(line).await;
    }
    let standing = world.made.iter().filter(|id| world.others.snapshot().contains_key(*id)).cloned().collect_vec();
    let retagged = standing.into_iter().filter(|_| random.random_bool(0.1)).collect_vec();
    for id in &retagged {
        world.others.run(&format!("{} ResourceId.1={id}", RETAGGINGS[random.random_range(0..RETAGGINGS.len())]));
    }
    let (chance, mut noise) = ([0.0, 0.0, 0.05, 0.6][random.random_range(0..4)], StdRng::seed_from_u64(!seed));
    world.meddle(move |_, _| noise.random_bool(chance).then(|| nonsense(noise.random_range(0..5))));
    let cut = |journal: String| {
        // Nothing can find a resource that has lost both its tag and its line in the journal.
        let named = retagged.iter().filter_map(|id| journal.find(id.as_str())).max();
        let least = named.map_or(0, |at| at + journal[at..].find('\n').unwrap() + 1);
        let at = random.random_range(least..=journal.len());
        let line_end = journal[..at].rfind('\n').map_or(0, |end| end + 1);
        Some(journal[..[journal.len(), at, line_end][random.random_range(0..3)]].to_owned())
    };
    let outcome = world.sweep_with(cut).await;

    let after = world.others.snapshot();
    for (id, item) in &foreign {
        prop_assert_eq!(json!(after.get(id)), json!(item));
    }
    let alive = after.keys().filter(|id| !foreign.contains_key(*id)).collect_vec();
    prop_assert!(!outcome.is_clean() || alive.is_empty(), "clean, with {:?} alive: {:?}", alive, outcome);
    Ok(outcome.is_clean())
}

#[test]
fn nothing_foreign_changes_and_clean_means_that_nothing_of_the_run_lives() {
    let verdicts = Mutex::new([0, 0]);
    proptest!(crate::testing::seeded(200), |(seed: u64)| {
        let is_clean = block_on(mixed_case(seed))?;
        verdicts.lock()[usize::from(is_clean)] += 1;
    });
    let [doubted, clean] = *verdicts.lock();
    println!("{clean} clean, {doubted} not");
    assert!(clean * 5 > doubted && doubted * 5 > clean, "{clean} clean and {doubted} not: the cases are lopsided");
}
