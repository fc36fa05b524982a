variable "revision" {
  type    = number
  default = 1
}

data "aws_caller_identity" "current" {}

data "aws_cloudwatch_event_bus" "default" {
  name = "default"
}

resource "aws_iam_role" "events" {
  name = "event-delivery"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "events.amazonaws.com" } }]
  })
}

resource "aws_sns_topic" "notices" {
  name = "notices"
}

resource "aws_cloudwatch_event_bus" "orders" {
  name = "orders"
  tags = { Team = "shop", Revision = var.revision }
}

resource "aws_cloudwatch_event_bus" "audit" {
  name = "audit"
}

resource "aws_cloudwatch_event_permission" "own_account" {
  event_bus_name = aws_cloudwatch_event_bus.orders.name
  statement_id   = "OwnAccount"
  principal      = data.aws_caller_identity.current.account_id

  condition {
    type  = "StringEquals"
    key   = "aws:PrincipalOrgID"
    value = "o-example000${var.revision}"
  }
}

resource "aws_cloudwatch_event_bus_policy" "audit" {
  event_bus_name = aws_cloudwatch_event_bus.audit.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid       = "OwnAccount"
      Effect    = "Allow"
      Principal = { AWS = data.aws_caller_identity.current.account_id }
      Action    = slice(["events:PutEvents", "events:ListRules"], 0, var.revision)
      Resource  = aws_cloudwatch_event_bus.audit.arn
    }]
  })
}

resource "aws_cloudwatch_event_rule" "nightly" {
  name_prefix         = "nightly-"
  description         = "Starts the nightly report"
  event_bus_name      = data.aws_cloudwatch_event_bus.default.name
  schedule_expression = var.revision == 1 ? "cron(0 2 ? * MON-FRI *)" : "rate(1 day)"
  tags                = { Revision = var.revision }
}

resource "aws_cloudwatch_event_rule" "large_orders" {
  name           = "large-orders"
  event_bus_name = aws_cloudwatch_event_bus.orders.name
  role_arn       = aws_iam_role.events.arn
  event_pattern = jsonencode({
    source = ["shop.orders"]
    detail = { total = [{ numeric = [">", 100 * var.revision] }], state = [{ anything-but = ["draft"] }] }
  })
}

resource "aws_cloudwatch_event_target" "notices" {
  rule  = aws_cloudwatch_event_rule.nightly.name
  arn   = aws_sns_topic.notices.arn
  input = jsonencode({ report = "nightly", revision = var.revision })
}

resource "aws_cloudwatch_event_target" "warehouse" {
  event_bus_name = aws_cloudwatch_event_bus.orders.name
  rule           = aws_cloudwatch_event_rule.large_orders.name
  target_id      = "warehouse"
  arn            = aws_cloudwatch_event_api_destination.warehouse.arn
  role_arn       = aws_iam_role.events.arn

  input_transformer {
    input_paths    = { order = "$.detail.id" }
    input_template = "{\"order\": <order>}"
  }

  http_target {
    header_parameters = { X-Source = "shop" }
  }

  retry_policy {
    maximum_event_age_in_seconds = 3600
    maximum_retry_attempts       = var.revision
  }
}

resource "aws_cloudwatch_event_archive" "orders" {
  name             = "orders"
  description      = "Orders, for replay"
  event_source_arn = aws_cloudwatch_event_bus.orders.arn
  event_pattern    = jsonencode({ source = ["shop.orders"] })
  retention_days   = 7 * var.revision
}

resource "aws_cloudwatch_event_connection" "warehouse" {
  name               = "warehouse"
  description        = "Revision ${var.revision}"
  authorization_type = "API_KEY"

  auth_parameters {
    api_key {
      key   = "x-api-key"
      value = "not-a-real-key-${var.revision}"
    }

    invocation_http_parameters {
      header {
        key             = "x-tenant"
        value           = "not-a-real-tenant"
        is_value_secret = true
      }

      query_string {
        key   = "format"
        value = "json"
      }
    }
  }
}

resource "aws_cloudwatch_event_connection" "billing" {
  name               = "billing"
  authorization_type = "BASIC"

  auth_parameters {
    basic {
      username = "shop-${var.revision}"
      password = "not-a-real-password"
    }
  }
}

resource "aws_cloudwatch_event_connection" "carrier" {
  name               = "carrier"
  authorization_type = "OAUTH_CLIENT_CREDENTIALS"

  auth_parameters {
    oauth {
      authorization_endpoint = "https://carrier.example.com/v${var.revision}/token"
      http_method            = "POST"

      client_parameters {
        client_id     = "shop"
        client_secret = "not-a-real-secret"
      }

      oauth_http_parameters {
        body {
          key   = "grant_type"
          value = "client_credentials"
        }
      }
    }
  }
}

data "aws_cloudwatch_event_connection" "billing" {
  name = aws_cloudwatch_event_connection.billing.name
}

resource "aws_cloudwatch_event_api_destination" "warehouse" {
  name                             = "warehouse"
  description                      = "Takes large orders"
  connection_arn                   = aws_cloudwatch_event_connection.warehouse.arn
  invocation_endpoint              = "https://warehouse.example.com/v${var.revision}/orders"
  http_method                      = "POST"
  invocation_rate_limit_per_second = 20
}
