variable "revision" {
  type = number
}

resource "aws_cloudwatch_log_group" "app" {
  name              = "/shop/app"
  retention_in_days = var.revision == 1 ? 7 : 30
  tags              = { revision = var.revision }
}
