data "aws_cloudfront_cache_policy" "disabled" {
  name = "Managed-CachingDisabled"
}

data "aws_cloudfront_origin_request_policy" "viewer" {
  name = "Managed-AllViewerExceptHostHeader"
}

data "aws_cloudfront_response_headers_policy" "secure" {
  name = "Managed-CORS-and-SecurityHeadersPolicy"
}

data "aws_cloudfront_log_delivery_canonical_user_id" "logs" {}

resource "aws_cloudfront_origin_access_control" "assets" {
  name                              = "assets"
  origin_access_control_origin_type = "s3"
  signing_behavior                  = local.first ? "always" : "no-override"
  signing_protocol                  = "sigv4"
}

resource "aws_cloudfront_origin_access_identity" "legacy" {
  comment = "Revision ${var.revision}"
}

resource "aws_cloudfront_cache_policy" "pages" {
  name        = "pages"
  default_ttl = 60 * var.revision

  parameters_in_cache_key_and_forwarded_to_origin {
    enable_accept_encoding_gzip = true
    cookies_config {
      cookie_behavior = "none"
    }
    headers_config {
      header_behavior = "whitelist"
      headers {
        items = ["Origin"]
      }
    }
    query_strings_config {
      query_string_behavior = "all"
    }
  }
}

resource "aws_cloudfront_origin_request_policy" "pages" {
  name    = "pages"
  comment = "Revision ${var.revision}"

  cookies_config {
    cookie_behavior = "whitelist"
    cookies {
      items = ["session"]
    }
  }
  headers_config {
    header_behavior = "allViewer"
  }
  query_strings_config {
    query_string_behavior = "none"
  }
}

resource "aws_cloudfront_response_headers_policy" "pages" {
  name = "pages"

  cors_config {
    access_control_allow_credentials = false
    origin_override                  = true
    access_control_allow_headers {
      items = ["*"]
    }
    access_control_allow_methods {
      items = ["GET", "HEAD"]
    }
    access_control_allow_origins {
      items = ["https://www.example.org"]
    }
  }
  custom_headers_config {
    items {
      header   = "X-Revision"
      override = true
      value    = var.revision
    }
  }
  security_headers_config {
    content_type_options {
      override = true
    }
    strict_transport_security {
      access_control_max_age_sec = 31536000
      override                   = true
    }
  }
}

resource "aws_cloudfront_public_key" "signer" {
  name        = "signer"
  comment     = "Revision ${var.revision}"
  encoded_key = file("${path.module}/signer.pub")
}

resource "aws_cloudfront_key_group" "signers" {
  name    = "signers"
  comment = "Revision ${var.revision}"
  items   = [aws_cloudfront_public_key.signer.id]
}

resource "aws_cloudfront_key_value_store" "redirects" {
  name    = "redirects"
  comment = "Revision ${var.revision}"
}

resource "aws_cloudfront_function" "rewrite" {
  name                         = "rewrite"
  runtime                      = "cloudfront-js-2.0"
  code                         = "function handler(event) { return event.request; } // ${var.revision}"
  key_value_store_associations = [aws_cloudfront_key_value_store.redirects.arn]
}

resource "aws_cloudfront_vpc_origin" "private" {
  vpc_origin_endpoint_config {
    name                   = "private"
    arn                    = aws_lb.private.arn
    http_port              = 80
    https_port             = 443
    origin_protocol_policy = "http-only"
    origin_ssl_protocols {
      items    = ["TLSv1.2"]
      quantity = 1
    }
  }
  tags = local.tags
}

