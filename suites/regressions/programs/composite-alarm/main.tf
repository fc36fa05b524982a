variable "queues" {
  type = number
}

resource "aws_cloudwatch_metric_alarm" "backlog" {
  count               = var.queues
  alarm_name          = "backlog-${count.index}"
  namespace           = "AWS/SQS"
  metric_name         = "ApproximateNumberOfMessagesVisible"
  dimensions          = { QueueName = "queue-${count.index}" }
  statistic           = "Maximum"
  period              = 60
  evaluation_periods  = 5
  comparison_operator = "GreaterThanThreshold"
  threshold           = 100
}

resource "aws_cloudwatch_composite_alarm" "any" {
  alarm_name = "any-backlog"
  alarm_rule = join(" OR ", formatlist("ALARM(%s)", aws_cloudwatch_metric_alarm.backlog[*].alarm_name))
}
