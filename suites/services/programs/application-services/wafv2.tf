resource "aws_wafv2_ip_set" "blocked" {
  name               = "chaos-blocked"
  description        = "Ranges that are never let in"
  scope              = "REGIONAL"
  ip_address_version = "IPV4"
  addresses          = local.first ? ["192.0.2.0/24"] : ["192.0.2.0/24", "198.51.100.7/32"]
  tags               = local.tags
}

resource "aws_wafv2_regex_pattern_set" "paths" {
  name  = "chaos-paths"
  scope = "REGIONAL"
  tags  = local.tags

  regular_expression {
    regex_string = "^/v${var.revision}/admin"
  }
}

resource "aws_wafv2_rule_group" "custom" {
  name     = "chaos-custom"
  scope    = "REGIONAL"
  capacity = 100
  tags     = local.tags

  custom_response_body {
    key          = "denied"
    content      = "Denied"
    content_type = "TEXT_PLAIN"
  }

  rule {
    name     = "admin"
    priority = var.revision

    action {
      block {
        custom_response {
          response_code            = 403
          custom_response_body_key = "denied"
        }
      }
    }

    statement {
      and_statement {
        statement {
          regex_pattern_set_reference_statement {
            arn = aws_wafv2_regex_pattern_set.paths.arn
            field_to_match {
              uri_path {}
            }
            text_transformation {
              priority = 0
              type     = "LOWERCASE"
            }
          }
        }
        statement {
          byte_match_statement {
            search_string         = "curl"
            positional_constraint = "CONTAINS"
            field_to_match {
              single_header {
                name = "user-agent"
              }
            }
            text_transformation {
              priority = 0
              type     = "NONE"
            }
          }
        }
      }
    }

    visibility_config {
      cloudwatch_metrics_enabled = true
      metric_name                = "admin"
      sampled_requests_enabled   = true
    }
  }

  visibility_config {
    cloudwatch_metrics_enabled = true
    metric_name                = "custom"
    sampled_requests_enabled   = false
  }
}

resource "aws_wafv2_web_acl" "regional" {
  name  = "chaos-regional"
  scope = "REGIONAL"
  tags  = local.tags

  default_action {
    allow {}
  }

  rule {
    name     = "common"
    priority = 1

    override_action {
      none {}
    }

    statement {
      managed_rule_group_statement {
        vendor_name = "AWS"
        name        = "AWSManagedRulesCommonRuleSet"
        rule_action_override {
          name = "SizeRestrictions_BODY"
          action_to_use {
            count {}
          }
        }
      }
    }

    visibility_config {
      cloudwatch_metrics_enabled = true
      metric_name                = "common"
      sampled_requests_enabled   = true
    }
  }

  rule {
    name     = "rate"
    priority = 2

    action {
      block {}
    }

    statement {
      rate_based_statement {
        limit = 1000 * var.revision
        scope_down_statement {
          ip_set_reference_statement {
            arn = aws_wafv2_ip_set.blocked.arn
          }
        }
      }
    }

    visibility_config {
      cloudwatch_metrics_enabled = true
      metric_name                = "rate"
      sampled_requests_enabled   = true
    }
  }

  rule {
    name     = "custom"
    priority = 3

    override_action {
      count {}
    }

    statement {
      rule_group_reference_statement {
        arn = aws_wafv2_rule_group.custom.arn
      }
    }

    visibility_config {
      cloudwatch_metrics_enabled = true
      metric_name                = "custom"
      sampled_requests_enabled   = true
    }
  }

  visibility_config {
    cloudwatch_metrics_enabled = true
    metric_name                = "regional"
    sampled_requests_enabled   = true
  }
}

resource "aws_wafv2_web_acl" "edge" {
  region      = "us-east-1"
  name        = "chaos-edge"
  description = "Revision ${var.revision}"
  scope       = "CLOUDFRONT"

  default_action {
    block {}
  }

  visibility_config {
    cloudwatch_metrics_enabled = false
    metric_name                = "edge"
    sampled_requests_enabled   = false
  }

  lifecycle {
    ignore_changes = [rule]
  }
}

resource "aws_wafv2_web_acl_rule_group_association" "reputation" {
  region      = "us-east-1"
  web_acl_arn = aws_wafv2_web_acl.edge.arn
  rule_name   = "reputation"
  priority    = 10

  managed_rule_group {
    vendor_name = "AWS"
    name        = "AWSManagedRulesAmazonIpReputationList"
  }
}

resource "aws_lb" "web" {
  name            = "chaos-protected"
  internal        = true
  subnets         = aws_subnet.private[*].id
  security_groups = [aws_security_group.main.id]
}

resource "aws_wafv2_web_acl_association" "balancer" {
  web_acl_arn  = aws_wafv2_web_acl.regional.arn
  resource_arn = aws_lb.web.arn
}

resource "aws_wafv2_web_acl_association" "users" {
  web_acl_arn  = aws_wafv2_web_acl.regional.arn
  resource_arn = aws_cognito_user_pool.plain.arn
}

resource "aws_wafv2_web_acl_logging_configuration" "regional" {
  resource_arn            = aws_wafv2_web_acl.regional.arn
  log_destination_configs = [aws_kinesis_firehose_delivery_stream.waf.arn]

  redacted_fields {
    single_header {
      name = "authorization"
    }
  }

  logging_filter {
    default_behavior = local.first ? "KEEP" : "DROP"
    filter {
      behavior    = "KEEP"
      requirement = "MEETS_ANY"
      condition {
        action_condition {
          action = "BLOCK"
        }
      }
    }
  }
}

data "aws_wafv2_ip_set" "blocked" {
  name  = aws_wafv2_ip_set.blocked.name
  scope = "REGIONAL"
}

data "aws_wafv2_regex_pattern_set" "paths" {
  name  = aws_wafv2_regex_pattern_set.paths.name
  scope = "REGIONAL"
}

data "aws_wafv2_rule_group" "custom" {
  name  = aws_wafv2_rule_group.custom.name
  scope = "REGIONAL"
}

data "aws_wafv2_web_acl" "regional" {
  name  = aws_wafv2_web_acl.regional.name
  scope = "REGIONAL"
}
