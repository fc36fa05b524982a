# The S3 types beyond the most used ones.

variable "revision" {
  type    = number
  default = 1
}

locals {
  first = var.revision == 1
}

data "aws_caller_identity" "current" {}

resource "aws_s3_account_public_access_block" "account" {
  block_public_acls  = true
  ignore_public_acls = local.first
}

resource "aws_s3_bucket" "data" {
  bucket              = "chaos-data"
  object_lock_enabled = true
  force_destroy       = true
  tags                = { Revision = var.revision }
}

resource "aws_s3_bucket" "copy" {
  bucket        = "chaos-copy"
  force_destroy = true
}

resource "aws_s3_bucket_versioning" "copy" {
  bucket = aws_s3_bucket.copy.id
  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_s3_bucket_abac" "copy" {
  bucket = aws_s3_bucket.copy.id
  abac_status {
    status = local.first ? "Enabled" : "Disabled"
  }
}

resource "aws_s3_bucket_object_lock_configuration" "data" {
  bucket = aws_s3_bucket.data.id
  rule {
    default_retention {
      mode = "GOVERNANCE"
      days = var.revision
    }
  }
}

resource "aws_s3_bucket" "source" {
  bucket = "chaos-source"
}

resource "aws_s3_bucket_versioning" "source" {
  bucket = aws_s3_bucket.source.id
  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_s3_bucket_replication_configuration" "source" {
  bucket     = aws_s3_bucket_versioning.source.id
  role       = "arn:aws:iam::${data.aws_caller_identity.current.account_id}:role/replication"
  depends_on = [aws_s3_bucket_versioning.copy]

  rule {
    id       = "reports"
    priority = 1
    status   = "Enabled"
    filter {
      prefix = "reports/"
    }
    delete_marker_replication {
      status = local.first ? "Disabled" : "Enabled"
    }
    destination {
      bucket        = aws_s3_bucket.copy.arn
      storage_class = "STANDARD_IA"
    }
  }
}

resource "aws_s3_bucket_cors_configuration" "data" {
  bucket = aws_s3_bucket.data.id
  cors_rule {
    allowed_headers = ["*"]
    allowed_methods = ["PUT", "POST"]
    allowed_origins = ["https://*.example.com"]
    expose_headers  = ["ETag"]
    max_age_seconds = 3000 * var.revision
  }
}

resource "aws_s3_bucket_website_configuration" "data" {
  bucket = aws_s3_bucket.data.id
  index_document {
    suffix = "index.html"
  }
  error_document {
    key = "error-${var.revision}.html"
  }
  routing_rule {
    condition {
      key_prefix_equals = "docs/"
    }
    redirect {
      replace_key_prefix_with = "manual/"
    }
  }
}

resource "aws_sns_topic" "uploads" {
  name = "chaos-uploads"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "SNS:Publish", Principal = { Service = "s3.amazonaws.com" }, Resource = "*" }]
  })
}

resource "aws_s3_bucket_notification" "data" {
  bucket      = aws_s3_bucket.data.id
  eventbridge = local.first
  topic {
    topic_arn     = aws_sns_topic.uploads.arn
    events        = ["s3:ObjectCreated:*"]
    filter_prefix = "uploads/"
  }
}

resource "aws_s3_bucket_request_payment_configuration" "data" {
  bucket = aws_s3_bucket.data.id
  payer  = local.first ? "Requester" : "BucketOwner"
}

resource "aws_s3_bucket_accelerate_configuration" "data" {
  bucket = aws_s3_bucket.data.id
  status = local.first ? "Enabled" : "Suspended"
}

resource "aws_s3_bucket_inventory" "data" {
  bucket                   = aws_s3_bucket.data.id
  name                     = "everything"
  included_object_versions = "All"
  optional_fields          = ["Size", "StorageClass"]
  schedule {
    frequency = local.first ? "Daily" : "Weekly"
  }
  destination {
    bucket {
      bucket_arn = aws_s3_bucket.copy.arn
      format     = "Parquet"
      prefix     = "inventory"
      encryption {
        sse_s3 {}
      }
    }
  }
}

resource "aws_s3_bucket_analytics_configuration" "data" {
  bucket = aws_s3_bucket.data.id
  name   = "reports"
  filter {
    prefix = "reports/"
    tags   = { Revision = var.revision }
  }
  storage_class_analysis {
    data_export {
      destination {
        s3_bucket_destination {
          bucket_arn = aws_s3_bucket.copy.arn
        }
      }
    }
  }
}

resource "aws_s3_bucket_intelligent_tiering_configuration" "data" {
  bucket = aws_s3_bucket.data.id
  name   = "archive"
  tiering {
    access_tier = "ARCHIVE_ACCESS"
    days        = 90 * var.revision
  }
  tiering {
    access_tier = "DEEP_ARCHIVE_ACCESS"
    days        = 365
  }
}

resource "aws_s3_bucket_metric" "data" {
  bucket = aws_s3_bucket.data.id
  name   = "reports"
  filter {
    prefix = "reports/${var.revision}/"
  }
}

resource "aws_s3_bucket_metadata_configuration" "source" {
  bucket = aws_s3_bucket.source.id
  metadata_configuration {
    inventory_table_configuration {
      configuration_state = "ENABLED"
    }
    journal_table_configuration {
      record_expiration {
        expiration = "ENABLED"
        days       = 7 * var.revision
      }
    }
  }
}

resource "aws_s3_object" "settings" {
  bucket                        = aws_s3_bucket_object_lock_configuration.data.id
  key                           = "settings.json"
  content                       = jsonencode({ revision = 1 })
  content_type                  = "application/json"
  checksum_algorithm            = "SHA256"
  object_lock_legal_hold_status = local.first ? "OFF" : "ON"
  force_destroy                 = true

  # The bucket's default retention fills these in.
  lifecycle {
    ignore_changes = [object_lock_mode, object_lock_retain_until_date]
  }
}

data "aws_s3_object" "settings" {
  bucket = aws_s3_object.settings.bucket
  key    = aws_s3_object.settings.key
}

resource "aws_s3_object_copy" "settings" {
  bucket = aws_s3_bucket_versioning.copy.id
  key    = "settings-${jsondecode(data.aws_s3_object.settings.body).revision}.json"
  source = "${aws_s3_object.settings.bucket}/${aws_s3_object.settings.key}"
}

data "aws_s3_objects" "copies" {
  bucket = aws_s3_object_copy.settings.bucket
  prefix = "settings-"
}

data "aws_s3_account_public_access_block" "account" {
  account_id = aws_s3_account_public_access_block.account.account_id
}

data "aws_availability_zones" "all" {}

resource "aws_s3_directory_bucket" "scratch" {
  bucket        = "chaos-scratch--${data.aws_availability_zones.all.zone_ids[0]}--x-s3"
  force_destroy = true
  tags          = { Revision = var.revision }
  location {
    name = data.aws_availability_zones.all.zone_ids[0]
  }
}

data "aws_s3_directory_buckets" "all" {
  depends_on = [aws_s3_directory_bucket.scratch]
}
