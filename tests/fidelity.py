"""Calls every action of the embedded cloud with boto3, and checks each raw reply against botocore's EC2 model.

A client drops what it does not know, so a misspelt element would otherwise go unnoticed.
"""

import re
import time
from pathlib import Path
from xml.etree import ElementTree

import boto3

ec2 = boto3.client("ec2")
called, problems = set(), set()

# Values that real AWS sends although its model does not list them.
UNLISTED = {
    ("AttachmentStatus", "available"),
    ("NetworkInterfaceStatus", "pending"),
    ("NetworkInterfaceType", "nat_gateway"),
    ("PlatformValues", "windows"),
    *(("State", state) for state in ("pending", "available", "deleting")),
}
SCALARS = {"boolean": "true|false", "integer": r"-?\d+", "long": r"-?\d+", "timestamp": r"\d{4}-\d\d-\d\dT.+Z"}


def check(element, shape, path):
    children = [(child.tag.split("}")[-1], child) for child in element]
    if shape.type_name == "structure":
        members = {member.serialization.get("name", name): member for name, member in shape.members.items()}
        for name, child in children:
            if name in members:
                check(child, members[name], f"{path}.{name}")
            elif "." in path or name not in ("requestId", "return"):
                problems.add(f"{path}.{name} is not in the model")
    elif shape.type_name == "list":
        for name, child in children:
            if name != shape.member.serialization.get("name", "member"):
                problems.add(f"{path} has a <{name}>")
            check(child, shape.member, path)
    elif children or not re.fullmatch(SCALARS.get(shape.type_name, "(?s).*"), element.text or ""):
        problems.add(f"{path} is not a {shape.type_name}")
    elif getattr(shape, "enum", None) and element.text not in shape.enum and (shape.name, element.text) not in UNLISTED:
        problems.add(f"{path} is {element.text}, which is no {shape.name}")


def on_reply(http_response, model, **_):
    called.add(model.name)
    if http_response.status_code == 200 and model.output_shape:
        check(ElementTree.fromstring(http_response.content), model.output_shape, model.name)


def wait_for(is_so):
    while not is_so():
        time.sleep(0.2)


ec2.meta.events.register("after-call.ec2.*", on_reply)
vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16", AmazonProvidedIpv6CidrBlock=True)["Vpc"]
v = {"VpcId": vpc["VpcId"]}
ipv6 = vpc["Ipv6CidrBlockAssociationSet"][0]["Ipv6CidrBlock"].replace("/56", "/64")
ec2.modify_vpc_attribute(**v, EnableDnsHostnames={"Value": True})
ec2.describe_vpc_attribute(**v, Attribute="enableDnsSupport")
ec2.create_tags(Resources=[vpc["VpcId"]], Tags=[{"Key": "a", "Value": "<&>"}, {"Key": "b", "Value": ""}])
ec2.delete_tags(Resources=[vpc["VpcId"]], Tags=[{"Key": "b"}])
extra = ec2.associate_vpc_cidr_block(**v, CidrBlock="10.1.0.0/16")["CidrBlockAssociation"]["AssociationId"]
s = {"SubnetId": ec2.create_subnet(**v, CidrBlock="10.0.1.0/24")["Subnet"]["SubnetId"]}
ec2.modify_subnet_attribute(**s, MapPublicIpOnLaunch={"Value": True})
subnet_range = ec2.associate_subnet_cidr_block(**s, Ipv6CidrBlock=ipv6)["Ipv6CidrBlockAssociation"]["AssociationId"]
igw = {"InternetGatewayId": ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]}
ec2.attach_internet_gateway(**igw, **v)
eigw = ec2.create_egress_only_internet_gateway(**v)["EgressOnlyInternetGateway"]["EgressOnlyInternetGatewayId"]
t = {"RouteTableId": ec2.create_route_table(**v)["RouteTable"]["RouteTableId"]}
link = ec2.associate_route_table(**t, **s)["AssociationId"]
link = ec2.replace_route_table_association(AssociationId=link, **t)["NewAssociationId"]
eip, spare = ({"AllocationId": ec2.allocate_address()["AllocationId"]} for _ in range(2))
nat = {"NatGatewayId": ec2.create_nat_gateway(**s, **eip)["NatGateway"]["NatGatewayId"]}
route = {**t, "DestinationCidrBlock": "0.0.0.0/0"}
ec2.create_route(**route, GatewayId=igw["InternetGatewayId"])
ec2.replace_route(**route, **nat)
ec2.create_route(**t, DestinationIpv6CidrBlock="::/0", EgressOnlyInternetGatewayId=eigw)
g = {"GroupId": ec2.create_security_group(**v, GroupName="g", Description="g")["GroupId"]}
peers = {"IpRanges": [{"CidrIp": "10.0.0.0/8", "Description": "d"}], "UserIdGroupPairs": [g]}
rules = {**g, "IpPermissions": [{"IpProtocol": "tcp", "FromPort": 1, "ToPort": 2, **peers}]}
for side in ("ingress", "egress"):
    rule = getattr(ec2, f"authorize_security_group_{side}")(**rules)["SecurityGroupRules"][0]["SecurityGroupRuleId"]
    getattr(ec2, f"update_security_group_rule_descriptions_{side}")(**rules)
