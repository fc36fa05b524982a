resource "aws_db_subnet_group" "main" {
  name       = local.prefix
  subnet_ids = aws_subnet.database[*].id
  tags       = local.tags
}

resource "aws_db_parameter_group" "main" {
  name   = local.prefix
  family = "postgres16"
  tags   = local.tags

  parameter {
    name  = "log_min_duration_statement"
    value = "500"
  }
}

# RDS would otherwise make this group itself, and nothing would delete it.
resource "aws_cloudwatch_log_group" "database" {
  name              = "/aws/rds/instance/${local.prefix}/postgresql"
  retention_in_days = 14
  tags              = local.tags
}

resource "aws_db_instance" "main" {
  identifier                      = local.prefix
  engine                          = "postgres"
  engine_version                  = "16"
  instance_class                  = "db.t4g.micro"
  allocated_storage               = 20
  max_allocated_storage           = 100
  storage_type                    = "gp3"
  storage_encrypted               = true
  db_name                         = var.name
  username                        = "app"
  manage_master_user_password     = true
  db_subnet_group_name            = aws_db_subnet_group.main.name
  parameter_group_name            = aws_db_parameter_group.main.name
  vpc_security_group_ids          = [aws_security_group.database.id]
  backup_retention_period         = 7
  copy_tags_to_snapshot           = true
  enabled_cloudwatch_logs_exports = ["postgresql"]
  skip_final_snapshot             = !var.keep_final_snapshot
  final_snapshot_identifier       = var.keep_final_snapshot ? "${local.prefix}-final" : null
  tags                            = local.tags

  depends_on = [aws_cloudwatch_log_group.database]
}

resource "aws_s3_bucket" "uploads" {
  bucket_prefix = "${local.prefix}-uploads-"
  force_destroy = true
  tags          = local.tags
}

resource "aws_s3_bucket_public_access_block" "uploads" {
  bucket                  = aws_s3_bucket.uploads.id
  block_public_acls       = true
  block_public_policy     = true
  ignore_public_acls      = true
  restrict_public_buckets = true
}
