use chaos_core::cloud::ApiError;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};
use parking_lot::Mutex;
use proptest::prelude::*;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::script::{NAT, NETWORK, POOL, Script};
use anyhow::Result;
use chaos_aws_services::ec2::actions;
use chaos_core::cloud::Handle;
use chaos_core::cloud::Params;
use chaos_core::transport::{Body, Transport, collect, whole};
use chaos_engine::journal::Swept;
use chaos_engine::sweep::*;
use chaos_sim::{Embedded, Settings};

/// A network that throttles, loses replies, and repeats earlier answers.
struct Unreliable {
    cloud: Arc<dyn Embedded>,
    chance: f64,
    random: Mutex<StdRng>,
    answers: Mutex<HashMap<Bytes, Response<Bytes>>>,
    lost: Mutex<BTreeSet<Bytes>>,
    actions: Mutex<Vec<String>>,
}

#[async_trait]
impl Transport for Unreliable {
    async fn send(&self, request: Request<Body>) -> Result<Response<Body>> {
        let (head, body) = request.into_parts();
        let (body, happens) = (collect(body).await?, || self.random.lock().random_bool(self.chance));
        if !head.uri.host().is_some_and(|host| host.starts_with("ec2.")) {
            return Ok(self.cloud.answer(Request::from_parts(head, body)).map(whole));
        }
        let action = Params::decode(&body).owned("Action").unwrap();
        self.actions.lock().push(action.clone());
        if happens() {
            return Ok(chaos_aws::ec2::form::request("ec2", "us-east-1", "DescribeVpcs", &Default::default())?
                .0
                .encode_error(&ApiError::new(503, "RequestLimitExceeded", ""), "")
                .map(whole));
        }
        if let Some(stale) = self.answers.lock().get(&body).filter(|_| happens()) {
            return Ok(stale.clone().map(whole));
        }
        let reply = self.cloud.answer(Request::from_parts(head, body.clone()));
        if actions::is_read(&action) && self.chance > 0.0 {
            self.answers.lock().insert(body.clone(), reply.clone());
        }
        // A call that is never answered is for the test of both promises. Here the sweep must finish.
        let is_lost = happens() && self.lost.lock().insert(body);
        anyhow::ensure!(!is_lost, "the reply was lost");
        Ok(reply.map(whole))
    }
}

fn account() -> Script {
    Script::new(Settings { no_quotas: true, ..Settings::default() })
}

fn owned_by(run: &str, expires: &str) -> Vec<(&'static str, String)> {
    vec![("chaos:run", run.into()), ("chaos:expires", expires.into()), ("Name", "same name".into())]
}

fn ours() -> Vec<(&'static str, String)> {
    owned_by("ours", "2020-01-01T00:00:00Z")
}

/// Returns the result, the actions that were called, and the simulated time that it took.
fn sweep(script: &Script, whose: Whose, chance: f64, seed: u64) -> (Swept, Result<()>, Vec<String>, Duration) {
    let random = Mutex::new(StdRng::seed_from_u64(seed));
    let network = Arc::new(Unreliable {
        cloud: script.account.clone(),
        chance,
        random,
        answers: Mutex::default(),
        lost: Mutex::default(),
        actions: Mutex::default(),
    });
    let (cloud, claim, clock) =
        (script.cloud_over(network.clone()), Claim::new(whose, ["us-east-1".to_owned()].into()), &script.clock);
    let skipped = || clock.now().saturating_sub(clock.wall());
    let started = skipped();
    let work = async {
        let found = claim.settled(&cloud, clock, SETTLE).await;
        Sweeper { cloud: &cloud, clock, claim: &claim, limit: usize::MAX }.sweep(found).await
    };
    let (swept, result) = chaos_testing::block_on(clock.drive(work));
    let actions = network.actions.lock().clone();
    (swept, result, actions, skipped().saturating_sub(started))
}

