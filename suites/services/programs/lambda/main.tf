variable "revision" {
  type    = number
  default = 1
}

locals {
  first = var.revision == 1
  code  = "${path.module}/code-${var.revision}.zip"
  tags  = { team = "orders", revision = var.revision }
}

data "aws_caller_identity" "current" {}

resource "aws_iam_role" "orders" {
  name = "orders-function"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
}

# It may not make log groups, so a late write cannot bring the group back.
resource "aws_iam_role_policy" "orders" {
  role = aws_iam_role.orders.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = ["logs:CreateLogStream", "logs:PutLogEvents"], Resource = "${aws_cloudwatch_log_group.orders.arn}:*" },
      { Effect = "Allow", Action = "sqs:*", Resource = [aws_sqs_queue.orders.arn, aws_sqs_queue.failed.arn] },
    ]
  })
}

resource "aws_cloudwatch_log_group" "orders" {
  name = "/aws/lambda/orders"
}

resource "aws_sqs_queue" "orders" {
  name                       = "orders"
  visibility_timeout_seconds = 180
}

resource "aws_sqs_queue" "failed" {
  name = "orders-failed"
}

resource "aws_lambda_layer_version" "shared" {
  layer_name               = "shared"
  description              = "Shared libraries"
  filename                 = local.code
  source_code_hash         = filebase64sha256(local.code)
  compatible_runtimes      = ["python3.12"]
  compatible_architectures = ["arm64"]
  license_info             = "MIT"
}

resource "aws_lambda_layer_version_permission" "shared" {
  layer_name     = aws_lambda_layer_version.shared.layer_name
  version_number = aws_lambda_layer_version.shared.version
  statement_id   = "own-account"
  action         = "lambda:GetLayerVersion"
  principal      = data.aws_caller_identity.current.account_id
}

resource "aws_lambda_code_signing_config" "orders" {
  description = "Revision ${var.revision}"

  allowed_publishers {
    signing_profile_version_arns = ["arn:aws:signer:us-east-1:${data.aws_caller_identity.current.account_id}:/signing-profiles/orders/AbCdEf1234"]
  }

  policies {
    untrusted_artifact_on_deployment = "Warn"
  }
}

resource "aws_lambda_function" "orders" {
  function_name                  = "orders"
  description                    = "Takes orders"
  role                           = aws_iam_role.orders.arn
  runtime                        = "python3.12"
  handler                        = "index.handler"
  architectures                  = ["arm64"]
  filename                       = local.code
  source_code_hash               = filebase64sha256(local.code)
  layers                         = [aws_lambda_layer_version.shared.arn]
  code_signing_config_arn        = aws_lambda_code_signing_config.orders.arn
  memory_size                    = 256 * var.revision
  timeout                        = 30
  reserved_concurrent_executions = 10 * var.revision
  publish                        = true
  tags                           = local.tags

  environment {
    variables = { STAGE = local.first ? "blue" : "green" }
  }

  dead_letter_config {
    target_arn = aws_sqs_queue.failed.arn
  }

  tracing_config {
    mode = local.first ? "PassThrough" : "Active"
  }

  ephemeral_storage {
    size = 1024
  }

  depends_on = [aws_iam_role_policy.orders]
}

resource "aws_lambda_alias" "live" {
  name             = "live"
  description      = "What callers get"
  function_name    = aws_lambda_function.orders.function_name
  function_version = aws_lambda_function.orders.version
}

resource "aws_lambda_permission" "events" {
  statement_id   = "events"
  function_name  = aws_lambda_function.orders.function_name
  action         = "lambda:InvokeFunction"
  principal      = "events.amazonaws.com"
  source_account = data.aws_caller_identity.current.account_id
  source_arn     = "arn:aws:events:us-east-1:${data.aws_caller_identity.current.account_id}:rule/nightly-${var.revision}"
}

resource "aws_lambda_permission" "account" {
  statement_id_prefix = "account-"
  function_name       = aws_lambda_function.orders.arn
  qualifier           = aws_lambda_alias.live.name
  action              = "lambda:InvokeFunction"
  principal           = "arn:aws:iam::${data.aws_caller_identity.current.account_id}:root"
}

