data "aws_rds_engine_version" "postgres" {
  engine       = "postgres"
  version      = "16"
  default_only = true
}

data "aws_rds_orderable_db_instance" "postgres" {
  engine                     = "postgres"
  engine_version             = data.aws_rds_engine_version.postgres.version
  storage_type               = "gp3"
  preferred_instance_classes = ["db.t4g.micro", "db.t3.micro"]
}

data "aws_rds_certificate" "latest" {
  id = "rds-ca-rsa4096-g1"
}

resource "aws_iam_role" "rds" {
  name = "rds"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = ["rds.amazonaws.com", "monitoring.rds.amazonaws.com"] }
    }]
  })
}

resource "aws_db_subnet_group" "main" {
  name        = "main"
  description = "revision ${var.revision}"
  subnet_ids  = aws_subnet.data[*].id
  tags        = local.tags
}

resource "aws_db_parameter_group" "postgres" {
  name_prefix = "postgres-"
  family      = data.aws_rds_engine_version.postgres.parameter_group_family
  tags        = local.tags

  parameter {
    name  = local.later ? "log_connections" : "log_min_duration_statement"
    value = "1"
  }
  parameter {
    name         = "shared_preload_libraries"
    value        = "pg_stat_statements"
    apply_method = "pending-reboot"
  }
}

resource "aws_cloudwatch_log_group" "postgres" {
  name = "/aws/rds/instance/orders/postgresql"
}

resource "aws_db_instance" "postgres" {
  identifier                          = "orders"
  engine                              = "postgres"
  engine_version                      = "16"
  instance_class                      = local.later ? "db.t4g.small" : data.aws_rds_orderable_db_instance.postgres.instance_class
  allocated_storage                   = 20 * var.revision
  max_allocated_storage               = local.later ? 0 : 100
  storage_type                        = "gp3"
  storage_encrypted                   = true
  kms_key_id                          = aws_kms_key.data.arn
  db_name                             = "orders"
  username                            = "app"
  manage_master_user_password         = true
  multi_az                            = local.later
  db_subnet_group_name                = aws_db_subnet_group.main.name
  parameter_group_name                = aws_db_parameter_group.postgres.name
  vpc_security_group_ids              = local.groups
  ca_cert_identifier                  = data.aws_rds_certificate.latest.id
  backup_retention_period             = 7
  backup_window                       = "03:00-04:00"
  maintenance_window                  = "Mon:00:00-Mon:02:00"
  monitoring_interval                 = 60
  monitoring_role_arn                 = aws_iam_role.rds.arn
  performance_insights_enabled        = true
  iam_database_authentication_enabled = local.later
  enabled_cloudwatch_logs_exports     = local.later ? ["postgresql"] : ["postgresql", "upgrade"]
  deletion_protection                 = !local.later
  copy_tags_to_snapshot               = true
  apply_immediately                   = true
  skip_final_snapshot                 = true
  tags                                = local.tags

  depends_on = [aws_cloudwatch_log_group.postgres]
}

resource "aws_db_instance_role_association" "import" {
  db_instance_identifier = aws_db_instance.postgres.identifier
  feature_name           = "s3Import"
  role_arn               = aws_iam_role.rds.arn
}

resource "aws_secretsmanager_secret_rotation" "master" {
  secret_id = aws_db_instance.postgres.master_user_secret[0].secret_arn

  rotation_rules {
    automatically_after_days = 15 * var.revision
  }
}

resource "aws_db_option_group" "mysql" {
  name                 = "audited"
  engine_name          = "mysql"
  major_engine_version = "8.0"
  tags                 = local.tags

  option {
    option_name = "MARIADB_AUDIT_PLUGIN"

    option_settings {
      name  = "SERVER_AUDIT_FILE_ROTATIONS"
      value = 10 * var.revision
    }
  }
}

resource "aws_db_instance" "mysql" {
  identifier_prefix       = "shop-"
  engine                  = "mysql"
  engine_version          = "8.0"
  instance_class          = "db.t3.micro"
  allocated_storage       = 10
  username                = "admin"
  password                = "not-a-real-password-${var.revision}"
  db_subnet_group_name    = aws_db_subnet_group.main.name
  option_group_name       = aws_db_option_group.mysql.name
  parameter_group_name    = "default.mysql8.0"
  publicly_accessible     = true
  backup_retention_period = 1
  skip_final_snapshot     = true

  depends_on = [aws_internet_gateway.main]
}

resource "aws_db_instance" "replica" {
  identifier          = "shop-replica-${var.revision}"
  replicate_source_db = aws_db_instance.mysql.identifier
  instance_class      = "db.t3.micro"
  apply_immediately   = true
  skip_final_snapshot = true
}

resource "aws_db_snapshot" "mysql" {
  db_instance_identifier = aws_db_instance.mysql.identifier
  db_snapshot_identifier = "shop-seed"
  tags                   = local.tags
}

data "aws_db_snapshot" "latest" {
  db_instance_identifier = aws_db_snapshot.mysql.db_instance_identifier
  most_recent            = true
}

resource "aws_db_instance" "restored" {
  identifier           = "shop-staging"
  snapshot_identifier  = aws_db_snapshot.mysql.id
  instance_class       = "db.t3.small"
  db_subnet_group_name = aws_db_subnet_group.main.name
  skip_final_snapshot  = true
}

