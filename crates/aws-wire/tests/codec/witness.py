"""botocore and moto as outside witnesses of the codec. It reads and writes lines of JSON, and opens no socket.

witness.py calls    for each operation with shapes: an input, botocore's request for it, and an output
witness.py routes   for each operation without shapes: botocore's least request
witness.py parse    what botocore makes of each reply on stdin
witness.py moto     moto's reply to each request on stdin
"""

import base64
import copy
import datetime
import functools
import io
import json
import random
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import botocore.session
from botocore import awsrequest, handlers, parsers, retryhandler, serialize, translate
from botocore.config import Config
from botocore.eventstream import EventStream
from botocore.retries import standard

REDUCER = runpy.run_path(str(Path(__file__).resolve().parents[4] / "ci/reduce-models.py"))
SESSION = botocore.session.get_session()
LOADER = SESSION.get_component("data_loader")

# S3's deprecated `Event` has the same element as `Events`, and botocore garbles a reply with both in its model.
for s3_shape in LOADER.load_service_model("s3", "service-2", api_version=None)["shapes"].values():
    if "Events" in s3_shape.get("members", {}):
        s3_shape["members"].pop("Event", None)


@functools.cache
def old_sqs_session():
    """SQS in the query protocol, which botocore no longer speaks by itself."""
    session = botocore.session.get_session()
    model = session.get_component("data_loader").load_service_model("sqs", "service-2", api_version=None)
    REDUCER["restore_sqs_query"](model)
    model["metadata"]["protocols"] = ["query"]
    for name, operation in model["operations"].items():
        operation.get("output", {})["resultWrapper"] = f"{name}Result"
    return session


def session_for(service, protocol):
    return old_sqs_session() if (service, protocol) == ("sqs", "query") else SESSION


# botocore or AWS reads meaning into these.
FIXED = {
    "AccountId": "123456789012",
    "Bucket": "some-bucket",
    "ChecksumAlgorithm": "SHA256",
    "CopySource": "other-bucket/key",
    "RequestRoute": "route",
}
# botocore computes these, or rewrites them after it has serialised the request.
DERIVED = ("Checksum", "ContentMD5", "ContentLength", "PresignedUrl", "PreSignedUrl", "DestinationRegion")
# These send the request to an endpoint whose signature needs a library that botocore lacks.
ELSEWHERE = ("EndpointId", "OutpostId")


class Generator:
    """A value that sets every member, as far as the protocol can say it."""

    def __init__(self, seed, protocol, is_input):
        self.random = random.Random(seed)
        self.is_input = is_input
        self.is_form = is_input and protocol in ("ec2", "query")
        self.is_xml = protocol in ("ec2", "query", "rest-xml")
        self.protocol = protocol

    def value(self, shape, path=()):
        if path.count(shape.name) > 1 or len(path) > 14 or shape.serialization.get("eventstream"):
            return None
        make = getattr(self, shape.type_name, None)
        return make(shape, (*path, shape.name)) if make else self.scalar(shape, path)

    def structure(self, shape, path):
        if shape.is_document_type:
            return {"any": [1, "two", {"three": None}]}
        members = list(shape.members.items())
        if shape.is_tagged_union:
            members = [self.random.choice(members)]
        value = {}
        for name, member in members:
            if len(path) == 1 and self.is_input and name in FIXED and member.type_name == "string":
                value[name] = FIXED[name]
            elif len(path) == 1 and self.is_input and name.startswith(DERIVED + ELSEWHERE):
                continue
            elif (field := self.value(member, path)) is not None:
                value[name] = field
        return value if value or len(path) == 1 or not (self.is_form or shape.is_tagged_union) else None

    def list(self, shape, path):
        is_implicit = shape.serialization.keys() & {"flattened", "location"} or (
            self.is_input and self.protocol == "ec2"
        )
        if not is_implicit and self.random.random() < 0.1:
            return []
        items = [self.value(shape.member, path) for _ in range(2 if len(path) < 4 else 1)]
        if shape.serialization.get("location") == "header":
            items = ["one", "two"]
        return [item for item in items if item is not None] or None

    def map(self, shape, path):
        entries = {key: self.value(shape.value, path) for key in ("key.1", "other")}
        if shape.serialization.get("location") == "headers":
            entries = dict.fromkeys(entries, "some text")
        return {key: entry for key, entry in entries.items() if entry is not None} or None

    def scalar(self, shape, path):
        number = self.random.randrange(1000)
        location = shape.serialization.get("location")
        if shape.type_name == "timestamp":
            is_whole = location or shape.serialization.get("timestampFormat") or (self.is_input and not self.is_xml)
            moment = datetime.datetime(2026, 1, 2, 3, 4, number % 60, tzinfo=datetime.UTC)
            return moment if is_whole else moment.replace(microsecond=250000)
        text = f"text {number}" if location == "header" else f"a <b>&\"'+/../%41=é☃ {number}"
        return {
            "string": text,
            "blob": bytes([0, 255, number % 256]),
            "boolean": number % 2 == 0,
            "integer": 202 if location == "statusCode" else number - 10,
            "long": number * 2**33,
            "float": number + 0.5,
            "double": number / 8,
        }[shape.type_name]