resource "aws_lambda_event_source_mapping" "orders" {
  event_source_arn                   = aws_sqs_queue.orders.arn
  function_name                      = aws_lambda_function.orders.arn
  batch_size                         = 10 * var.revision
  maximum_batching_window_in_seconds = 5
  function_response_types            = ["ReportBatchItemFailures"]
  enabled                            = local.first

  scaling_config {
    maximum_concurrency = 5
  }

  dynamic "filter_criteria" {
    for_each = local.first ? [1] : []

    content {
      filter {
        pattern = jsonencode({ body = { kind = ["order"] } })
      }
    }
  }
}

resource "aws_lambda_function_event_invoke_config" "orders" {
  function_name                = aws_lambda_function.orders.function_name
  maximum_event_age_in_seconds = 60 * var.revision
  maximum_retry_attempts       = 0

  destination_config {
    on_failure {
      destination = aws_sqs_queue.failed.arn
    }
  }
}

resource "aws_lambda_provisioned_concurrency_config" "live" {
  function_name                     = aws_lambda_function.orders.function_name
  qualifier                         = aws_lambda_alias.live.name
  provisioned_concurrent_executions = var.revision
}

resource "aws_lambda_function_url" "live" {
  function_name      = aws_lambda_function.orders.function_name
  qualifier          = aws_lambda_alias.live.name
  authorization_type = "AWS_IAM"

  cors {
    allow_origins = ["https://example.com"]
    allow_methods = ["GET", "POST"]
    max_age       = 300 * var.revision
  }
}

resource "aws_lambda_function_recursion_config" "orders" {
  function_name  = aws_lambda_function.orders.function_name
  recursive_loop = local.first ? "Allow" : "Terminate"
}

resource "aws_lambda_runtime_management_config" "orders" {
  function_name     = aws_lambda_function.orders.function_name
  update_runtime_on = local.first ? "FunctionUpdate" : "Auto"
}

resource "aws_lambda_invocation" "seed" {
  function_name = aws_lambda_function.orders.function_name
  input         = jsonencode({ revision = var.revision })
}

data "aws_lambda_function" "orders" {
  function_name = aws_lambda_function.orders.function_name
  depends_on    = [aws_lambda_function.orders]
}

data "aws_lambda_alias" "live" {
  function_name = aws_lambda_function.orders.function_name
  name          = aws_lambda_alias.live.name
  depends_on    = [aws_lambda_alias.live]
}

data "aws_lambda_layer_version" "shared" {
  layer_name = aws_lambda_layer_version.shared.layer_name
  depends_on = [aws_lambda_layer_version.shared]
}

data "aws_lambda_function_url" "live" {
  function_name = aws_lambda_function_url.live.function_name
  qualifier     = aws_lambda_function_url.live.qualifier
}

data "aws_lambda_code_signing_config" "orders" {
  arn = aws_lambda_code_signing_config.orders.arn
}

data "aws_lambda_functions" "all" {
  depends_on = [aws_lambda_function.orders, aws_lambda_function.private]
}

resource "aws_vpc" "private" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "private" {
  vpc_id     = aws_vpc.private.id
  cidr_block = "10.0.1.0/24"
}

resource "aws_security_group" "private" {
  name   = "private-function"
  vpc_id = aws_vpc.private.id
}

resource "aws_iam_role" "private" {
  name               = "private-function"
  assume_role_policy = aws_iam_role.orders.assume_role_policy
}

resource "aws_iam_role_policy_attachment" "private" {
  role       = aws_iam_role.private.name
  policy_arn = "arn:aws:iam::aws:policy/service-role/AWSLambdaVPCAccessExecutionRole"
}

resource "aws_s3_bucket" "code" {
  bucket = "orders-code-${data.aws_caller_identity.current.account_id}"
}

resource "aws_s3_object" "code" {
  bucket = aws_s3_bucket.code.id
  key    = "code-${var.revision}.zip"
  source = local.code
}

resource "aws_lambda_function" "private" {
  function_name = "private"
  role          = aws_iam_role.private.arn
  runtime       = "python3.12"
  handler       = "index.handler"
  s3_bucket     = aws_s3_object.code.bucket
  s3_key        = aws_s3_object.code.key

  logging_config {
    log_format       = "JSON"
    system_log_level = local.first ? "INFO" : "WARN"
  }

  vpc_config {
    subnet_ids         = [aws_subnet.private.id]
    security_group_ids = [aws_security_group.private.id]
  }

  depends_on = [aws_iam_role_policy_attachment.private]
}
