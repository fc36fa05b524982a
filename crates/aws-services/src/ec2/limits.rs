//! How long transitions take, and how much of each thing an account may have.

use std::time::Duration;

use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

#[derive(Clone, Copy, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Timing {
    VpcCreate,
    NatCreate,
    NatDelete,
    /// How long an address still counts as a deleted NAT gateway's.
    NatAddressRelease,
    InstanceStart,
    InstanceStop,
    InstanceTerminate,
    VolumeCreate,
    VolumeModify,
    VolumeAttach,
    VolumeDetach,
    VolumeDelete,
    VpnGatewayAttach,
    VpnGatewayDetach,
    TransitGatewayCreate,
    TransitGatewayDelete,
    TransitAttachmentCreate,
    TransitAttachmentDelete,
    /// Any change of an exclusion from VPC Block Public Access.
    PublicAccessChange,
    GatewayEndpointCreate,
    InterfaceEndpointCreate,
    EndpointDelete,
    /// Any change of state of an IPAM, scope, pool or pool CIDR.
    IpamChange,
    IpamRelease,
}

impl Timing {
    pub fn usual(self) -> Duration {
        Duration::from_secs(match self {
            Self::VpcCreate | Self::NatAddressRelease => 0,
            Self::NatCreate => 102,
            Self::NatDelete => 60,
            Self::InstanceStart => 20,
            Self::InstanceStop | Self::InstanceTerminate => 25,
            Self::VolumeCreate | Self::VolumeAttach | Self::VolumeDelete => 5,
            Self::VolumeModify | Self::VolumeDetach => 10,
            Self::GatewayEndpointCreate | Self::EndpointDelete => 5,
            Self::InterfaceEndpointCreate => 113,
            Self::VpnGatewayAttach | Self::VpnGatewayDetach => 20,
            Self::TransitGatewayCreate => 78,
            Self::TransitGatewayDelete | Self::PublicAccessChange => 60,
            Self::TransitAttachmentCreate | Self::TransitAttachmentDelete => 70,
            Self::IpamChange => 3,
            Self::IpamRelease => 25 * 60,
        })
    }
}

#[derive(Clone, Copy, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Quota {
    Vpc,
    VpcCidrBlock,
    Subnet,
    InternetGateway,
    EgressOnlyInternetGateway,
    Eip,
    NatGateway,
    RouteTable,
    Route,
    NetworkAcl,
    NetworkAclRule,
    SecurityGroup,
    SecurityGroupRule,
    NetworkInterface,
    NetworkInterfaceGroup,
    KeyPair,
    LaunchTemplate,
    VpnGateway,
    Ec2TransitGateway,
    VpcEndpoint,
    VpcInterfaceEndpoint,
    VpcPeeringConnection,
    VpcIpam,
    VpcIpamScope,
    VpcIpamPool,
    VpcIpamPoolCidr,
}

impl Quota {
    /// The default, the error code, and what the message calls the things counted.
    pub fn facts(self) -> (usize, &'static str, &'static str) {
        match self {
            Self::Vpc => (5, "VpcLimitExceeded", "VPCs"),
            Self::VpcCidrBlock => (5, "CidrLimitExceeded", "CIDR blocks"),
            Self::Subnet => (200, "SubnetLimitExceeded", "subnets"),
            Self::InternetGateway => (5, "InternetGatewayLimitExceeded", "internet gateways"),
            Self::EgressOnlyInternetGateway => (5, "EgressOnlyInternetGatewayLimitExceeded", "egress-only gateways"),
            Self::Eip => (5, "AddressLimitExceeded", "addresses"),
            Self::NatGateway => (5, "NatGatewayLimitExceeded", "NAT gateways"),
            Self::RouteTable => (200, "RouteTableLimitExceeded", "route tables"),
            Self::Route => (50, "RouteLimitExceeded", "routes"),
            Self::NetworkAcl => (200, "NetworkAclLimitExceeded", "network ACLs"),
            Self::NetworkAclRule => (20, "NetworkAclEntryLimitExceeded", "network ACL entries"),
            Self::SecurityGroup => (2500, "SecurityGroupLimitExceeded", "security groups"),
            Self::SecurityGroupRule => (60, "RulesPerSecurityGroupLimitExceeded", "rules per security group"),
            Self::NetworkInterface => (5000, "NetworkInterfaceLimitExceeded", "network interfaces"),
            Self::NetworkInterfaceGroup => (5, "SecurityGroupsPerInterfaceLimitExceeded", "groups per interface"),
            Self::KeyPair => (5000, "KeyPairLimitExceeded", "key pairs"),
            Self::LaunchTemplate => (5000, "LaunchTemplateLimitExceeded", "launch templates"),
            Self::VpnGateway => (5, "VpnGatewayLimitExceeded", "virtual private gateways"),
            Self::Ec2TransitGateway => (5, "TransitGatewayLimitExceeded", "transit gateways"),
            Self::VpcEndpoint => (20, "VpcEndpointLimitExceeded", "VPC endpoints"),
            Self::VpcInterfaceEndpoint => (50, "VpcEndpointLimitExceeded", "VPC endpoints"),
            Self::VpcPeeringConnection => (50, "ActiveVpcPeeringConnectionPerVpcLimitExceeded", "active peerings"),
            Self::VpcIpam => (1, "ResourceLimitExceeded", "ipams"),
            Self::VpcIpamScope => (5, "ResourceLimitExceeded", "scopes"),
            Self::VpcIpamPool => (50, "ResourceLimitExceeded", "pools"),
            Self::VpcIpamPoolCidr => (50, "ResourceLimitExceeded", "pool CIDRs"),
        }
    }

    pub fn message(self, limit: usize) -> String {
        let (_, code, things) = self.facts();
        match code {
            "NatGatewayLimitExceeded" => {
                format!("Performing this operation would exceed the limit of {limit} {things}")
            }
            "ResourceLimitExceeded" => format!(
                "You've reached the limit for {things}. You have created {limit} {things} and you are limited to {limit}."
            ),
            _ => format!("The maximum number of {things} has been reached."),
        }
    }
}

pub fn timing_names() -> Vec<&'static str> {
    Timing::iter().map(Into::into).collect()
}

pub fn quota_names() -> Vec<&'static str> {
    Quota::iter().map(Into::into).collect()
}
