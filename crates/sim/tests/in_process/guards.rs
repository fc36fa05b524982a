//! Each guard of the two promises, held against the gateway and the sweep together.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::script::{NAT, NETWORK, POOL};
use chaos_aws::ec2::xml;
use chaos_core::cloud::Owner;
use chaos_core::transport::response;
use chaos_engine::journal::{self};
use chaos_sim::Settings;

use crate::world::*;

#[tokio::test]
async fn a_glob_lifts_no_ownership_and_an_exact_name_is_journalled_with_what_it_changed() {
    let mut world = World::new(&["ec2:*", "*:Delete*", "ec2:DeleteVp?", "ec2:ModifyVpcAttribute"]).await;
    world.others.run(THEIR_VPC);
    world.assert_refused("DeleteVpc VpcId=$theirs", "$theirs does not belong to this run").await;
    world.assert_refused("ModifyVpcTenancy VpcId=$theirs", "only `--allow ec2:ModifyVpcTenancy`").await;
    world.assert_refused("DeleteSnapshot SnapshotId=snap-0123456789abcdef0", "not the id of anything").await;
    world.tool("ModifyVpcAttribute VpcId=$theirs EnableDnsHostnames.Value=true").await;
    let verdict = chaos_engine::judge::judge(&Default::default(), &journal::read(world.folder.path()).unwrap());
    assert_eq!(verdict.foreign_changed, [world.others.fill("vpc $theirs (ModifyVpcAttribute)")]);
}

#[tokio::test]
async fn a_glob_lets_the_tool_undo_its_own_untracked_write() {
    let mut world = World::new(&["ec2:*Snapshot"]).await;
    world.meddle(|action, _| {
        let body = format!("<{action}Response><snapshotId>snap-0123456789abcdef0</snapshotId></{action}Response>");
        Some(response(200, "text/xml", body))
    });
    world.tool("CreateSnapshot Description=x\nDeleteSnapshot SnapshotId=snap-0123456789abcdef0").await;
}

#[tokio::test]
async fn run_tags_can_be_neither_forged_nor_removed_whatever_is_allowed() {
    let mut world = World::new(&["ec2:CreateTags", "ec2:DeleteTags", "ec2:CreateVpc", "ec2:CreateSnapshot"]).await;
    world.tool(VPC).await;
    for key in ["chaos:run", "chaos:scenario", "CHAOS:Expires", "chaos:first-table"] {
        let specification = format!("TagSpecification.1.ResourceType=vpc TagSpecification.1.Tag.1.Key={key}");
        for line in [
            format!("CreateVpc CidrBlock=10.1.0.0/16 {specification}"),
            format!("CreateSnapshot {specification}"),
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
        let claim = world.journal.view(|entries| chaos_engine::sweep::Claim::of_scenario(&owner, entries));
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
    let verdict = chaos_engine::judge::judge(&Default::default(), &journal::read(world.folder.path()).unwrap());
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
