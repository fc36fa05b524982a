variable "versioned" {
  type    = bool
  default = false
}

resource "aws_sqs_queue" "uploads" {
  name_prefix = "uploads-"
}

resource "aws_sqs_queue_policy" "uploads" {
  queue_url = aws_sqs_queue.uploads.id
  policy = jsonencode(merge(var.versioned ? { Version = "2012-10-17" } : {}, {
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = "s3.amazonaws.com" }
      Action    = "sqs:SendMessage"
      Resource  = aws_sqs_queue.uploads.arn
    }]
  }))
}