const EXTRAS: [&str; 7] = [
    NAT,
    "other = CreateSecurityGroup VpcId=$vpc GroupName=db GroupDescription=db
     AuthorizeSecurityGroupIngress GroupId=$other IpPermissions.1.IpProtocol=-1 IpPermissions.1.Groups.1.GroupId=$sg
     AuthorizeSecurityGroupEgress GroupId=$sg IpPermissions.1.IpProtocol=tcp IpPermissions.1.FromPort=1 IpPermissions.1.ToPort=2 IpPermissions.1.Groups.1.GroupId=$other",
    "host = RunInstances ImageId=ami-12345678 SubnetId=$subnet SecurityGroupId.1=$sg
     spare = AllocateAddress
     AssociateAddress AllocationId=$spare InstanceId=$host",
    "CreateVpcEndpoint VpcId=$vpc ServiceName=com.amazonaws.us-east-1.s3 RouteTableId.1=$table\nCreateEgressOnlyInternetGateway VpcId=$vpc",
    "options = CreateDhcpOptions DhcpConfiguration.1.Key=domain-name\nAssociateDhcpOptions DhcpOptionsId=$options VpcId=$vpc",
    "far = CreateVpc CidrBlock=10.9.0.0/16\npcx = CreateVpcPeeringConnection VpcId=$vpc PeerVpcId=$far\nAcceptVpcPeeringConnection VpcPeeringConnectionId=$pcx",
    "CreateNetworkAcl VpcId=$vpc\nCreateNetworkInterface SubnetId=$subnet\nCreateKeyPair KeyName=$vpc",
];

/// What someone else builds in, or on, the run's network.
const INTRUSIONS: [&str; 6] = [
    "CreateNetworkInterface SubnetId=$subnet SecurityGroupId.1=$sg",
    "theirs = CreateSubnet VpcId=$vpc CidrBlock=10.0.9.0/24\nAssociateRouteTable RouteTableId=$table SubnetId=$theirs",
    "theirs = CreateSecurityGroup VpcId=$vpc GroupName=theirs GroupDescription=x
     AuthorizeSecurityGroupIngress GroupId=$theirs IpPermissions.1.IpProtocol=-1 IpPermissions.1.Groups.1.GroupId=$sg",
    "theirs = CreateRouteTable VpcId=$vpc\nCreateRoute RouteTableId=$theirs DestinationCidrBlock=0.0.0.0/0 GatewayId=$igw",
    "CreateVpcEndpoint VpcId=$vpc ServiceName=com.amazonaws.us-east-1.dynamodb RouteTableId.1=$table",
    "CreateNatGateway SubnetId=$subnet ConnectivityType=private",
];