resource "aws_cloudfront_distribution" "site" {
  enabled             = true
  is_ipv6_enabled     = true
  comment             = "Revision ${var.revision}"
  aliases             = local.first ? ["www.example.org"] : ["www.example.org", "shop.example.org"]
  default_root_object = "index.html"
  http_version        = "http2and3"
  price_class         = "PriceClass_100"
  tags                = local.tags

  origin {
    origin_id                = "assets"
    domain_name              = "assets.s3.us-east-1.amazonaws.com"
    origin_access_control_id = aws_cloudfront_origin_access_control.assets.id
  }
  origin {
    origin_id   = "legacy"
    domain_name = "legacy.s3.amazonaws.com"
    origin_path = "/site"
    s3_origin_config {
      origin_access_identity = aws_cloudfront_origin_access_identity.legacy.cloudfront_access_identity_path
    }
  }
  origin {
    origin_id   = "app"
    domain_name = "app.example.org"
    custom_origin_config {
      http_port              = 80
      https_port             = 443
      origin_protocol_policy = "https-only"
      origin_ssl_protocols   = ["TLSv1.2"]
    }
    custom_header {
      name  = "X-From"
      value = "edge"
    }
    origin_shield {
      enabled              = true
      origin_shield_region = "us-east-1"
    }
  }
  origin {
    origin_id   = "private"
    domain_name = aws_lb.private.dns_name
    vpc_origin_config {
      vpc_origin_id = aws_cloudfront_vpc_origin.private.id
    }
  }
  origin_group {
    origin_id = "either"
    failover_criteria {
      status_codes = [500, 502]
    }
    member {
      origin_id = "assets"
    }
    member {
      origin_id = "legacy"
    }
  }

  default_cache_behavior {
    target_origin_id           = "either"
    allowed_methods            = ["GET", "HEAD"]
    cached_methods             = ["GET", "HEAD"]
    viewer_protocol_policy     = "redirect-to-https"
    compress                   = true
    cache_policy_id            = aws_cloudfront_cache_policy.pages.id
    origin_request_policy_id   = aws_cloudfront_origin_request_policy.pages.id
    response_headers_policy_id = aws_cloudfront_response_headers_policy.pages.id
    function_association {
      event_type   = "viewer-request"
      function_arn = aws_cloudfront_function.rewrite.arn
    }
  }
  ordered_cache_behavior {
    path_pattern               = "/app/*"
    target_origin_id           = "app"
    allowed_methods            = ["GET", "HEAD", "OPTIONS", "PUT", "POST", "PATCH", "DELETE"]
    cached_methods             = ["GET", "HEAD"]
    viewer_protocol_policy     = "https-only"
    cache_policy_id            = data.aws_cloudfront_cache_policy.disabled.id
    origin_request_policy_id   = data.aws_cloudfront_origin_request_policy.viewer.id
    response_headers_policy_id = data.aws_cloudfront_response_headers_policy.secure.id
  }
  ordered_cache_behavior {
    path_pattern           = "/paid/*"
    target_origin_id       = "private"
    allowed_methods        = ["GET", "HEAD", "OPTIONS"]
    cached_methods         = ["GET", "HEAD", "OPTIONS"]
    viewer_protocol_policy = "allow-all"
    trusted_key_groups     = [aws_cloudfront_key_group.signers.id]
    default_ttl            = 300
    max_ttl                = 3600
    forwarded_values {
      query_string = true
      headers      = ["Origin"]
      cookies {
        forward = "none"
      }
    }
  }

  custom_error_response {
    error_code         = 404
    response_code      = 200
    response_page_path = "/index.html"
  }
  custom_error_response {
    error_code            = 503
    error_caching_min_ttl = 5
  }
  restrictions {
    geo_restriction {
      restriction_type = "whitelist"
      locations        = ["DE", "US"]
    }
  }
  viewer_certificate {
    acm_certificate_arn      = local.certificate
    ssl_support_method       = "sni-only"
    minimum_protocol_version = "TLSv1.2_2021"
  }
}

resource "aws_cloudfront_monitoring_subscription" "site" {
  distribution_id = aws_cloudfront_distribution.site.id
  monitoring_subscription {
    realtime_metrics_subscription_config {
      realtime_metrics_subscription_status = local.first ? "Enabled" : "Disabled"
    }
  }
}

data "aws_cloudfront_distribution" "site" {
  id = aws_cloudfront_distribution.site.id
}

data "aws_cloudfront_function" "rewrite" {
  name  = aws_cloudfront_function.rewrite.id
  stage = "LIVE"
}

data "aws_cloudfront_origin_access_control" "assets" {
  id = aws_cloudfront_origin_access_control.assets.id
}

data "aws_cloudfront_origin_access_identity" "legacy" {
  id = aws_cloudfront_origin_access_identity.legacy.id
}

data "aws_cloudfront_origin_access_identities" "all" {
  depends_on = [aws_cloudfront_origin_access_identity.legacy]
}
