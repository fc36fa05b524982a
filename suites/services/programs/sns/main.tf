variable "revision" {
  type    = number
  default = 1
}

data "aws_caller_identity" "current" {}

resource "aws_iam_role" "feedback" {
  name = "delivery-feedback"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "sns.amazonaws.com" } }]
  })
}

resource "aws_sns_topic" "alerts" {
  name                             = "alerts"
  display_name                     = "Alerts ${var.revision}"
  kms_master_key_id                = var.revision == 1 ? "alias/aws/sns" : null
  signature_version                = 2
  tracing_config                   = "PassThrough"
  sqs_success_feedback_role_arn    = aws_iam_role.feedback.arn
  sqs_success_feedback_sample_rate = 10 * var.revision
  delivery_policy = jsonencode({
    http = {
      defaultHealthyRetryPolicy    = { minDelayTarget = 5, maxDelayTarget = 30, numRetries = var.revision }
      disableSubscriptionOverrides = false
    }
  })
  tags = { Team = "operations", Revision = var.revision }
}

resource "aws_sns_topic" "ledger" {
  name_prefix                 = "ledger-"
  fifo_topic                  = true
  content_based_deduplication = var.revision == 1
}

resource "aws_sns_topic_policy" "alerts" {
  arn = aws_sns_topic.alerts.arn
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid       = "Publishers"
      Effect    = "Allow"
      Principal = { Service = slice(["cloudwatch.amazonaws.com", "events.amazonaws.com"], 0, var.revision) }
      Action    = "sns:Publish"
      Resource  = aws_sns_topic.alerts.arn
      Condition = { StringEquals = { "aws:SourceAccount" = data.aws_caller_identity.current.account_id } }
    }]
  })
}

resource "aws_sns_topic_data_protection_policy" "alerts" {
  arn = aws_sns_topic.alerts.arn
  policy = jsonencode({
    Name        = "no-addresses"
    Description = "Revision ${var.revision}"
    Version     = "2021-06-01"
    Statement = [{
      Sid            = "Inbound"
      DataDirection  = "Inbound"
      Principal      = ["*"]
      DataIdentifier = ["arn:aws:dataprotection::aws:data-identifier/EmailAddress"]
      Operation      = { Deny = {} }
    }]
  })
}

resource "aws_sqs_queue" "pager" {
  name = "pager"
}

resource "aws_sns_topic_subscription" "pager" {
  topic_arn            = aws_sns_topic.alerts.arn
  protocol             = "sqs"
  endpoint             = aws_sqs_queue.pager.arn
  raw_message_delivery = var.revision == 1
  filter_policy_scope  = var.revision == 1 ? "MessageAttributes" : "MessageBody"
  filter_policy = (var.revision == 1
    ? jsonencode({ severity = [{ numeric = [">=", 3, "<", 9] }] })
  : jsonencode({ alarm = { name = [{ prefix = "shop-" }] } }))
}

# Nobody confirms it, so it cannot be unsubscribed and goes with its topic.
resource "aws_sns_topic_subscription" "mail" {
  topic_arn = aws_sns_topic.alerts.arn
  protocol  = "email"
  endpoint  = "operations@example.com"
}

data "aws_sns_topic" "alerts" {
  name = aws_sns_topic.alerts.name
}
