"""The stand-in plugin's EC2 types. Its waits follow the real provider's."""

import functools
import time

import botocore.session
from botocore.config import Config
from botocore.exceptions import ClientError

region = None


def connect(configured):
    global region
    region = configured
    client("ec2")


@functools.cache
def client(service):
    retries = Config(retries={"mode": "standard", "max_attempts": 24})
    return botocore.session.Session().create_client(service, region, config=retries)


def poll(look, limit=1200):
    deadline, pause = time.monotonic() + limit, 0.1
    while not (done := look()):
        if time.monotonic() > deadline:
            raise TimeoutError("timeout while waiting for the cloud")
        time.sleep(pause)
        pause = min(pause * 2, 1)
    return done


def call(action, retry_on=(), **params):
    """None if the thing does not exist, when that is not among the codes to retry."""

    def attempt():
        try:
            return [
                getattr(client("ec2"), action)(**{key: value for key, value in params.items() if value is not None})
            ]
        except ClientError as error:
            code = error.response["Error"]["Code"]
            if code in retry_on:
                return None
            if action.startswith(("de", "dis", "release", "get")) and (
                code.endswith("NotFound") or code == "Gateway.NotAttached"
            ):
                return [None]
            raise

    return poll(attempt)[0]


class Kind:
    """`stem` names its calls and parameters the way that EC2 usually does."""

    stem = tag_type = ""
    arguments = outputs = ()
    in_place = ("tags",)

    def __init__(self):
        self.snake = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in self.stem)[1:]

    def params(self, values):
        whole = {key: int(value) if isinstance(value, float) else value for key, value in values.items()}
        tags = [{"Key": key, "Value": value} for key, value in values.get("tags", {}).items()]
        tagged = (
            {"TagSpecifications": [{"ResourceType": self.tag_type or self.snake.replace("_", "-"), "Tags": tags}]}
            if tags
            else {}
        )
        return {key[0].upper() + key[1:]: whole.get(key) for key in self.arguments} | tagged

    def create(self, values):
        return call(f"create_{self.snake}", **self.params(values))[self.stem][f"{self.stem}Id"]

    def describe(self, id, values):
        reply = call(f"describe_{self.snake}s", **{f"{self.stem}Ids": [id]})
        return next(iter(reply[f"{self.stem}s"]), None) if reply else None

    def read(self, id, values):
        item = self.describe(id, values)
        if item is None or item.get("State") in ("deleted", "deleting", "deprovisioned"):
            return None
        return {key: item[name] for key in self.outputs if (name := key[0].upper() + key[1:]) in item}

    def settle(self, id, values):
        item = poll(
            lambda: (
                (item := self.describe(id, values))
                and not any(word in item.get("State", "") for word in ("pending", "progress"))
                and item
            )
        )
        if "failed" in item.get("State", ""):
            raise RuntimeError(f"{id} failed: {item.get('FailureCode')}: {item.get('FailureMessage')}")
        values.update(self.read(id, values) or {})

    def update(self, id, old, new):
        if old and old.get("tags") != new.get("tags"):
            if dropped := [{"Key": key} for key in old.get("tags", {}) if key not in new.get("tags", {})]:
                call("delete_tags", Resources=[id], Tags=dropped)
            if new.get("tags"):
                call(
                    "create_tags",
                    Resources=[id],
                    Tags=[{"Key": key, "Value": value} for key, value in new["tags"].items()],
                )

    def delete(self, id, values):
        return call(f"delete_{self.snake}", ["DependencyViolation"], **{f"{self.stem}Id": id})


class Vpc(Kind):
    stem, arguments, outputs = "Vpc", ("cidrBlock", "ipv4IpamPoolId", "ipv4NetmaskLength"), ("cidrBlock",)

    def delete(self, id, values):
        if super().delete(id, values) and (pool := values.get("ipv4IpamPoolId")):
            poll(lambda: id not in str(call("get_ipam_pool_allocations", IpamPoolId=pool)), limit=35 * 60)


class Subnet(Kind):
    stem, arguments = "Subnet", ("vpcId", "cidrBlock", "availabilityZone")


class InternetGateway(Kind):
    stem, in_place = "InternetGateway", ("tags", "vpcId")

    def update(self, id, old, new):
        super().update(id, old, new)
        if old.get("vpcId") != new.get("vpcId"):
            self.detach(id, old)
            call(
                "attach_internet_gateway",
                ["InvalidInternetGatewayID.NotFound"],
                InternetGatewayId=id,
                VpcId=new["vpcId"],
            )

    def detach(self, id, values):
        for attachment in (self.describe(id, values) or {}).get("Attachments", []) if values else []:
            call("detach_internet_gateway", ["DependencyViolation"], InternetGatewayId=id, VpcId=attachment["VpcId"])

    def delete(self, id, values):
        self.detach(id, values)
        super().delete(id, values)


class RouteTable(Kind):
    stem, arguments = "RouteTable", ("vpcId",)


