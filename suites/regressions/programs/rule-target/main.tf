resource "aws_sns_topic" "reports" {
  name_prefix = "reports-"
}

resource "aws_cloudwatch_event_rule" "nightly" {
  name_prefix         = "nightly-"
  schedule_expression = "rate(1 day)"
}

# With no target_id, each apply makes one up.
resource "aws_cloudwatch_event_target" "reports" {
  rule = aws_cloudwatch_event_rule.nightly.name
  arn  = aws_sns_topic.reports.arn
}
