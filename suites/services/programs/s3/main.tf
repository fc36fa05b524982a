# The most used S3 types, in arguments that providers 4 to 6 all take.

variable "revision" {
  type    = number
  default = 1
}

locals {
  first = var.revision == 1
}

data "aws_canonical_user_id" "current" {}

resource "aws_s3_bucket" "assets" {
  bucket_prefix = "assets-"
  force_destroy = true
  tags          = local.first ? { Team = "web", Stage = "draft" } : { Team = "platform" }
}

data "aws_s3_bucket" "assets" {
  bucket = aws_s3_bucket.assets.id
}

resource "aws_s3_bucket_versioning" "assets" {
  bucket = aws_s3_bucket.assets.id
  versioning_configuration {
    status = local.first ? "Enabled" : "Suspended"
  }
}

resource "aws_s3_bucket_public_access_block" "assets" {
  bucket                  = aws_s3_bucket.assets.id
  block_public_acls       = true
  ignore_public_acls      = local.first
  block_public_policy     = false
  restrict_public_buckets = false
}

resource "aws_s3_bucket_policy" "assets" {
  bucket = aws_s3_bucket_public_access_block.assets.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Sid       = "PublicRead"
        Effect    = "Allow"
        Principal = "*"
        Action    = ["s3:GetObject"]
        Resource  = "${data.aws_s3_bucket.assets.arn}/${local.first ? "public" : "site"}/*"
      },
      {
        Sid       = "TlsOnly"
        Effect    = "Deny"
        Principal = { AWS = "*" }
        Action    = "s3:*"
        Resource  = [aws_s3_bucket.assets.arn, "${aws_s3_bucket.assets.arn}/*"]
        Condition = { Bool = { "aws:SecureTransport" = "false" } }
      },
    ]
  })
}

data "aws_s3_bucket_policy" "assets" {
  bucket = aws_s3_bucket_policy.assets.bucket
}

resource "aws_s3_bucket_server_side_encryption_configuration" "assets" {
  bucket = aws_s3_bucket.assets.id
  rule {
    bucket_key_enabled = !local.first
    apply_server_side_encryption_by_default {
      sse_algorithm = local.first ? "AES256" : "aws:kms"
    }
  }
}

resource "aws_s3_bucket_lifecycle_configuration" "assets" {
  bucket = aws_s3_bucket_versioning.assets.id

  rule {
    id     = "archive"
    status = "Enabled"
    filter {
      prefix = "reports/"
    }
    transition {
      days          = 30
      storage_class = "STANDARD_IA"
    }
    transition {
      days          = 90
      storage_class = "GLACIER"
    }
    expiration {
      days = 365 * var.revision
    }
  }

  rule {
    id     = "tidy"
    status = "Enabled"
    filter {
      prefix = "tmp/"
    }
    abort_incomplete_multipart_upload {
      days_after_initiation = 7
    }
    noncurrent_version_expiration {
      noncurrent_days = 30
    }
  }
}

resource "aws_s3_bucket_logging" "assets" {
  bucket        = aws_s3_bucket.assets.id
  target_bucket = aws_s3_bucket.logs.id
  target_prefix = "assets/${var.revision}/"
}

resource "aws_s3_object" "index" {
  bucket        = aws_s3_bucket_versioning.assets.id
  key           = "site/read me+ü.html"
  content       = "<h1>Revision ${var.revision}</h1>"
  content_type  = "text/html"
  cache_control = "max-age=60"
  metadata      = { revision = var.revision }
  tags          = { Revision = var.revision }
  depends_on    = [aws_s3_bucket_server_side_encryption_configuration.assets]
}

resource "aws_s3_bucket" "logs" {
  bucket = "chaos-access-logs"
}

resource "aws_s3_bucket_ownership_controls" "logs" {
  bucket = aws_s3_bucket.logs.id
  rule {
    object_ownership = local.first ? "BucketOwnerPreferred" : "ObjectWriter"
  }
}

resource "aws_s3_bucket_acl" "logs" {
  bucket = aws_s3_bucket_ownership_controls.logs.id
  access_control_policy {
    owner {
      id = data.aws_canonical_user_id.current.id
    }
    grant {
      permission = "FULL_CONTROL"
      grantee {
        type = "CanonicalUser"
        id   = data.aws_canonical_user_id.current.id
      }
    }
    grant {
      permission = local.first ? "WRITE" : "FULL_CONTROL"
      grantee {
        type = "Group"
        uri  = "http://acs.amazonaws.com/groups/s3/LogDelivery"
      }
    }
  }
}

# The older style, with every setting inside the bucket.
resource "aws_s3_bucket" "inline" {
  bucket              = "chaos-inline-settings"
  acl                 = "private"
  acceleration_status = local.first ? "Enabled" : "Suspended"
  request_payer       = "BucketOwner"

  versioning {
    enabled = true
  }
  cors_rule {
    allowed_methods = ["GET"]
    allowed_origins = ["https://example.com"]
    max_age_seconds = 60 * var.revision
  }
  website {
    index_document = "index.html"
  }
  logging {
    target_bucket = aws_s3_bucket.logs.id
    target_prefix = "inline/"
  }
  lifecycle_rule {
    enabled = true
    prefix  = "old/"
    expiration {
      days = 10 * var.revision
    }
  }
  server_side_encryption_configuration {
    rule {
      apply_server_side_encryption_by_default {
        sse_algorithm = "AES256"
      }
    }
  }
}