class Route(Kind):
    arguments, in_place = (
        ("routeTableId", "destinationCidrBlock", "gatewayId", "natGatewayId"),
        ("gatewayId", "natGatewayId"),
    )

    def create(self, values):
        call("create_route", **self.params(values))
        return f"r-{values['routeTableId']}-{values['destinationCidrBlock']}"

    def describe(self, id, values):
        routes = (RouteTable().describe(values["routeTableId"], {}) or {}).get("Routes", [])
        return next(
            (route for route in routes if route.get("DestinationCidrBlock") == values["destinationCidrBlock"]), None
        )

    def update(self, id, old, new):
        if old:
            call("replace_route", **self.params(new))

    def delete(self, id, values):
        call("delete_route", RouteTableId=values["routeTableId"], DestinationCidrBlock=values["destinationCidrBlock"])


class RouteTableAssociation(Kind):
    arguments = ("subnetId", "routeTableId")

    def create(self, values):
        return call("associate_route_table", **self.params(values))["AssociationId"]

    def describe(self, id, values):
        tables = call(
            "describe_route_tables", Filters=[{"Name": "association.route-table-association-id", "Values": [id]}]
        )
        return next(iter(tables["RouteTables"]), None)

    def delete(self, id, values):
        call("disassociate_route_table", AssociationId=id)


class Eip(Kind):
    tag_type, arguments, outputs = "elastic-ip", ("domain",), ("allocationId", "publicIp")

    def create(self, values):
        return call("allocate_address", **self.params(values))["AllocationId"]

    def describe(self, id, values):
        return (reply := call("describe_addresses", AllocationIds=[id])) and reply["Addresses"][0]

    def delete(self, id, values):
        call("release_address", AllocationId=id)


class NatGateway(Kind):
    stem, tag_type, arguments = "NatGateway", "natgateway", ("subnetId", "allocationId", "connectivityType")

    def delete(self, id, values):
        super().delete(id, values)
        poll(lambda: (self.describe(id, values) or {}).get("State") != "deleting")


class SecurityGroup(Kind):
    stem, arguments = "SecurityGroup", ("vpcId",)

    def create(self, values):
        name = values.get("name") or f"group-{time.monotonic_ns()}"
        return call(
            "create_security_group",
            GroupName=name,
            Description=values.get("description", "Managed by Pulumi"),
            **self.params(values),
        )["GroupId"]

    def describe(self, id, values):
        return (reply := call("describe_security_groups", GroupIds=[id])) and reply["SecurityGroups"][0]

    def update(self, id, old, new):
        super().update(id, old, new)
        if not old:
            call(
                "revoke_security_group_egress",
                GroupId=id,
                IpPermissions=[{"IpProtocol": "-1", "IpRanges": [{"CidrIp": "0.0.0.0/0"}]}],
            )
            for direction in ("ingress", "egress"):
                for rule in new.get(direction, []):
                    ranges = [{"CidrIp": block} for block in rule.get("cidrBlocks", [])]
                    permission = {
                        "IpProtocol": rule["protocol"],
                        "FromPort": int(rule["fromPort"]),
                        "ToPort": int(rule["toPort"]),
                        "IpRanges": ranges,
                    }
                    call(f"authorize_security_group_{direction}", GroupId=id, IpPermissions=[permission])

    def delete(self, id, values):
        call("delete_security_group", ["DependencyViolation"], GroupId=id)


class NetworkAcl(Kind):
    stem, arguments = "NetworkAcl", ("vpcId",)

    def move(self, subnets, acl, vpc):
        acls = call("describe_network_acls", Filters=[{"Name": "vpc-id", "Values": [vpc]}])["NetworkAcls"]
        for association in (
            association for own in acls for association in own["Associations"] if association["SubnetId"] in subnets
        ):
            target = acl or next(own["NetworkAclId"] for own in acls if own["IsDefault"])
            call(
                "replace_network_acl_association",
                AssociationId=association["NetworkAclAssociationId"],
                NetworkAclId=target,
            )

    def update(self, id, old, new):
        super().update(id, old, new)
        if not old:
            for direction in ("ingress", "egress"):
                for rule in new.get(direction, []):
                    ports = {"From": int(rule["fromPort"]), "To": int(rule["toPort"])}
                    entry = {
                        "RuleNumber": int(rule["ruleNo"]),
                        "Protocol": rule["protocol"],
                        "RuleAction": rule["action"],
                        "CidrBlock": rule["cidrBlock"],
                    }
                    call(
                        "create_network_acl_entry",
                        NetworkAclId=id,
                        Egress=direction == "egress",
                        PortRange=ports,
                        **entry,
                    )
            self.move(new.get("subnetIds", []), id, new["vpcId"])

    def delete(self, id, values):
        self.move(values.get("subnetIds", []), None, values["vpcId"])
        super().delete(id, values)


KINDS = {kind.__name__: kind() for kind in Kind.__subclasses__()}
