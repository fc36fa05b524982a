variable "log_actions" {
  type    = string
  default = "logs:*"
}

variable "declares_group" {
  type    = bool
  default = true
}

resource "aws_iam_role" "app" {
  name = "app"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy" "app" {
  role = aws_iam_role.app.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = split(" ", var.log_actions), Resource = "*" }]
  })
}

resource "aws_cloudwatch_log_group" "app" {
  count = var.declares_group ? 1 : 0
  name  = "/aws/lambda/app"
}

resource "aws_lambda_function" "app" {
  function_name = "app"
  role          = aws_iam_role.app.arn
  runtime       = "python3.12"
  handler       = "index.handler"
  filename      = "${path.module}/code.zip"
  depends_on    = [aws_iam_role_policy.app, aws_cloudwatch_log_group.app]
}

resource "aws_lambda_invocation" "app" {
  function_name = aws_lambda_function.app.function_name
  input         = "{}"
}