proptest! {
    #![proptest_config(chaos_testing::seeded(1000))]
    #[test]
    fn nothing_foreign_changes_and_all_that_is_ours_goes_or_names_its_blocker(
        extras: [bool; 7], intrusions in prop::array::uniform6(prop::bool::weighted(0.15)), keeps: bool, by_expiry: bool, seed: u64
    ) {
        let mut script = account();
        let look_alikes = [owned_by("ours-2", "2999-01-01T00:00:00Z"), owned_by("live", "never"), vec![("Name", "same name".into()), ("chaos:expires", "2020-01-01T00:00:00Z".into())]];
        script.tags = look_alikes[seed as usize % 3].clone();
        script.run(NETWORK);
        script.tags = ours();
        script.run(NETWORK);
        EXTRAS.iter().zip(extras).filter(|(_, is_built)| *is_built).for_each(|(extra, _)| { script.run(extra); });
        script.tags = if keeps { [ours(), vec![("chaos:keep", String::new())]].concat() } else { Vec::new() };
        INTRUSIONS.iter().zip(intrusions).filter(|(_, is_built)| *is_built).for_each(|(intrusion, _)| { script.run(intrusion); });
        script.run("AllocateAddress\nwait 10m");

        let before = script.snapshot();
        let is_ours = |id: &String| Some(before[id].to_string()).is_some_and(|item| item.contains("\"ours\"") && !item.contains("chaos:keep"));
        let whose = if by_expiry { Whose::Expired(SystemTime::now()) } else { Whose::Run("ours".into()) };
        let (swept, result, ..) = sweep(&script, whose, 0.05, seed);
        let after = script.snapshot();
        for (id, item) in before.iter().filter(|(id, _)| !is_ours(id)) {
            // What came with one of our resources goes with it.
            let text = item.to_string();
            let is_default = ["\"groupName\":\"default\",\"groupD", "\"main\":\"true\"", "\"default\":\"true\""].iter().any(|sign| text.contains(sign));
            let holder = chaos_aws::ec2::xml::text(item, "attachment.instanceId").or(chaos_aws::ec2::xml::text(item, "attachmentSet.instanceId")).or(item["description"].as_str().and_then(|text| text.strip_prefix("Interface for NAT Gateway ")).map(Into::into));
            let came_with_ours = holder.or(is_default.then(|| item["vpcId"].as_str().unwrap().into())).is_some_and(|whole| is_ours(&whole));
            prop_assert!(came_with_ours || after.get(id) == Some(item), "{} has changed", id);
        }
        prop_assert!(result.is_ok(), "{:?}", result);
        let left: BTreeSet<&String> = after.keys().filter(|id| is_ours(id)).collect();
        let reported: BTreeSet<&String> = swept.remaining.iter().map(|left| &left.handle.id).collect();
        prop_assert!(left.is_subset(&reported), "{:?} is not within {:?}", left, reported);
        prop_assert!(swept.remaining.iter().filter(|own| left.contains(&own.handle.id)).all(|own| own.reason.starts_with("blocked by ")), "{:?}", swept.remaining);
        prop_assert!(intrusions.contains(&true) || left.is_empty());
    }
}

#[test]
fn a_pool_goes_despite_a_dead_vpc_and_stays_for_a_foreign_one() {
    let mut script = account();
    script.tags = ours();
    script.run(POOL).run("CreateVpc Ipv4IpamPoolId=$pool Ipv4NetmaskLength=24");
    script.tags.clear();
    script.run("theirs = CreateVpc Ipv4IpamPoolId=$pool Ipv4NetmaskLength=24");
    let (swept, ..) = sweep(&script, Whose::Run("ours".into()), 0.0, 0);
    assert_eq!((swept.deleted.len(), swept.remaining.len()), (1, 3));
    assert!(swept.remaining.iter().all(|left| left.reason.contains(&script.ids["theirs"])), "{:?}", swept.remaining);

    script.run("DeleteVpc VpcId=$theirs");
    let (swept, result, _, took) = sweep(&script, Whose::Run("ours".into()), 0.0, 0);
    assert!(result.is_ok() && swept.remaining.is_empty() && script.snapshot().is_empty());
    assert!(took < Duration::from_secs(60), "it waited for the allocations");
}

#[test]
fn a_thousand_resources_take_at_most_four_calls_each() {
    let mut script = account();
    script.tags = ours();
    script.run(&NETWORK.repeat(167));
    let (swept, _, actions, _) = sweep(&script, Whose::Run("ours".into()), 0.0, 0);
    assert_eq!(swept.deleted.len(), 1002);
    println!("{} calls", actions.len());
    assert!(actions.len() <= 4 * 1002, "{} calls", actions.len());
}

#[test]
fn nat_gateways_are_waited_for_together() {
    let [one, twenty] = [1, 20].map(|networks| {
        let mut script = account();
        script.tags = ours();
        script.run(&format!("{NETWORK}\n{NAT}\n").repeat(networks)).run("wait 5m");
        let (.., took) = sweep(&script, Whose::Run("ours".into()), 0.0, 0);
        assert!(script.snapshot().is_empty());
        took.as_secs_f64()
    });
    println!("{one:.0} and {twenty:.0} simulated seconds");
    assert!(twenty <= 1.5 * one, "{twenty} against {one} simulated seconds");
}

