//! The EC2 writes that the gateway understands: what each makes, and what it must own to run.

use super::kinds::*;

#[derive(Clone, Copy)]
pub enum Does {
    /// Makes a resource, whose id is at this path of the reply.
    Create(&'static Kind, &'static str),
    /// Adds an entry to a resource.
    Add(Entry),
    Change,
    Delete,
}

/// An entry of the list `set`, recognised by `field`.
#[derive(Clone, Copy)]
pub struct Entry {
    pub set: &'static str,
    /// Pairs of a field in later reads and where its value comes from: a parameter, or else a path in the reply.
    pub keys: &'static [(&'static str, &'static str)],
}

pub struct Write {
    pub action: &'static str,
    pub does: Does,
    /// The parameters, without list numbers, that name what it changes. Each must be the run's.
    pub changes: &'static [&'static str],
}

const fn write(action: &'static str, does: Does, changes: &'static [&'static str]) -> Write {
    Write { action, does, changes }
}

const fn add(set: &'static str, keys: &'static [(&'static str, &'static str)]) -> Does {
    Does::Add(Entry { set, keys })
}

use Does::{Change, Create, Delete};

const ROUTE: Does = add(
    "routeSet",
    &[
        ("destinationCidrBlock", "DestinationCidrBlock"),
        ("destinationIpv6CidrBlock", "DestinationIpv6CidrBlock"),
        ("destinationPrefixListId", "DestinationPrefixListId"),
    ],
);
const RULE: Does = add("securityGroupRuleSet", &[("securityGroupRuleId", "securityGroupRuleSet.securityGroupRuleId")]);
const GROUP: &[&str] = &["GroupId", "GroupName"];

#[rustfmt::skip]
pub static WRITES: &[Write] = &[
    write("CreateVpc", Create(&VPC, "vpc.vpcId"), &[]),
    write("ModifyVpcAttribute", Change, &["VpcId"]),
    write("AssociateVpcCidrBlock", add("cidrBlockAssociationSet", &[("associationId", "cidrBlockAssociation.associationId")]), &["VpcId"]),
    write("DisassociateVpcCidrBlock", Change, &["AssociationId"]),
    write("DeleteVpc", Delete, &["VpcId"]),
    write("CreateSubnet", Create(&SUBNET, "subnet.subnetId"), &[]),
    write("ModifySubnetAttribute", Change, &["SubnetId"]),
    write("AssociateSubnetCidrBlock", Change, &["SubnetId"]),
    write("DisassociateSubnetCidrBlock", Change, &["AssociationId"]),
    write("DeleteSubnet", Delete, &["SubnetId"]),
    write("CreateInternetGateway", Create(&INTERNET_GATEWAY, "internetGateway.internetGatewayId"), &[]),
    write("AttachInternetGateway", add("attachmentSet", &[("vpcId", "VpcId")]), &["InternetGatewayId"]),
    write("DetachInternetGateway", Change, &["InternetGatewayId"]),
    write("DeleteInternetGateway", Delete, &["InternetGatewayId"]),
    write("CreateEgressOnlyInternetGateway", Create(&EGRESS_GATEWAY, "egressOnlyInternetGateway.egressOnlyInternetGatewayId"), &[]),
    write("DeleteEgressOnlyInternetGateway", Delete, &["EgressOnlyInternetGatewayId"]),
    write("CreateRouteTable", Create(&ROUTE_TABLE, "routeTable.routeTableId"), &[]),
    write("DeleteRouteTable", Delete, &["RouteTableId"]),
    write("CreateRoute", ROUTE, &["RouteTableId"]),
    write("ReplaceRoute", Change, &["RouteTableId"]),
    write("DeleteRoute", Change, &["RouteTableId"]),
    write("AssociateRouteTable", add("associationSet", &[("routeTableAssociationId", "associationId")]), &["SubnetId", "GatewayId"]),
    write("ReplaceRouteTableAssociation", add("associationSet", &[("routeTableAssociationId", "newAssociationId")]), &["AssociationId"]),
    write("DisassociateRouteTable", Change, &["AssociationId"]),
    write("AllocateAddress", Create(&ADDRESS, "allocationId"), &[]),
    write("AssociateAddress", Change, &["AllocationId", "PublicIp", "InstanceId", "NetworkInterfaceId"]),
    write("DisassociateAddress", Change, &["AssociationId", "PublicIp"]),
    write("ReleaseAddress", Delete, &["AllocationId", "PublicIp"]),
    write("CreateNatGateway", Create(&NAT_GATEWAY, "natGateway.natGatewayId"), &["AllocationId", "SecondaryAllocationId", "AvailabilityZoneAddress.AllocationId"]),
    write("DeleteNatGateway", Delete, &["NatGatewayId"]),
    write("CreateNetworkInterface", Create(&INTERFACE, "networkInterface.networkInterfaceId"), &[]),
    write("ModifyNetworkInterfaceAttribute", Change, &["NetworkInterfaceId"]),
    write("AttachNetworkInterface", Change, &["NetworkInterfaceId", "InstanceId"]),
    write("DetachNetworkInterface", Change, &["AttachmentId"]),
    write("DeleteNetworkInterface", Delete, &["NetworkInterfaceId"]),
    write("CreateSecurityGroup", Create(&SECURITY_GROUP, "groupId"), &[]),
    write("AuthorizeSecurityGroupIngress", RULE, GROUP),
    write("AuthorizeSecurityGroupEgress", RULE, GROUP),
    write("RevokeSecurityGroupIngress", Change, GROUP),
    write("RevokeSecurityGroupEgress", Change, GROUP),
    write("ModifySecurityGroupRules", Change, GROUP),
    write("UpdateSecurityGroupRuleDescriptionsIngress", Change, GROUP),
    write("UpdateSecurityGroupRuleDescriptionsEgress", Change, GROUP),
    write("DeleteSecurityGroup", Delete, GROUP),
    write("CreateNetworkAcl", Create(&NETWORK_ACL, "networkAcl.networkAclId"), &[]),
    write("CreateNetworkAclEntry", add("entrySet", &[("ruleNumber", "RuleNumber")]), &["NetworkAclId"]),
    write("ReplaceNetworkAclEntry", Change, &["NetworkAclId"]),
    write("DeleteNetworkAclEntry", Change, &["NetworkAclId"]),
    write("ReplaceNetworkAclAssociation", add("associationSet", &[("networkAclAssociationId", "newAssociationId")]), &["AssociationId"]),
    write("DeleteNetworkAcl", Delete, &["NetworkAclId"]),
    write("RunInstances", Create(&INSTANCE, "instancesSet.instanceId"), &["NetworkInterface.NetworkInterfaceId"]),
    write("ModifyInstanceAttribute", Change, &["InstanceId"]),
    write("TerminateInstances", Delete, &["InstanceId"]),
    write("CreateKeyPair", Create(&KEY_PAIR, "keyPairId"), &[]),
    write("ImportKeyPair", Create(&KEY_PAIR, "keyPairId"), &[]),
    write("DeleteKeyPair", Delete, &["KeyPairId", "KeyName"]),
    write("CreateVpcEndpoint", Create(&ENDPOINT, "vpcEndpoint.vpcEndpointId"), &["RouteTableId"]),
    write("ModifyVpcEndpoint", Change, &["VpcEndpointId", "AddRouteTableId"]),
    write("DeleteVpcEndpoints", Delete, &["VpcEndpointId"]),
    write("CreateVpcPeeringConnection", Create(&PEERING, "vpcPeeringConnection.vpcPeeringConnectionId"), &[]),
    write("AcceptVpcPeeringConnection", Change, &["VpcPeeringConnectionId"]),
    write("ModifyVpcPeeringConnectionOptions", Change, &["VpcPeeringConnectionId"]),
    write("DeleteVpcPeeringConnection", Delete, &["VpcPeeringConnectionId"]),
    write("CreateDhcpOptions", Create(&DHCP_OPTIONS, "dhcpOptions.dhcpOptionsId"), &[]),
    write("AssociateDhcpOptions", Change, &["VpcId"]),
    write("DeleteDhcpOptions", Delete, &["DhcpOptionsId"]),
    write("CreateIpam", Create(&IPAM, "ipam.ipamId"), &[]),
    write("ModifyIpam", Change, &["IpamId"]),
    write("DeleteIpam", Delete, &["IpamId"]),
    write("CreateIpamScope", Create(&IPAM_SCOPE, "ipamScope.ipamScopeId"), &[]),
    write("DeleteIpamScope", Delete, &["IpamScopeId"]),
    write("CreateIpamPool", Create(&IPAM_POOL, "ipamPool.ipamPoolId"), &[]),
    write("ModifyIpamPool", Change, &["IpamPoolId"]),
    write("DeleteIpamPool", Delete, &["IpamPoolId"]),
    write("ProvisionIpamPoolCidr", add("ipamPoolCidrSet", &[("cidr", "ipamPoolCidr.cidr")]), &["IpamPoolId"]),
    write("DeprovisionIpamPoolCidr", Change, &["IpamPoolId"]),
    write("AllocateIpamPoolCidr", Create(&IPAM_ALLOCATION, "ipamPoolAllocation.ipamPoolAllocationId"), &[]),
    write("ReleaseIpamPoolAllocation", Delete, &["IpamPoolAllocationId"]),
    write("CreateTags", Change, &["ResourceId"]),
    write("DeleteTags", Change, &["ResourceId"]),
];

pub fn write_named(action: &str) -> Option<&'static Write> {
    WRITES.iter().find(|write| write.action == action)
}

/// Whether an action of any service only reads, going by AWS's naming rules.
pub fn is_read(action: &str) -> bool {
    let verbs = ["Describe", "Get", "List", "Head", "BatchGet", "Query", "Scan", "Search", "Lookup", "Select"];
    verbs.iter().any(|verb| action.strip_prefix(verb).is_some_and(|rest| !rest.starts_with(char::is_lowercase)))
}
