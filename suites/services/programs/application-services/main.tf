variable "revision" {
  type = number
}

locals {
  first = var.revision == 1
  tags  = { Revision = var.revision }
}

data "aws_caller_identity" "current" {}

data "aws_availability_zones" "all" {}

resource "aws_vpc" "main" {
  cidr_block = "10.30.0.0/16"
}

resource "aws_subnet" "private" {
  count             = 2
  vpc_id            = aws_vpc.main.id
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 8, count.index)
  availability_zone = data.aws_availability_zones.all.names[count.index]
}

resource "aws_security_group" "main" {
  vpc_id = aws_vpc.main.id
}

resource "aws_iam_role" "services" {
  name_prefix = "chaos-services-"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = [for name in ["backup", "codebuild", "cognito-idp", "firehose", "ses"] : "${name}.amazonaws.com"] }
    }]
  })
}

resource "aws_s3_bucket" "data" {
  bucket_prefix = "chaos-services-"
  force_destroy = true
}

resource "aws_kms_key" "data" {
  deletion_window_in_days = 7
}

resource "aws_sns_topic" "events" {
  name_prefix = "chaos-services-"
}

resource "aws_route53_zone" "main" {
  name = "chaos-services.test"
}
