variable "revision" {
  type    = number
  default = 1
}

data "aws_caller_identity" "current" {}

locals {
  first    = var.revision == 1
  material = base64encode("thirty-two bytes of key material")
  tags     = { Team = "payments", Revision = var.revision }
  account = {
    Sid       = "Account"
    Effect    = "Allow"
    Principal = { AWS = "arn:aws:iam::${data.aws_caller_identity.current.account_id}:root" }
    Action    = "kms:*"
    Resource  = "*"
  }
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [local.account, {
      Sid       = "Worker"
      Effect    = "Allow"
      Principal = { AWS = aws_iam_role.worker.arn }
      Action    = local.first ? ["kms:Decrypt"] : ["kms:Decrypt", "kms:GenerateDataKey*"]
      Resource  = "*"
    }]
  })
}

resource "aws_iam_role" "worker" {
  name = "payments-worker"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
}

resource "aws_kms_key" "data" {
  description             = "Payment records, revision ${var.revision}"
  deletion_window_in_days = 7
  enable_key_rotation     = true
  rotation_period_in_days = local.first ? 365 : 180
  multi_region            = true
  policy                  = local.policy
  tags                    = local.tags
}

resource "aws_kms_key" "signing" {
  key_usage                = "SIGN_VERIFY"
  customer_master_key_spec = "ECC_NIST_P256"
  is_enabled               = local.first
}

resource "aws_kms_key_policy" "signing" {
  key_id = aws_kms_key.signing.id
  policy = jsonencode({ Version = "2012-10-17", Id = "revision-${var.revision}", Statement = [local.account] })
}

resource "aws_kms_alias" "data" {
  name          = "alias/payments/data"
  target_key_id = aws_kms_key.data.key_id
}

resource "aws_kms_alias" "active" {
  name_prefix   = "alias/payments-active-"
  target_key_id = local.first ? aws_kms_key.data.arn : aws_kms_external_key.imported.arn
}

resource "aws_kms_grant" "worker" {
  name               = "worker"
  key_id             = aws_kms_key.data.arn
  grantee_principal  = aws_iam_role.worker.arn
  retiring_principal = aws_iam_role.worker.arn
  operations         = local.first ? ["Decrypt"] : ["Decrypt", "Encrypt"]
  retire_on_delete   = !local.first

  constraints {
    encryption_context_subset = { Team = "payments" }
  }
}

resource "aws_kms_replica_key" "data" {
  region                  = "eu-west-2"
  primary_key_arn         = aws_kms_key.data.arn
  description             = "Payment records in London, revision ${var.revision}"
  deletion_window_in_days = 7
  policy                  = local.policy
  tags                    = local.tags
}

resource "aws_kms_external_key" "imported" {
  description             = "Imported, revision ${var.revision}"
  key_material_base64     = local.material
  enabled                 = true
  multi_region            = true
  deletion_window_in_days = 10
  tags                    = local.tags
}

resource "aws_kms_external_key" "awaiting_material" {
  description = "Its material comes later"
}

resource "aws_kms_replica_external_key" "imported" {
  region              = "eu-west-2"
  primary_key_arn     = aws_kms_external_key.imported.arn
  description         = "Imported in London, revision ${var.revision}"
  key_material_base64 = local.material
  enabled             = true
  tags                = local.tags
}

resource "aws_kms_ciphertext" "token" {
  key_id    = aws_kms_key.data.key_id
  plaintext = "token ${var.revision}"
  context   = { Team = "payments" }
}

data "aws_kms_secrets" "token" {
  secret {
    name    = "token"
    payload = aws_kms_ciphertext.token.ciphertext_blob
    context = { Team = "payments" }
  }

  lifecycle {
    postcondition {
      condition     = self.plaintext["token"] == "token ${var.revision}"
      error_message = "Decrypt did not return what was encrypted."
    }
  }
}

data "aws_kms_key" "by_alias" {
  key_id = aws_kms_alias.data.name

  lifecycle {
    postcondition {
      condition     = self.arn == aws_kms_key.data.arn
      error_message = "The alias leads to another key."
    }
  }
}

data "aws_kms_alias" "s3" {
  name = "alias/aws/s3"
}

data "aws_kms_key" "s3" {
  key_id = data.aws_kms_alias.s3.target_key_arn

  lifecycle {
    postcondition {
      condition     = self.key_manager == "AWS"
      error_message = "The default key for S3 is not AWS's."
    }
  }
}
