"""The Pulumi program that chaos runs for a suite's `resources`.

The resources stand in resources.json, in dependency order, so that no text from a suite is ever code.
"""

import json
from pathlib import Path
from typing import Any

import pulumi
import pulumi_aws as aws

made: dict[str, pulumi.CustomResource] = {}


def evaluate(expression: dict[str, Any]) -> Any:
    ((form, content),) = expression.items()
    if form == "list":
        return [evaluate(item) for item in content]
    if form == "map":
        return {key: evaluate(item) for key, item in content.items()}
    if form == "reference":
        return getattr(made[content[0]], content[1])
    if form == "join":
        parts = pulumi.Output.all(*map(evaluate, content))
        return parts.apply(lambda values: "".join(map(str, values)))
    return content


for resource in json.loads(Path(__file__).with_name("resources.json").read_text(encoding="utf-8")):
    options = pulumi.ResourceOptions(
        depends_on=[made[name] for name in resource["depends_on"]],
        delete_before_replace=not resource["create_before_destroy"],
        custom_timeouts=pulumi.CustomTimeouts(**resource["timeouts"]) if resource["timeouts"] else None,
        version=resource["provider"],
    )
    constructor = getattr(aws.ec2, resource["class"])
    made[resource["name"]] = constructor(resource["name"], opts=options, **evaluate(resource["arguments"]))
