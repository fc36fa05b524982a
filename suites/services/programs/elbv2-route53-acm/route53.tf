locals {
  domain = "chaos.example.org"
}

resource "aws_route53_delegation_set" "main" {
  reference_name = "chaos"
}

resource "aws_route53_zone" "public" {
  name              = local.domain
  comment           = "revision ${var.revision}"
  delegation_set_id = aws_route53_delegation_set.main.id
  tags              = local.first ? { Draft = "yes" } : local.tags
}

resource "aws_route53_zone" "private" {
  name          = "chaos.internal"
  force_destroy = true

  vpc {
    vpc_id = aws_vpc.main.id
  }

  lifecycle {
    ignore_changes = [vpc]
  }
}

resource "aws_route53_vpc_association_authorization" "peer" {
  zone_id = aws_route53_zone.private.zone_id
  vpc_id  = aws_vpc.peer.id
}

resource "aws_route53_zone_association" "peer" {
  zone_id = aws_route53_vpc_association_authorization.peer.zone_id
  vpc_id  = aws_vpc.peer.id
}

resource "aws_route53_record" "wildcard" {
  zone_id = aws_route53_zone.public.zone_id
  name    = "*.www"
  type    = "A"

  alias {
    name                   = aws_lb.web.dns_name
    zone_id                = aws_lb.web.zone_id
    evaluate_target_health = local.first
  }
}

resource "aws_route53_record" "text" {
  zone_id = aws_route53_zone.public.zone_id
  name    = ""
  type    = "TXT"
  ttl     = 300 * var.revision
  records = ["v=spf1 -all", "revision=${var.revision}"]
}

resource "aws_route53_record" "weighted" {
  count           = 2
  zone_id         = aws_route53_zone.public.zone_id
  name            = "origin"
  type            = "A"
  ttl             = 60
  records         = ["192.0.2.${count.index + 1}"]
  set_identifier  = "site-${count.index}-${var.revision}"
  health_check_id = aws_route53_health_check.web.id

  weighted_routing_policy {
    weight = count.index * var.revision
  }
}

resource "aws_route53_record" "database" {
  zone_id = aws_route53_zone.private.zone_id
  name    = "db.chaos.internal"
  type    = local.first ? "CNAME" : "A"
  ttl     = 60
  records = [local.first ? aws_lb.tcp.dns_name : "10.20.0.9"]
}

resource "aws_route53_health_check" "web" {
  type              = "HTTPS"
  fqdn              = "www.${local.domain}"
  port              = 443
  resource_path     = "/health/${var.revision}"
  failure_threshold = 2 + var.revision
  request_interval  = 30
  tags              = local.tags
}

resource "aws_route53_health_check" "all" {
  type                   = "CALCULATED"
  child_healthchecks     = [aws_route53_health_check.web.id]
  child_health_threshold = 1
  invert_healthcheck     = !local.first
}

# Route 53 takes a key only from us-east-1.
resource "aws_kms_key" "signing" {
  customer_master_key_spec = "ECC_NIST_P256"
  key_usage                = "SIGN_VERIFY"
  deletion_window_in_days  = 7
}

resource "aws_route53_key_signing_key" "public" {
  hosted_zone_id             = aws_route53_zone.public.zone_id
  key_management_service_arn = aws_kms_key.signing.arn
  name                       = "first"
}

resource "aws_route53_hosted_zone_dnssec" "public" {
  hosted_zone_id = aws_route53_key_signing_key.public.hosted_zone_id
  signing_status = local.first ? "SIGNING" : "NOT_SIGNING"
}

data "aws_route53_delegation_set" "main" {
  id = aws_route53_delegation_set.main.id
}

data "aws_route53_zone" "public" {
  name = aws_route53_zone.public.name
}

data "aws_route53_zone" "private" {
  name         = aws_route53_zone.private.name
  private_zone = true
  vpc_id       = aws_vpc.main.id
}

data "aws_route53_zones" "all" {}

data "aws_route53_records" "text" {
  zone_id = aws_route53_record.text.zone_id
}
