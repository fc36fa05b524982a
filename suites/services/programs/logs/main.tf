variable "revision" {
  type    = number
  default = 1
}

locals {
  first       = var.revision == 1
  tags        = { team = "orders", revision = var.revision }
  account     = data.aws_caller_identity.current.account_id
  identifiers = ["arn:aws:dataprotection::aws:data-identifier/${local.first ? "EmailAddress" : "Address"}"]
  masking = jsonencode({
    Name    = "masking"
    Version = "2021-06-01"
    Statement = [
      { Sid = "audit", DataIdentifier = local.identifiers, Operation = { Audit = { FindingsDestination = {} } } },
      { Sid = "mask", DataIdentifier = local.identifiers, Operation = { Deidentify = { MaskConfig = {} } } },
    ]
  })
}

data "aws_caller_identity" "current" {}

resource "aws_cloudwatch_log_group" "app" {
  name              = "/app/orders"
  retention_in_days = local.first ? 7 : 30
  tags              = local.tags
}

resource "aws_cloudwatch_log_stream" "web" {
  name           = "web/1"
  log_group_name = aws_cloudwatch_log_group.app.name
}

resource "aws_cloudwatch_log_metric_filter" "errors" {
  name           = "errors"
  log_group_name = aws_cloudwatch_log_group.app.name
  pattern        = local.first ? "ERROR" : "{ $.level = \"error\" }"

  metric_transformation {
    name          = "Errors"
    namespace     = "Orders"
    value         = "1"
    default_value = "0"
  }
}

resource "aws_iam_role" "shipper" {
  name = "log-shipper"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = ["lambda.amazonaws.com", "logs.amazonaws.com"] }
    }]
  })
}

resource "aws_lambda_function" "shipper" {
  function_name = "log-shipper"
  role          = aws_iam_role.shipper.arn
  runtime       = "python3.12"
  handler       = "index.handler"
  filename      = "${path.module}/code.zip"
}

resource "aws_lambda_permission" "logs" {
  function_name = aws_lambda_function.shipper.function_name
  action        = "lambda:InvokeFunction"
  principal     = "logs.amazonaws.com"
  source_arn    = "${aws_cloudwatch_log_group.app.arn}:*"
}

resource "aws_cloudwatch_log_subscription_filter" "shipper" {
  name            = "shipper"
  log_group_name  = aws_cloudwatch_log_group.app.name
  filter_pattern  = local.first ? "" : "WARN"
  destination_arn = aws_lambda_function.shipper.arn
  depends_on      = [aws_lambda_permission.logs]
}

resource "aws_cloudwatch_log_resource_policy" "events" {
  policy_name = "events"
  policy_document = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = local.first ? "events.amazonaws.com" : "delivery.logs.amazonaws.com" }
      Action    = ["logs:CreateLogStream", "logs:PutLogEvents"]
      Resource  = "${aws_cloudwatch_log_group.app.arn}:*"
    }]
  })
}

resource "aws_cloudwatch_query_definition" "recent" {
  name            = "orders/recent"
  log_group_names = [aws_cloudwatch_log_group.app.name]
  query_string    = "fields @timestamp, @message | sort @timestamp desc | limit ${25 * var.revision}"
}

resource "aws_cloudwatch_log_destination" "central" {
  name       = "central"
  role_arn   = aws_iam_role.shipper.arn
  target_arn = "arn:aws:kinesis:us-east-1:${local.account}:stream/central-${var.revision}"
  tags       = local.tags
}

resource "aws_cloudwatch_log_destination_policy" "central" {
  destination_name = aws_cloudwatch_log_destination.central.name
  access_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid       = "Revision${var.revision}"
      Effect    = "Allow"
      Principal = { AWS = local.account }
      Action    = "logs:PutSubscriptionFilter"
      Resource  = aws_cloudwatch_log_destination.central.arn
    }]
  })
}

resource "aws_cloudwatch_log_delivery_source" "site" {
  name         = "site"
  log_type     = "ACCESS_LOGS"
  resource_arn = "arn:aws:cloudfront::${local.account}:distribution/E2EXAMPLE00001"
  tags         = local.tags
}

resource "aws_cloudwatch_log_delivery_destination" "app" {
  name          = "app"
  output_format = "json"
  tags          = local.tags

  delivery_destination_configuration {
    destination_resource_arn = aws_cloudwatch_log_group.app.arn
  }
}

resource "aws_cloudwatch_log_delivery_destination_policy" "app" {
  delivery_destination_name = aws_cloudwatch_log_delivery_destination.app.name
  delivery_destination_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid       = "Revision${var.revision}"
      Effect    = "Allow"
      Principal = { AWS = "arn:aws:iam::${local.account}:root" }
      Action    = "logs:CreateDelivery"
      Resource  = aws_cloudwatch_log_delivery_destination.app.arn
    }]
  })
}

resource "aws_cloudwatch_log_delivery" "site" {
  delivery_source_name     = aws_cloudwatch_log_delivery_source.site.name
  delivery_destination_arn = aws_cloudwatch_log_delivery_destination.app.arn
  record_fields            = local.first ? ["date", "time"] : ["date", "time", "sc-status"]
  tags                     = local.tags
}

resource "aws_cloudwatch_log_data_protection_policy" "app" {
  log_group_name  = aws_cloudwatch_log_group.app.name
  policy_document = local.masking
}

resource "aws_cloudwatch_log_account_policy" "masking" {
  policy_name     = "masking"
  policy_type     = "DATA_PROTECTION_POLICY"
  policy_document = local.masking
}

resource "aws_cloudwatch_log_index_policy" "app" {
  log_group_name  = aws_cloudwatch_log_group.app.name
  policy_document = jsonencode({ Fields = ["orderId"] })
}

resource "aws_cloudwatch_log_anomaly_detector" "app" {
  detector_name           = "orders"
  log_group_arn_list      = [aws_cloudwatch_log_group.app.arn]
  anomaly_visibility_time = 7
  evaluation_frequency    = local.first ? "TEN_MIN" : "ONE_HOUR"
  enabled                 = true
  tags                    = local.tags
}

data "aws_cloudwatch_log_group" "app" {
  name       = aws_cloudwatch_log_group.app.name
  depends_on = [aws_cloudwatch_log_group.app]
}

data "aws_cloudwatch_log_groups" "app" {
  log_group_name_prefix = "/app/"
  depends_on            = [aws_cloudwatch_log_group.app]
}
