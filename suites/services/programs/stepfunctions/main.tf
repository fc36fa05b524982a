variable "revision" {
  type    = number
  default = 1
}

resource "aws_iam_role" "workflow" {
  name = "workflow"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "states.amazonaws.com" } }]
  })
}

resource "aws_cloudwatch_log_group" "orders" {
  name = "/aws/vendedlogs/states/orders"
}

resource "aws_kms_key" "orders" {
  deletion_window_in_days = 7
}

resource "aws_sfn_activity" "approve" {
  name = "approve"
  tags = { Revision = var.revision }
}

resource "aws_sfn_state_machine" "orders" {
  name     = "orders"
  role_arn = aws_iam_role.workflow.arn
  publish  = true

  definition = jsonencode({
    StartAt = "Large?"
    States = {
      "Large?" = {
        Type    = "Choice"
        Choices = [{ Variable = "$.total", NumericGreaterThan = 100 * var.revision, Next = "Approve" }]
        Default = "Ship"
      }
      Approve = {
        Type     = "Task"
        Resource = aws_sfn_activity.approve.id
        Retry    = [{ ErrorEquals = ["States.Timeout"], MaxAttempts = 2 }]
        Catch    = [{ ErrorEquals = ["States.ALL"], Next = "Refused" }]
        Next     = "Ship"
      }
      Ship = {
        Type          = "Map"
        ItemsPath     = "$.lines"
        ItemProcessor = { StartAt = "Pack", States = { Pack = { Type = "Wait", Seconds = 5, End = true } } }
        End           = true
      }
      Refused = { Type = "Fail", Error = "Refused" }
    }
  })

  logging_configuration {
    log_destination        = "${aws_cloudwatch_log_group.orders.arn}:*"
    include_execution_data = true
    level                  = var.revision == 2 ? "ALL" : "ERROR"
  }

  encryption_configuration {
    type                              = "CUSTOMER_MANAGED_KMS_KEY"
    kms_key_id                        = aws_kms_key.orders.arn
    kms_data_key_reuse_period_seconds = 300 * var.revision
  }

  tracing_configuration {
    enabled = var.revision == 2
  }

  tags = var.revision == 2 ? { Team = "platform" } : { Team = "orders", Tier = "core" }
}

resource "aws_sfn_state_machine" "echo" {
  name_prefix = "echo-"
  type        = "EXPRESS"
  role_arn    = aws_iam_role.workflow.arn

  definition = jsonencode({
    QueryLanguage = "JSONata"
    StartAt       = "Echo"
    States        = { Echo = { Type = "Pass", Output = "{% $states.input %}", End = true } }
  })
}

resource "aws_sfn_alias" "live" {
  name        = "live"
  description = "Revision ${var.revision}"

  routing_configuration {
    state_machine_version_arn = aws_sfn_state_machine.orders.state_machine_version_arn
    weight                    = 100
  }
}

data "aws_sfn_state_machine" "orders" {
  name       = aws_sfn_state_machine.orders.name
  depends_on = [aws_sfn_state_machine.orders]
}

data "aws_sfn_activity" "approve" {
  arn = aws_sfn_activity.approve.id
}

data "aws_sfn_alias" "live" {
  name             = aws_sfn_alias.live.name
  statemachine_arn = aws_sfn_state_machine.orders.arn
  depends_on       = [aws_sfn_alias.live]
}

data "aws_sfn_state_machine_versions" "orders" {
  statemachine_arn = aws_sfn_state_machine.orders.arn
}
