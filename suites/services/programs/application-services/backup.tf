resource "aws_backup_vault" "main" {
  name          = "chaos-main"
  kms_key_arn   = aws_kms_key.data.arn
  force_destroy = true
  tags          = local.tags
}

resource "aws_backup_vault" "copies" {
  name = "chaos-copies"
}

resource "aws_backup_vault_lock_configuration" "main" {
  backup_vault_name  = aws_backup_vault.main.name
  min_retention_days = 6 + var.revision
  max_retention_days = 400
}

resource "aws_backup_vault_notifications" "main" {
  backup_vault_name   = aws_backup_vault.main.name
  sns_topic_arn       = aws_sns_topic.events.arn
  backup_vault_events = ["BACKUP_JOB_COMPLETED", "RESTORE_JOB_COMPLETED"]
}

resource "aws_backup_vault_policy" "copies" {
  backup_vault_name = aws_backup_vault.copies.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid       = "Revision${var.revision}"
      Effect    = "Allow"
      Principal = { AWS = "arn:aws:iam::${data.aws_caller_identity.current.account_id}:root" }
      Action    = "backup:CopyIntoBackupVault"
      Resource  = "*"
    }]
  })
}

resource "aws_backup_plan" "main" {
  name = "chaos-main"
  tags = local.tags

  rule {
    rule_name           = "monthly"
    target_vault_name   = aws_backup_vault.main.name
    schedule            = "cron(0 ${var.revision} 1 * ? *)"
    recovery_point_tags = { Kept = "long" }

    lifecycle {
      cold_storage_after = 30
      delete_after       = 365
    }

    copy_action {
      destination_vault_arn = aws_backup_vault.copies.arn
      lifecycle {
        delete_after = 90
      }
    }
  }

  rule {
    rule_name         = "plain"
    target_vault_name = aws_backup_vault.main.name
    schedule          = "cron(0 12 * * ? *)"
  }

  advanced_backup_setting {
    resource_type  = "EC2"
    backup_options = { WindowsVSS = "enabled" }
  }
}

resource "aws_backup_selection" "bucket" {
  name         = "bucket"
  plan_id      = aws_backup_plan.main.id
  iam_role_arn = aws_iam_role.services.arn
  resources    = [aws_s3_bucket.data.arn]
}

resource "aws_backup_selection" "tagged" {
  name         = "tagged"
  plan_id      = aws_backup_plan.main.id
  iam_role_arn = aws_iam_role.services.arn

  selection_tag {
    type  = "STRINGEQUALS"
    key   = "ChaosBackup"
    value = var.revision
  }

  condition {
    string_equals {
      key   = "aws:ResourceTag/Team"
      value = "blue"
    }
  }
}

data "aws_backup_vault" "main" {
  name = aws_backup_vault.main.name
}

data "aws_backup_plan" "main" {
  plan_id = aws_backup_plan.main.id
}

data "aws_backup_selection" "bucket" {
  plan_id      = aws_backup_plan.main.id
  selection_id = aws_backup_selection.bucket.id
}
