variable "revision" {
  type    = number
  default = 1
}

data "aws_caller_identity" "current" {}

locals {
  second = var.revision == 2
  topic  = "arn:aws:sns:us-east-1:${data.aws_caller_identity.current.account_id}:on-call"
}

resource "aws_cloudwatch_metric_alarm" "cpu" {
  alarm_name          = "orders cpu (high)"
  alarm_description   = "The service is short of CPU"
  namespace           = "AWS/ECS"
  metric_name         = "CPUUtilization"
  dimensions          = { ClusterName = "main", ServiceName = "orders" }
  statistic           = "Average"
  unit                = "Percent"
  period              = 300
  evaluation_periods  = 3
  datapoints_to_alarm = 2
  comparison_operator = "GreaterThanOrEqualToThreshold"
  threshold           = local.second ? 82.5 : 75
  alarm_actions       = [local.topic]
  ok_actions          = local.second ? [] : [local.topic]
  tags                = local.second ? { Team = "platform" } : { Team = "orders", Pager = "yes" }
}

resource "aws_cloudwatch_metric_alarm" "latency" {
  alarm_name                            = "orders-latency"
  namespace                             = "Orders"
  metric_name                           = "Latency"
  extended_statistic                    = local.second ? "p99.9" : "p95"
  evaluate_low_sample_count_percentiles = "ignore"
  treat_missing_data                    = "notBreaching"
  period                                = 10
  evaluation_periods                    = 6
  comparison_operator                   = "GreaterThanThreshold"
  threshold                             = 0.1
  actions_enabled                       = local.second
}

resource "aws_cloudwatch_metric_alarm" "error_rate" {
  alarm_name          = "orders-error-rate"
  evaluation_periods  = 2
  comparison_operator = "GreaterThanThreshold"
  threshold           = 0

  metric_query {
    id          = "rate"
    expression  = local.second ? "FILL(errors, 0) / invocations" : "errors / invocations"
    label       = "Error rate"
    return_data = true
  }

  dynamic "metric_query" {
    for_each = ["Errors", "Invocations"]
    content {
      id = lower(metric_query.value)
      metric {
        namespace   = "AWS/Lambda"
        metric_name = metric_query.value
        dimensions  = { FunctionName = "orders" }
        period      = 60
        stat        = "Sum"
      }
    }
  }
}

resource "aws_cloudwatch_metric_alarm" "unusual" {
  alarm_name          = "orders-unusual"
  evaluation_periods  = 2
  comparison_operator = "LessThanLowerOrGreaterThanUpperThreshold"
  threshold_metric_id = "band"

  metric_query {
    id          = "band"
    expression  = "ANOMALY_DETECTION_BAND(placed, ${var.revision + 1})"
    return_data = true
  }

  metric_query {
    id          = "placed"
    return_data = true
    metric {
      namespace   = "Orders"
      metric_name = "Placed"
      period      = 300
      stat        = "Sum"
    }
  }
}

resource "aws_cloudwatch_composite_alarm" "unhealthy" {
  alarm_name        = "orders-unhealthy"
  alarm_description = "Slow and failing at once"
  alarm_actions     = [local.topic]
  alarm_rule = join(local.second ? " OR " : " AND ", [
    "ALARM(\"${aws_cloudwatch_metric_alarm.cpu.alarm_name}\")",
    "(ALARM(${aws_cloudwatch_metric_alarm.latency.arn}) OR NOT OK(${aws_cloudwatch_metric_alarm.error_rate.alarm_name}))",
  ])

  actions_suppressor {
    alarm            = aws_cloudwatch_metric_alarm.unusual.alarm_name
    wait_period      = 60
    extension_period = 120
  }

  tags = { Revision = var.revision }
}

resource "aws_cloudwatch_composite_alarm" "shop" {
  alarm_name = "shop-unhealthy"
  alarm_rule = "ALARM(${aws_cloudwatch_composite_alarm.unhealthy.alarm_name})"
}

resource "aws_cloudwatch_dashboard" "orders" {
  dashboard_name = "orders"
  dashboard_body = jsonencode({
    widgets = [
      { type = "text", x = 0, y = 0, width = 24, height = 1, properties = { markdown = "# Orders ${var.revision}" } },
      { type = "alarm", width = 6, height = 6, properties = { alarms = [aws_cloudwatch_composite_alarm.shop.arn] } },
      {
        type = "metric", width = 18, height = 6
        properties = {
          region  = "us-east-1"
          stat    = "Sum"
          period  = 300
          metrics = [["AWS/Lambda", "Errors", "FunctionName", "orders"], [".", "Invocations", ".", ".", { yAxis = "right" }]]
        }
      },
    ]
  })
}

resource "aws_cloudwatch_metric_stream" "export" {
  name          = "export"
  role_arn      = "arn:aws:iam::${data.aws_caller_identity.current.account_id}:role/metric-stream"
  firehose_arn  = "arn:aws:firehose:us-east-1:${data.aws_caller_identity.current.account_id}:deliverystream/metrics"
  output_format = local.second ? "opentelemetry1.0" : "json"
  tags          = { Revision = var.revision }

  include_filter {
    namespace    = "AWS/Lambda"
    metric_names = ["Errors", "Duration"]
  }
}
