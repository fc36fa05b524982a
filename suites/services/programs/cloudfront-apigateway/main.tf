variable "revision" {
  type = number
}

locals {
  first = var.revision == 1
  tags  = { Revision = var.revision }

  certificate = aws_acm_certificate_validation.all.certificate_arn
  log_format  = jsonencode({ id = "$context.requestId", status = "$context.status", revision = var.revision })
}

resource "aws_route53_zone" "main" {
  name = "example.org"
}

resource "aws_acm_certificate" "all" {
  domain_name       = "*.example.org"
  validation_method = "DNS"
}

resource "aws_route53_record" "proof" {
  zone_id = aws_route53_zone.main.zone_id
  name    = one(aws_acm_certificate.all.domain_validation_options).resource_record_name
  type    = "CNAME"
  ttl     = 60
  records = [one(aws_acm_certificate.all.domain_validation_options).resource_record_value]
}

resource "aws_acm_certificate_validation" "all" {
  certificate_arn         = aws_acm_certificate.all.arn
  validation_record_fqdns = [aws_route53_record.proof.fqdn]
}

resource "aws_vpc" "main" {
  cidr_block = "10.30.0.0/16"
}

resource "aws_subnet" "private" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.30.0.0/24"
}

resource "aws_security_group" "link" {
  name   = "link"
  vpc_id = aws_vpc.main.id
}

resource "aws_lb" "private" {
  name               = "private"
  internal           = true
  load_balancer_type = "network"
  subnets            = [aws_subnet.private.id]
}

resource "aws_iam_role" "services" {
  name = "services"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = ["apigateway.amazonaws.com", "lambda.amazonaws.com"] }
    }]
  })
}

resource "aws_lambda_function" "handler" {
  function_name = "handler"
  role          = aws_iam_role.services.arn
  runtime       = "python3.12"
  handler       = "index.handler"
  filename      = "${path.module}/code.zip"
}

resource "aws_cloudwatch_log_group" "access" {
  name = "access"
}