#[test]
fn the_documented_policy_allows_every_call_and_limits_every_change_by_tag() {
    let policy: serde_json::Value = serde_json::from_str(include_str!("../../../../docs/iam-policy.json")).unwrap();
    let statements = |action: &str| {
        let names = |statement: &&serde_json::Value| {
            chaos_aws::ec2::xml::texts(statement, "Action")
                .iter()
                .any(|glob| wildmatch::WildMatch::new(glob).matches(&format!("ec2:{action}")))
        };
        policy["Statement"]
            .as_array()
            .unwrap()
            .iter()
            .filter(names)
            .filter(|statement| statement["Effect"] == "Allow")
            .collect::<Vec<_>>()
    };
    let mut script = account();
    script.tags = ours();
    script.run(NETWORK).run(POOL).run(&EXTRAS.join("\n"));
    let (_, _, swept_with, _) = sweep(&script, Whose::Run("ours".into()), 0.0, 0);
    let of_tools =
        chaos_sim::aws::action_names().filter(|action| !matches!(*action, "GetCallerIdentity" | "AssumeRole"));
    for action in of_tools.filter(|action| actions::danger_of(action).is_none()).map(String::from).chain(swept_with) {
        assert!(!statements(&action).is_empty(), "the policy lacks {action}");
    }
    let is_limited = |statement: &&serde_json::Value| {
        statement["Condition"].to_string().contains("chaos:run")
            || statement["Condition"].to_string().contains("CreateAction")
            || statement["Condition"].to_string().contains("GuardDutyManaged")
            // EKS gives a cluster's group none of its tags, so there only the gateway tells ours from another cluster's.
            || statement["Sid"] == "ChangeAClustersOwnGroup"
            // An allocation has no tag, and IAM looks only at its pool.
            || statement["Resource"] == "arn:aws:ec2::*:ipam-pool/*"
    };
    for write in
        actions::writes().filter(|write| matches!(write.does, actions::Does::Delete) || write.action.ends_with("Tags"))
    {
        assert!(statements(write.action).iter().all(is_limited), "{} is not limited by tag", write.action);
    }
    let allows = |action, text| statements(action).iter().any(|statement| statement.to_string().contains(text));
    assert!(allows("DeleteVpcEndpoints", "GuardDutyManaged") && allows("DeleteSecurityGroup", "GuardDutyManaged"));
    assert!(allows("AttachInternetGateway", ":vpc/*") && allows("DetachInternetGateway", ":vpc/*"));
}

#[test]
fn a_gateway_that_a_foreign_vpcs_main_table_routes_through_is_left() {
    let mut script = account();
    script.run("vpc = CreateVpc CidrBlock=10.0.0.0/16");
    script.ids.insert("main".into(), script.snapshot().into_keys().find(|id| id.starts_with("rtb-")).unwrap());
    script.tags = ours();
    script.run(
        "igw = CreateInternetGateway
         AttachInternetGateway InternetGatewayId=$igw VpcId=$vpc
         CreateRoute RouteTableId=$main DestinationCidrBlock=0.0.0.0/0 GatewayId=$igw",
    );
    let (swept, ..) = sweep(&script, Whose::Run("ours".into()), 0.0, 0);
    assert!(swept.deleted.is_empty() && swept.remaining[0].reason.contains(&script.ids["main"]));
}

#[test]
fn an_unanswered_create_of_something_with_no_tag_is_never_clean() {
    let cloud = account().cloud_over(Arc::new(chaos_sim::InProcess(account().account)));
    let traceable = ["vpc", "vpc_ipam_pool_cidr_allocation"].map(|kind| {
        let resource = Handle { kind: kind.into(), ..Handle::default() };
        let intent = chaos_engine::journal::Entry {
            t: 0.0,
            wall: 0.0,
            event: chaos_engine::journal::Event::Intent { call: 1, resource },
        };
        Claim::of_scenario(&Default::default(), &[intent]).check_traceable(&cloud).is_ok()
    });
    assert_eq!(traceable, [true, false]);
}
