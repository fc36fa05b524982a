resource "aws_kinesis_firehose_delivery_stream" "waf" {
  name        = "aws-waf-logs-chaos"
  destination = "extended_s3"
  tags        = local.tags

  server_side_encryption {
    enabled = local.first
  }

  extended_s3_configuration {
    role_arn   = aws_iam_role.services.arn
    bucket_arn = aws_s3_bucket.data.arn
  }
}

resource "aws_kinesis_firehose_delivery_stream" "partitioned" {
  name        = "chaos-partitioned"
  destination = "extended_s3"

  server_side_encryption {
    enabled  = true
    key_type = "CUSTOMER_MANAGED_CMK"
    key_arn  = aws_kms_key.data.arn
  }

  extended_s3_configuration {
    role_arn            = aws_iam_role.services.arn
    bucket_arn          = aws_s3_bucket.data.arn
    kms_key_arn         = aws_kms_key.data.arn
    prefix              = "data/!{partitionKeyFromQuery:team}/"
    error_output_prefix = "errors/"
    compression_format  = "GZIP"
    buffering_size      = 64 * var.revision
    s3_backup_mode      = "Enabled"

    s3_backup_configuration {
      role_arn   = aws_iam_role.services.arn
      bucket_arn = aws_s3_bucket.data.arn
      prefix     = "raw-${var.revision}/"
    }

    cloudwatch_logging_options {
      enabled         = true
      log_group_name  = "/aws/kinesisfirehose/chaos-partitioned"
      log_stream_name = "delivery"
    }

    dynamic_partitioning_configuration {
      enabled = true
    }

    processing_configuration {
      enabled = true
      processors {
        type = "MetadataExtraction"
        parameters {
          parameter_name  = "JsonParsingEngine"
          parameter_value = "JQ-1.6"
        }
        parameters {
          parameter_name  = "MetadataExtractionQuery"
          parameter_value = "{team:.team}"
        }
      }
    }
  }
}

resource "aws_kinesis_firehose_delivery_stream" "http" {
  name        = "chaos-http"
  destination = "http_endpoint"

  http_endpoint_configuration {
    url            = "https://logs.chaos-services.test/v${var.revision}"
    name           = "logs"
    access_key     = "not-a-real-key"
    role_arn       = aws_iam_role.services.arn
    retry_duration = 60

    s3_configuration {
      role_arn   = aws_iam_role.services.arn
      bucket_arn = aws_s3_bucket.data.arn
    }
  }
}

resource "aws_kinesis_firehose_delivery_stream" "splunk" {
  name        = "chaos-splunk"
  destination = "splunk"

  splunk_configuration {
    hec_endpoint   = "https://splunk.chaos-services.test:443"
    hec_token      = "00000000-0000-4000-8000-000000000000"
    retry_duration = 300 * var.revision

    s3_configuration {
      role_arn   = aws_iam_role.services.arn
      bucket_arn = aws_s3_bucket.data.arn
    }
  }
}

data "aws_kinesis_firehose_delivery_stream" "waf" {
  name = aws_kinesis_firehose_delivery_stream.waf.name
}
