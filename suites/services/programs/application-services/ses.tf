resource "aws_ses_domain_identity" "main" {
  domain = aws_route53_zone.main.name
}

resource "aws_route53_record" "ses_token" {
  zone_id = aws_route53_zone.main.zone_id
  name    = "_amazonses"
  type    = "TXT"
  ttl     = 600
  records = [aws_ses_domain_identity.main.verification_token]
}

resource "aws_ses_domain_identity_verification" "main" {
  domain     = aws_ses_domain_identity.main.domain
  depends_on = [aws_route53_record.ses_token]
}

resource "aws_ses_domain_dkim" "main" {
  domain = aws_ses_domain_identity.main.domain
}

resource "aws_ses_domain_mail_from" "main" {
  domain                 = aws_ses_domain_identity.main.domain
  mail_from_domain       = "bounce.${aws_ses_domain_identity.main.domain}"
  behavior_on_mx_failure = local.first ? "UseDefaultValue" : "RejectMessage"
}

resource "aws_ses_identity_notification_topic" "bounces" {
  identity                 = aws_ses_domain_identity.main.arn
  notification_type        = "Bounce"
  topic_arn                = aws_sns_topic.events.arn
  include_original_headers = local.first
}

locals {
  sender_policy = {
    Sid       = "Revision${var.revision}"
    Effect    = "Allow"
    Principal = { AWS = "arn:aws:iam::${data.aws_caller_identity.current.account_id}:root" }
    Action    = "ses:SendEmail"
  }
}

resource "aws_ses_identity_policy" "senders" {
  identity = aws_ses_domain_identity.main.arn
  name     = "senders"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [merge(local.sender_policy, { Resource = aws_ses_domain_identity.main.arn })]
  })
}

resource "aws_ses_email_identity" "support" {
  email = "support@chaos-services.test"
}

resource "aws_ses_configuration_set" "first" {
  name                       = "chaos-first"
  reputation_metrics_enabled = local.first

  delivery_options {
    tls_policy = local.first ? "Require" : "Optional"
  }

  tracking_options {
    custom_redirect_domain = "v${var.revision}.${aws_ses_domain_identity.main.domain}"
  }
}

resource "aws_ses_event_destination" "topic" {
  name                   = "topic"
  configuration_set_name = aws_ses_configuration_set.first.name
  enabled                = true
  matching_types         = ["bounce", "renderingFailure"]

  sns_destination {
    topic_arn = aws_sns_topic.events.arn
  }
}

resource "aws_ses_event_destination" "metrics" {
  name                   = "metrics"
  configuration_set_name = aws_ses_configuration_set.first.name
  matching_types         = ["send"]

  cloudwatch_destination {
    dimension_name = "campaign"
    default_value  = "none"
    value_source   = "messageTag"
  }
}

resource "aws_ses_template" "welcome" {
  name    = "chaos-welcome"
  subject = "Revision ${var.revision}"
  html    = "<p>Hello, {{name}}</p>"
}

resource "aws_ses_receipt_rule_set" "main" {
  rule_set_name = "chaos-main"
}

resource "aws_ses_active_receipt_rule_set" "main" {
  rule_set_name = aws_ses_receipt_rule_set.main.rule_set_name
}

resource "aws_ses_receipt_rule" "store" {
  name          = "store"
  rule_set_name = aws_ses_receipt_rule_set.main.rule_set_name
  recipients    = [aws_ses_email_identity.support.email]
  enabled       = true
  scan_enabled  = local.first

  s3_action {
    bucket_name = aws_s3_bucket.data.id
    position    = 1
  }
}

resource "aws_ses_receipt_rule" "notify" {
  name          = "notify"
  rule_set_name = aws_ses_receipt_rule_set.main.rule_set_name
  after         = aws_ses_receipt_rule.store.name

  sns_action {
    topic_arn = aws_sns_topic.events.arn
    position  = 1
  }
}

resource "aws_sesv2_configuration_set" "plain" {
  configuration_set_name = "chaos-plain"
}

resource "aws_sesv2_configuration_set" "second" {
  configuration_set_name = "chaos-second"
  tags                   = local.tags

  delivery_options {
    tls_policy = local.first ? "REQUIRE" : "OPTIONAL"
  }

  reputation_options {
    reputation_metrics_enabled = local.first
  }

  sending_options {
    sending_enabled = local.first
  }

  suppression_options {
    suppressed_reasons = slice(["BOUNCE", "COMPLAINT"], 0, var.revision)
  }

  vdm_options {
    dashboard_options {
      engagement_metrics = local.first ? "ENABLED" : "DISABLED"
    }
  }
}

resource "aws_sesv2_configuration_set_event_destination" "stream" {
  configuration_set_name = aws_sesv2_configuration_set.second.configuration_set_name
  event_destination_name = "stream"

  event_destination {
    enabled              = local.first
    matching_event_types = ["DELIVERY", "SEND"]
    kinesis_firehose_destination {
      delivery_stream_arn = aws_kinesis_firehose_delivery_stream.http.arn
      iam_role_arn        = aws_iam_role.services.arn
    }
  }
}

resource "aws_sesv2_email_identity" "news" {
  email_identity         = "news.${aws_route53_zone.main.name}"
  configuration_set_name = local.first ? aws_sesv2_configuration_set.second.id : aws_sesv2_configuration_set.plain.id
  tags                   = local.tags

  dkim_signing_attributes {
    next_signing_key_length = local.first ? "RSA_2048_BIT" : "RSA_1024_BIT"
  }
}

resource "aws_sesv2_email_identity" "address" {
  email_identity = "news@chaos-services.test"
}

resource "aws_route53_record" "dkim" {
  count   = 3
  zone_id = aws_route53_zone.main.zone_id
  name    = "${aws_sesv2_email_identity.news.dkim_signing_attributes[0].tokens[count.index]}._domainkey.news"
  type    = "CNAME"
  ttl     = 600
  records = ["${aws_sesv2_email_identity.news.dkim_signing_attributes[0].tokens[count.index]}.dkim.amazonses.com"]
}

resource "aws_sesv2_email_identity_mail_from_attributes" "news" {
  email_identity         = aws_sesv2_email_identity.news.email_identity
  mail_from_domain       = "bounce.${aws_sesv2_email_identity.news.email_identity}"
  behavior_on_mx_failure = local.first ? "USE_DEFAULT_VALUE" : "REJECT_MESSAGE"
}

resource "aws_sesv2_email_identity_feedback_attributes" "news" {
  email_identity           = aws_sesv2_email_identity.news.email_identity
  email_forwarding_enabled = local.first
}

resource "aws_sesv2_email_identity_policy" "senders" {
  email_identity = aws_sesv2_email_identity.news.email_identity
  policy_name    = "senders"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [merge(local.sender_policy, { Resource = aws_sesv2_email_identity.news.arn })]
  })
}

data "aws_ses_domain_identity" "main" {
  domain = aws_ses_domain_identity.main.domain
}

data "aws_ses_email_identity" "support" {
  email = aws_ses_email_identity.support.email
}

data "aws_ses_active_receipt_rule_set" "main" {
  depends_on = [aws_ses_active_receipt_rule_set.main]
}

data "aws_sesv2_configuration_set" "second" {
  configuration_set_name = aws_sesv2_configuration_set.second.id
}

data "aws_sesv2_email_identity" "news" {
  email_identity = aws_sesv2_email_identity.news.id
}

data "aws_sesv2_email_identity_mail_from_attributes" "news" {
  email_identity = aws_sesv2_email_identity_mail_from_attributes.news.id
}
