//! What others do to an account while a run's resources are in it, seen from the command line.

use crate::promises::kept_run;
use crate::servers::*;
use crate::support::*;

/// `sim`, behind a server that may answer first.
fn behind(sim: &Sim, answer: impl Fn(&str) -> Option<String> + Send + Sync + 'static) -> String {
    let upstream = sim.address.clone();
    aws_flags(&serve(move |call| answer(call).or_else(|| exchange(&upstream, call))))
}

fn value_after<'a>(reply: &'a str, element: &str) -> &'a str {
    reply.split(&format!("<{element}>")).nth(1).unwrap().split('<').next().unwrap()
}

fn sweep_by_tag(sandbox: &Sandbox, flags: &str) -> Ended {
    let run = sandbox.json("out/run.json")["run"].clone();
    sandbox.chaos(&format!("sweep --run {run} --region us-east-1 --delete {flags}"))
}

#[test]
fn a_fixed_client_token_does_not_fetch_and_release_a_neighbours_allocation() {
    let sim = Sim::start();
    let ipam = sim.call("us-east-1", "Action=CreateIpam&OperatingRegion.1.RegionName=us-east-1");
    let scope = value_after(&ipam, "privateDefaultScopeId");
    let pool = sim
        .call("us-east-1", &format!("Action=CreateIpamPool&IpamScopeId={scope}&AddressFamily=ipv4&Locale=us-east-1"));
    let pool = value_after(&pool, "ipamPoolId");
    sim.call("us-east-1", &format!("Action=ProvisionIpamPoolCidr&IpamPoolId={pool}&Cidr=10.0.0.0/8"));
    let theirs = sim.call(
        "us-east-1",
        &format!("Action=AllocateIpamPoolCidr&IpamPoolId={pool}&NetmaskLength=24&ClientToken=fixed"),
    );
    let step = format!(
        "{{do: call, action: AllocateIpamPoolCidr, params: {{IpamPoolId: {pool}, NetmaskLength: 24, ClientToken: fixed}}}}"
    );
    let sandbox = Sandbox::with_suite(&format!("scenarios: [{{name: s, steps: [{step}]}}]")).with_keys();
    sandbox.results(&format!("run suite.yaml {}", sim.flags()), 0);
    let left = sim.call("us-east-1", &format!("Action=GetIpamPoolAllocations&IpamPoolId={pool}"));
    assert!(left.contains(value_after(&theirs, "ipamPoolAllocationId")), "{left}");
}

#[test]
fn deleting_a_vpc_does_not_end_a_neighbours_peering() {
    let sim = Sim::start();
    let (theirs, neighbour) = (sim.make("Action=CreateVpc&CidrBlock=10.9.0.0/16"), sim.client());
    let upstream = sim.address.clone();
    let relay = serve(move |call| {
        let reply = exchange(&upstream, call)?;
        for ours in call.contains("Action=CreateVpc&").then(|| value_after(&reply, "vpcId")).into_iter() {
            neighbour.call("us-east-1", &format!("Action=CreateVpcPeeringConnection&VpcId={theirs}&PeerVpcId={ours}"));
        }
        Some(reply)
    });
    let sandbox = Sandbox::with_suite(&format!("{VPC}scenarios: [{{name: s, steps: [{{do: create}}]}}]")).with_keys();
    let ended = sandbox.chaos(&format!("run suite.yaml --driver sdk {}", aws_flags(&relay)));
    assert!(sim.call("us-east-1", "Action=DescribeVpcPeeringConnections").contains("pending-acceptance"));
    ended.is(3, "which is not ours");
}

#[test]
fn a_login_page_is_not_an_empty_account() {
    let sim = Sim::start();
    let page = |call: &str| reply(200, "<html><body>Log in</body></html>").filter(|_| call.contains("Action=Describe"));
    sweep_by_tag(&kept_run(&sim, Sandbox::new().with_keys()), &behind(&sim, page)).is(3, "is not a reply to");
}

#[test]
fn a_journal_that_is_cut_at_a_line_end_is_not_whole() {
    let sim = Sim::start();
    let (sandbox, journal) = (kept_run(&sim, Sandbox::new().with_keys()), "out/scenarios/001-s-sdk/journal.jsonl");
    sandbox.write(journal, sandbox.read(journal).split_inclusive('\n').next().unwrap());
    sandbox.chaos("sweep --from out --delete --account 123456789012").is(0, "1 deleted");
    sim.assert_empty();
}

#[test]
fn one_listing_that_fails_does_not_stop_the_sweep() {
    let sim = Sim::start();
    let denied = |call: &str| error(403, "UnauthorizedOperation").filter(|_| call.contains("Action=DescribeIpams"));
    let ended = sweep_by_tag(&kept_run(&sim, Sandbox::new().with_keys()), &behind(&sim, denied));
    sim.assert_empty();
    ended.is(3, "DescribeIpams");
}

#[test]
fn a_vpc_whose_main_table_was_replaced_by_one_of_the_runs_is_swept() {
    let sim = Sim::start();
    let resources =
        "resources: {vpc: {type: vpc, cidr_block: 10.0.0.0/16}, table: {type: route_table, vpc_id: '${vpc.id}'}}";
    let sandbox =
        Sandbox::with_suite(&format!("{resources}\nscenarios: [{{name: s, steps: [{{do: create}}]}}]")).with_keys();
    let kept =
        sandbox.results(&format!("run suite.yaml --driver sdk --keep {}", sim.flags()), 0).remove(0)["kept"].clone();
    let id =
        |prefix| kept.as_array().unwrap().iter().flat_map(|id| id.as_str()).find(|id| id.starts_with(prefix)).unwrap();
    let tables = sim
        .call("us-east-1", &format!("Action=DescribeRouteTables&Filter.1.Name=vpc-id&Filter.1.Value.1={}", id("vpc-")));
    let main = value_after(&tables, "routeTableAssociationId");
    sim.call(
        "us-east-1",
        &format!("Action=ReplaceRouteTableAssociation&AssociationId={main}&RouteTableId={}", id("rtb-")),
    );
    sandbox.chaos("sweep --from out --delete --account 123456789012").is(0, "0 remaining");
    sim.assert_empty();
}

#[test]
fn a_policy_that_goes_by_tags_does_not_turn_gone_into_denied() {
    let sim = Sim::start();
    let (upstream, is_gone) = (sim.address.clone(), std::sync::atomic::AtomicBool::new(false));
    let flags = aws_flags(&serve(move |call| {
        let is_repeated = call.contains("Action=DeleteVpc") && is_gone.swap(true, std::sync::atomic::Ordering::SeqCst);
        if is_repeated { error(403, "UnauthorizedOperation") } else { exchange(&upstream, call) }
    }));
    let steps = "[{do: create}, {do: destroy, faults: [{call: DeleteVpc, inject: drop_reply}]}]";
    Sandbox::with_suite(&format!("{VPC}scenarios: [{{name: s, steps: {steps}}}]"))
        .with_keys()
        .results(&format!("run suite.yaml --driver sdk {flags}"), 0);
}
