"""The stand-in plugin's types outside EC2, whose names are their ids, and its lookups."""

import io
import json
import secrets
import zipfile

import resources
from botocore.exceptions import ClientError

MISSING = ("404", "NoSuchEntity", "ResourceNotFoundException", "AWS.SimpleQueueService.NonExistentQueue")


class Named:
    """Like the real plugin, it makes up a name where the program gives none."""

    service = ""
    name_key = "name"
    outputs = ("arn",)
    in_place = ()

    @property
    def client(self):
        return resources.client(self.service)

    def name(self, values):
        return values.get(self.name_key) or f"{type(self).__name__.lower()}-{secrets.token_hex(4)}"

    def read(self, id, values):
        try:
            return self.describe(id)
        except ClientError as error:
            if error.response["Error"]["Code"] in MISSING:
                return None
            raise

    def settle(self, id, values):
        values.update(resources.poll(lambda: self.read(id, values)))

    def update(self, id, old, new):
        pass

    def delete(self, id, values):
        if self.read(id, values):
            self.remove(id)


class Bucket(Named):
    service, name_key, outputs = "s3", "bucket", ("arn", "bucket")

    def create(self, values):
        name, region = self.name(values), self.client.meta.region_name
        place = {} if region == "us-east-1" else {"CreateBucketConfiguration": {"LocationConstraint": region}}
        self.client.create_bucket(Bucket=name, **place)
        return name

    def describe(self, id):
        self.client.head_bucket(Bucket=id)
        return {"arn": f"arn:aws:s3:::{id}", "bucket": id}

    def remove(self, id):
        self.client.delete_bucket(Bucket=id)


class Role(Named):
    service, outputs = "iam", ("arn", "name")

    def create(self, values):
        trust = values["assumeRolePolicy"]
        document = trust if isinstance(trust, str) else json.dumps(trust)
        return self.client.create_role(RoleName=self.name(values), AssumeRolePolicyDocument=document)["Role"][
            "RoleName"
        ]

    def describe(self, id):
        return {"arn": self.client.get_role(RoleName=id)["Role"]["Arn"], "name": id}

    def remove(self, id):
        self.client.delete_role(RoleName=id)


class Queue(Named):
    service, outputs = "sqs", ("arn", "name", "url")

    def create(self, values):
        return self.client.create_queue(QueueName=self.name(values))["QueueUrl"]

    def describe(self, id):
        arn = self.client.get_queue_attributes(QueueUrl=id, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]
        return {"arn": arn, "name": arn.split(":")[-1], "url": id}

    def remove(self, id):
        self.client.delete_queue(QueueUrl=id)


class Function(Named):
    service, outputs = "lambda", ("arn", "name")

    def create(self, values):
        # The embedded cloud runs no code, so the program's archive is not read.
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as files:
            files.writestr("index", "")
        arguments = {key.title(): values[key] for key in ("role", "runtime", "handler")}
        made = self.client.create_function(
            FunctionName=self.name(values), Code={"ZipFile": archive.getvalue()}, **arguments
        )
        return made["FunctionName"]

    def describe(self, id):
        return {"arn": self.client.get_function(FunctionName=id)["Configuration"]["FunctionArn"], "name": id}

    def remove(self, id):
        self.client.delete_function(FunctionName=id)


KINDS = {kind.__name__: kind() for kind in Named.__subclasses__()}


def matching(plural, arguments):
    filters = [{"Name": own["name"], "Values": own["values"]} for own in arguments.get("filters", [])]
    filters += [{"Name": f"tag:{key}", "Values": [value]} for key, value in arguments.get("tags", {}).items()]
    return resources.call(f"describe_{plural.lower()}", Filters=filters)[plural]


def look_up(function, arguments):
    if function == "getVpc":
        found = matching("Vpcs", arguments)
        if len(found) != 1:
            raise RuntimeError(f"{len(found)} VPCs match")
        return {"id": found[0]["VpcId"], "cidrBlock": found[0]["CidrBlock"]}
    if function == "getSubnets":
        return {"ids": [subnet["SubnetId"] for subnet in matching("Subnets", arguments)]}
    if function == "getRole":
        return KINDS["Role"].describe(arguments["name"])
    if function == "getParameter":
        return {"value": resources.client("ssm").get_parameter(Name=arguments["name"])["Parameter"]["Value"]}
    raise RuntimeError(f"the stand-in plugin lacks {function}")
