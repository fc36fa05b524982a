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
first = ec2.describe_network_acls()["NetworkAcls"][0]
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

sources = "".join(path.read_text() for path in Path(__file__).parent.parent.glob("src/sim/aws/*.rs"))
modelled = set(re.findall(r'\("([A-Z]\w+)", [a-z|]', sources)) & set(ec2.meta.service_model.operation_names)
modelled -= {"DescribeVpcClassicLink", "DescribeVpcClassicLinkDnsSupport"}
methods = {action: method for method, action in ec2.meta.method_to_api_mapping.items()}
for action in modelled:
    if action.startswith("Describe") and not action.endswith(("VpcAttribute", "InstanceAttribute")):
        getattr(ec2, methods[action])()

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
