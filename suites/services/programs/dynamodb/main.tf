variable "revision" {
  type    = number
  default = 1
}

data "aws_caller_identity" "current" {}

locals {
  second = var.revision == 2
  # Revision 2 drops one index and adds another, with its attribute.
  indexed = local.second ? "status" : "product"
}

resource "aws_dynamodb_table" "orders" {
  name             = "orders"
  billing_mode     = "PAY_PER_REQUEST"
  hash_key         = "customer"
  range_key        = "id"
  stream_enabled   = true
  stream_view_type = local.second ? "NEW_AND_OLD_IMAGES" : "KEYS_ONLY"

  dynamic "attribute" {
    for_each = { customer = "S", id = "N", placed = "S", (local.indexed) = "S" }
    content {
      name = attribute.key
      type = attribute.value
    }
  }

  local_secondary_index {
    name            = "by-date"
    range_key       = "placed"
    projection_type = "KEYS_ONLY"
  }

  global_secondary_index {
    name               = "by-${local.indexed}"
    hash_key           = local.indexed
    range_key          = "placed"
    projection_type    = "INCLUDE"
    non_key_attributes = ["total"]
  }

  ttl {
    attribute_name = "expires"
    enabled        = true
  }

  point_in_time_recovery {
    enabled = !local.second
  }

  server_side_encryption {
    enabled = true
  }

  tags = local.second ? { Team = "platform" } : { Team = "orders", Backup = "daily" }
}

resource "aws_dynamodb_table" "settings" {
  name           = "settings"
  hash_key       = "name"
  read_capacity  = 5 * var.revision
  write_capacity = 2
  table_class    = local.second ? "STANDARD_INFREQUENT_ACCESS" : "STANDARD"

  attribute {
    name = "name"
    type = "S"
  }

  attribute {
    name = "owner"
    type = "S"
  }

  global_secondary_index {
    name            = "by-owner"
    hash_key        = "owner"
    projection_type = "ALL"
    read_capacity   = var.revision
    write_capacity  = 1
  }
}

resource "aws_dynamodb_table" "locks" {
  name           = "locks"
  hash_key       = "LockID"
  billing_mode   = local.second ? "PAY_PER_REQUEST" : "PROVISIONED"
  read_capacity  = local.second ? null : 1
  write_capacity = local.second ? null : 1

  attribute {
    name = "LockID"
    type = "S"
  }

  lifecycle {
    ignore_changes = [tags, tags_all]
  }
}

resource "aws_dynamodb_table_item" "limits" {
  table_name = aws_dynamodb_table.settings.name
  hash_key   = aws_dynamodb_table.settings.hash_key
  item = jsonencode(merge(
    { name = { S = "limits" }, owner = { S = "orders" }, basket = { N = tostring(10 * var.revision) } },
    { nested = { M = { regions = { SS = ["eu", "us"] }, steps = { L = [{ BOOL = true }, { NULL = true }] } } } },
    local.second ? {} : { draft = { BOOL = true } },
  ))
}

resource "aws_dynamodb_resource_policy" "orders" {
  resource_arn = aws_dynamodb_table.orders.arn
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { AWS = "arn:aws:iam::${data.aws_caller_identity.current.account_id}:root" }
      Action    = local.second ? ["dynamodb:GetItem", "dynamodb:Query"] : ["dynamodb:GetItem"]
      Resource  = aws_dynamodb_table.orders.arn
    }]
  })
}

data "aws_dynamodb_table" "orders" {
  name = aws_dynamodb_table.orders.id
}

data "aws_dynamodb_table_item" "limits" {
  table_name = aws_dynamodb_table_item.limits.table_name
  key        = jsonencode({ name = { S = "limits" } })
}

resource "aws_dynamodb_tag" "locks" {
  resource_arn = aws_dynamodb_table.locks.arn
  key          = "Revision"
  value        = var.revision
}

data "aws_dynamodb_tables" "all" {
  depends_on = [aws_dynamodb_table.orders]
}

resource "aws_dynamodb_table" "sessions" {
  name             = "sessions"
  billing_mode     = "PAY_PER_REQUEST"
  hash_key         = "id"
  stream_enabled   = true
  stream_view_type = "NEW_AND_OLD_IMAGES"
  tags             = { Revision = var.revision }

  attribute {
    name = "id"
    type = "S"
  }

  dynamic "replica" {
    for_each = local.second ? ["eu-west-1", "eu-north-1"] : ["eu-west-1"]
    content {
      region_name            = replica.value
      point_in_time_recovery = true
      propagate_tags         = true
    }
  }
}
