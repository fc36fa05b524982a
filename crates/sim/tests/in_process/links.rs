//! Transit and VPN gateways, flow logs and exclusions from Block Public Access: AWS's rules, the guards and the sweep.

use chaos_sim::Settings;

use crate::script::{NETWORK, Script};
use crate::world::{VPC, World};

const ATTACH: &str = "CreateTransitGatewayVpcAttachment TransitGatewayId=$hub VpcId=$vpc SubnetIds.1=$subnet";
const ROUTE: &str = "CreateRoute RouteTableId=$table DestinationCidrBlock=192.168.0.0/16 TransitGatewayId=$hub";
const FLOW_LOG: &str = "CreateFlowLogs ResourceType=VPC ResourceId.1=$vpc TrafficType=ALL LogGroupName=flows";
const ROLE: &str = "DeliverLogsPermissionArn=arn:aws:iam::123456789012:role/flows";
const CUSTOMER: &str = "CreateCustomerGateway Type=ipsec.1 IpAddress=192.0.2.1 BgpAsn=65000";

fn check(script: &str) {
    Script::new(Settings::default()).run(NETWORK).run(script);
}

#[test]
fn a_transit_attachment_waits_for_its_gateway_and_holds_both_sides() {
    check(&format!("
        hub = CreateTransitGateway => transitGateway.state=pending
        {ATTACH} => IncorrectState
        wait 80s
        spoke = {ATTACH}
        {ATTACH} => DuplicateTransitGatewayAttachment
        {ROUTE} => InvalidTransitGatewayID.NotFound
        wait 80s
        {ROUTE}
        own = CreateTransitGatewayRouteTable TransitGatewayId=$hub
        AssociateTransitGatewayRouteTable TransitGatewayRouteTableId=$own TransitGatewayAttachmentId=$spoke => Resource.AlreadyAssociated
        EnableTransitGatewayRouteTablePropagation TransitGatewayRouteTableId=$own TransitGatewayAttachmentId=$spoke
        SearchTransitGatewayRoutes TransitGatewayRouteTableId=$own => routeSet.destinationCidrBlock=10.0.0.0/16
        DeleteTransitGatewayVpcAttachment TransitGatewayAttachmentId=$spoke
        DeleteSubnet SubnetId=$subnet => DependencyViolation
        DeleteTransitGateway TransitGatewayId=$hub => IncorrectState: $hub has non-deleted VPC Attachments: $spoke.
        wait 80s
        DescribeRouteTables RouteTableId.1=$table => routeTableSet.routeSet.state=active,blackhole
        DeleteTransitGateway TransitGatewayId=$hub => IncorrectState: $hub has non-deleted Transit Gateway Route Tables: $own.
        DeleteTransitGatewayRouteTable TransitGatewayRouteTableId=$own
        DeleteTransitGateway TransitGatewayId=$hub
        wait 80s
        DescribeTransitGateways => transitGatewaySet.state=deleted"));
}

#[test]
fn a_vpc_has_one_vpn_gateway_which_stays_until_it_is_detached() {
    check(
        "
        vgw = CreateVpnGateway Type=ipsec.1
        other = CreateVpnGateway Type=ipsec.1
        EnableVgwRoutePropagation GatewayId=$vgw RouteTableId=$table => Gateway.NotAttached
        AttachVpnGateway VpnGatewayId=$vgw VpcId=$vpc => attachment.state=attaching
        AttachVpnGateway VpnGatewayId=$other VpcId=$vpc => VpnGatewayAttachmentLimitExceeded
        EnableVgwRoutePropagation GatewayId=$vgw RouteTableId=$table
        DescribeRouteTables RouteTableId.1=$table => routeTableSet.propagatingVgwSet.gatewayId=$vgw
        DetachVpnGateway VpnGatewayId=$vgw VpcId=$vpc
        DeleteVpnGateway VpnGatewayId=$vgw => IncorrectState
        wait 30s
        DeleteVpnGateway VpnGatewayId=$vgw",
    );
}

#[test]
fn a_flow_log_has_no_twin_and_goes_with_what_it_watches() {
    check(&format!(
        "
        vpc = CreateVpc CidrBlock=10.1.0.0/16
        {FLOW_LOG} => InvalidParameter: DeliverLogsPermissionArn can't be empty
        log = {FLOW_LOG} {ROLE}
        {FLOW_LOG} {ROLE} => FlowLogAlreadyExists
        {FLOW_LOG} {ROLE} LogFormat=other
        DeleteVpc VpcId=$vpc
        DeleteFlowLogs FlowLogId.1=$log => InvalidFlowLogId.NotFound"
    ));
}

#[test]
fn an_endpoints_interface_has_the_address_that_is_chosen_for_its_subnet() {
    check(
        "
        vpc = CreateVpc CidrBlock=10.1.0.0/16
        subnet = CreateSubnet VpcId=$vpc CidrBlock=10.1.0.0/24
        CreateVpcEndpoint VpcId=$vpc ServiceName=com.amazonaws.us-east-1.ssm VpcEndpointType=Interface SubnetId.1=$subnet PrivateDnsEnabled=false SubnetConfiguration.1.SubnetId=$subnet SubnetConfiguration.1.Ipv4=10.1.0.77
        DescribeNetworkInterfaces => networkInterfaceSet.privateIpAddress=10.1.0.77",
    );
}

#[tokio::test]
async fn all_of_them_are_swept_by_their_tags_alone() {
    let mut world = World::new(&[]).await;
    world
        .tool(NETWORK)
        .await
        .tool(&format!(
            "
        hub = CreateTransitGateway
        {ATTACH}\n{ROUTE}\n{CUSTOMER}\n{FLOW_LOG} {ROLE}
        CreateTransitGatewayRouteTable TransitGatewayId=$hub
        CreateVpcBlockPublicAccessExclusion SubnetId=$subnet InternetGatewayExclusionMode=allow-egress
        vgw = CreateVpnGateway Type=ipsec.1
        AttachVpnGateway VpnGatewayId=$vgw VpcId=$vpc
        EnableVgwRoutePropagation GatewayId=$vgw RouteTableId=$table"
        ))
        .await;
    world.assert_swept(&world.sweep_with(|_| None).await);
}

#[tokio::test]
async fn a_transit_gateway_that_someone_else_has_joined_is_left() {
    let mut world = World::new(&[]).await;
    world.tool("hub = CreateTransitGateway").await.others.run(NETWORK).run(&format!("spoke = {ATTACH}"));
    world.assert_left(&world.sweep().await, "hub", "$spoke");
}

#[tokio::test]
async fn neither_a_customer_gateway_is_adopted_nor_the_region_blocked() {
    let mut world = World::new(&["ec2:*"]).await;
    world.others.run(&format!("theirs = {CUSTOMER}\n{CUSTOMER} => customerGateway.customerGatewayId=$theirs"));
    world.tool(VPC).await.assert_refused(CUSTOMER, "would adopt $theirs").await;
    let block = "ModifyVpcBlockPublicAccessOptions InternetGatewayBlockMode=block-ingress";
    world.assert_refused(block, "the whole account").await;
}
