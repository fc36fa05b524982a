variable "revision" {
  type    = number
  default = 1
}

data "aws_caller_identity" "current" {}

resource "aws_sqs_queue" "orders" {
  name                       = "orders"
  delay_seconds              = 5
  max_message_size           = 4096
  receive_wait_time_seconds  = 10
  visibility_timeout_seconds = 60 * var.revision
  sqs_managed_sse_enabled    = var.revision == 1
  tags                       = { Team = "shop", Revision = var.revision }
}

resource "aws_sqs_queue" "failed_orders" {
  name_prefix               = "failed-orders-"
  message_retention_seconds = 1209600
}

resource "aws_sqs_queue" "payments" {
  name                              = "payments.fifo"
  fifo_queue                        = true
  content_based_deduplication       = var.revision == 1
  deduplication_scope               = "messageGroup"
  fifo_throughput_limit             = "perMessageGroupId"
  kms_master_key_id                 = "alias/aws/sqs"
  kms_data_key_reuse_period_seconds = 600 * var.revision
}

resource "aws_sqs_queue_policy" "orders" {
  queue_url = aws_sqs_queue.orders.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid       = "OwnAccount"
      Effect    = "Allow"
      Principal = { AWS = data.aws_caller_identity.current.account_id }
      Action    = slice(["sqs:SendMessage", "sqs:GetQueueUrl"], 0, var.revision)
      Resource  = aws_sqs_queue.orders.arn
    }]
  })
}

resource "aws_sqs_queue_redrive_policy" "orders" {
  queue_url      = aws_sqs_queue.orders.id
  redrive_policy = jsonencode({ deadLetterTargetArn = aws_sqs_queue.failed_orders.arn, maxReceiveCount = 3 + var.revision })
}

resource "aws_sqs_queue_redrive_allow_policy" "failed_orders" {
  queue_url = aws_sqs_queue.failed_orders.id
  redrive_allow_policy = (var.revision == 1
    ? jsonencode({ redrivePermission = "byQueue", sourceQueueArns = [aws_sqs_queue.orders.arn] })
  : jsonencode({ redrivePermission = "allowAll" }))
}

data "aws_sqs_queue" "payments" {
  name = aws_sqs_queue.payments.name
}

data "aws_sqs_queues" "payments" {
  queue_name_prefix = aws_sqs_queue.payments.name

  lifecycle {
    postcondition {
      condition     = self.queue_urls == toset([data.aws_sqs_queue.payments.url])
      error_message = "The listing and the lookup disagree."
    }
  }
}