same = {"IpProtocol": "tcp", "FromPort": 1, "ToPort": 2, "ReferencedGroupId": g["GroupId"]}
ec2.modify_security_group_rules(**g, SecurityGroupRules=[{"SecurityGroupRuleId": rule, "SecurityGroupRule": same}])
first = ec2.describe_network_acls(Filters=[{"Name": "vpc-id", "Values": [vpc["VpcId"]]}])["NetworkAcls"][0]
acl = {"NetworkAclId": ec2.create_network_acl(**v)["NetworkAcl"]["NetworkAclId"]}
entry = {**acl, "RuleNumber": 1, "Egress": False}
ec2.create_network_acl_entry(
    **entry, Protocol="1", RuleAction="deny", CidrBlock="0.0.0.0/0", IcmpTypeCode={"Type": 8, "Code": 0}
)
ec2.replace_network_acl_entry(
    **entry, Protocol="6", RuleAction="allow", CidrBlock="0.0.0.0/0", PortRange={"From": 1, "To": 2}
)
ec2.replace_network_acl_association(
    AssociationId=first["Associations"][0]["NetworkAclAssociationId"], NetworkAclId=first["NetworkAclId"]
)
ec2.create_key_pair(KeyName="a")
ec2.import_key_pair(KeyName="b", PublicKeyMaterial=b"key")
image = ec2.describe_images(Owners=["amazon"])["Images"][0]["ImageId"]
host = ec2.run_instances(ImageId=image, MinCount=1, MaxCount=1, KeyName="a", **s)["Instances"][0]["InstanceId"]
eni = {"NetworkInterfaceId": ec2.create_network_interface(**s)["NetworkInterface"]["NetworkInterfaceId"]}
ec2.modify_network_interface_attribute(**eni, Groups=[g["GroupId"]])
attachment = ec2.attach_network_interface(**eni, InstanceId=host, DeviceIndex=1)["AttachmentId"]
binding = ec2.associate_address(**spare, **eni)["AssociationId"]
ec2.modify_instance_attribute(InstanceId=host, SourceDestCheck={"Value": False})
ec2.describe_instance_attribute(InstanceId=host, Attribute="disableApiTermination")
ec2.describe_instance_credit_specifications(InstanceIds=[host])
ec2.describe_instance_types(InstanceTypes=["t3.micro"])
ec2.get_instance_uefi_data(InstanceId=host)
endpoint = ec2.create_vpc_endpoint(**v, ServiceName="com.amazonaws.us-east-1.s3")["VpcEndpoint"]["VpcEndpointId"]
ec2.modify_vpc_endpoint(VpcEndpointId=endpoint, AddRouteTableIds=[t["RouteTableId"]])
ec2.create_vpc_endpoint(
    **v, ServiceName="com.amazonaws.us-east-1.ssm", VpcEndpointType="Interface", SubnetIds=[s["SubnetId"]]
)
options = ec2.create_dhcp_options(DhcpConfigurations=[{"Key": "domain-name", "Values": ["x"]}])["DhcpOptions"][
    "DhcpOptionsId"
]
ec2.associate_dhcp_options(**v, DhcpOptionsId="default")
ipam = {"IpamId": ec2.create_ipam(OperatingRegions=[{"RegionName": "us-east-1"}])["Ipam"]["IpamId"]}
ec2.modify_ipam(**ipam, Description="d")
scope, unused = ({"IpamScopeId": ec2.create_ipam_scope(**ipam)["IpamScope"]["IpamScopeId"]} for _ in range(2))
pool = {"IpamPoolId": ec2.create_ipam_pool(**scope, AddressFamily="ipv4", Locale="us-east-1")["IpamPool"]["IpamPoolId"]}
ec2.modify_ipam_pool(**pool, AllocationDefaultNetmaskLength=24)
ec2.provision_ipam_pool_cidr(**pool, Cidr="172.20.0.0/16")
wait_for(lambda: ec2.get_ipam_pool_cidrs(**pool)["IpamPoolCidrs"][0]["State"] == "provisioned")
allocation = ec2.allocate_ipam_pool_cidr(**pool)["IpamPoolAllocation"]
far = ec2.create_vpc(Ipv4IpamPoolId=pool["IpamPoolId"])["Vpc"]["VpcId"]
ec2.get_ipam_pool_allocations(**pool)
peering = ec2.create_vpc_peering_connection(**v, PeerVpcId=far)["VpcPeeringConnection"]["VpcPeeringConnectionId"]
ec2.accept_vpc_peering_connection(VpcPeeringConnectionId=peering)
ec2.modify_vpc_peering_connection_options(
    VpcPeeringConnectionId=peering, RequesterPeeringConnectionOptions={"AllowDnsResolutionFromRemoteVpc": True}
)
wait_for(
    lambda: ec2.describe_nat_gateways(NatGatewayIds=[nat["NatGatewayId"]])["NatGateways"][0]["State"] == "available"
)

