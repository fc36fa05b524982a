variable "revision" {
  type    = number
  default = 1
}

data "aws_caller_identity" "current" {}

locals {
  first = var.revision == 1
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { AWS = "arn:aws:iam::${data.aws_caller_identity.current.account_id}:root" }
      Action    = local.first ? ["secretsmanager:GetSecretValue"] : ["secretsmanager:GetSecretValue", "secretsmanager:DescribeSecret"]
      Resource  = "*"
    }]
  })
}

resource "aws_kms_key" "secrets" {
  deletion_window_in_days = 7
}

resource "aws_secretsmanager_secret" "database" {
  name                    = "payments/database"
  description             = "Revision ${var.revision}"
  kms_key_id              = aws_kms_key.secrets.arn
  recovery_window_in_days = 0
  tags                    = { Team = "payments", Revision = var.revision }

  dynamic "replica" {
    for_each = local.first ? ["eu-west-2"] : ["eu-west-2", "us-west-1"]
    content {
      region = replica.value
    }
  }
}

resource "aws_secretsmanager_secret_version" "database" {
  secret_id     = aws_secretsmanager_secret.database.id
  secret_string = jsonencode({ username = "payments", password = "password ${var.revision}" })
}

resource "aws_secretsmanager_secret_policy" "database" {
  secret_arn          = aws_secretsmanager_secret.database.arn
  policy              = local.policy
  block_public_policy = true
}

resource "aws_secretsmanager_secret" "certificate" {
  name_prefix             = "payments-certificate-"
  recovery_window_in_days = 0
  policy                  = local.policy
}

resource "aws_secretsmanager_secret_version" "certificate" {
  secret_id      = aws_secretsmanager_secret.certificate.id
  secret_binary  = base64encode("certificate")
  version_stages = ["AWSCURRENT", local.first ? "blue" : "green"]
}

data "aws_secretsmanager_secret" "database" {
  name = aws_secretsmanager_secret.database.name

  depends_on = [aws_secretsmanager_secret_version.database]
}

data "aws_secretsmanager_secret_version" "database" {
  secret_id = data.aws_secretsmanager_secret.database.arn

  lifecycle {
    postcondition {
      condition     = jsondecode(self.secret_string).password == "password ${var.revision}"
      error_message = "This is not the current version."
    }
  }
}

data "aws_secretsmanager_secret_versions" "database" {
  secret_id = data.aws_secretsmanager_secret.database.arn

  lifecycle {
    postcondition {
      condition     = length(self.versions) == var.revision
      error_message = "Each revision adds a version."
    }
  }
}

data "aws_secretsmanager_secrets" "team" {
  depends_on = [aws_secretsmanager_secret.database, aws_secretsmanager_secret.certificate]

  filter {
    name   = "tag-value"
    values = ["payments"]
  }

  lifecycle {
    postcondition {
      condition     = self.names == toset(["payments/database"])
      error_message = "One secret has the tag."
    }
  }
}

data "aws_secretsmanager_random_password" "fresh" {
  password_length     = 40
  exclude_punctuation = true

  lifecycle {
    postcondition {
      condition     = can(regex("^[A-Za-z0-9]{40}$", self.random_password))
      error_message = "The password is not as asked."
    }
  }
}
