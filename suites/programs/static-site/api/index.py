"""The guest book's API: lists its entries, and adds one."""

import json
import os

import boto3

TABLE = boto3.resource("dynamodb").Table(os.environ["TABLE"])


def handler(event, context):
    if event["routeKey"] == "POST /entries":
        TABLE.put_item(Item={"id": context.aws_request_id, "text": json.loads(event["body"])["text"]})
        return {"statusCode": 201}
    return {"statusCode": 200, "body": json.dumps(TABLE.scan()["Items"])}