# Launch templates, volumes and the rest of an instance's life.
h, hosts = {"InstanceId": host}, {"InstanceIds": [host]}
disk = {"DeviceName": "/dev/sdb", "Ebs": {"VolumeSize": 1, "DeleteOnTermination": True}}
data = {
    "ImageId": image,
    "BlockDeviceMappings": [disk],
    "NetworkInterfaces": [{"DeviceIndex": 0, **s, "Groups": [g["GroupId"]]}],
    "TagSpecifications": [{"ResourceType": "volume", "Tags": [{"Key": "a", "Value": "b"}]}],
}
template = {"LaunchTemplateName": "web"}
ec2.create_launch_template(**template, LaunchTemplateData=data)
ec2.create_launch_template_version(**template, SourceVersion="1", LaunchTemplateData={"InstanceType": "t3.micro"})
ec2.modify_launch_template(**template, DefaultVersion="2")
ec2.describe_launch_template_versions(**template)
ec2.create_placement_group(GroupName="near", Strategy="partition")
second = ec2.run_instances(LaunchTemplate=template, MinCount=1, MaxCount=1)["Instances"][0]["InstanceId"]
credits = [{"InstanceId": instance, "CpuCredits": "standard"} for instance in (host, second)]
ec2.modify_instance_credit_specification(InstanceCreditSpecifications=credits)
ec2.modify_instance_metadata_options(**h, HttpTokens="optional")
ec2.monitor_instances(**hosts)
ec2.unmonitor_instances(**hosts)
boto3.client("iam").create_instance_profile(InstanceProfileName="web")
profile = {"IamInstanceProfile": {"Name": "web"}}
held = ec2.associate_iam_instance_profile(**h, **profile)["IamInstanceProfileAssociation"]["AssociationId"]
ec2.replace_iam_instance_profile_association(AssociationId=held, **profile)
volume = {"VolumeId": ec2.create_volume(AvailabilityZone="us-east-1a", Size=1, Encrypted=True)["VolumeId"]}
wait_for(lambda: ec2.describe_volumes(VolumeIds=[volume["VolumeId"]])["Volumes"][0]["State"] == "available")
ec2.attach_volume(**volume, **h, Device="/dev/sdf")
ec2.modify_volume(**volume, Size=2)
ec2.start_instances(**hosts)
ec2.stop_instances(**hosts)

