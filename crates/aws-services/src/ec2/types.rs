//! What Terraform calls the things of EC2 that are no kinds, without `aws_`.

#[rustfmt::skip]
pub const OTHER_TYPES: &[&str] = &[
    "default_network_acl", "default_route_table", "default_security_group", "ec2_instance_state",
    "ec2_managed_prefix_list_entry", "ec2_tag", "ec2_transit_gateway_route",
    "ec2_transit_gateway_route_table_association", "ec2_transit_gateway_route_table_propagation", "eip_association",
    "internet_gateway_attachment", "main_route_table_association", "network_acl_association", "network_acl_rule",
    "network_interface_attachment", "network_interface_sg_attachment", "route", "route_table_association",
    "security_group_rule", "volume_attachment", "vpc_block_public_access_options", "vpc_dhcp_options_association",
    "vpc_endpoint_policy", "vpc_endpoint_route_table_association", "vpc_endpoint_security_group_association",
    "vpc_endpoint_subnet_association", "vpc_ipam_pool_cidr", "vpc_ipv4_cidr_block_association",
    "vpc_ipv6_cidr_block_association", "vpc_peering_connection_accepter",
    "vpc_peering_connection_options", "vpc_security_group_egress_rule", "vpc_security_group_ingress_rule",
    "vpn_gateway_attachment", "vpn_gateway_route_propagation",
];

#[rustfmt::skip]
pub const DATA_SOURCES: &[&str] = &[
    "ami", "ami_ids", "availability_zone", "availability_zones", "customer_gateway", "ebs_volume", "ebs_volumes",
    "ec2_instance_type", "ec2_instance_type_offering", "ec2_instance_type_offerings", "ec2_instance_types",
    "ec2_managed_prefix_list", "ec2_transit_gateway", "ec2_transit_gateway_route_table",
    "ec2_transit_gateway_vpc_attachment", "eip", "eips", "instance", "instances", "internet_gateway", "key_pair",
    "launch_template", "nat_gateway", "nat_gateways", "network_acls", "network_interface", "network_interfaces",
    "prefix_list", "regions", "route_table", "route_tables", "security_group", "security_groups", "subnet",
    "subnet_ids", "subnets", "vpc", "vpc_endpoint", "vpc_endpoint_service", "vpc_ipam_pool", "vpc_peering_connection",
    "vpcs", "vpn_gateway",
];
