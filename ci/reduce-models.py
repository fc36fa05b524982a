#!/usr/bin/env python3
"""Reduces botocore's API models to the facts that crates/aws-wire needs, with no documentation text.

ci/reduce-models.py           write crates/aws-wire/models
ci/reduce-models.py --check   fail if what is there differs from what would be written
"""

import argparse
import json
import sys
import zlib
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import botocore
from botocore.endpoint_provider import EndpointProvider
from botocore.exceptions import EndpointResolutionError
from botocore.loaders import Loader

Json = dict[str, Any]

BOTOCORE = "1.45.8"
MODELS = Path(__file__).resolve().parent.parent / "crates/aws-wire/models"

WITH_SHAPES = [
    "acm", "apigateway", "apigatewayv2", "application-autoscaling", "autoscaling", "backup", "cloudfront",
    "cloudwatch", "codebuild", "cognito-identity", "cognito-idp", "dynamodb", "ec2", "ecr", "ecs", "efs", "eks",
    "elasticache", "elbv2", "events", "firehose", "iam", "kms", "lambda", "logs", "rds", "route53", "s3", "s3control",
    "scheduler", "secretsmanager", "ses", "sesv2", "sns", "sqs", "ssm", "stepfunctions", "sts", "wafv2",
]  # fmt: skip

# How the names of a partition's regions start. The empty one is the commercial partition.
PARTITIONS = ["", "cn-", "us-gov-", "eusc-de-"]

# Secrets that the models do not mark.
SECRET_MEMBERS = {"authorizationToken", "SessionToken", "UserData", "MasterUserPassword", "TdeCredentialPassword"}

# botocore ignores the root element of a reply, so its S3 model does not name them.
S3_ROOTS = {
    "CompleteMultipartUpload": "CompleteMultipartUploadResult",
    "CreateMultipartUpload": "InitiateMultipartUploadResult",
    "CreateSession": "CreateSessionResult",
    "DeleteObjects": "DeleteResult",
    "GetBucketAccelerateConfiguration": "AccelerateConfiguration",
    "GetBucketAcl": "AccessControlPolicy",
    "GetBucketCors": "CORSConfiguration",
    "GetBucketLifecycle": "LifecycleConfiguration",
    "GetBucketLifecycleConfiguration": "LifecycleConfiguration",
    "GetBucketLocation": "LocationConstraint",
    "GetBucketLogging": "BucketLoggingStatus",
    "GetBucketNotification": "NotificationConfiguration",
    "GetBucketRequestPayment": "RequestPaymentConfiguration",
    "GetBucketTagging": "Tagging",
    "GetBucketVersioning": "VersioningConfiguration",
    "GetBucketWebsite": "WebsiteConfiguration",
    "GetObjectAcl": "AccessControlPolicy",
    "GetObjectAttributes": "GetObjectAttributesResponse",
    "GetObjectTagging": "Tagging",
    "ListBucketAnalyticsConfigurations": "ListBucketAnalyticsConfigurationResult",
    "ListBucketInventoryConfigurations": "ListInventoryConfigurationsResult",
    "ListBucketMetricsConfigurations": "ListMetricsConfigurationsResult",
    "ListBuckets": "ListAllMyBucketsResult",
    "ListDirectoryBuckets": "ListAllMyDirectoryBucketsResult",
    "ListMultipartUploads": "ListMultipartUploadsResult",
    "ListObjectVersions": "ListVersionsResult",
    "ListObjects": "ListBucketResult",
    "ListObjectsV2": "ListBucketResult",
    "ListParts": "ListPartsResult",
}

# SQS still answers old clients in the query protocol, whose names and codes its model has dropped.
SQS_MAPS = {
    "MessageBodyAttributeMap": ("MessageAttribute", "Name"),
    "MessageBodySystemAttributeMap": ("MessageSystemAttribute", "Name"),
    "MessageSystemAttributeMap": ("Attribute", "Name"),
    "QueueAttributeMap": ("Attribute", "Name"),
    "TagMap": ("Tag", "Key"),
}
SQS_LISTS = {
    "BinaryList": "BinaryListValue",
    "MessageSystemAttributeList": "MessageSystemAttributeName",
    "StringList": "StringListValue",
}
SQS_PREFIXED_CODES = [
    "BatchEntryIdsNotDistinct", "BatchRequestTooLong", "EmptyBatchRequest", "InvalidBatchEntryId",
    "MessageNotInflight", "PurgeQueueInProgress", "QueueDeletedRecently", "TooManyEntriesInBatchRequest",
    "UnsupportedOperation",
]  # fmt: skip
SQS_CODES = {
    **{name: f"AWS.SimpleQueueService.{name}" for name in SQS_PREFIXED_CODES},
    "QueueDoesNotExist": "AWS.SimpleQueueService.NonExistentQueue",
    "QueueNameExists": "QueueAlreadyExists",
}
SQS_STATUSES = {"OverLimit": 403, "PurgeQueueInProgress": 403, "RequestThrottled": 403}