# Prefix lists, flow logs, public access and VPN gateways.
entries = {"MaxEntries": 1, "Entries": [{"Cidr": "10.0.0.0/8"}]}
listed = ec2.create_managed_prefix_list(PrefixListName="a", AddressFamily="IPv4", **entries)["PrefixList"]
prefixes = {"PrefixListId": listed["PrefixListId"]}
ec2.modify_managed_prefix_list(**prefixes, MaxEntries=2)
ec2.get_managed_prefix_list_entries(**prefixes)
to_bucket = {"LogDestinationType": "s3", "LogDestination": "arn:aws:s3:::logs"}
logs = ec2.create_flow_logs(ResourceIds=[v["VpcId"]], ResourceType="VPC", TrafficType="ALL", **to_bucket)["FlowLogIds"]
ec2.modify_vpc_block_public_access_options(InternetGatewayBlockMode="off")
mode = {"InternetGatewayExclusionMode": "allow-egress"}
excluded = ec2.create_vpc_block_public_access_exclusion(**v, **mode)["VpcBlockPublicAccessExclusion"]
exclusion = {"ExclusionId": excluded["ExclusionId"]}
customer = ec2.create_customer_gateway(Type="ipsec.1", IpAddress="192.0.2.1")["CustomerGateway"]["CustomerGatewayId"]
vgw = {"VpnGatewayId": ec2.create_vpn_gateway(Type="ipsec.1")["VpnGateway"]["VpnGatewayId"]}
ec2.attach_vpn_gateway(**vgw, **v)
ec2.enable_vgw_route_propagation(**t, GatewayId=vgw["VpnGatewayId"])

# Transit gateways.
tgw = {"TransitGatewayId": ec2.create_transit_gateway()["TransitGateway"]["TransitGatewayId"]}
wait_for(lambda: ec2.describe_transit_gateways()["TransitGateways"][0]["State"] == "available")
ec2.modify_transit_gateway(**tgw, Options={"DefaultRouteTableAssociation": "disable"})
ec2.modify_vpc_block_public_access_exclusion(**exclusion, **mode)
joined = ec2.create_transit_gateway_vpc_attachment(**tgw, **v, SubnetIds=[s["SubnetId"]])["TransitGatewayVpcAttachment"]
spoke = {"TransitGatewayAttachmentId": joined["TransitGatewayAttachmentId"]}
wait_for(lambda: ec2.describe_transit_gateway_attachments()["TransitGatewayAttachments"][0]["State"] == "available")
ec2.modify_transit_gateway_vpc_attachment(**spoke, Options={"DnsSupport": "disable"})
hub = ec2.create_transit_gateway_route_table(**tgw)["TransitGatewayRouteTable"]
hub = {"TransitGatewayRouteTableId": hub["TransitGatewayRouteTableId"]}
ec2.associate_transit_gateway_route_table(**hub, **spoke)
ec2.enable_transit_gateway_route_table_propagation(**hub, **spoke)
ec2.create_transit_gateway_route(**hub, **spoke, DestinationCidrBlock="0.0.0.0/0")
ec2.create_route(**t, **tgw, DestinationCidrBlock="192.168.0.0/16")
ec2.get_transit_gateway_route_table_associations(**hub)
ec2.get_transit_gateway_route_table_propagations(**hub)
ec2.search_transit_gateway_routes(**hub, Filters=[{"Name": "state", "Values": ["active"]}])

sources = "".join(path.read_text() for path in Path(__file__).parent.parent.glob("crates/aws-services/src/ec2/*.rs"))
modelled = set(re.findall(r'\("([A-Z]\w+)", (?!json!)[a-z|]', sources)) & set(ec2.meta.service_model.operation_names)
modelled -= {"DescribeVpcClassicLink", "DescribeVpcClassicLinkDnsSupport"}
methods = {action: method for method, action in ec2.meta.method_to_api_mapping.items()}
for action in modelled:
    if action.startswith("Describe") and not action.endswith(("VpcAttribute", "InstanceAttribute", "TemplateVersions")):
        getattr(ec2, methods[action])()

