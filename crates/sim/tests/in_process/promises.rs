//! Both promises in random cases: nothing foreign changes, and clean means gone.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use parking_lot::Mutex;
use proptest::prelude::*;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use chaos_testing::block_on;

use crate::world::*;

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
    world.kinds = chaos_aws_services::ec2::kinds::ALL.iter().map(|kind| kind.name.into()).collect();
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
    proptest!(chaos_testing::seeded(200), |(seed: u64)| {
        let is_clean = block_on(mixed_case(seed))?;
        verdicts.lock()[usize::from(is_clean)] += 1;
    });
    let [doubted, clean] = *verdicts.lock();
    println!("{clean} clean, {doubted} not");
    assert!(clean * 5 > doubted && doubted * 5 > clean, "{clean} clean and {doubted} not: the cases are lopsided");
}