resource "aws_db_event_subscription" "failures" {
  name             = "failures"
  sns_topic        = aws_sns_topic.events.arn
  source_type      = "db-instance"
  source_ids       = [local.later ? aws_db_instance.mysql.identifier : aws_db_instance.postgres.identifier]
  event_categories = local.later ? ["failure", "low storage"] : ["failure"]
  tags             = local.tags
}

resource "aws_rds_cluster_parameter_group" "aurora" {
  name   = "aurora"
  family = "aurora-postgresql16"
  tags   = local.tags

  parameter {
    name  = "log_min_duration_statement"
    value = 500 * var.revision
  }
}

resource "aws_rds_cluster" "aurora" {
  cluster_identifier              = "ledger"
  engine                          = "aurora-postgresql"
  engine_version                  = local.later ? "16.8" : "16.6"
  database_name                   = "ledger"
  master_username                 = "app"
  manage_master_user_password     = true
  storage_encrypted               = true
  db_subnet_group_name            = aws_db_subnet_group.main.name
  db_cluster_parameter_group_name = aws_rds_cluster_parameter_group.aurora.name
  vpc_security_group_ids          = local.groups
  backup_retention_period         = 7 * var.revision
  preferred_backup_window         = "07:00-09:00"
  enable_http_endpoint            = local.later
  deletion_protection             = !local.later
  apply_immediately               = true
  skip_final_snapshot             = true
  tags                            = local.tags

  serverlessv2_scaling_configuration {
    min_capacity = 0.5
    max_capacity = 2 * var.revision
  }
}

resource "aws_rds_cluster_instance" "aurora" {
  count                        = 2
  identifier                   = "ledger-${count.index}"
  cluster_identifier           = aws_rds_cluster.aurora.id
  engine                       = aws_rds_cluster.aurora.engine
  engine_version               = aws_rds_cluster.aurora.engine_version
  instance_class               = count.index == 0 ? "db.serverless" : "db.r6g.large"
  promotion_tier               = var.revision
  performance_insights_enabled = local.later
  tags                         = local.tags
}

resource "aws_rds_cluster_endpoint" "reports" {
  cluster_identifier          = aws_rds_cluster.aurora.id
  cluster_endpoint_identifier = "reports"
  custom_endpoint_type        = local.later ? "ANY" : "READER"
  static_members              = [aws_rds_cluster_instance.aurora[1].id]
  tags                        = local.tags
}

resource "aws_rds_cluster_role_association" "export" {
  db_cluster_identifier = aws_rds_cluster.aurora.id
  feature_name          = "s3Export"
  role_arn              = aws_iam_role.rds.arn
}

resource "aws_db_cluster_snapshot" "aurora" {
  db_cluster_identifier          = aws_rds_cluster.aurora.id
  db_cluster_snapshot_identifier = "ledger-seed"
  tags                           = local.tags
}

data "aws_db_cluster_snapshot" "latest" {
  db_cluster_identifier = aws_db_cluster_snapshot.aurora.db_cluster_identifier
  most_recent           = true
}

data "aws_db_instance" "postgres" {
  db_instance_identifier = aws_db_instance.postgres.identifier
}

data "aws_db_instances" "ledger" {
  filter {
    name   = "db-cluster-id"
    values = [aws_rds_cluster_instance.aurora[0].cluster_identifier]
  }
}

data "aws_db_parameter_group" "postgres" {
  name = aws_db_parameter_group.postgres.name
}

data "aws_db_subnet_group" "main" {
  name = aws_db_subnet_group.main.name
}

data "aws_rds_cluster" "aurora" {
  cluster_identifier = aws_rds_cluster.aurora.id
}

data "aws_rds_cluster_parameter_group" "aurora" {
  name = aws_rds_cluster_parameter_group.aurora.name
}

data "aws_rds_clusters" "all" {
  depends_on = [aws_rds_cluster.aurora]
}

resource "aws_cloudwatch_log_group" "proxy" {
  name = "/aws/rds/proxy/orders"
}

resource "aws_db_proxy" "orders" {
  name                   = "orders"
  engine_family          = "POSTGRESQL"
  role_arn               = aws_iam_role.rds.arn
  idle_client_timeout    = 900 * var.revision
  require_tls            = true
  vpc_subnet_ids         = aws_subnet.data[*].id
  vpc_security_group_ids = local.groups
  tags                   = local.tags

  auth {
    auth_scheme = "SECRETS"
    iam_auth    = "DISABLED"
    secret_arn  = aws_db_instance.postgres.master_user_secret[0].secret_arn
  }

  depends_on = [aws_cloudwatch_log_group.proxy]
}

resource "aws_db_proxy_default_target_group" "orders" {
  db_proxy_name = aws_db_proxy.orders.name

  connection_pool_config {
    max_connections_percent = 50 * var.revision
  }
}

resource "aws_db_proxy_target" "orders" {
  db_proxy_name          = aws_db_proxy.orders.name
  target_group_name      = aws_db_proxy_default_target_group.orders.name
  db_instance_identifier = aws_db_instance.postgres.identifier
}

data "aws_db_proxy" "orders" {
  name = aws_db_proxy.orders.name
}
