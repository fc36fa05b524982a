variable "revision" {
  type    = number
  default = 1
}

resource "aws_iam_role" "scheduler" {
  name = "report-scheduler"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "scheduler.amazonaws.com" } }]
  })
}

resource "aws_sns_topic" "reports" {
  name = "reports"
}

resource "aws_scheduler_schedule_group" "reports" {
  name = "reports"
  tags = { Team = "finance", Revision = var.revision }
}

resource "aws_scheduler_schedule" "monthly" {
  name                         = "monthly"
  group_name                   = aws_scheduler_schedule_group.reports.name
  description                  = "Closes the month"
  schedule_expression          = "cron(0 ${var.revision} L * ? *)"
  schedule_expression_timezone = "Europe/Lisbon"
  start_date                   = "2090-01-01T00:00:00Z"
  end_date                     = "2091-01-01T00:00:00Z"

  flexible_time_window {
    mode                      = "FLEXIBLE"
    maximum_window_in_minutes = 15
  }

  target {
    arn      = aws_sns_topic.reports.arn
    role_arn = aws_iam_role.scheduler.arn
    input    = jsonencode({ report = "monthly" })

    retry_policy {
      maximum_retry_attempts = 3
    }
  }
}

# In the default group, with AWS's defaults.
resource "aws_scheduler_schedule" "heartbeat" {
  name_prefix         = "heartbeat-"
  schedule_expression = "rate(1 hours)"
  state               = var.revision == 1 ? "ENABLED" : "DISABLED"

  flexible_time_window {
    mode = "OFF"
  }

  target {
    arn      = "arn:aws:scheduler:::aws-sdk:sns:publish"
    role_arn = aws_iam_role.scheduler.arn
    input    = jsonencode({ TopicArn = aws_sns_topic.reports.arn, Message = "alive" })
  }
}