def restore_sqs_query(model: Json) -> None:
    model["metadata"]["protocols"] = ["json", "query"]
    model["metadata"]["xmlNamespace"] = "http://queue.amazonaws.com/doc/2012-11-05/"
    for name, shape in model["shapes"].items():
        if shape["type"] == "list":
            shape["flattened"] = True
            shape["member"]["locationName"] = SQS_LISTS.get(name, name.removesuffix("List"))
        elif shape["type"] == "map":
            shape["flattened"] = True
            shape["locationName"], shape["key"]["locationName"] = SQS_MAPS[name]
            shape["value"]["locationName"] = "Value"
        elif shape.get("exception"):
            shape["error"] = {"code": SQS_CODES.get(name, name), "httpStatusCode": SQS_STATUSES.get(name, 400)}


def present(**facts: Any) -> Json:
    """The facts that say something. Zero does: it is an index or a bound."""
    return {key: fact for key, fact in facts.items() if fact is not False and fact not in (None, "", [], {})}


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def listed(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []


def is_api_gateway_secret(name: str, holder: Json) -> bool:
    """A certificate's key, or an API key's value."""
    return name == "certificatePrivateKey" or (name == "value" and "stageKeys" in holder.get("members", {}))


def namespace(traits: Json) -> str | None:
    """The attribute that declares an element's XML namespace."""
    declared = traits.get("xmlNamespace")
    if not isinstance(declared, dict):
        return f'xmlns="{declared}"' if declared else None
    prefix = f":{declared['prefix']}" if "prefix" in declared else ""
    return f'xmlns{prefix}="{declared["uri"]}"'


class Reducer:
    """One service's model."""

    def __init__(self, loader: Loader, name: str) -> None:
        self.loader = loader
        self.name = name
        self.model: Json = loader.load_service_model(name, "service-2")
        if name == "sqs":
            restore_sqs_query(self.model)
        self.metadata: Json = self.model["metadata"]
        self.protocols: list[str] = self.metadata.get("protocols", [self.metadata["protocol"]])
        self.shapes: Json = self.model["shapes"]
        self.has_shapes = name in WITH_SHAPES
        self.error_names = sorted(name for name, shape in self.shapes.items() if shape.get("exception"))
        rules = loader.load_service_model(name, "endpoint-rule-set-1")
        self.provider = EndpointProvider(rules, loader.load_data("partitions"))
        # Shapes are numbered as they are reached from the operations.
        self.numbers: dict[str, int] = {}
        self.lines: list[str] = []

    def traits(self, reference: Json) -> Json:
        return {**self.shapes[reference["shape"]], **reference}

    def members(self, reference: Json | None) -> Json:
        members = self.shapes[reference["shape"]]["members"] if reference else {}
        return {name: self.traits(member) for name, member in members.items()}

    def number(self, reference: Json | None) -> int | None:
        if not reference:
            return None
        name = reference["shape"]
        if name not in self.numbers:
            self.numbers[name] = len(self.lines)
            self.lines.append("")
            self.lines[self.numbers[name]] = compact(self.shape(self.shapes[name]))
        return self.numbers[name]

    def shape(self, shape: Json) -> Json:
        kind = "document" if shape.get("document") else "blob" if shape.get("eventstream") else shape["type"]
        parts = {part: shape[part] for part in ("member", "key", "value") if part in shape}
        members = shape["members"] if kind == "structure" else parts
        if self.name == "s3" and "Events" in members:
            # A deprecated member that has the same element as the list which replaced it.
            members = {name: member for name, member in members.items() if name != "Event"}
        events = next((name for name, member in members.items() if self.traits(member).get("eventstream")), None)
        return present(
            type=kind,
            members=[self.member(name, member, shape) for name, member in members.items()],
            payload=shape.get("payload", events),
            union=shape.get("union"),
            sensitive=shape.get("sensitive"),
            time_format=shape.get("timestampFormat"),
            values=shape.get("enum"),
            min=shape.get("min"),
            max=shape.get("max"),
            pattern=shape.get("pattern"),
        )

    def member(self, name: str, reference: Json, holder: Json) -> Json:
        traits = self.traits(reference)
        wire = traits.get("locationName", name)
        if traits.get("flattened") and traits["type"] == "list":
            wire = traits["member"].get("locationName", wire)
        form = traits.get("queryName", wire[0].upper() + wire[1:] if "locationName" in traits else name)
        return present(
            n=name,
            s=self.number(reference),
            w=wire if wire != name else None,
            f=form if self.name == "ec2" and form != name and holder["type"] == "structure" else None,
            location=traits.get("location"),
            flattened=traits.get("flattened"),
            attribute=traits.get("xmlAttribute"),
            namespace=namespace(traits),
            required=name in holder.get("required", []),
            token=traits.get("idempotencyToken"),
            secret=name in SECRET_MEMBERS or is_api_gateway_secret(name, holder),
        )

    def streams(self, reference: Json | None) -> bool:
        return any(member.get("streaming") or member.get("eventstream") for member in self.members(reference).values())

    def route(self, operation: Json) -> Json:
        members = self.members(operation.get("input"))
        required = self.traits(operation["input"]).get("required", []) if members else []

        def required_in(location: str) -> list[str]:
            named = [(name, members[name]) for name in required if members[name]["type"] != "map"]
            return [member.get("locationName", name) for name, member in named if member.get("location") == location]

        return present(
            method=operation["http"]["method"],
            uri=operation["http"]["requestUri"],
            query=required_in("querystring"),
            headers=[header.lower() for header in required_in("header")],
            deprecated=operation.get("deprecated"),
        )

    def reply_roots(self, operation: Json) -> list[str]:
        """The names that the root of a REST XML reply may have. The first is the one to write."""
        if "output" not in operation:
            return []
        name, output = operation["name"], self.traits(operation["output"])
        roots = [S3_ROOTS.get(name) if self.name == "s3" else None]
        if "payload" in output:
            payload = self.members(operation["output"])[output["payload"]]
            roots += [payload.get("locationName"), output["payload"], payload["shape"]]
        roots += [output.get("locationName"), output["shape"], f"{name}Result", f"{name}Response"]
        return list(dict.fromkeys(root for root in roots if root))

    def own_endpoints(self, operation: Json) -> Json:
        """Where an operation goes, if not to its service's hosts. For one on a bucket, that depends on the bucket."""
        settings = {name: fixed["value"] for name, fixed in operation.get("staticContextParams", {}).items()}
        by_account = settings.pop("RequiresAccountId", False)
        prefix = operation.get("endpoint", {}).get("hostPrefix")
        if (
            not settings
            or "Bucket" in self.members(operation.get("input"))
            or self.endpoints(**settings) == self.endpoints()
        ):
            return {"host_prefix": "{AccountId}." if by_account else prefix}
        scheme = self.provider.resolve_endpoint(Region="eu-probe-1", **settings).properties.get("authSchemes", [{}])[0]
        return {
            "host_prefix": prefix,
            "endpoints": self.endpoints(**settings),
            "signing_name": scheme.get("signingName"),
        }

    def details(self, operation: Json, paginator: Json) -> Json:
        checksum = operation.get("httpChecksum", {})
        request = self.traits(operation["input"]) if "input" in operation else {}
        is_xml = self.protocols == ["rest-xml"]
        pages = present(
            input_tokens=listed(paginator.get("input_token")),
            output_tokens=listed(paginator.get("output_token")),
            results=listed(paginator.get("result_key")),
            limit=paginator.get("limit_key"),
            more=paginator.get("more_results"),
        )
        return present(
            input=self.number(operation.get("input")),
            output=self.number(operation.get("output")),
            errors=sorted({self.error_names.index(error["shape"]) for error in operation.get("errors", [])}),
            status=operation["http"].get("responseCode"),
            **self.own_endpoints(operation),
            request_root=request.get("locationName") if is_xml else None,
            reply_roots=self.reply_roots(operation) if is_xml else None,
            needs_checksum=operation.get("httpChecksumRequired") or checksum.get("requestChecksumRequired"),
            takes_checksum="requestAlgorithmMember" in checksum,
            paginator=pages,
        )

    def error(self, name: str) -> Json:
        shape = self.shapes[name]
        error = shape.get("error", {})
        message = next((member for member in shape["members"] if member.lower() == "message"), None)
        return present(
            name=name,
            code=error.get("code") if error.get("code") != name else None,
            status=error.get("httpStatusCode", 500 if shape.get("fault") else None),
            capital_message=message and shape["members"][message].get("locationName", message) == "Message",
        )

    def api(self) -> Json:
        paginators = self.loader.load_service_model(self.name, "paginators-1")["pagination"] if self.has_shapes else {}
        operations = [
            present(
                name=name,
                route=self.route(operation) if self.protocols[0].startswith("rest") else None,
                streams_request=self.streams(operation.get("input")),
                streams_reply=self.streams(operation.get("output")),
                **(self.details(operation, paginators.get(name, {})) if self.has_shapes else {}),
            )
            for name, operation in sorted(self.model["operations"].items())
        ]
        return {"operations": operations, "errors": [self.error(name) for name in self.error_names]}

    def endpoints(self, **settings: Any) -> list[Json]:
        """The partitions in which the host is not PREFIX.REGION.SUFFIX, found by resolving a made-up region."""
        unusual = []
        for partition in PARTITIONS:
            region = f"{partition or 'eu-'}probe-1"
            try:
                endpoint = self.provider.resolve_endpoint(Region=region, **settings)
            except EndpointResolutionError:
                continue  # It needs more than a region, such as a resource's ARN.
            host = urlsplit(endpoint.url).netloc.replace(region, "{region}")
            signs_for = endpoint.properties.get("authSchemes", [{}])[0].get("signingRegion", region)
            if not host.startswith(self.metadata["endpointPrefix"] + ".{region}.amazonaws.") or signs_for != region:
                fixed = signs_for if signs_for != region else None
                unusual.append(present(partition=partition, host=host, signing_region=fixed))
        return unusual

    def summary(self) -> Json:
        inputs = [operation.get("input", {}) for operation in self.model["operations"].values()]
        declared = [self.metadata, *inputs, *(member for each in inputs for member in self.members(each).values())]
        return present(
            id=self.name,
            signing_name=self.metadata.get("signingName", self.metadata["endpointPrefix"]),
            endpoint_prefix=self.metadata["endpointPrefix"],
            version=self.metadata["apiVersion"],
            protocols=[f"json{self.metadata['jsonVersion']}" if each == "json" else each for each in self.protocols],
            target_prefix=self.metadata.get("targetPrefix"),
            namespace=next(filter(None, map(namespace, declared)), None),
            query_compatible="awsQueryCompatible" in self.metadata,
            endpoints=self.endpoints(),
        )


def reduce_all() -> list[tuple[Json, dict[str, bytes]]]:
    """Each service's summary, and the sections that are compressed one by one."""
    loader = Loader(extra_search_paths=[Loader.BUILTIN_DATA_PATH], include_default_search_paths=False)
    services = []
    for name in loader.list_available_services("service-2"):
        reducer = Reducer(loader, name)
        sections = present(api=compact(reducer.api()), shapes="\n".join(reducer.lines))
        services.append((reducer.summary(), {key: text.encode() for key, text in sections.items()}))
    return services


def write(services: list[tuple[Json, dict[str, bytes]]]) -> None:
    packed = bytearray()
    lines = []
    for summary, sections in services:
        places = {}
        for key, section in sections.items():
            start = len(packed)
            packed += zlib.compress(section, 9)
            places[key] = [start, len(packed)]
        lines.append(compact(summary | places))
    (MODELS / "services.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")
    (MODELS / "sections.bin").write_bytes(packed)


def read() -> list[tuple[Json, dict[str, bytes]]]:
    """What `write` was given. Builds of zlib compress differently, so a check compares this."""
    packed = (MODELS / "sections.bin").read_bytes()
    services = []
    for summary in json.loads((MODELS / "services.json").read_text()):
        places = {key: summary.pop(key) for key in ("api", "shapes") if key in summary}
        services.append((summary, {key: zlib.decompress(packed[start:end]) for key, (start, end) in places.items()}))
    return services


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    if botocore.__version__ != BOTOCORE:
        sys.exit(f"this needs botocore {BOTOCORE}, not {botocore.__version__}: run ci/install")
    if not check:
        write(reduce_all())
    elif read() != reduce_all():
        sys.exit("the reduced models are out of date: run ci/reduce-models.py")


if __name__ == "__main__":
    main()
