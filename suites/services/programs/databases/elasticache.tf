resource "aws_elasticache_subnet_group" "main" {
  name        = "Main"
  description = "revision ${var.revision}"
  subnet_ids  = aws_subnet.data[*].id
  tags        = local.tags
}

resource "aws_elasticache_parameter_group" "redis" {
  name   = "sessions"
  family = "redis7"
  tags   = local.tags

  parameter {
    name  = local.later ? "timeout" : "maxmemory-policy"
    value = local.later ? "300" : "allkeys-lru"
  }
}

resource "aws_cloudwatch_log_group" "redis" {
  name = "sessions-slow-log"
}

resource "aws_elasticache_replication_group" "sessions" {
  replication_group_id       = "sessions"
  description                = "revision ${var.revision}"
  engine_version             = local.later ? "7.1" : "7.0"
  node_type                  = local.later ? "cache.t4g.small" : "cache.t4g.micro"
  num_cache_clusters         = 1 + var.revision
  automatic_failover_enabled = true
  multi_az_enabled           = true
  parameter_group_name       = aws_elasticache_parameter_group.redis.name
  subnet_group_name          = aws_elasticache_subnet_group.main.name
  security_group_ids         = local.groups
  at_rest_encryption_enabled = true
  kms_key_id                 = aws_kms_key.data.arn
  transit_encryption_enabled = true
  auth_token                 = "not-a-real-token-0123456789"
  snapshot_retention_limit   = var.revision
  maintenance_window         = "Sun:03:00-Sun:04:00"
  notification_topic_arn     = aws_sns_topic.events.arn
  apply_immediately          = true
  tags                       = local.tags

  log_delivery_configuration {
    destination      = aws_cloudwatch_log_group.redis.name
    destination_type = "cloudwatch-logs"
    log_format       = local.later ? "json" : "text"
    log_type         = "slow-log"
  }
}

resource "aws_elasticache_replication_group" "sharded" {
  replication_group_id       = "sharded"
  description                = "cluster mode"
  engine                     = "valkey"
  engine_version             = "8.0"
  node_type                  = "cache.t4g.micro"
  parameter_group_name       = "default.valkey8.cluster.on"
  num_node_groups            = 1 + var.revision
  replicas_per_node_group    = 3 - var.revision
  automatic_failover_enabled = true
  subnet_group_name          = aws_elasticache_subnet_group.main.name
  apply_immediately          = true
}

resource "aws_elasticache_cluster" "memcached" {
  cluster_id         = "pages"
  engine             = "memcached"
  node_type          = "cache.t3.micro"
  num_cache_nodes    = 1 + var.revision
  az_mode            = "cross-az"
  subnet_group_name  = aws_elasticache_subnet_group.main.name
  security_group_ids = local.groups
  apply_immediately  = true
  tags               = local.tags
}

resource "aws_elasticache_cluster" "redis" {
  cluster_id               = "jobs"
  engine                   = "redis"
  engine_version           = "6.x"
  node_type                = "cache.t3.micro"
  num_cache_nodes          = 1
  port                     = 6379
  snapshot_retention_limit = var.revision
}

resource "aws_elasticache_serverless_cache" "main" {
  name                 = "rates"
  engine               = "valkey"
  major_engine_version = "8"
  description          = "revision ${var.revision}"
  subnet_ids           = aws_subnet.data[*].id
  security_group_ids   = local.groups
  tags                 = local.tags

  cache_usage_limits {
    data_storage {
      maximum = 10
      unit    = "GB"
    }
    ecpu_per_second {
      maximum = 5000
    }
  }
}

data "aws_elasticache_cluster" "memcached" {
  cluster_id = aws_elasticache_cluster.memcached.id
}

data "aws_elasticache_replication_group" "sessions" {
  replication_group_id = aws_elasticache_replication_group.sessions.id
}

data "aws_elasticache_serverless_cache" "main" {
  name = aws_elasticache_serverless_cache.main.name
}

data "aws_elasticache_subnet_group" "main" {
  name = aws_elasticache_subnet_group.main.name
}