ec2.delete_transit_gateway_route(**hub, DestinationCidrBlock="0.0.0.0/0")
ec2.disable_transit_gateway_route_table_propagation(**hub, **spoke)
ec2.disassociate_transit_gateway_route_table(**hub, **spoke)
ec2.delete_transit_gateway_route_table(**hub)
ec2.disable_vgw_route_propagation(**t, GatewayId=vgw["VpnGatewayId"])
ec2.detach_vpn_gateway(**vgw, **v)
ec2.detach_volume(**volume)
ec2.delete_transit_gateway_vpc_attachment(**spoke)
wait_for(lambda: ec2.describe_transit_gateway_attachments()["TransitGatewayAttachments"][0]["State"] == "deleted")
ec2.delete_transit_gateway(**tgw)
ec2.delete_vpn_gateway(**vgw)
ec2.delete_customer_gateway(CustomerGatewayId=customer)
ec2.delete_vpc_block_public_access_exclusion(**exclusion)
ec2.delete_flow_logs(FlowLogIds=logs)
ec2.delete_managed_prefix_list(**prefixes)
ec2.delete_volume(**volume)
ec2.disassociate_iam_instance_profile(AssociationId=held)
ec2.terminate_instances(InstanceIds=[second])
wait_for(lambda: not ec2.describe_instances(InstanceIds=[second])["Reservations"][0]["Instances"][0]["SecurityGroups"])
ec2.delete_placement_group(GroupName="near")
ec2.delete_launch_template_versions(**template, Versions=["1", "2"])
ec2.delete_launch_template(**template)
ec2.delete_vpc_peering_connection(VpcPeeringConnectionId=peering)
ec2.delete_vpc(VpcId=far)
ec2.release_ipam_pool_allocation(
    **pool, Cidr=allocation["Cidr"], IpamPoolAllocationId=allocation["IpamPoolAllocationId"]
)
ec2.deprovision_ipam_pool_cidr(**pool, Cidr="172.20.0.0/16")
ec2.delete_ipam_pool(**pool, Cascade=True)
ec2.delete_ipam_scope(**unused)
wait_for(lambda: not ec2.describe_ipam_pools()["IpamPools"])
ec2.delete_ipam(**ipam, Cascade=True)
ec2.delete_dhcp_options(DhcpOptionsId=options)
ec2.delete_vpc_endpoints(VpcEndpointIds=[endpoint])
ec2.disassociate_address(AssociationId=binding)
ec2.release_address(**spare)
ec2.detach_network_interface(AttachmentId=attachment)
ec2.delete_network_interface(**eni)
ec2.terminate_instances(InstanceIds=[host])
ec2.delete_key_pair(KeyName="b")
ec2.delete_network_acl_entry(**entry)
ec2.delete_network_acl(**acl)
ec2.revoke_security_group_ingress(**rules)
ec2.revoke_security_group_egress(**rules)
ec2.delete_security_group(**g)
ec2.delete_route(**route)
ec2.disassociate_route_table(AssociationId=link)
ec2.delete_route_table(**t)
ec2.delete_nat_gateway(**nat)
ec2.delete_egress_only_internet_gateway(EgressOnlyInternetGatewayId=eigw)
wait_for(lambda: ec2.describe_nat_gateways(NatGatewayIds=[nat["NatGatewayId"]])["NatGateways"][0]["State"] == "deleted")
ec2.detach_internet_gateway(**igw, **v)
ec2.delete_internet_gateway(**igw)
ec2.disassociate_subnet_cidr_block(AssociationId=subnet_range)
ec2.delete_subnet(SubnetId=ec2.create_subnet(**v, CidrBlock="10.0.2.0/24")["Subnet"]["SubnetId"])
ec2.disassociate_vpc_cidr_block(AssociationId=extra)

assert len(modelled) > 100, "the list of actions was not found"
assert not modelled - called, f"never called: {sorted(modelled - called)}"
assert not problems, "\n".join(sorted(problems))