def plain(value):
    """What JSON lacks, as the codec shows it."""
    if isinstance(value, datetime.datetime):
        text = value.astimezone(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%S.%f")
        return text.rstrip("0").rstrip(".") + "Z"
    return base64.b64encode(value.getvalue() if hasattr(value, "getvalue") else value).decode()


def say(**line):
    print(json.dumps(line, default=plain))


def on_the_wire(request):
    body = request.body.read() if hasattr(request.body, "read") else request.body or b""
    headers = [(name, text if isinstance(text, str) else text.decode()) for name, text in request.headers.items()]
    body = body.encode() if isinstance(body, str) else body
    return {"method": request.method, "uri": request.url, "headers": headers, "body": body}


class Caught(Exception):
    """Stops a request before it is sent."""


def catch(request, **_):
    raise Caught(on_the_wire(request))


def calls_of(service, protocol, **settings):
    config = Config(parameter_validation=False, retries={"total_max_attempts": 1}, **settings)
    client = session_for(service, protocol).create_client(
        service, "eu-west-1", aws_access_key_id="AKID", aws_secret_access_key="x", config=config
    )
    assert client.meta.service_model.resolved_protocol == protocol
    client.meta.events.register("before-send", catch)
    for name in client.meta.service_model.operation_names:
        operation = client.meta.service_model.operation_model(name)
        given, output = (
            Generator(name, protocol, is_input).value(shape) if shape else {}
            for shape, is_input in ((operation.input_shape, True), (operation.output_shape, False))
        )
        # botocore's own handlers edit the input, so it is taken as the serialiser gets it.
        serialised = {}

        def spy(params, model, serialised=serialised):
            serialised.update(json.loads(json.dumps(params, default=plain)))
            return type(client._serializer).serialize_to_request(client._serializer, params, model)

        client._serializer.serialize_to_request = spy
        try:
            client._make_api_call(name, given)
        except Caught as caught:
            say(
                service=service,
                operation=name,
                protocol=protocol,
                input=serialised,
                request=caught.args[0],
                output=output,
            )


def calls():
    for handler in (handlers.inject_presigned_url_ec2, handlers.inject_presigned_url_rds):
        for event, registered, *_ in handlers.BUILTIN_HANDLERS:
            if registered is handler:
                SESSION.unregister(event, handler)
    for service in REDUCER["WITH_SHAPES"]:
        metadata = LOADER.load_service_model(service, "service-2", api_version=None)["metadata"]
        for protocol in metadata.get("protocols", [metadata["protocol"]]):
            metadata["protocols"] = [protocol]
            calls_of(service, protocol, request_min_compression_size_bytes=1)
    calls_of("sqs", "query")
    calls_of("s3", "rest-xml", s3={"addressing_style": "path"})


def least(shape):
    by_type = {"list": lambda: [least(shape.member)], "map": lambda: {"key": least(shape.value)}}
    return by_type.get(shape.type_name, lambda: "x1" if shape.type_name == "string" else 1)()


def routes():
    for service in sorted(set(SESSION.get_available_services()) - set(REDUCER["WITH_SHAPES"])):
        model = SESSION.get_service_model(service)
        for protocol in model.metadata.get("protocols", [model.protocol]):
            serialiser = serialize.create_serializer(protocol, include_validation=False)
            for name in model.operation_names:
                operation = model.operation_model(name)
                shape = operation.input_shape
                required = {member: shape.members[member] for member in shape.required_members} if shape else {}
                located = {
                    member: least(shape)
                    for member, shape in required.items()
                    if shape.serialization.keys() & {"location", "hostLabel"}
                }
                request = serialiser.serialize_to_request(located, operation)
                awsrequest.prepare_request_dict(request, "https://host")
                request = on_the_wire(awsrequest.create_request_object(request).prepare())
                say(service=service, operation=name, signing_name=model.signing_name, request=request)


@functools.cache
def model_of(service, protocol):
    return session_for(service, protocol).get_service_model(service)


@functools.cache
def legacy_checker(endpoint_prefix):
    rules = copy.deepcopy(LOADER.load_data("_retry"))
    config = translate.build_retry_config(endpoint_prefix, rules["retry"], rules["definitions"])
    return retryhandler.create_checker_from_retry_config(config)


def is_retried(endpoint_prefix, status, parsed):
    """Whether both of botocore's retry modes take a reply for throttling."""
    response = SimpleNamespace(status_code=status, headers={})
    checker = legacy_checker(endpoint_prefix)
    legacy = checker(attempt_number=1, response=(response, parsed), caught_exception=None, retries_context={})
    context = standard.RetryContext(1, parsed_response=parsed)
    return legacy and standard.ThrottledRetryableChecker().is_retryable(context)


def parse():
    for line in map(json.loads, sys.stdin):
        reply = {**line["reply"], "body": base64.b64decode(line["reply"]["body"]), "context": {"operation_name": ""}}
        reply["headers"] = awsrequest.HeadersDict(reply["headers"])
        is_error = reply["status_code"] >= 300
        operation = None if is_error else model_of(line["service"], line["protocol"]).operation_model(line["operation"])
        if operation and operation.has_streaming_output:
            reply["body"] = io.BytesIO(reply["body"])
        parsed = parsers.create_parser(line["protocol"]).parse(reply, operation and operation.output_shape)
        if is_error:
            retried = is_retried(line["endpoint_prefix"], reply["status_code"], parsed)
            say(code=parsed["Error"]["Code"], message=parsed["Error"]["Message"], retried=bool(retried))
            continue
        if line["operation"] == "GetBucketLocation":
            handlers.parse_get_bucket_location(parsed, SimpleNamespace(raw=True, content=reply["body"]))
        # botocore's CBOR parser leaves the id among the headers.
        metadata = parsed.pop("ResponseMetadata")
        is_cbor = line["protocol"] == "smithy-rpc-v2-cbor"
        request_id = metadata["HTTPHeaders"]["x-amzn-requestid"] if is_cbor else metadata.get("RequestId")
        say(
            request_id=request_id,
            output={key: field for key, field in parsed.items() if type(field) is not EventStream},
        )


def moto():
    from moto.server import DomainDispatcherApplication, create_backend_app
    from werkzeug.test import Client

    def backend(service):
        app = create_backend_app(service)
        app.config["PROPAGATE_EXCEPTIONS"] = False
        return app

    client = Client(DomainDispatcherApplication(backend))
    for line in map(json.loads, sys.stdin):
        body = base64.b64decode(line["body"])
        reply = client.open(line["uri"], method=line["method"], headers=list(map(tuple, line["headers"])), data=body)
        say(status_code=reply.status_code, headers=list(reply.headers), body=reply.data)


{"calls": calls, "routes": routes, "parse": parse, "moto": moto}[sys.argv[1]]()
