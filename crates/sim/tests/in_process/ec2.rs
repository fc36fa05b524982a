//! EC2's rules, each with AWS's own answer, and what must hold after any sequence of calls.

use std::sync::Arc;
use std::time::Duration;

use chaos_aws::ec2::xml;
use chaos_aws_services::ec2::{self, actions, kinds};
use chaos_core::cloud::Params;
use chaos_engine::sweep::{Claim, Sweeper, Whose};
use chaos_sim::{InProcess, Settings};
use ipnet::IpNet;
use itertools::Itertools;
use proptest::prelude::*;
use serde_json::Value;

use crate::script::{NAT, NETWORK, POOL, Script};

fn check(scripts: &[&str]) {
    Script::new(Settings::default()).run(&scripts.join("\n"));
}

#[test]
fn a_vpc_comes_with_its_defaults_and_takes_them_along() {
    check(&["
        vpc = CreateVpc CidrBlock=10.0.0.9/16 => vpc.state=pending vpc.cidrBlock=10.0.0.0/16 vpc.cidrBlockAssociationSet.cidrBlockState.state=associated
        DescribeVpcs => vpcSet.state=available
        DescribeVpcAttribute VpcId=$vpc Attribute=enableDnsSupport => enableDnsSupport.value=true
        DescribeVpcAttribute VpcId=$vpc Attribute=enableDnsHostnames => enableDnsHostnames.value=false
        DescribeSecurityGroups => securityGroupInfo.groupName=default securityGroupInfo.ipPermissions.ipProtocol=-1 securityGroupInfo.ipPermissions.fromPort= securityGroupInfo.ipPermissionsEgress.ipRanges.cidrIp=0.0.0.0/0
        DescribeRouteTables => routeTableSet.routeSet.gatewayId=local routeTableSet.routeSet.origin=CreateRouteTable routeTableSet.associationSet.main=true
        DescribeNetworkAcls => networkAclSet.entrySet.ruleNumber=100,32767,100,32767
        DeleteVpc VpcId=$vpc
        DescribeSecurityGroups => securityGroupInfo.groupId=
        DeleteVpc VpcId=$vpc => InvalidVpcID.NotFound: The vpc ID '$vpc' does not exist"]);
}

#[test]
fn dependencies_block_deletes() {
    check(&[NETWORK, NAT, "
        wait 2m
        acl = CreateNetworkAcl VpcId=$vpc => networkAcl.entrySet.ruleNumber=32767,32767
        other = CreateSecurityGroup VpcId=$vpc GroupName=db GroupDescription=db
        AuthorizeSecurityGroupIngress GroupId=$other IpPermissions.1.IpProtocol=-1 IpPermissions.1.Groups.1.GroupId=$sg
        DeleteVpc VpcId=$vpc => DependencyViolation: The vpc '$vpc' has dependencies and cannot be deleted.
        DeleteSubnet SubnetId=$subnet => DependencyViolation: The subnet '$subnet' has dependencies and cannot be deleted.
        DetachInternetGateway InternetGatewayId=$igw VpcId=$vpc => DependencyViolation: Network $vpc has some mapped public address(es).
        DeleteInternetGateway InternetGatewayId=$igw => DependencyViolation: The internetGateway '$igw' has dependencies and cannot be deleted.
        DeleteRouteTable RouteTableId=$table => DependencyViolation: The routeTable '$table' has dependencies
        DeleteRoute RouteTableId=$table DestinationCidrBlock=10.0.0.0/16 => InvalidParameterValue: cannot remove local route
        DeleteSecurityGroup GroupId=$sg => DependencyViolation: resource $sg has a dependent object
        ReleaseAddress AllocationId=$eip => AuthFailure: You do not have permission to access the specified resource.
        extra = AssociateVpcCidrBlock VpcId=$vpc CidrBlock=100.64.0.0/16
        CreateSubnet VpcId=$vpc CidrBlock=100.64.1.0/24 => subnet.availableIpAddressCount=251
        DisassociateVpcCidrBlock AssociationId=$extra => InvalidCidrBlock.InUse: The vpc $vpc currently has a subnet within CIDR block 100.64.0.0/16
        host = RunInstances ImageId=ami-12345678 SubnetId=$subnet DisableApiTermination=true
        TerminateInstances InstanceId.1=$host => OperationNotPermitted: The instance '$host' may not be terminated.
        spare = AllocateAddress
        AssociateAddress AllocationId=$spare InstanceId=$host
        ReleaseAddress AllocationId=$spare => InvalidIPAddress.InUse"]);
}

#[test]
fn a_nat_takes_its_time_holds_its_address_and_leaves_a_tombstone() {
    check(&[NETWORK, NAT, "
        CreateRoute RouteTableId=$table DestinationCidrBlock=0.0.0.0/0 NatGatewayId=$nat
        wait 90s
        DescribeNatGateways => natGatewaySet.state=pending natGatewaySet.natGatewayAddressSet.networkInterfaceId=
        wait 15s
        DescribeNatGateways => natGatewaySet.state=available
        DescribeNetworkInterfaces => networkInterfaceSet.interfaceType=nat_gateway networkInterfaceSet.attachment.instanceOwnerId=amazon-aws networkInterfaceSet.attachment.deviceIndex=1
        twin = CreateNatGateway SubnetId=$subnet AllocationId=$eip
        wait 2m
        DescribeNatGateways NatGatewayId.1=$twin => natGatewaySet.state=failed natGatewaySet.failureCode=Resource.AlreadyAssociated
        DeleteNatGateway NatGatewayId=$nat
        wait 30s
        DetachInternetGateway InternetGatewayId=$igw VpcId=$vpc => DependencyViolation
        wait 40s
        DescribeNatGateways NatGatewayId.1=$nat => natGatewaySet.state=deleted
        DescribeRouteTables RouteTableId.1=$table => routeTableSet.routeSet.state=active,blackhole
        DescribeAddresses => addressesSet.allocationId=$eip addressesSet.associationId=
        DetachInternetGateway InternetGatewayId=$igw VpcId=$vpc
        DetachInternetGateway InternetGatewayId=$igw VpcId=$vpc => Gateway.NotAttached
        cut = CreateNatGateway SubnetId=$subnet AllocationId=$eip
        wait 2m
        DescribeNatGateways NatGatewayId.1=$cut => natGatewaySet.failureCode=Gateway.NotAttached
        wait 61m
        DescribeNatGateways NatGatewayId.1=$nat => NatGatewayNotFound: NAT gateway $nat was not found"]);
}

#[test]
fn bad_ranges_conflicts_and_other_networks_are_refused() {
    check(&[NETWORK, "
        CreateVpc CidrBlock=x => InvalidParameterValue: Value (x) for parameter cidrBlock is invalid. This is not a valid CIDR block.
        CreateVpc CidrBlock=10.0.0.0/8 => InvalidVpc.Range: The CIDR '10.0.0.0/8' is invalid.
        AssociateVpcCidrBlock VpcId=$vpc CidrBlock=192.168.0.0/16 => InvalidVpc.Range: The CIDR '192.168.0.0/16' is restricted.
        CreateSubnet VpcId=$vpc CidrBlock=10.1.0.0/24 => InvalidSubnet.Range
        CreateSubnet VpcId=$vpc CidrBlock=10.0.1.0/25 => InvalidSubnet.Conflict: The CIDR '10.0.1.0/25' conflicts with another subnet
        far = CreateVpc CidrBlock=10.0.0.0/16
        far_table = CreateRouteTable VpcId=$far
        far_subnet = CreateSubnet VpcId=$far CidrBlock=10.0.1.0/24
        CreateRoute RouteTableId=$far_table DestinationCidrBlock=0.0.0.0/0 GatewayId=$igw => InvalidParameterValue: route table $far_table and network gateway $igw belong to different networks
        ReplaceRouteTableAssociation AssociationId=$link RouteTableId=$far_table => InvalidParameterValue: route table association $link and route table $far_table belong to different networks
        CreateNetworkInterface SubnetId=$far_subnet SecurityGroupId.1=$sg => InvalidParameter: Security group $sg and subnet $far_subnet belong to different networks.
        eni = CreateNetworkInterface SubnetId=$far_subnet => networkInterface.status=pending
        AssociateAddress AllocationId=$eip NetworkInterfaceId=$eni => Gateway.NotAttached: Network $far is not attached to any internet gateway
        AttachInternetGateway InternetGatewayId=$igw VpcId=$far => Resource.AlreadyAssociated: resource $igw is already attached to network $vpc
        second = CreateRouteTable VpcId=$vpc
        AssociateRouteTable RouteTableId=$second SubnetId=$subnet => Resource.AlreadyAssociated
        CreateRoute RouteTableId=$table DestinationCidrBlock=0.0.0.0/0 GatewayId=$igw
        CreateRoute RouteTableId=$table DestinationCidrBlock=0.0.0.0/0 GatewayId=$igw => RouteAlreadyExists: The route identified by 0.0.0.0/0 already exists
        DeleteRoute RouteTableId=$second DestinationCidrBlock=0.0.0.0/0 => InvalidRoute.NotFound: no route with destination-cidr-block 0.0.0.0/0 in route table $second
        CreateSecurityGroup VpcId=$vpc GroupName=WEB GroupDescription=x => InvalidGroup.Duplicate
        CreateSecurityGroup VpcId=$vpc GroupName=default GroupDescription=x => InvalidGroup.Reserved
        AuthorizeSecurityGroupIngress GroupId=$sg IpProtocol=tcp FromPort=22 ToPort=22 CidrIp=0.0.0.0/0
        AuthorizeSecurityGroupIngress GroupId=$sg IpProtocol=6 FromPort=22 ToPort=22 CidrIp=0.0.0.0/0 => InvalidPermission.Duplicate: the specified rule \"peer: 0.0.0.0/0, TCP, from port: 22, to port: 22, ALLOW\" already exists
        RevokeSecurityGroupIngress GroupId=$sg IpProtocol=tcp FromPort=1 ToPort=1 CidrIp=0.0.0.0/0 => InvalidPermission.NotFound
        CreateNatGateway SubnetId=$subnet => MissingParameter: The request must include the AllocationId parameter.
        ImportKeyPair KeyName=k PublicKeyMaterial=eA==
        CreateKeyPair KeyName=k => InvalidKeyPair.Duplicate
        pcx = CreateVpcPeeringConnection VpcId=$vpc PeerVpcId=$far => vpcPeeringConnection.status.code=initiating-request
        DescribeVpcPeeringConnections => vpcPeeringConnectionSet.status.code=failed
        AcceptVpcPeeringConnection VpcPeeringConnectionId=$pcx => InvalidStateTransition"]);
}

#[test]
fn missing_things_fail_by_id_and_are_left_out_by_filter() {
    check(&["
        DescribeSubnets SubnetId.1=subnet-00000000 => InvalidSubnetID.NotFound: The subnet ID 'subnet-00000000' does not exist
        DescribeInternetGateways InternetGatewayId.1=igw-00000000 => InvalidInternetGatewayID.NotFound: The internetGateway ID 'igw-00000000' does not exist
        DescribeRouteTables RouteTableId.1=rtb-00000000 => InvalidRouteTableID.NotFound: The routeTable ID 'rtb-00000000' does not exist
        DescribeAddresses AllocationId.1=eipalloc-00000000 => InvalidAllocationID.NotFound: The allocation ID 'eipalloc-00000000' does not exist
        DeleteNetworkInterface NetworkInterfaceId=eni-00000000 => InvalidNetworkInterfaceID.NotFound: The networkInterface ID 'eni-00000000' does not exist
        DeleteSecurityGroup GroupId=sg-00000000 => InvalidGroup.NotFound: The security group 'sg-00000000' does not exist
        DescribeKeyPairs KeyName.1=k => InvalidKeyPair.NotFound: The key pair 'k' does not exist
        DescribeInstances InstanceId.1=i-00000000 => InvalidInstanceID.NotFound: The instance ID 'i-00000000' does not exist
        DescribeIpamPools IpamPoolId.1=ipam-pool-00000000 => InvalidIpamPoolId.NotFound: The ipam-pool ID 'ipam-pool-00000000' does not exist
        DisassociateRouteTable AssociationId=rtbassoc-00000000 => InvalidAssociationID.NotFound: The association ID 'rtbassoc-00000000' does not exist
        DeleteVpcEndpoints VpcEndpointId.1=vpce-00000000 => unsuccessful.resourceId=vpce-00000000
        DescribeEgressOnlyInternetGateways EgressOnlyInternetGatewayId.1=eigw-00000000 => egressOnlyInternetGatewaySet.egressOnlyInternetGatewayId=
        DescribeAddresses Filter.1.Name=allocation-id Filter.1.Value.1=54.221.202.53 => addressesSet.allocationId=
        CreateTags Tag.1.Key=a => MissingParameter: The request must contain the parameter resourceIdSet
        DescribeVpcs Filter.1.Name=colour Filter.1.Value.1=red => NotModelled: the embedded cloud does not model the filter 'colour'
        CreateCarrierGateway => NotModelled: the embedded cloud does not model the action ec2:CreateCarrierGateway"]);
}

#[test]
fn an_allocation_outlives_its_vpc() {
    check(&[POOL, "
        CreateIpam => ResourceLimitExceeded: You've reached the limit for ipams. You have created 1 ipams and you are limited to 1.
        vpc = CreateVpc Ipv4IpamPoolId=$pool Ipv4NetmaskLength=16 => vpc.cidrBlock=172.20.0.0/16
        DeleteVpc VpcId=$vpc
        wait 24m
        GetIpamPoolAllocations IpamPoolId=$pool => ipamPoolAllocationSet.resourceId=$vpc
        CreateVpc Ipv4IpamPoolId=$pool Ipv4NetmaskLength=24 => InvalidParameterValue: The allocation size is too big for the pool.
        DeleteIpamPool IpamPoolId=$pool => DependencyViolation: The specified action is not valid for $pool.
        DeprovisionIpamPoolCidr IpamPoolId=$pool Cidr=172.20.0.0/16
        DeprovisionIpamPoolCidr IpamPoolId=$pool Cidr=172.20.0.0/16 => IncorrectState
        wait 10s
        GetIpamPoolCidrs IpamPoolId=$pool => ipamPoolCidrSet.state=failed-deprovision
        wait 1m
        AllocateIpamPoolCidr IpamPoolId=$pool NetmaskLength=24 PreviewNextCidr=true => ipamPoolAllocation.cidr=172.20.0.0/24
        GetIpamPoolAllocations IpamPoolId=$pool => ipamPoolAllocationSet.cidr=
        GetIpamPoolAllocations IpamPoolId=$pool MaxResults=5 => InvalidParameterValue"]);
}

#[test]
fn tokens_quotas_tags_and_pages() {
    check(&[NETWORK, "
        nat = CreateNatGateway SubnetId=$subnet AllocationId=$eip ClientToken=t
        wait 2m
        CreateNatGateway SubnetId=$subnet AllocationId=$eip ClientToken=t => natGateway.natGatewayId=$nat natGateway.state=available
        CreateNatGateway SubnetId=$subnet ConnectivityType=private ClientToken=t => IdempotentParameterMismatch
        CreateTags ResourceId.1=$vpc Tag.1.Key=Name Tag.1.Value=a*c Tag.2.Key=Team Tag.2.Value=x
        CreateTags ResourceId.1=$vpc Tag.1.Key=aws:x => InvalidParameterValue
        DescribeVpcs Filter.1.Name=tag:Name Filter.1.Value.1=z Filter.1.Value.2=a\\*? => vpcSet.vpcId=$vpc
        DescribeVpcs Filter.1.Name=tag:Name Filter.1.Value.1=A* => vpcSet.vpcId=
        DeleteTags ResourceId.1=$vpc Tag.1.Key=Name Tag.2.Key=Team Tag.2.Value=y
        DescribeTags => tagSet.key=Team
        DescribeInstances InstanceId.1=i-00000000 MaxResults=5 => InvalidParameterCombination: The parameter instancesSet cannot be used with the parameter maxResults",
        &"AllocateAddress\nCreateVpc CidrBlock=10.0.0.0/16\n".repeat(4), "
        AllocateAddress => AddressLimitExceeded: The maximum number of addresses has been reached.
        CreateVpc CidrBlock=10.0.0.0/16 => VpcLimitExceeded: The maximum number of VPCs has been reached."]);

    let mut script = Script::new(Settings { no_quotas: true, ..Settings::default() });
    script.run(&"CreateVpc CidrBlock=10.0.0.0/16\n".repeat(7));
    let empty =
        script.send("DescribeVpcs", Params::decode(b"MaxResults=5&Filter.1.Name=tag-key&Filter.1.Value.1=x")).unwrap();
    assert!(xml::items(&empty, "vpcSet").is_empty());
    let rest = script
        .send("DescribeVpcs", Params::from_iter([("NextToken", xml::text(&empty, "nextToken").unwrap())]))
        .unwrap();
    assert_eq!(xml::items(&rest, "vpcSet").len(), 2);
    let many =
        (1..=201).map(|number| (format!("Filter.1.Value.{number}"), "x")).chain([("Filter.1.Name".into(), "vpc-id")]);
    assert_eq!(script.send("DescribeVpcs", many.collect()).unwrap_err().code, "FilterLimitExceeded");
}

#[test]
fn the_gateway_knows_exactly_the_writes_that_the_cloud_has() {
    let modelled = ec2::action_names()
        .filter(|action| !actions::is_read(action) && actions::danger_of(action).is_none())
        .sorted()
        .collect_vec();
    assert_eq!(modelled, actions::writes().map(|write| write.action).sorted().collect_vec());
}

/// `%prefix` stands for any id with that prefix that has been seen, and `#` for a small number.
const MOVES: &str = "
    CreateVpc CidrBlock=10.#.0.0/16
    CreateVpc Ipv4IpamPoolId=%ipam-pool Ipv4NetmaskLength=2#
    AssociateVpcCidrBlock VpcId=%vpc CidrBlock=10.#.0.0/16
    DisassociateVpcCidrBlock AssociationId=%vpc-cidr-assoc
    CreateSubnet VpcId=%vpc CidrBlock=10.0.#.0/2#
    CreateInternetGateway
    AttachInternetGateway InternetGatewayId=%igw VpcId=%vpc
    DetachInternetGateway InternetGatewayId=%igw VpcId=%vpc
    CreateEgressOnlyInternetGateway VpcId=%vpc
    CreateRouteTable VpcId=%vpc
    CreateRoute RouteTableId=%rtb DestinationCidrBlock=#.0.0.0/8 NatGatewayId=%nat
    AssociateRouteTable RouteTableId=%rtb SubnetId=%subnet
    DisassociateRouteTable AssociationId=%rtbassoc
    CreateNetworkAcl VpcId=%vpc
    ReplaceNetworkAclAssociation AssociationId=%aclassoc NetworkAclId=%acl
    AllocateAddress
    AssociateAddress AllocationId=%eipalloc NetworkInterfaceId=%eni
    ReleaseAddress AllocationId=%eipalloc
    CreateNatGateway SubnetId=%subnet AllocationId=%eipalloc
    CreateNetworkInterface SubnetId=%subnet SecurityGroupId.1=%sg
    AttachNetworkInterface NetworkInterfaceId=%eni InstanceId=%i DeviceIndex=#
    CreateSecurityGroup VpcId=%vpc GroupName=g# GroupDescription=g
    AuthorizeSecurityGroupIngress GroupId=%sg IpPermissions.1.IpProtocol=-1 IpPermissions.1.Groups.1.GroupId=%sg
    DeleteSecurityGroup GroupId=%sg
    RunInstances ImageId=ami-12345678 SubnetId=%subnet
    TerminateInstances InstanceId.1=%i
    CreateKeyPair KeyName=k#
    CreateVpcEndpoint VpcId=%vpc ServiceName=com.amazonaws.us-east-1.s3 RouteTableId.1=%rtb
    CreateVpcEndpoint VpcId=%vpc ServiceName=com.amazonaws.us-east-1.ssm VpcEndpointType=Interface SubnetId.1=%subnet PrivateDnsEnabled=false
    DeleteVpcEndpoints VpcEndpointId.1=%vpce
    CreateVpcPeeringConnection VpcId=%vpc PeerVpcId=%vpc
    CreateDhcpOptions DhcpConfiguration.1.Key=domain-name DhcpConfiguration.1.Value.1=x
    AssociateDhcpOptions DhcpOptionsId=%dopt VpcId=%vpc
    DeleteDhcpOptions DhcpOptionsId=%dopt
    DeleteVpc VpcId=%vpc
    DeleteSubnet SubnetId=%subnet
    DeleteInternetGateway InternetGatewayId=%igw
    DeleteRouteTable RouteTableId=%rtb
    DeleteNetworkAcl NetworkAclId=%acl
    DeleteNatGateway NatGatewayId=%nat
    DeleteNetworkInterface NetworkInterfaceId=%eni";

/// The ids that a description must not outlive. Routes may point at what is gone.
fn references(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => kinds::Kind::of_id(text).map(|_| text.clone()).into_iter().collect(),
        Value::Array(items) => items.iter().flat_map(references).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(name, _)| !matches!(name.as_str(), "routeSet" | "natGatewayAddressSet"))
            .flat_map(|(_, field)| references(field))
            .collect(),
        _ => Vec::new(),
    }
}

proptest! {
    #![proptest_config(chaos_testing::seeded(40))]
    #[test]
    fn any_calls_leave_a_consistent_cloud_that_can_be_swept(moves in prop::collection::vec(any::<(usize, [usize; 4])>(), 20..80)) {
        let mut script = Script::new(Settings::default());
        script.tags.push(("chaos:run", "ours".into()));
        script.run(NETWORK).run(POOL);
        let (templates, mut seen) = (MOVES.trim().lines().collect_vec(), Vec::<String>::new());
        let (id_pattern, blank) = (regex::Regex::new(r"[a-z-]+-0[0-9a-f]{16}").unwrap(), regex::Regex::new(r"%[a-z-]+|#").unwrap());
        let mut before = script.snapshot();
        for (template, picks) in moves {
            seen = seen.into_iter().chain(id_pattern.find_iter(&serde_json::json!(before).to_string()).map(|id| id.as_str().into())).unique().collect();
            let mut picks = picks.into_iter().cycle();
            let line = blank.replace_all(templates[template % templates.len()].trim(), |found: &regex::Captures| {
                let (pick, fitting) = (picks.next().unwrap(), seen.iter().filter(|id| kinds::prefix_of(id) == Some(&found[0][1..])).collect_vec());
                if fitting.is_empty() { (pick % 5).to_string() } else { fitting[pick % fitting.len()].clone() }
            });
            let (action, params) = line.split_once(' ').unwrap_or((&line, ""));
            let was_accepted = script.send(action, Params::decode(params.replace(' ', "&").as_bytes())).is_ok();
            prop_assert!(was_accepted || script.snapshot() == before, "the refused {} changed something", line);
            script.clock.jump(Duration::from_secs(if template % 3 == 0 { 200 } else { 0 }));
            before = script.snapshot();
            for (id, item) in &before {
                prop_assert!(references(item).iter().all(|other| before.contains_key(other)), "after {}, {} dangles: {}", line, id, item);
            }
            let subnets = before.values().filter(|item| item.get("subnetArn").is_some()).map(|item| (&item["vpcId"], xml::text(item, "cidrBlock").unwrap().parse::<IpNet>().unwrap()));
            prop_assert!(subnets.array_combinations().all(|[a, b]| a.0 != b.0 || !(a.1.contains(&b.1) || b.1.contains(&a.1))));
        }
        let cloud = script.cloud_over(Arc::new(InProcess(script.account.clone())));
        let claim = Claim::new(Whose::Run("ours".into()), ["us-east-1".to_owned()].into());
        let sweep = async { Sweeper { cloud: &cloud, clock: &script.clock, claim: &claim, limit: 1000 }.sweep(claim.look(&cloud).await).await };
        let (swept, result) = chaos_testing::block_on(script.clock.drive(sweep));
        prop_assert!(result.is_ok() && swept.remaining.is_empty(), "{:?} {:?}", result, swept.remaining);
        prop_assert_eq!(script.snapshot().into_keys().collect_vec(), Vec::<String>::new());
    }
}

#[test]
fn defaults_and_what_services_own_cannot_be_taken_apart() {
    let mut script = Script::new(Settings::default());
    script.run(NETWORK).run(NAT).run("host = RunInstances ImageId=ami-12345678 SubnetId=$subnet\nwait 2m");
    for (id, item) in script.snapshot() {
        let field = |path| xml::text(&item, path).unwrap_or_default();
        let known = [
            (field("groupName") == "default", "default_group", id.clone()),
            (field("default") == "true", "default_acl", id.clone()),
            (field("associationSet.main") == "true", "main", field("associationSet.routeTableAssociationId")),
            (field("interfaceType") == "nat_gateway", "nat_eni", id.clone()),
            (field("interfaceType") == "nat_gateway", "nat_plug", field("attachment.attachmentId")),
            (field("attachment.deviceIndex") == "0", "primary_plug", field("attachment.attachmentId")),
            (id.starts_with("vpc-"), "primary_range", field("cidrBlockAssociationSet.associationId")),
        ];
        script.ids.extend(known.into_iter().filter(|(is_it, ..)| *is_it).map(|(_, name, id)| (name.into(), id)));
    }
    script.run("
        DeleteSecurityGroup GroupId=$default_group => CannotDelete
        DeleteNetworkAcl NetworkAclId=$default_acl => InvalidParameterValue
        DisassociateRouteTable AssociationId=$main => InvalidParameterValue: cannot disassociate the main route table association $main
        DisassociateVpcCidrBlock AssociationId=$primary_range => OperationNotPermitted
        DeleteNetworkInterface NetworkInterfaceId=$nat_eni => InvalidParameterValue: Network interface '$nat_eni' is currently in use.
        DetachNetworkInterface AttachmentId=$nat_plug Force=true => OperationNotPermitted: You are not allowed to manage 'ela-attach' attachments.
        DetachNetworkInterface AttachmentId=$primary_plug => OperationNotPermitted: The network interface at device index 0
        TerminateInstances InstanceId.1=$host InstanceId.2=i-00000000 => InvalidInstanceID.NotFound
        TerminateInstances InstanceId.1=$host => instancesSet.previousState.name=running instancesSet.currentState.name=shutting-down
        wait 30s
        TerminateInstances InstanceId.1=$host => instancesSet.currentState.name=terminated
        DescribeNetworkInterfaces => networkInterfaceSet.networkInterfaceId=$nat_eni
        endpoint = CreateVpcEndpoint VpcId=$vpc ServiceName=com.amazonaws.us-east-1.s3 RouteTableId.1=$table => vpcEndpoint.state=pending
        DescribeRouteTables RouteTableId.1=$table => routeTableSet.routeSet.gatewayId=local,$endpoint
        DeleteVpcEndpoints VpcEndpointId.1=$endpoint
        wait 10s
        DescribeRouteTables RouteTableId.1=$table => routeTableSet.routeSet.gatewayId=local");
}

#[test]
fn a_cascade_takes_an_ipams_pools_and_leaves_its_vpcs() {
    check(&[
        POOL,
        "
        vpc = CreateVpc Ipv4IpamPoolId=$pool Ipv4NetmaskLength=24
        DeleteIpam IpamId=$ipam => DependencyViolation
        DeleteIpam IpamId=$ipam Cascade=true => ipam.state=delete-in-progress
        wait 1m
        DescribeIpamPools => ipamPoolSet.ipamPoolId=
        DescribeVpcs => vpcSet.cidrBlock=172.20.0.0/24",
    ]);
}

#[test]
fn a_prefix_list_counts_its_versions_and_its_room_and_stays_while_a_rule_names_it() {
    check(&[
        NETWORK,
        "list = CreateManagedPrefixList PrefixListName=office AddressFamily=IPv4 MaxEntries=1 Entry.1.Cidr=10.1.0.0/16
         ModifyManagedPrefixList PrefixListId=$list CurrentVersion=1 AddEntry.1.Cidr=10.2.0.0/16 => PrefixListMaxEntries
         ModifyManagedPrefixList PrefixListId=$list MaxEntries=2 => prefixList.version=1
         ModifyManagedPrefixList PrefixListId=$list CurrentVersion=1 AddEntry.1.Cidr=10.2.0.0/16 => prefixList.version=2
         ModifyManagedPrefixList PrefixListId=$list CurrentVersion=1 RemoveEntry.1.Cidr=10.2.0.0/16 => PrefixListVersion
         GetManagedPrefixListEntries PrefixListId=$list => entrySet.cidr=10.1.0.0/16,10.2.0.0/16
         DescribeManagedPrefixLists Filter.1.Name=prefix-list-name Filter.1.Value.1=*.s3 => prefixListSet.ownerId=AWS
         AuthorizeSecurityGroupIngress GroupId=$sg IpPermissions.1.IpProtocol=-1 IpPermissions.1.PrefixListIds.1.PrefixListId=$list
         DeleteManagedPrefixList PrefixListId=$list => DependencyViolation
         DeleteSecurityGroup GroupId=$sg
         DeleteManagedPrefixList PrefixListId=$list
         DescribeManagedPrefixLists PrefixListId.1=$list => InvalidPrefixListID.NotFound",
    ]);
}
