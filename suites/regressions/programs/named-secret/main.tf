variable "window" {
  type = number
}

resource "aws_secretsmanager_secret" "database" {
  name                    = "payments/database"
  recovery_window_in_days = var.window
}
